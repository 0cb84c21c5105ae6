/* Streams whose source is here. The link is the reader of the source's pipe, and returns credit
 * only as the peer's consumer does. So one window spans both pipes and the socket between them. */
#include "link/internal.h"
#include "protocol/publisher.h"
#include "run/context.h"
#include "run/object.h"

/* Small items share a message, but only those that are ready at once. */
enum { BYTES_PER_TURN = MAX_FRAME / 4 };

struct outgoing {
    struct table_entry entry;
    flow_reader *reader; /* NULL once it has ended */
    struct credit credit;
    int64_t sent_bytes;
    flow_window window;  /* as the peer knows it */
    flow_error *refusal; /* of an item; it follows those before it */
    bool is_blocked;     /* a long message is going out */
    bool is_clean;
    struct node in_turns;
    uint64_t call_id; /* of the call whose argument it is; or else 0 */
    struct node in_arguments;
};

/* Tells the link that a source has cleaned up, which may be after the link has closed. */
struct cleanup {
    struct close_hook hook;
    struct port_entry entry;
    flow_port *port;
};

static void free_cleanup(struct port_entry *entry, bool taken) {
    (void)taken;
    free(CONTAINER_OF(entry, struct cleanup, entry));
}

static void post_cleanup(struct close_hook *hook) {
    struct cleanup *cleanup = CONTAINER_OF(hook, struct cleanup, hook);
    flow_port *port = cleanup->port;
    port_post(port, &cleanup->entry);
    port_release(port);
}

static void queue_turn(struct link *link, struct outgoing *stream) {
    if (ring_alone(&stream->in_turns) && !stream->is_blocked)
        ring_before(&link->turns, &stream->in_turns);
}

static void close_reader(struct outgoing *stream) {
    flow_reader_close(stream->reader);
    stream->reader = NULL;
}

static void free_stream(struct outgoing *stream) {
    ring_remove(&stream->in_turns);
    ring_remove(&stream->in_arguments);
    close_reader(stream);
    flow_error_release(stream->refusal);
    free(stream);
}

/* ---- Sending ---- */

static void send_window(struct link *link, struct outgoing *stream) {
    struct pipe *pipe = pipe_of_reader(stream->reader);
    flow_window window = {atomic_load(&pipe->window_items), atomic_load(&pipe->window_bytes)};
    if (atomic_load(&pipe->ahead) || !memcmp(&window, &stream->window, sizeof window))
        return;
    stream->window = window;
    put_bytes(&link->draft.body, &window, sizeof window);
    frames_send(link, WINDOW, stream->entry.id);
}

/* FLOW_OK if there may be more at once, and FLOW_FULL if more must wait for credit. */
static flow_status draft_items(struct link *link, struct outgoing *stream) {
    while (message_size(&link->draft) < BYTES_PER_TURN && !stream->refusal) {
        if (stream->sent_bytes >= stream->credit.byte_limit) {
            flow_status status = reader_peek(stream->reader);
            return status == FLOW_OK ? FLOW_FULL : status;
        }
        flow_item item;
        flow_status status = flow_reader_take(stream->reader, &item, 1, NULL, 0);
        if (status != FLOW_OK)
            return status;
        stream->sent_bytes += item_weight(&item);
        stream->refusal = put_item(link, &item);
    }
    flow_reader_forget(stream->reader);
    return stream->refusal ? FLOW_FAILED : FLOW_OK;
}

static void send_end(struct link *link, struct outgoing *stream) {
    /* Its source may have ended early because of that cancel, and it must not seem whole. */
    if (incoming_cancels_arguments(link, stream->call_id))
        flow_reader_cancel(stream->reader);
    const flow_error *stop = atomic_load(&pipe_of_reader(stream->reader)->stop);
    if (link_is_worker(link) && stop && stop->info.code == FLOW_EEXITING) {
        frames_send(link, EXIT, 0); /* the host will say how this process ended */
        close_reader(stream);
        return;
    }
    /* A reader that a stage here has cancelled has no error, but must not seem complete. */
    put_error(link, stream->refusal ? stream->refusal
                    : stop          ? stop
                                    : flow_reader_error(stream->reader));
    close_reader(stream);
    stream->is_blocked = !frames_send(link, END, stream->entry.id);
}

