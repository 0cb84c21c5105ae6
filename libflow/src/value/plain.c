#include "value/plain.h"

#include "run/object.h"
#include "value/error.h"

enum { MAX_ELEMENTS = INT32_MAX };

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

static void put_element(struct cbor_output *output, flow_dtype dtype, const void *at, size_t size) {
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

/* The part of a tensor that starts at `offset`, has `size` bytes, and spans the axes from `axis`.
 */
static void put_part(struct cbor_output *output, const flow_tensor *tensor, int32_t axis,
                     size_t offset, size_t size) {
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

static flow_error *put_object(struct cbor_output *output, const flow_item *item, uint32_t index,
                              const void *context) {
    (void)context;
    const flow_tensor *tensor = flow_object_data(item->objects[index], TYPE_TENSOR);
    if (!tensor)
        return error_format(FLOW_EINVAL,
                            "a %s has no plain form; send lists, maps, text or numbers in its "
                            "place, keep it in its worker with load, or if it is a stream, "
                            "name its function as a publisher",
                            flow_object_type(item->objects[index]));
    if (count_leaves(tensor) > MAX_ELEMENTS)
        return error_format(FLOW_EINVAL, "a tensor has over %d elements; send it in parts",
                            MAX_ELEMENTS);
    put_part(output, tensor, 0, 0, tensor->size);
    return NULL;
}

flow_error *plain_put_item(struct cbor_output *output, const flow_item *item) {
    static const struct cbor_rewriter rewriter = {put_object, plain_put_tag};
    return cbor_put_item(output, item, &rewriter);
}
