/* Sources whose items are known in advance. */
#include "protocol/publisher.h"
#include "source/generate.h"

struct values {
    int64_t start, count;
    flow_error *error; /* ends the stream */
    struct item_copy *copies;
};

struct cursor {
    int64_t next, remaining;
    const struct item_copy *copy;
};

static void *open_cursor(void *context, flow_emitter *emitter) {
    struct values *values = context;
    struct cursor *cursor = values->count ? malloc(sizeof *cursor) : NULL;
    if (cursor)
        *cursor = (struct cursor){values->start, values->count, values->copies};
    else
        flow_emit_end(emitter, values->count ? &error_no_memory : flow_error_retain(values->error));
    return cursor;
}

static void step_range(void *state, flow_emitter *emitter) {
    struct cursor *cursor = state;
    int64_t made = generate_integers(emitter, cursor->next, cursor->remaining);
    cursor->remaining -= made;
    if (cursor->remaining)
        cursor->next += made;
    else
        flow_emit_end(emitter, NULL);
}

static void step_array(void *state, flow_emitter *emitter) {
    struct cursor *cursor = state;
    flow_emit(emitter, &cursor->copy->item);
    cursor->copy = cursor->copy->next;
    if (!cursor->copy)
        flow_emit_end(emitter, NULL);
}

static void clear_values(struct values *values) {
    flow_error_release(values->error);
    item_copy_free(values->copies);
}

static void free_values(void *values) {
    clear_values(values);
    free(values);
}

static flow_publisher *publish(const char *name, struct values values) {
    struct values *copy = malloc(sizeof *copy);
    if (!copy) {
        clear_values(&values);
        return NULL;
    }
    *copy = values;
    flow_generator generator = {sizeof generator, open_cursor,
                                values.copies ? step_array : step_range, free, free_values};
    return flow_generate(name, &generator, copy);
}

flow_publisher *flow_empty(void) { return publish("empty", (struct values){0}); }

flow_publisher *flow_failed(flow_error *error) {
    if (!error)
        return stage_invalid(NULL, "flow_failed needs an error; flow_empty completes");
    return publish("failed", (struct values){.error = error});
}

flow_publisher *flow_range(int64_t start, int64_t count) {
    if (count < 0 || (count && start > INT64_MAX - (count - 1)))
        return stage_invalid(NULL, "range: the count must be 0 or more, and the end fit 64 bits");
    return publish("range", (struct values){.start = start, .count = count});
}

flow_publisher *flow_array(const flow_item *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (item_validate(items ? &items[i] : NULL))
            return flow_failed(item_validate(items ? &items[i] : NULL));

    struct values values = {.count = (int64_t)count};
    while (count--) {
        struct item_copy *copy = item_copy_new(&items[count]);
        if (!copy) {
            clear_values(&values);
            return NULL;
        }
        copy->next = values.copies;
        values.copies = copy;
    }
    return publish("array", values);
}
