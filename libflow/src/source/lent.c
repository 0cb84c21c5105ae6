/* Publishers that a runtime serves through its port. */
#include "protocol/publisher.h"
#include "value/object.h"

static flow_error shut =
    STATIC_ERROR(FLOW_EGONE, "the runtime that serves this publisher has shut down");

struct lent {
    flow_publisher publisher; /* its context is the object */
    struct parcel *call;
};

/* Keeps the object's token and the call valid until the writer is closed. */
struct subscribing {
    struct note note;
    struct farewell farewell;
    flow_publisher *publisher;
};

static void say_farewell(struct farewell *farewell) {
    struct subscribing *subscribing = CONTAINER_OF(farewell, struct subscribing, farewell);
    flow_publisher_release(subscribing->publisher);
    free(subscribing);
}

static void note_done(struct note *note, bool taken) {
    if (taken)
        return;
    flow_object *source = ((struct subscribing *)note)->publisher->context;
    writer_refuse(note->event.writer, port_is_inherited(source->lender) ? &error_forked : &shut);
}

static void start(flow_publisher *publisher, flow_writer *writer) {
    flow_object *source = publisher->context;
    const struct parcel *call = ((struct lent *)publisher)->call;
    struct subscribing *subscribing = malloc(sizeof *subscribing);
    if (!subscribing) {
        writer_refuse(writer, &error_no_memory);
        return;
    }
    *subscribing = (struct subscribing){.note = {.event = {.kind = FLOW_EVENT_SUBSCRIBE,
                                                           .token = source->released.event.token,
                                                           .writer = writer,
                                                           .call = call ? &call->item : NULL},
                                                 .done = note_done},
                                        .farewell.run = say_farewell,
                                        .publisher = flow_publisher_retain(publisher)};
    writer_at_close(writer, &subscribing->farewell);
    port_post(source->lender, &subscribing->note);
}

static void destroy(flow_publisher *publisher) { parcel_free(((struct lent *)publisher)->call); }
static void release_source(void *source) { flow_object_release(source); }

flow_publisher *flow_port_publisher(const char *name, flow_object *source, const flow_item *call) {
    static const struct publisher_kind kind = {.start = start, .destroy = destroy};
    if (!source)
        return NULL;
    if (!source->lender)
        return flow_failed(error_format(
            FLOW_EINVAL, "a %s belongs to no runtime, so it can be passed on but not called",
            source->type));
    if (call && item_fault(call))
        return flow_failed(item_fault(call));

    struct lent *lent =
        source_new(&kind, sizeof *lent, name, flow_object_retain(source), release_source);
    if (lent && call && !(lent->call = parcel_new(call))) {
        flow_publisher_release(&lent->publisher);
        return NULL;
    }
    return (flow_publisher *)lent;
}
