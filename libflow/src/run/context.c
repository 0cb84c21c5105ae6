/* The context of the subscription that this thread is working for. */
#include "run/context.h"

#define TYPE_CONTEXT "flow:context"

struct context {
    flow_object *local;
    size_t size;
    char pairs[];
};

static _Thread_local flow_object *current;

flow_object *flow_context_get(void) { return current; }

void flow_context_set(flow_object *context) {
    flow_object *previous = current;
    if (context == previous)
        return;
    current = flow_object_retain(context);
    flow_object_release(previous);
}

static const struct context *parts_of(const flow_object *context) {
    return context ? flow_object_data(context, TYPE_CONTEXT) : NULL;
}

const char *flow_context_pairs(const flow_object *context, size_t *size) {
    const struct context *parts = parts_of(context);
    *size = parts ? parts->size : 0;
    return parts ? parts->pairs : "";
}

flow_object *flow_context_local(flow_object *context) {
    return parts_of(context) ? parts_of(context)->local : context;
}

bool pairs_are_valid(const char *pairs, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !pairs[i];
    return !size || (!pairs[size - 1] && count % 2 == 0);
}

static void free_context(void *context) {
    flow_object_release(((struct context *)context)->local);
    free(context);
}

flow_object *context_extend(flow_object *context, const char *pairs, size_t size) {
    size_t older_size;
    const char *older = flow_context_pairs(context, &older_size);
    struct context *made = malloc(sizeof *made + older_size + size);
    if (!made)
        return NULL;
    *made = (struct context){flow_object_retain(flow_context_local(context)), older_size + size};
    memcpy(made->pairs, older, older_size);
    if (size)
        memcpy(made->pairs + older_size, pairs, size);
    return flow_object_new(TYPE_CONTEXT, made, 0, free_context);
}

flow_object *flow_context_new(const char *pairs, size_t size, flow_object *local) {
    return pairs_are_valid(pairs, size) ? context_extend(flow_context_local(local), pairs, size)
                                        : NULL;
}