static void send_items(struct link *link, struct outgoing *stream) {
    flow_status status = draft_items(link, stream);
    if (link->draft.body.size)
        stream->is_blocked = !frames_send(link, ITEMS, stream->entry.id);
    if (stream->is_blocked)
        return;
    send_window(link, stream);
    if (status == FLOW_OK)
        queue_turn(link, stream);
    else if (status == FLOW_TIMEOUT)
        reader_arm(stream->reader);
    else if (status != FLOW_FULL)
        send_end(link, stream);
}

static void take_turn(struct link *link, struct outgoing *stream) {
    if (stream->reader)
        send_items(link, stream);
    if (!stream->reader && stream->is_clean && !stream->is_blocked) {
        frames_send(link, CLEAN, stream->entry.id);
        free_stream(table_remove(&link->outgoing, stream->entry.id));
    }
}

void outgoing_take_turns(struct link *link) {
    while (!ring_alone(&link->turns) && frames_have_room(link) && !link->has_ended) {
        struct outgoing *stream = CONTAINER_OF(link->turns.next, struct outgoing, in_turns);
        ring_remove(&stream->in_turns);
        take_turn(link, stream);
    }
}

void outgoing_note_event(struct link *link, const flow_event *event) {
    struct outgoing *stream = table_find(&link->outgoing, event->token);
    if (stream) {
        stream->is_clean |= event->kind != FLOW_EVENT_READABLE;
        queue_turn(link, stream);
    }
}

void outgoing_resume(struct link *link, uint64_t id) {
    struct outgoing *stream = table_find(&link->outgoing, id);
    if (stream) {
        stream->is_blocked = false;
        queue_turn(link, stream);
    }
}

void outgoing_cancel_argument(struct link *link, struct node *argument) {
    struct outgoing *stream = CONTAINER_OF(argument, struct outgoing, in_arguments);
    flow_reader_cancel(stream->reader);
    queue_turn(link, stream);
}

/* ---- Receiving ---- */

static bool open_reader(struct link *link, struct outgoing *stream, flow_publisher *publisher,
                        flow_window window) {
    struct cleanup *cleanup = malloc(sizeof *cleanup);
    if (!cleanup)
        return false;
    *cleanup =
        (struct cleanup){{.awaits_inputs = true, .run = post_cleanup},
                         {.event = {FLOW_EVENT_CANCEL, stream->entry.id}, .done = free_cleanup},
                         port_retain(link->port)};
    if (reader_open(publisher, &window, FLOW_ON_REQUEST, &cleanup->hook, &stream->reader)) {
        port_release(link->port);
        free(cleanup);
        return false;
    }
    struct pipe *pipe = pipe_of_reader(stream->reader);
    POKE(pipe->peer, link->peer);
    notifier_bind_port(&pipe->readable, link->port, FLOW_EVENT_READABLE, stream->entry.id);
    stream->reader->is_relayed = true;
    stream->window = window_or(&window, DEFAULT_WINDOW);
    return true;
}

static bool start_stream(struct link *link, uint64_t id, flow_publisher *publisher,
                         flow_window window, uint64_t call_id) {
    struct outgoing *stream = calloc(1, sizeof *stream);
    if (stream)
        *stream = (struct outgoing){{id}, .call_id = call_id};
    if (!stream || !table_add(&link->outgoing, &stream->entry)) {
        free(stream);
        return false;
    }
    ring_init(&stream->in_turns);
    ring_init(&stream->in_arguments);
    queue_turn(link, stream);
    if (!open_reader(link, stream, publisher, window))
        return false;
    incoming_add_argument(link, call_id, &stream->in_arguments);
    return true;
}

