/* The context of the subscription that this thread is working for. */
#include "base.h"

static _Thread_local flow_object *current;

flow_object *flow_context_get(void) { return current; }

void flow_context_set(flow_object *context) {
    flow_object *previous = current;
    if (context == previous)
        return;
    current = flow_object_retain(context);
    flow_object_release(previous);
}
