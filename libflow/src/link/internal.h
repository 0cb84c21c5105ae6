/* The state and functions that the link's files share. */
#ifndef FLOW_LINK_INTERNAL_H
#define FLOW_LINK_INTERNAL_H

#include "link/link.h"
#include "link/wire.h"
#include "pipe/pipe.h"
#include "run/segment.h"
#include "value/item.h"

enum message_type {
    HELLO = 1,
    NAMES,
    SUBSCRIBE,
    CREDIT,
    CANCEL,
    ITEMS,
    WINDOW,
    END,
    CLEAN,
    RELEASE,
    REPORT,
    EXIT,
    SEGMENT,
    SEEN
};

struct frame_header {
    uint32_t size;
    uint16_t type;
    uint16_t has_more; /* the message goes on in a later frame with this id */
    uint64_t id;
};

enum { MAX_FRAME = 64 << 10, MAX_INTERLEAVED = 16, MAX_SEGMENTS = 256 /* of a message */ };
#define MAX_MESSAGE ((size_t)MAX_REMOTE_SIZE)

/* This bit tells the id of a loan from that of an export. */
#define LOAN_ID ((uint64_t)1 << 63)

/* A receiver sends SEEN after this much weight of segments. */
enum { SEEN_STEP = 4 << 20 };

/* A small segment counts for more than its size, since the system limits the descriptors that are
 * on their way, across all of a user's processes. */
static inline int64_t loan_weight(size_t capacity) {
    return larger((int64_t)capacity, SEEN_STEP / 8);
}

struct message {
    struct frame_header header;
    struct buffer body;
    struct buffer proxies;  /* those that it names, whose RELEASE must not overtake it */
    struct buffer segments; /* those that it lends */
    size_t lent_bytes;
    size_t sent;
    struct node in_queue;
};

static inline size_t message_size(const struct message *message) {
    return message->body.size + message->lent_bytes;
}

/* A segment that the peer has lent, or else the errno that says why it has no view. */
struct arrival {
    struct segment *view;
    int failure;
};

enum link_state { AWAKE, ASLEEP, NOTIFIED };

struct link {
    int socket;
    pid_t peer;
    flow_object *own_root, *peer_root;
    bool has_hello, has_names, has_ended;
    flow_error *failure;
    struct node in_process;
    uint64_t serial; /* among all the links that this process has had */

    flow_port *port;
    struct os_flag flag; /* raised by a post to the port, if the thread is asleep */
    _Atomic enum link_state state;
    atomic_bool has_news; /* for its owner, so this step must not sleep */

    /* frames.c */
    struct message draft;
    struct buffer output, input;
    struct node long_messages;
    size_t held_calls; /* short messages among those; see frames_send_call */
    struct message partial[MAX_INTERLEAVED];

    /* exports.c */
    struct table exports;
    uint64_t last_export;

    /* loans.c */
    struct node unsent_loans, loans; /* oldest first */
    uint64_t last_loan, written;
    int64_t unseen_weight;

    /* views.c */
    int files[2]; /* that wait for their frames */
    size_t file_count, arrival_count, arrivals_taken;
    int64_t seen_weight;

    /* A stream's id is even if the host subscribed, and odd if the worker did. */
    uint64_t last_id;
    struct table incoming, outgoing;
    struct node cancelled;     /* incoming streams, oldest first */
    flow_error *cancel_reason; /* once all are cancelled, it refuses later ones too */
    struct node turns;         /* outgoing streams that may have something to send */

    struct arrival arrivals[MAX_SEGMENTS]; /* of the next message */
};

/* Counts since the start of a stream. The source keeps below the limits. */
struct credit {
    int64_t item_limit, byte_limit, released, released_bytes;
};

/* Ends the link. Takes `error`, which is NULL if the socket has closed. */
static inline void link_fail(struct link *link, flow_error *error) {
    if (link->has_ended)
        flow_error_release(error);
    else
        link->failure = error;
    link->has_ended = true;
}

/* Whether an allocation succeeded. The link cannot go on without one. */
static inline bool link_require_memory(struct link *link, bool succeeded) {
    if (!succeeded)
        link_fail(link, &error_no_memory);
    return succeeded;
}

static inline uint64_t link_new_id(struct link *link) { return link->last_id += 2; }
static inline bool link_is_worker(const struct link *link) { return link->own_root; }

/* ---- frames.c ---- */

/* Sends the draft. False if it is long, and goes frame by frame: then send nothing more with this
 * id until the sender is told. */
bool frames_send(struct link *link, enum message_type type, uint64_t id);

/* As frames_send, for SUBSCRIBE. A short call also waits in the queue if the peer has stopped
 * reading, so that it can be withdrawn. The result is the queued message, or NULL. */
struct message *frames_send_call(struct link *link, uint64_t id);

/* Drops a queued message. True if part of it has gone, so that the peer must be told. */
bool frames_withdraw(struct link *link, struct message *message);

/* Drops the part of a call that has arrived. False if there is none with this id. */
bool frames_drop_partial_call(struct link *link, uint64_t id);

/* Whether the socket is keeping up. */
static inline bool frames_have_room(const struct link *link) {
    return link->output.size < MAX_FRAME && ring_alone(&link->unsent_loans);
}

/* Lets queued messages go on, and calls `on_sent` for each that has gone. */
void frames_advance(struct link *link, void (*on_sent)(struct link *link, uint64_t id));

/* Writes what the socket takes. */
void frames_write(struct link *link);

