#include "value/list.h"

#include "value/error.h"
#include "value/item.h"

enum { UNSIGNED, NEGATIVE, BYTE_STRING, TEXT_STRING, ARRAY, MAP, TAG, SIMPLE };
enum { FALSE_VALUE = 20, ONE_BYTE = 24, EIGHT_BYTES = 27, INDEFINITE = 31, BREAK = 0xFF };
enum { MAX_HEAD = 9 };

static flow_error malformed = STATIC_ERROR(
    FLOW_EINVAL, "malformed CBOR item: it must be exactly one value, at most 128 levels deep");

static size_t encode_wide(uint8_t *out, int major, int info, uint64_t value) {
    size_t width = (size_t)1 << (info - ONE_BYTE);
    out[0] = (uint8_t)(major << 5 | info);
    for (size_t i = width; i > 0; i--, value >>= 8)
        out[i] = (uint8_t)value;
    return width + 1;
}

static size_t encode_head(uint8_t *out, int major, uint64_t value) {
    if (value >= ONE_BYTE)
        return encode_wide(
            out, major, ONE_BYTE + (value > 0xFF) + (value > 0xFFFF) + (value > 0xFFFFFFFF), value);
    out[0] = (uint8_t)(major << 5 | (int)value);
    return 1;
}

static bool put(struct list *list, const void *data, size_t size) {
    if (list->size + size > list->capacity) {
        size_t capacity = 2 * (list->size + size);
        uint8_t *bytes = realloc(list->bytes, capacity);
        if (!bytes)
            return false;
        list->bytes = bytes;
        list->capacity = capacity;
    }
    if (size)
        memcpy(list->bytes + list->size, data, size);
    list->size += size;
    return true;
}

static bool put_head(struct list *list, int major, uint64_t value) {
    uint8_t head[MAX_HEAD];
    return put(list, head, encode_head(head, major, value));
}

/* Walks one CBOR value. It must be well formed, or it would swallow its neighbours; and its object
 * indexes must move past the objects that the list has already. */
struct splice {
    struct list *list;
    const uint8_t *at, *end;
    const uint8_t *copied; /* what lies before this is in the list */
    uint32_t object_count;
    bool out_of_memory;
};

struct head {
    int major;
    bool indefinite;
    uint64_t value;
};

static bool read_head(struct splice *splice, struct head *head) {
    if (splice->at == splice->end)
        return false;
    int info = *splice->at & 31;
    *head = (struct head){*splice->at++ >> 5, info == INDEFINITE, (uint64_t)info};
    if (info < ONE_BYTE)
        return true;
    if (info > EIGHT_BYTES)
        return head->indefinite && head->major >= BYTE_STRING && head->major <= MAP;
    ptrdiff_t width = (ptrdiff_t)1 << (info - ONE_BYTE);
    if (width > splice->end - splice->at)
        return false;
    for (head->value = 0; width > 0; width--)
        head->value = head->value << 8 | *splice->at++;
    return true;
}

static bool renumber(struct splice *splice) {
    const uint8_t *start = splice->at;
    struct head index;
    if (!read_head(splice, &index) || index.major != UNSIGNED ||
        index.value >= splice->object_count)
        return false;
    splice->out_of_memory =
        !put(splice->list, splice->copied, (size_t)(start - splice->copied)) ||
        !put_head(splice->list, UNSIGNED, index.value + splice->list->object_count);
    splice->copied = splice->at;
    return !splice->out_of_memory;
}

static bool skip_break(struct splice *splice) {
    bool found = splice->at != splice->end && *splice->at == BREAK;
    splice->at += found;
    return found;
}

