/* Streams whose source is the peer's. The link is the writer of the subscriber's pipe, and sends
 * that pipe's demand and cancellation to the peer. */
#include "link/internal.h"
#include "pipe/inputs.h"
#include "run/object.h"
#include "source/lent.h"

struct incoming {
    struct table_entry entry;
    flow_writer *writer;
    struct credit credit;                 /* as last sent */
    struct message *unsent;               /* its SUBSCRIBE, while that is still going out */
    uint64_t exports_before, last_export; /* the range that its SUBSCRIBE has made */
    bool has_ended;                       /* END has arrived, or CANCEL has been sent */
    bool is_counted_off;
    struct node in_cancelled;
    int64_t cancel_time;
    struct node arguments; /* the outgoing streams that the peer reads for this call */
    bool has_given_handle; /* through which an argument may be read after a cancel */
};

static struct incoming *cancelled_at(const struct node *node) {
    return CONTAINER_OF(node, struct incoming, in_cancelled);
}

/* This must come before the subscriber sees the end, so that its next call finds this worker
 * free. */
static void count_off(struct link *link, struct incoming *stream) {
    atomic_fetch_sub(&link->port->subscriptions, !stream->is_counted_off);
    stream->is_counted_off = true;
}

static void free_stream(struct link *link, struct incoming *stream) {
    count_off(link, stream);
    ring_remove(&stream->in_cancelled);
    ring_remove(&stream->arguments);
    flow_writer_close(stream->writer);
    free(stream);
}

static void send_credit(struct link *link, struct incoming *stream) {
    struct pipe *pipe = pipe_of_writer(stream->writer);
    struct credit credit = {.released = atomic_load(&pipe->released)};
    credit.released_bytes = atomic_load(&pipe->released_bytes);
    writer_raise_limits(stream->writer, &credit.item_limit, &credit.byte_limit);
    if (!credit.item_limit || !memcmp(&credit, &stream->credit, sizeof credit))
        return;
    stream->credit = credit;
    put_bytes(&link->draft.body, &credit, sizeof credit);
    frames_send(link, CREDIT, stream->entry.id);
}

/* A cancelled call must not keep its arguments until a slow or stopped peer has read them. False if
 * none of it had gone, and then the stream is freed. */
static bool withdraw_call(struct link *link, struct incoming *stream) {
    bool has_begun = frames_withdraw(link, stream->unsent);
    stream->unsent = NULL;
    for (uint64_t id = stream->exports_before; id < stream->last_export;)
        exports_release(link, ++id);
    if (!has_begun)
        free_stream(link, table_remove(&link->incoming, stream->entry.id));
    return has_begun;
}

/* This may free the stream. */
static void update(struct link *link, struct incoming *stream) {
    if (stream->has_ended)
        return;
    struct pipe *pipe = pipe_of_writer(stream->writer);
    notifier_arm_for_change(&pipe->demand);
    if (atomic_load(&pipe->is_background))
        count_off(link, stream);
    bool is_cancelled = pipe_writer_status(pipe) != FLOW_OK;
    if (is_cancelled && ring_alone(&stream->in_cancelled)) {
        stream->cancel_time = os_now();
        ring_before(&link->cancelled, &stream->in_cancelled);
        FOR_EACH_NODE (argument, &stream->arguments)
            outgoing_cancel_argument(link, argument);
        link_wake(link);
    }
    if (stream->unsent && !(is_cancelled && withdraw_call(link, stream)))
        return;
    stream->has_ended = is_cancelled;
    if (is_cancelled)
        frames_send(link, CANCEL, stream->entry.id);
    else
        send_credit(link, stream);
}

static flow_error *draft_subscribe(struct link *link, const flow_event *event) {
    struct buffer *body = &link->draft.body;
    struct pipe *pipe = pipe_of_writer(event->writer);
    put_byte(body, event->call != NULL);
    flow_error *refusal = event->call ? put_item(link, event->call) : NULL;
    if (refusal) {
        buffer_clear(body);
        return refusal;
    }
    put_number(body, (int64_t)event->token);
    put_text(body, pipe->name);
    put_number(body, pipe->own_window.items);
    put_number(body, pipe->own_window.bytes);
    size_t size;
    const char *pairs = flow_context_pairs(pipe->source_context, &size);
    put_block(body, pairs, size);
    put_reference(link, flow_context_local(pipe->source_context));
    return NULL;
}

void incoming_start(struct link *link, const flow_event *subscribe) {
    flow_writer *writer = subscribe->writer;
    struct incoming *stream = link->cancel_reason ? NULL : calloc(1, sizeof *stream);
    if (stream)
        *stream = (struct incoming){{link_new_id(link)}, .exports_before = link->last_export};
    flow_error *refusal = stream && table_add(&link->incoming, &stream->entry)
                              ? draft_subscribe(link, subscribe)
                              : &error_no_memory;
    if (refusal) {
        if (stream)
            table_remove(&link->incoming, stream->entry.id);
        free(stream);
        atomic_fetch_sub(&link->port->subscriptions, 1);
        writer_refuse(writer, link->cancel_reason ? link->cancel_reason : refusal);
        link_wake(link);
        return;
    }
    struct pipe *pipe = pipe_of_writer(writer);
    atomic_store(&pipe->peer, link->peer);
    notifier_bind_port(&pipe->demand, link->port, FLOW_EVENT_DEMAND, stream->entry.id);
    stream->writer = writer;
    ring_init(&stream->in_cancelled);
    ring_init(&stream->arguments);
    stream->last_export = link->last_export;
    for (uint64_t id = stream->exports_before; id < stream->last_export;)
        exports_set_call(link, ++id, stream->entry.id);
    stream->unsent = frames_send_call(link, stream->entry.id);
    lent_forget_call(writer);
    update(link, stream);
}

