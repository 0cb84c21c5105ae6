#include "value/plain.h"

#include "run/object.h"
#include "value/error.h"
#include "value/item.h"
#include "value/typed_arrays.h"

enum { MAX_ELEMENTS = INT32_MAX };

/* The context of its own rewriter. */
struct labelling {
    struct cbor_rewriter rewriter;
    struct buffer *attachments;
};

/* A shared tensor may have any alignment. */
union element {
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    uint8_t uint8;
    uint16_t uint16;
    uint32_t uint32;
    uint64_t uint64;
};

static void put_element(struct buffer *output, flow_dtype dtype, const void *at, size_t size) {
    union element element = {.uint64 = 0};
    memcpy(&element, at, size);
    switch (dtype) {
    case FLOW_DTYPE_BOOL: cbor_put_bool(output, element.uint8); break;
    case FLOW_DTYPE_INT8: cbor_put_integer(output, element.int8); break;
    case FLOW_DTYPE_INT16: cbor_put_integer(output, element.int16); break;
    case FLOW_DTYPE_INT32: cbor_put_integer(output, element.int32); break;
    case FLOW_DTYPE_INT64: cbor_put_integer(output, element.int64); break;
    case FLOW_DTYPE_UINT8: cbor_put_integer(output, element.uint8); break;
    case FLOW_DTYPE_UINT16: cbor_put_integer(output, element.uint16); break;
    case FLOW_DTYPE_UINT32: cbor_put_integer(output, element.uint32); break;
    case FLOW_DTYPE_UINT64: cbor_put_head(output, CBOR_UNSIGNED, element.uint64); break;
    case FLOW_DTYPE_FLOAT16: cbor_put_float(output, element.uint16, size); break;
    case FLOW_DTYPE_FLOAT32: cbor_put_float(output, element.uint32, size); break;
    case FLOW_DTYPE_FLOAT64: cbor_put_float(output, element.uint64, size); break;
    }
}

/* Writes `size` bytes from `offset` as nested lists, with a level for each axis from `axis`. */
static void put_part(struct buffer *output, const flow_tensor *tensor, int32_t axis, size_t offset,
                     size_t size) {
    if (axis == tensor->rank) {
        put_element(output, tensor->dtype, (const char *)tensor->data + offset, size);
        return;
    }
    size_t length = (size_t)tensor->shape[axis], stride = length ? size / length : 0;
    cbor_put_head(output, CBOR_ARRAY, length);
    for (size_t i = 0; i < length; i++)
        put_part(output, tensor, axis + 1, offset + i * stride, stride);
}

/* An empty tensor takes no memory, but may still stand for any number of empty lists. */
static int64_t count_leaves(const flow_tensor *tensor) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < tensor->rank && tensor->shape[axis]; axis++)
        count *= tensor->shape[axis];
    return count;
}

/* RFC 8746 has no typed array of booleans, so they are a list. */
static void put_typed_array(struct buffer *output, const flow_tensor *tensor,
                            const struct labelling *labelling) {
    cbor_put_head(output, CBOR_TAG, typed_array_tag(tensor->dtype));
    if (tensor->dtype == FLOW_DTYPE_BOOL) {
        cbor_put_head(output, CBOR_ARRAY, tensor->size);
        for (size_t i = 0; i < tensor->size; i++)
            cbor_put_bool(output, ((const uint8_t *)tensor->data)[i]);
    } else {
        cbor_put_bytes(output, tensor->data, tensor->size, &labelling->rewriter);
    }
}

static void put_shaped(struct buffer *output, const flow_tensor *tensor,
                       const struct labelling *labelling) {
    cbor_put_head(output, CBOR_TAG, TAG_TENSOR);
    cbor_put_head(output, CBOR_ARRAY, 2);
    cbor_put_head(output, CBOR_ARRAY, (uint64_t)tensor->rank);
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        cbor_put_integer(output, tensor->shape[axis]);
    put_typed_array(output, tensor, labelling);
}

/* Only a tensor can be copied. For any other object the result is a new error. */
static flow_error *find_tensor(const flow_object *object, const flow_tensor **tensor) {
    *tensor = flow_object_data(object, TYPE_TENSOR);
    if (!*tensor)
        return error_format(FLOW_EINVAL,
                            "a %s has no plain form; send lists, maps, text or numbers in its "
                            "place, keep it in its worker with load, or if it is a stream, "
                            "name its function as a publisher",
                            flow_object_type(object));
    if (count_leaves(*tensor) > MAX_ELEMENTS)
        return error_format(FLOW_EINVAL, "a tensor has over %d elements; send it in parts",
                            MAX_ELEMENTS);
    return NULL;
}

static flow_error *put_object(struct buffer *output, const flow_item *item, uint32_t index,
                              const void *context) {
    (void)context;
    const flow_tensor *tensor;
    flow_error *error = find_tensor(item->objects[index], &tensor);
    if (tensor && !error)
        put_part(output, tensor, 0, 0, tensor->size);
    return error;
}

/* A refusal is written in the object's place, so that the reader can name the field. */
static flow_error *put_labelled_object(struct buffer *output, const flow_item *item, uint32_t index,
                                       const void *labelling) {
    const flow_tensor *tensor;
    flow_error *error = find_tensor(item->objects[index], &tensor);
    if (error) {
        plain_begin_refusal(output, flow_error_get(error)->message);
        cbor_put_integer(output, index);
        flow_error_release(error);
    } else if (tensor) {
        put_shaped(output, tensor, labelling);
    }
    return NULL;
}

static void put_attachment(struct buffer *output, const void *data, size_t size,
                           const void *labelling) {
    struct buffer *attachments = ((const struct labelling *)labelling)->attachments;
    cbor_put_head(output, CBOR_TAG, FLOW_TAG_OBJECT);
    cbor_put_head(output, CBOR_UNSIGNED, attachments->size / sizeof(struct attachment));
    put_bytes(attachments, &(struct attachment){data, size}, sizeof(struct attachment));
    output->is_broken |= attachments->is_broken;
}

/* Some CBOR libraries would read `undefined` as null. */
static void refuse_simple(struct buffer *output, uint64_t number) {
    plain_begin_refusal(output, "CBOR's undefined, like its unassigned simple values, has no "
                                "meaning here; send null in its place");
    cbor_put_head(output, CBOR_UNSIGNED, number);
}

flow_error *plain_put_item(struct buffer *output, const flow_item *item) {
    static const struct cbor_rewriter rewriter = {put_object, plain_put_tag};
    return cbor_put_item(output, item, &rewriter);
}

flow_error *plain_put_labelled_item(struct buffer *output, const flow_item *item,
                                    struct buffer *attachments) {
    if (cbor_is_null(item))
        return item_validate(NULL);
    struct labelling labelling = {
        {put_labelled_object, plain_put_labelled_tag, &labelling, put_attachment, refuse_simple},
        attachments};
    return cbor_put_item(output, item, &labelling.rewriter);
}