static bool skip_value(struct splice *splice, int depth) {
    struct head head;
    /* A level of a value can take a tag, an array and a string's chunks. */
    if (depth > 3 * FLOW_MAX_DEPTH || !read_head(splice, &head))
        return false;
    if (head.major == TAG)
        return head.value == FLOW_TAG_OBJECT ? renumber(splice) : skip_value(splice, depth + 1);
    if (head.major < BYTE_STRING || head.major == SIMPLE)
        return true;
    if (!head.indefinite && head.major <= TEXT_STRING) {
        bool fits = head.value <= (uint64_t)(splice->end - splice->at);
        splice->at += fits ? head.value : 0;
        return fits;
    }
    for (uint64_t i = 0; head.indefinite ? !skip_break(splice) : i < head.value; i++)
        if (!skip_value(splice, depth + 1) || (head.major == MAP && !skip_value(splice, depth + 1)))
            return false;
    return true;
}

static flow_error *put_cbor(struct list *list, const flow_item *item) {
    if (!item->size)
        return &malformed;
    const uint8_t *data = item->data;
    struct splice splice = {list, data, data + item->size, data, item->object_count, false};
    if (!skip_value(&splice, 0) || splice.at != splice.end)
        return splice.out_of_memory ? &error_no_memory : &malformed;
    return put(list, splice.copied, (size_t)(splice.end - splice.copied)) ? NULL : &error_no_memory;
}

static bool put_simple(struct list *list, const flow_item *item) {
    uint8_t real[MAX_HEAD];
    uint64_t bits;
    switch (item->kind) {
    case FLOW_BOOL: return put_head(list, SIMPLE, FALSE_VALUE + (item->integer != 0));
    case FLOW_INT:
        return item->integer < 0 ? put_head(list, NEGATIVE, ~(uint64_t)item->integer)
                                 : put_head(list, UNSIGNED, (uint64_t)item->integer);
    case FLOW_FLOAT:
        memcpy(&bits, &item->real, sizeof bits);
        return put(list, real, encode_wide(real, SIMPLE, EIGHT_BYTES, bits));
    case FLOW_OBJECT:
        return put_head(list, TAG, FLOW_TAG_OBJECT) && put_head(list, UNSIGNED, list->object_count);
    default:
        return put_head(list, item->kind == FLOW_TEXT ? TEXT_STRING : BYTE_STRING, item->size) &&
               put(list, item->data, item->size);
    }
}

static bool adopt_objects(struct list *list, const flow_item *item) {
    if (!item->object_count)
        return true;
    size_t total = (size_t)list->object_count + item->object_count;
    flow_object **objects =
        total <= UINT32_MAX ? realloc(list->objects, total * sizeof(flow_object *)) : NULL;
    if (!objects)
        return false;
    list->objects = objects;
    for (uint32_t i = 0; i < item->object_count; i++)
        objects[list->object_count++] = flow_object_retain(item->objects[i]);
    return true;
}

flow_error *list_add(struct list *list, const flow_item *item) {
    static const uint8_t room_for_head[MAX_HEAD];
    if (!list->size && !put(list, room_for_head, MAX_HEAD))
        return &error_no_memory;

    size_t size_before = list->size;
    flow_error *error = item->kind == FLOW_CBOR  ? put_cbor(list, item)
                        : put_simple(list, item) ? NULL
                                                 : &error_no_memory;
    if (!error && !adopt_objects(list, item))
        error = &error_no_memory;
    if (error) {
        list->size = size_before;
        return error;
    }
    list->count++;
    /* By its encoded size, as a number weighs nothing until it is in a list. */
    list->weight += item_weight(item) - (int64_t)item->size + (int64_t)(list->size - size_before);
    return NULL;
}

flow_item list_item(struct list *list) {
    uint8_t head[MAX_HEAD];
    size_t head_size = encode_head(head, ARRAY, (uint64_t)list->count);
    size_t start = MAX_HEAD - head_size;
    memcpy(list->bytes + start, head, head_size);
    return (flow_item){.kind = FLOW_CBOR,
                       .data = list->bytes + start,
                       .size = list->size - start,
                       .objects = list->objects,
                       .object_count = list->object_count};
}

void list_clear(struct list *list) {
    for (uint32_t i = 0; i < list->object_count; i++)
        flow_object_release(list->objects[i]);
    free(list->objects);
    free(list->bytes);
    *list = (struct list){0};
}