void incoming_update(struct link *link, uint64_t id) {
    struct incoming *stream = table_find(&link->incoming, id);
    if (stream)
        update(link, stream);
}

void incoming_add_argument(struct link *link, uint64_t id, struct node *argument) {
    struct incoming *stream = table_find(&link->incoming, id);
    if (!stream || stream->has_given_handle)
        return;
    if (ring_alone(&stream->in_cancelled))
        ring_before(&stream->arguments, argument);
    else
        outgoing_cancel_argument(link, argument);
}

bool incoming_cancels_arguments(struct link *link, uint64_t id) {
    struct incoming *stream = table_find(&link->incoming, id);
    return stream && !stream->has_given_handle && inputs_must_stop(pipe_of_writer(stream->writer));
}

void incoming_resume(struct link *link, uint64_t id) {
    struct incoming *stream = table_find(&link->incoming, id);
    if (stream) {
        stream->unsent = NULL;
        update(link, stream);
    }
}

static void note_handles(struct link *link, struct incoming *stream, const flow_item *item) {
    for (uint32_t i = 0; i < item->object_count; i++)
        if (item->objects[i]->lender == link->port ||
            flow_object_data(item->objects[i], TYPE_PUBLISHER)) {
            stream->has_given_handle = true;
            ring_remove(&stream->arguments);
        }
}

/* Items that were on their way when the stream was cancelled are dropped by the write. */
static void take_items(struct link *link, struct incoming *stream, struct cursor *body) {
    struct received received = {0};
    while (cursor_has_more(body) && get_item(link, body, &received))
        if (UNLIKELY(received.shortage)) {
            flow_writer_abort(stream->writer, flow_error_retain(received.shortage));
        } else {
            note_handles(link, stream, &received.item);
            cursor_require(body, flow_writer_write(stream->writer, &received.item) != FLOW_FULL);
        }
    received_free(&received);
}

/* Takes `error`. The change in the pipe makes this side send CANCEL. */
void incoming_fail(struct link *link, uint64_t id, flow_error *error) {
    struct incoming *stream = table_find(&link->incoming, id);
    if (stream)
        flow_writer_abort(stream->writer, error);
    else
        link_fail(link, error);
}

static void take_window(struct incoming *stream, struct cursor *body) {
    flow_window window = {.items = get_count(body, INT64_MAX)};
    window.bytes = get_count(body, INT64_MAX);
    inputs_narrow_window(pipe_of_writer(stream->writer), window);
}

static void take_end(struct link *link, struct incoming *stream, struct cursor *body) {
    flow_error *error = get_error(link, body);
    if (!cursor_require(body, body->at == body->end) || link->has_ended) {
        flow_error_release(error);
        return;
    }
    stream->has_ended = true;
    count_off(link, stream);
    flow_writer_finish(stream->writer, error);
}

void incoming_handle(struct link *link, enum message_type type, uint64_t id, struct cursor *body) {
    struct incoming *stream = table_find(&link->incoming, id);
    if (!stream || !cursor_require(body, !stream->unsent))
        cursor_require(body, false);
    else if (type == ITEMS)
        take_items(link, stream, body);
    else if (type == WINDOW)
        take_window(stream, body);
    else if (type == END)
        take_end(link, stream, body);
    else if (cursor_require(body, stream->has_ended))
        free_stream(link, table_remove(&link->incoming, id));
}

int64_t link_cancel_streams(struct link *link, flow_error *reason) {
    link->cancel_reason = reason;
    for (size_t i = 0; i < link->incoming.bucket_count; i++)
        for (struct table_entry *entry = link->incoming.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            flow_writer_abort(((struct incoming *)entry)->writer, reason);
            update(link, (struct incoming *)entry);
        }
    return ring_alone(&link->cancelled) ? os_now()
                                        : cancelled_at(link->cancelled.prev)->cancel_time;
}

int64_t link_first_cancel(const struct link *link) {
    return ring_alone(&link->cancelled) ? INT64_MAX
                                        : cancelled_at(link->cancelled.next)->cancel_time;
}

bool link_has_running_streams(const struct link *link) {
    int64_t running = atomic_load(&link->port->subscriptions);
    FOR_EACH_NODE (node, &link->cancelled)
        running -= !cancelled_at(node)->is_counted_off;
    return running > 0;
}

uint64_t link_count_started(const struct link *link) { return link->last_id / 2; }

void incoming_close(struct link *link, flow_error *reason) {
    for (struct table_entry *entry = table_clear(&link->incoming), *next; entry; entry = next) {
        next = entry->next;
        flow_writer_finish(((struct incoming *)entry)->writer, flow_error_retain(reason));
        free_stream(link, (struct incoming *)entry);
    }
}
