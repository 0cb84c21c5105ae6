#include "protocol/emitter.h"

#include "protocol/subscriber.h"
#include "value/error.h"
#include "value/item.h"

static flow_error too_many = STATIC_ERROR(
    FLOW_EPROTOCOL, "rule 1.1: a step or map may emit one item, and open none; for more, use "
                    "flow_produce or flow_flat_map");

OUT_OF_LINE void emit_checked(flow_emitter *emitter, const flow_item *item) {
    flow_error *fault = emitter->may_emit ? item_fault(item) : &too_many;
    if (emitter->ended)
        return;
    if (fault) {
        flow_emit_end(emitter, fault);
        return;
    }
    emitter->may_emit = false;
    subscriber_next(emitter->subscriber, item);
}

void flow_emit(flow_emitter *emitter, const flow_item *item) {
    if (UNLIKELY(!emitter->may_emit || emitter->ended || !item_is_scalar(item))) {
        emit_checked(emitter, item);
        return;
    }
    emitter->may_emit = false;
    subscriber_next(emitter->subscriber, item);
}

void flow_emit_end(flow_emitter *emitter, flow_error *error) {
    if (emitter->ended) {
        error_discard(error);
        return;
    }
    emitter->ended = true;
    emitter->error = error;
}