struct message_handlers {
    /* It breaks the cursor if the message is malformed. */
    void (*take)(struct link *link, enum message_type type, uint64_t id, struct cursor *body);
    /* For a message that there was no memory for. Takes `error`. */
    void (*miss)(struct link *link, enum message_type type, uint64_t id, flow_error *error);
};

/* Reads what has arrived. */
void frames_read(struct link *link, const struct message_handlers *handlers);

void frames_close(struct link *link);

/* ---- peers.c ---- */

void peers_add(struct link *link);
void peers_remove(struct link *link);

/* ---- loans.c ---- */

/* Adds data to the draft for the caller to fill at once. NULL without memory. */
void *put_room(struct link *link, size_t size);

void put_large_data(struct link *link, const void *data, size_t size, struct segment *segment);

/* Adds data to the draft. `segment` holds it, or is NULL. */
static inline void put_data(struct link *link, const void *data, size_t size,
                            struct segment *segment) {
    if (size < MIN_SEGMENT)
        put_block(&link->draft.body, data, size);
    else
        put_large_data(link, data, size, segment);
}

/* Shortens a message's list of segments to what it was at that size. */
void drop_segments(struct message *message, size_t kept_size);

/* Puts a frame in the output for each of the message's segments, and takes them. */
void loans_announce(struct link *link, struct message *message);

/* Writes what the socket takes of the output, with the files of its loans. Returns how much. */
size_t loans_write_output(struct link *link);

/* Whether so many are unseen that the peer may have stopped reading. */
bool loans_are_backed_up(const struct link *link);
void loans_note_seen(struct link *link, struct cursor *body);
void loans_take_back(struct link *link, uint64_t id);

/* Returns when the next one will expire. */
int64_t loans_expire(struct link *link);

void loans_close(struct link *link);

/* ---- views.c ---- */

/* What put_data sent. Small data points into the message. Large data has a segment, which the
 * caller releases, unless an errno says why that could not be had. */
struct data {
    const void *bytes;
    size_t size;
    struct segment *segment;
    int failure;
};

struct data get_large_data(struct link *link, struct cursor *cursor, size_t size);

static inline struct data get_data(struct link *link, struct cursor *cursor) {
    size_t size = (size_t)get_number(cursor);
    if (UNLIKELY(size >= MIN_SEGMENT))
        return get_large_data(link, cursor, size);
    const void *bytes = get_bytes(cursor, size);
    return (struct data){bytes, bytes ? size : 0};
}

flow_error *explain_shortage(size_t size, int cause);

/* Takes a file that has come through the socket. False if it belongs to no frame. */
bool views_add_file(struct link *link, int file);

void views_take_segment(struct link *link, uint64_t id, struct cursor *body);

/* False if the message has left one of its segments unused. */
bool views_end_message(struct link *link);

void views_close(struct link *link);

/* ---- exports.c ---- */

/* Returns its id. */
int64_t exports_add(struct link *link, flow_object *object);

/* Borrowed, or NULL. */
flow_object *exports_find(struct link *link, uint64_t id);

/* The incoming stream whose call the export was sent with, or 0. */
void exports_set_call(struct link *link, uint64_t id, uint64_t call_id);
uint64_t exports_call_of(struct link *link, uint64_t id);

bool exports_release(struct link *link, uint64_t id);
void exports_close(struct link *link);

/* ---- values.c ---- */

/* These add to the draft. A result is why the value cannot cross, and then nothing was added. */
flow_error *put_item(struct link *link, const flow_item *item);
void put_reference(struct link *link, flow_object *object);
void put_error(struct link *link, const flow_error *error);

/* An item, and what keeps it valid. It starts zeroed, and may serve for one item after another. */
struct received {
    flow_item item;
    struct buffer objects;
    struct segment *segment;
    flow_error *shortage; /* if set, memory could not be had, and the item is not whole */
};

/* False if it is malformed, or the link has failed. */
bool get_item(struct link *link, struct cursor *cursor, struct received *received);
void received_free(struct received *received);

void release_objects(struct buffer *objects);

/* These give a new reference, or NULL. */
flow_object *get_reference(struct link *link, struct cursor *cursor);
flow_error *get_error(struct link *link, struct cursor *cursor);

/* ---- incoming.c: streams whose source is the peer's ---- */

void incoming_start(struct link *link, const flow_event *subscribe);
void incoming_update(struct link *link, uint64_t id);
void incoming_resume(struct link *link, uint64_t id);
void incoming_handle(struct link *link, enum message_type type, uint64_t id, struct cursor *body);
void incoming_fail(struct link *link, uint64_t id, flow_error *error);
void incoming_close(struct link *link, flow_error *reason);

/* Lists an outgoing stream as a run of one of this call's arguments, so that the call's cancel
 * reaches it. It does nothing once the call has cleaned up, or has given out a handle. */
void incoming_add_argument(struct link *link, uint64_t id, struct node *argument);

/* Whether this call's cancel has reached its arguments, or is on its way to them. */
bool incoming_cancels_arguments(struct link *link, uint64_t id);

/* ---- outgoing.c: streams whose source is here ---- */

void outgoing_note_event(struct link *link, const flow_event *event);
void outgoing_resume(struct link *link, uint64_t id);
void outgoing_handle(struct link *link, enum message_type type, uint64_t id, struct cursor *body);
void outgoing_refuse(struct link *link, uint64_t id, flow_error *error);
void outgoing_take_turns(struct link *link);
void outgoing_close(struct link *link);

/* For a node of incoming_add_argument. The peer sees the stream fail. */
void outgoing_cancel_argument(struct link *link, struct node *argument);

#endif
