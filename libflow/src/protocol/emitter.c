#include "protocol/emitter.h"

#include "value/error.h"

static flow_error too_many = STATIC_ERROR(
    FLOW_EPROTOCOL, "rule 1.1: a step or map may emit one item, and open none; for more, use "
                    "flow_produce or flow_flat_map");
static flow_error not_scalar = STATIC_ERROR(
    FLOW_EINVAL, "the result of flow_map_scalar must be a FLOW_BOOL, FLOW_INT or FLOW_FLOAT, with "
                 "no size or objects; set only its kind and value, or use flow_map");

static void send_mapped(void *emitter, const flow_item *item) { emitter_map(emitter, item); }
static void send_filtered(void *emitter, const flow_item *item) { emitter_filter(emitter, item); }

void emitter_open(flow_emitter *emitter, flow_subscriber *subscriber, const struct fusion *fusion) {
    *emitter = (flow_emitter){.send = fusion->map ? send_mapped : send_filtered,
                              .target = emitter,
                              .subscriber = flow_subscriber_retain(subscriber),
                              .fusion = *fusion};
    flow_publisher_retain(fusion->last);
    if (!fusion->last && !trace_enabled) {
        emitter->send = subscriber->callbacks.on_next;
        emitter->target = subscriber->self;
    }
}

void emitter_close(flow_emitter *emitter) {
    flow_subscriber_release(emitter->subscriber);
    emitter->subscriber = NULL;
    flow_publisher_release(emitter->fusion.last);
}

void emitter_refuse_result(flow_emitter *emitter) { flow_emit_end(emitter, &not_scalar); }

OUT_OF_LINE void emit_checked(flow_emitter *emitter, const flow_item *item) {
    flow_error *invalid = emitter->may_emit ? item_validate(item) : &too_many;
    if (emitter->ended)
        return;
    if (invalid) {
        flow_emit_end(emitter, invalid);
        return;
    }
    emitter->may_emit = false;
    emitter_send(emitter, item);
}

void flow_emit(flow_emitter *emitter, const flow_item *item) {
    if (UNLIKELY(!emitter->may_emit || emitter->ended || !item_is_scalar(item))) {
        emit_checked(emitter, item);
        return;
    }
    emitter->may_emit = false;
    emitter_send(emitter, item);
}

void flow_emit_end(flow_emitter *emitter, flow_error *error) {
    if (emitter->ended) {
        error_discard(error);
        return;
    }
    emitter->ended = true;
    emitter->error = error;
}
