/* Arrow's structures have one owner, while an item may have many readers. So an object keeps the
 * producer's structures, and each reader gets a copy of the tree that points at the same buffers.
 */
#include "run/object.h"
#include "value/arrow_layout.h"

struct batch {
    struct ArrowSchema schema;
    struct ArrowArray array;
    flow_object *owner;
    bool owns_array;
};

static int64_t variable_bytes(const char *format, const struct ArrowArray *array) {
    int64_t first = array->offset;
    int64_t last = first + array->length;
    if (array->n_buffers < 3 || !array->length)
        return 0;
    if (format[0] == 'u' || format[0] == 'z')
        return ((const int32_t *)array->buffers[1])[last] -
               ((const int32_t *)array->buffers[1])[first];
    if (format[0] == 'U' || format[0] == 'Z')
        return ((const int64_t *)array->buffers[1])[last] -
               ((const int64_t *)array->buffers[1])[first];
    int64_t total = 0;
    if (format[0] == 'v') /* views: the last buffer lists the sizes of the data buffers */
        for (int64_t i = 0; i < array->n_buffers - 3; i++)
            total += ((const int64_t *)array->buffers[array->n_buffers - 1])[i];
    return total;
}

/* The interface carries no buffer sizes. Eight bytes a value is near enough for a window. */
static int64_t estimate_bytes(const struct ArrowSchema *schema, const struct ArrowArray *array) {
    bool fixed_binary = strncmp(schema->format, "w:", 2) == 0;
    int64_t width = fixed_binary ? strtol(schema->format + 2, NULL, 10) : 8;
    int64_t total =
        (array->n_buffers > 1 ? array->length * width : 0) + variable_bytes(schema->format, array);
    for (int64_t i = 0; i < smaller(schema->n_children, array->n_children); i++)
        total += estimate_bytes(schema->children[i], array->children[i]);
    if (schema->dictionary && array->dictionary)
        total += estimate_bytes(schema->dictionary, array->dictionary);
    return total;
}

static void free_batch(void *self) {
    struct batch *batch = self;
    if (batch->owns_array)
        batch->array.release(&batch->array);
    if (!batch->owner)
        batch->schema.release(&batch->schema);
    flow_object_release(batch->owner);
    free(batch);
}

flow_object *flow_arrow_new(struct ArrowSchema *schema, struct ArrowArray *array,
                            flow_object *owner) {
    struct batch made = {*schema, *array, owner, .owns_array = !owner || !array->release};
    if (!owner) {
        schema->release = NULL;
        array->release = NULL;
    }
    struct batch *batch = malloc(sizeof *batch);
    if (!batch || (!made.array.release && !arrow_make_empty(&made.schema, &made.array))) {
        if (!owner && made.array.release)
            made.array.release(&made.array);
        if (!owner)
            made.schema.release(&made.schema);
        free(batch);
        return NULL;
    }
    *batch = made;
    flow_object_retain(owner);
    size_t size = (size_t)estimate_bytes(&made.schema, &made.array);
    return flow_object_new(TYPE_ARROW, batch, size, free_batch);
}

/* Schemas and arrays are trees of the same shape. Every node of a view keeps the object, as a
 * consumer may move a child out and release its parent. The dictionary is the last slot. */
#define DEFINE_VIEW(name, Node)                                                                    \
    struct name##_view {                                                                           \
        flow_object *object;                                                                       \
        struct Node nodes[];                                                                       \
    };                                                                                             \
                                                                                                   \
    static void release_##name(struct Node *node) {                                                \
        struct name##_view *view = node->private_data;                                             \
        for (int64_t i = 0; i <= node->n_children; i++)                                            \
            if (view->nodes[i].release)                                                            \
                view->nodes[i].release(&view->nodes[i]);                                           \
        flow_object_release(view->object);                                                         \
        free(view);                                                                                \
        node->release = NULL;                                                                      \
    }                                                                                              \
                                                                                                   \
    static bool view_##name(flow_object *object, const struct Node *from, struct Node *to) {       \
        size_t slots = (size_t)from->n_children + 1;                                               \
        struct name##_view *view =                                                                 \
            calloc(1, sizeof *view + slots * (sizeof(struct Node) + sizeof(struct Node *)));       \
        if (!view)                                                                                 \
            return false;                                                                          \
        view->object = flow_object_retain(object);                                                 \
        *to = *from;                                                                               \
        to->children = (struct Node **)(view->nodes + slots);                                      \
        to->dictionary = from->dictionary ? &view->nodes[slots - 1] : NULL;                        \
        to->release = release_##name;                                                              \
        to->private_data = view;                                                                   \
        for (size_t i = 0; i < slots; i++) {                                                       \
            const struct Node *child = i + 1 < slots ? from->children[i] : from->dictionary;       \
            to->children[i] = &view->nodes[i];                                                     \
            if (child && !view_##name(object, child, &view->nodes[i])) {                           \
                release_##name(to);                                                                \
                return false;                                                                      \
            }                                                                                      \
        }                                                                                          \
        return true;                                                                               \
    }

DEFINE_VIEW(schema, ArrowSchema)
DEFINE_VIEW(array, ArrowArray)

flow_status flow_arrow_export(flow_object *object, struct ArrowSchema *schema,
                              struct ArrowArray *array) {
    const struct batch *batch = flow_object_data(object, TYPE_ARROW);
    if (!batch)
        return FLOW_EINVAL;
    if (schema && !view_schema(object, &batch->schema, schema))
        return FLOW_ENOMEM;
    if (array && !view_array(object, &batch->array, array)) {
        if (schema)
            release_schema(schema);
        return FLOW_ENOMEM;
    }
    return FLOW_OK;
}