static flow_object *get_context(struct link *link, struct cursor *body) {
    size_t size;
    const char *pairs = get_block(body, &size);
    flow_object *local = get_reference(link, body);
    if (!size || !cursor_require(body, pairs_are_valid(pairs, size)))
        return local;
    flow_object *context = flow_context_new(pairs, size, local);
    link_require_memory(link, context);
    flow_object_release(local);
    return context;
}

/* Takes `error`. */
void outgoing_refuse(struct link *link, uint64_t id, flow_error *error) {
    if (!((id ^ link->last_id) & 1) || table_find(&link->outgoing, id)) {
        link_fail(link, error);
        return;
    }
    flow_publisher *failure = flow_failed(error);
    link_require_memory(link, start_stream(link, id, failure, DEFAULT_WINDOW, 0));
    flow_publisher_release(failure);
}

static void subscribe(struct link *link, uint64_t id, struct cursor *body,
                      const struct received *call) {
    uint64_t source_id = (uint64_t)get_number(body);
    flow_object *source = exports_find(link, source_id);
    const char *name = get_text(body);
    flow_window window = {.items = get_count(body, INT64_MAX)};
    window.bytes = get_count(body, INT64_MAX);
    flow_object *context = get_context(link, body);
    bool is_valid = cursor_require(body, source && (id ^ link->last_id) & 1) && !link->has_ended;
    if (is_valid && call && call->shortage) {
        outgoing_refuse(link, id, flow_error_retain(call->shortage));
    } else if (is_valid) {
        flow_publisher *boxed = call ? NULL : flow_object_data(source, TYPE_PUBLISHER);
        flow_publisher *publisher =
            boxed ? flow_publisher_retain(boxed)
                  : flow_port_publisher(name, source, call ? &call->item : NULL);
        uint64_t call_id = boxed ? exports_call_of(link, source_id) : 0;
        flow_context_set(context);
        link_require_memory(link, start_stream(link, id, publisher, window, call_id));
        flow_context_set(NULL);
        flow_publisher_release(publisher);
    }
    flow_object_release(context);
}

static void take_subscribe(struct link *link, uint64_t id, struct cursor *body) {
    struct received call = {0};
    bool has_call = get_byte(body);
    if (!has_call || get_item(link, body, &call))
        subscribe(link, id, body, has_call ? &call : NULL);
    received_free(&call);
}

static void take_credit(struct outgoing *stream, struct cursor *body) {
    struct credit credit = {.item_limit = get_count(body, INT64_MAX)};
    credit.byte_limit = get_count(body, INT64_MAX);
    credit.released = get_count(body, INT64_MAX);
    credit.released_bytes = get_count(body, INT64_MAX);
    if (!stream || !stream->reader ||
        !cursor_require(body, credit.item_limit >= stream->credit.item_limit))
        return;
    reader_release(stream->reader, credit.released, credit.released_bytes);
    if (credit.item_limit > stream->credit.item_limit)
        flow_reader_request(stream->reader, credit.item_limit - stream->credit.item_limit);
    stream->credit = credit;
}

/* CREDIT and CANCEL may have passed the stream's CLEAN on their way, so it may be unknown. */
void outgoing_handle(struct link *link, enum message_type type, uint64_t id, struct cursor *body) {
    struct outgoing *stream = table_find(&link->outgoing, id);
    if (type == SUBSCRIBE && cursor_require(body, !stream))
        take_subscribe(link, id, body);
    else if (type == CREDIT)
        take_credit(stream, body);
    else if (type == CANCEL && stream)
        close_reader(stream);
    else if (type == CANCEL && frames_drop_partial_call(link, id))
        frames_send(link, CLEAN, id);
    if (stream)
        queue_turn(link, stream);
}

void outgoing_close(struct link *link) {
    for (struct table_entry *entry = table_clear(&link->outgoing), *next; entry; entry = next) {
        next = entry->next;
        free_stream((struct outgoing *)entry);
    }
}
