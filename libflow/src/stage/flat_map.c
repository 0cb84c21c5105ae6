/* A merge of the publishers that a function makes. */
#include "value/error.h"

static flow_error null_publisher =
    STATIC_ERROR(FLOW_FAILED, "flat_map: the function returned NULL instead of a publisher");

struct expander {
    flow_publisher *(*expand)(void *context, const flow_item *item);
    void *context;
    flow_release_fn release;
};

static void expand_and_box(void *self, const flow_item *item, flow_emitter *emitter) {
    const struct expander *expander = self;
    flow_publisher *publisher = expander->expand(expander->context, item);
    flow_error *failure = publisher ? &error_no_memory : &null_publisher;
    flow_object *box = flow_publisher_box(publisher);
    if (box)
        flow_emit(emitter, &(flow_item){.kind = FLOW_OBJECT, .objects = &box, .object_count = 1});
    else
        flow_emit_end(emitter, failure);
    flow_object_release(box);
}

static void free_expander(void *self) {
    struct expander *expander = self;
    release_context(expander->release, expander->context);
    free(expander);
}

flow_publisher *flow_flat_map(flow_publisher *upstream, int64_t concurrency,
                              flow_publisher *(*expand)(void *context, const flow_item *item),
                              void *context, flow_release_fn release) {
    struct expander *expander = malloc(sizeof *expander);
    if (!expander) {
        flow_publisher_release(upstream);
        release_context(release, context);
        return NULL;
    }
    *expander = (struct expander){expand, context, release};
    return flow_merge(flow_map(upstream, expand ? expand_and_box : NULL, expander, free_expander),
                      concurrency);
}
