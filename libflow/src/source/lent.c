/* Publishers that a runtime serves through its port. */
#include "source/lent.h"

#include "pipe/inputs.h"
#include "run/object.h"

static flow_error shut =
    STATIC_ERROR(FLOW_EGONE, "the runtime that serves this publisher has shut down");

struct lent {
    flow_publisher publisher; /* its context is the object */
    struct item_copy *call;
};

/* Keeps the object's token and the call valid until the writer is closed. */
struct subscribing {
    struct port_entry entry;
    struct close_hook hook;
    flow_publisher *publisher;
};

static void free_subscribing(struct close_hook *hook) {
    struct subscribing *subscribing = CONTAINER_OF(hook, struct subscribing, hook);
    flow_publisher_release(subscribing->publisher);
    free(subscribing);
}

static void release_reason(void *reason) { flow_error_release(reason); }

void lender_shut(flow_port *port, flow_error *reason) {
    atomic_store(&port->shut_reason,
                 flow_object_new("", flow_error_retain(reason), 0, release_reason));
    flow_port_shut(port);
}

flow_error *lender_reason(flow_port *port) {
    const flow_object *reason = atomic_load(&port->shut_reason);
    return reason ? reason->data : NULL;
}

static void entry_done(struct port_entry *entry, bool taken) {
    if (taken)
        return;
    flow_port *port = lent_source(((struct subscribing *)entry)->publisher)->lender;
    flow_error *reason = port_is_inherited(port) ? &error_forked : lender_reason(port);
    writer_refuse(entry->event.writer, reason ? flow_error_retain(reason) : &shut);
}

static void entry_starve(struct port_entry *entry) {
    flow_writer_abort(entry->event.writer, &error_no_thread);
}

static void start(flow_publisher *publisher, flow_writer *writer) {
    flow_object *source = publisher->context;
    const struct item_copy *call = ((struct lent *)publisher)->call;
    if (source->serve) {
        source->serve(publisher, writer);
        return;
    }
    bool is_rejected = call && atomic_load(&source->lender->rejects_calls);
    struct subscribing *subscribing = is_rejected ? NULL : malloc(sizeof *subscribing);
    if (!subscribing) {
        writer_refuse(writer, is_rejected ? &error_shut_down : &error_no_memory);
        return;
    }
    atomic_fetch_add(&source->lender->subscriptions, 1);
    if (source->lender
            ->lends_for_host) /* or a host's stuck source would count against its worker */
        inputs_never_await(pipe_of_writer(writer));
    *subscribing = (struct subscribing){.entry = {.event = {.kind = FLOW_EVENT_SUBSCRIBE,
                                                            .token = source->released.event.token,
                                                            .writer = writer,
                                                            .call = call ? &call->item : NULL},
                                                  entry_done,
                                                  entry_starve,
                                                  pipe_of_writer(writer)->source_context},
                                        .hook.run = free_subscribing,
                                        .publisher = flow_publisher_retain(publisher)};
    writer_add_close_hook(writer, &subscribing->hook);
    port_post(source->lender, &subscribing->entry);
}

static void destroy(flow_publisher *publisher) { item_copy_free(((struct lent *)publisher)->call); }
static void release_source(void *source) { flow_object_release(source); }

static const struct publisher_kind kind = {.start = start, .destroy = destroy};

flow_object *lent_source(const flow_publisher *publisher) {
    return publisher && publisher->kind == &kind ? publisher->context : NULL;
}

const flow_item *lent_call(const flow_publisher *publisher) {
    const struct item_copy *call = ((const struct lent *)publisher)->call;
    return call ? &call->item : NULL;
}

/* A call that is given a stream is a stage of it. */
static void inherit_from_inputs(flow_publisher *publisher, const flow_item *call) {
    for (uint32_t i = 0; i < call->object_count; i++) {
        const flow_publisher *input = flow_object_data(call->objects[i], TYPE_PUBLISHER);
        if (!input)
            continue;
        window_narrow(&publisher->window, input->window);
        publisher->depth = larger(publisher->depth, input->depth + 1);
    }
}

flow_publisher *flow_port_publisher(const char *name, flow_object *source, const flow_item *call) {
    if (!source)
        return NULL;
    if (!source->lender && !source->serve)
        return flow_failed(error_format(
            FLOW_EINVAL, "a %s belongs to no runtime, so it can be passed on but not called",
            source->type));
    if (call && item_validate(call))
        return flow_failed(item_validate(call));

    struct lent *lent =
        source_new(&kind, sizeof *lent, name, flow_object_retain(source), release_source);
    if (lent && call && !(lent->call = item_copy_new(call))) {
        flow_publisher_release(&lent->publisher);
        return NULL;
    }
    if (lent && call)
        inherit_from_inputs(&lent->publisher, call);
    return (flow_publisher *)lent;
}
