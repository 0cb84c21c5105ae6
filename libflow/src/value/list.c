#include "value/list.h"

#include "value/error.h"
#include "value/item.h"

/* An item's indexes move past the objects that the list has already. */
static flow_error *renumber(struct cbor_output *output, const flow_item *item, uint32_t index,
                            const void *list) {
    (void)item;
    cbor_put_head(output, CBOR_TAG, FLOW_TAG_OBJECT);
    cbor_put_head(output, CBOR_UNSIGNED,
                  (uint64_t)((const struct list *)list)->object_count + index);
    return NULL;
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
    static const uint8_t room_for_head[CBOR_MAX_HEAD];
    struct cbor_output *output = &list->output;
    if (!output->size)
        cbor_put(output, room_for_head, sizeof room_for_head);

    size_t size_before = output->size;
    flow_error *error = cbor_put_item(output, item, &(struct cbor_rewriter){renumber, NULL, list});
    if (!error && !adopt_objects(list, item))
        error = &error_no_memory;
    if (error) {
        output->size = size_before;
        return error;
    }
    list->count++;
    /* By its encoded size, as a number weighs nothing until it is in a list. */
    list->weight += item_weight(item) - (int64_t)item->size + (int64_t)(output->size - size_before);
    return NULL;
}

flow_item list_item(struct list *list) {
    if (!list->count)
        return (flow_item){.kind = FLOW_CBOR, .data = "\x80", .size = 1};
    uint8_t head[CBOR_MAX_HEAD];
    size_t head_size = cbor_encode_head(head, CBOR_ARRAY, (uint64_t)list->count);
    size_t start = CBOR_MAX_HEAD - head_size;
    memcpy(list->output.bytes + start, head, head_size);
    return (flow_item){.kind = FLOW_CBOR,
                       .data = list->output.bytes + start,
                       .size = list->output.size - start,
                       .objects = list->objects,
                       .object_count = list->object_count};
}

void list_clear(struct list *list) {
    for (uint32_t i = 0; i < list->object_count; i++)
        flow_object_release(list->objects[i]);
    free(list->objects);
    free(list->output.bytes);
    *list = (struct list){0};
}
