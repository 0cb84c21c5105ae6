/* For event loops and for the bindings of other languages. */
#ifndef FLOW_BINDING_H_INCLUDED
#define FLOW_BINDING_H_INCLUDED

#include "values.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The port: how a runtime or an event loop hears from libflow --------------------------- */

typedef enum flow_event_kind {
    FLOW_EVENT_SUBSCRIBE = 1, /* a lent object has a subscriber: fill and close `writer` */
    FLOW_EVENT_DEMAND = 2,
    FLOW_EVENT_CANCEL = 3,
    FLOW_EVENT_READABLE = 4,
    FLOW_EVENT_RELEASE = 5, /* a lent object is no longer needed */
    FLOW_EVENT_ERROR = 6,   /* a lent object is the origin of `error`, which has no subscriber */
    FLOW_EVENT_THREAD = 7   /* only from flow_pool_take: start another thread for the pool */
} flow_event_kind;

/** An event may arrive after its end was closed, so never reuse a token. Zero is not a token. */
typedef struct flow_event {
    flow_event_kind kind;
    uint64_t token;
    flow_writer *writer;
    const flow_item *call; /* from flow_port_publisher, or NULL; lasts until `writer` is closed */
    flow_error *error;
} flow_event;

/** A queue of events. Posting to it never fails or blocks. Ownership: new. Threads: any. */
flow_port *flow_port_new(void);

/** Takes the next event: FLOW_OK, FLOW_TIMEOUT, or FLOW_END once the port is shut.
 *  Ownership: `event->writer` and `event->error` are yours. Threads: any. */
flow_status flow_port_take(flow_port *port, flow_event *event, int64_t timeout);

/** A descriptor that polls readable while events wait, or -1 with errno set. Never read it.
 *  Ownership: the port's. Threads: any. */
int flow_port_fd(flow_port *port);

/** For an event loop that can read a socket but cannot poll a descriptor, as Node's. The socket
 * gets a byte whenever an event is posted to an empty port, so after each read take until
 * FLOW_TIMEOUT. The result is -1, with errno set, on failure. Since 1.2. Ownership: close the
 * result. Threads: any, once. */
int flow_port_doorbell(flow_port *port);

/** Returns FLOW_OK once events have waited `patience` nanoseconds with no thread taking any; or
 *  FLOW_END. Use it to write your own policy for adding threads. flow_pool_take has libflow's
 *  policy.
 *  Ownership: borrows. Threads: one at a time. */
flow_status flow_port_wait_stalled(flow_port *port, int64_t patience);

/** Wakes every take and drops all events from now on; subscribers fail with FLOW_EGONE. It does
 *  not wake a poll of the descriptor.
 *  Ownership: borrows. Threads: any. */
void flow_port_shut(flow_port *port);

/** Shuts the port and releases it. Ownership: takes. Threads: after all other calls. */
void flow_port_close(flow_port *port);

/** Posts one FLOW_EVENT_READABLE when a take may succeed, at once if it would now. The thread that
 *  gets the event becomes the reader's owner. Until then you may still take or close. Every watch
 *  of one reader must use the same port and token.
 *  Ownership: borrows. Threads: owner. */
void flow_reader_watch(flow_reader *reader, flow_port *port, uint64_t token);

/** Posts one FLOW_EVENT_DEMAND when the stream is over, or when flow_writer_wait may succeed. For a
 *  writer that claims, that is when flow_writer_claim may succeed. Every watch of one writer must
 *  use the same port and token.
 *  Ownership: borrows. Threads: one at a time. */
void flow_writer_watch(flow_writer *writer, flow_port *port, uint64_t token);

/** Posts FLOW_EVENT_CANCEL if the stream is cancelled or aborted before it is finished. The port
 *  and token need not be those of flow_writer_watch.
 *  Ownership: borrows. Threads: any, once. */
void flow_writer_watch_cancel(flow_writer *writer, flow_port *port, uint64_t token);

/* ---- Objects that a runtime lends ---------------------------------------------------------- */

/** An opaque value that a runtime knows as `token`. The port gets FLOW_EVENT_RELEASE after its last
 *  reference is dropped, unless this call fails.
 *  Ownership: borrows; new. Threads: any. */
flow_object *flow_object_lend(flow_port *port, uint64_t token, const char *type);

/** The object's token if it was lent through `port`, or else 0.
 *  Ownership: borrows. Threads: any. */
uint64_t flow_object_token(const flow_object *object, const flow_port *port);

/** The error that took `object` away, such as the death of its worker; or NULL while it can be
 * used. Since 1.2. Ownership: the result lives as long as `object`. Threads: any. */
flow_error *flow_object_lost(const flow_object *object);

/** An error as a value, for a reply that must not end its stream. flow_object_data(object,
 *  "flow:error") gives it back, in another process too. Since 1.2.
 *  Ownership: takes; new. Threads: any. */
flow_object *flow_error_box(flow_error *error);

/** Names an object for the whole process, which is how runtimes find each other. A later call
 *  replaces it. Ownership: borrows. Threads: any. */
flow_status flow_object_register(const char *name, flow_object *object);

/** Ownership: a new reference, or NULL if nothing has that name. Threads: any. */
flow_object *flow_object_lookup(const char *name);

/** A publisher that posts FLOW_EVENT_SUBSCRIBE, with a copy of `call`, to the port that lent
 *  `source`. It inherits the windows of any publishers in `call`.
 *  Ownership: borrows; new. Threads: any. */
flow_publisher *flow_port_publisher(const char *name, flow_object *source, const flow_item *call);

/** The resident memory of this process, and the sum for the processes that it has a link with: its
 *  workers and its host. A handle is small, but may keep much memory alive in one of them, so a
 *  runtime can collect its garbage when these have grown. Each call reads a file for each process.
 *  Since 1.2. Ownership: none. Threads: any. */
int64_t flow_resident_bytes(void);
int64_t flow_peers_resident_bytes(void);

/** The memory that large values take in this process. It is mapped, so malloc's statistics miss it.
 *  Since 1.2. Ownership: none. Threads: any. */
int64_t flow_mapped_bytes(void);

/* ---- More ways to read and write ----------------------------------------------------------- */

/** As flow_reader_take, for a runtime that leaves conversion to a CBOR library. It gives one or
 *  more items as a CBOR sequence (RFC 8742), in which tensors are nested lists, an instant has tag
 *  0, and other times, decimals and UUIDs are text. Any other object fails the stream. Since 1.1.
 *  Ownership: `*data` lasts until the next such take, or close. Threads: owner. */
flow_status flow_reader_take_cbor(flow_reader *reader, const void **data, size_t *size,
                                  int64_t timeout);

/** As flow_reader_take_cbor, but every value keeps its type. Since 1.2.
 *  - A tensor is tag 40 around [shape, elements], as in RFC 8746. The elements are a little-endian
 *    typed array, or tag 41 around a list of booleans.
 *  - A time, a decimal or a UUID is tag 27 around [label, text]. The labels are "instant", "date",
 *    "time", "naive datetime", "duration", "decimal" and "UUID". An instant's text has its offset
 *    and any zone, as in RFC 9557. A duration's is in seconds, as in "-PT1.500S".
 *  - A value that cannot be copied is tag 27 around ["refused", reason, anything]. The stream goes
 *    on, so that you can name the field in an error of your own, or ignore the field.
 *  - Large bytes, a tensor's elements included, are not copied. In place of their byte string is
 *    FLOW_TAG_OBJECT around an index for flow_reader_attachment.
 *  Ownership: `*data` lasts until the next take of CBOR, or close. Threads: owner. */
flow_status flow_reader_take_labelled(flow_reader *reader, const void **data, size_t *size,
                                      int64_t timeout);

/** The bytes that the last flow_reader_take_labelled refers to by `index`, which counts from 0.
 * NULL if there are none. Since 1.2. Ownership: the result lasts until the next take, forget, watch
 * or close. Threads: owner. */
const void *flow_reader_attachment(const flow_reader *reader, uint64_t index, size_t *size);

/** As flow_writer_write, of one CBOR value. A boolean, a number or a string becomes an item of that
 *  kind, and null is refused. Since 1.1. Ownership: borrows. Threads: owner. */
flow_status flow_writer_write_cbor(flow_writer *writer, const void *data, size_t size);

/** As flow_writer_write_cbor, but a large tensor under tag 40 becomes a tensor object, which its
 *  consumer can read in place. Since 1.2. Ownership: borrows. Threads: owner. */
flow_status flow_writer_write_value(flow_writer *writer, const void *data, size_t size);

/** Waits for demand and reserves it, for a source that is itself a publisher. Request `*count`
 *  items from that publisher, and push each one that it sends. The results are those of
 *  flow_writer_wait.
 *  Ownership: borrows. Threads: one at a time, which need not be the one that pushes. */
flow_status flow_writer_claim(flow_writer *writer, int64_t *count, int64_t timeout);

/** Writes a claimed item, whatever its size. An unclaimed one aborts the stream (rule 1.1).
 *  Ownership: borrows. Threads: owner. */
flow_status flow_writer_push(flow_writer *writer, const flow_item *item);

/** Marks a stream that stays open between uses, like a daemon thread. flow_streams does not list
 *  it, and neither flow_wait_idle nor a shutdown of workers waits for it. If it crosses to another
 *  process, each process marks its own end. Since 1.1.
 *  Ownership: borrows. Threads: any. */
void flow_reader_set_background(flow_reader *reader);
void flow_writer_set_background(flow_writer *writer);

/* ---- Guards: for a thread that can be ended without running its own clean-up. Since 1.2 ---- */

typedef struct flow_guard flow_guard;

typedef enum flow_guarded {
    FLOW_GUARD_READER,  /* flow_reader_close */
    FLOW_GUARD_WRITER,  /* flow_writer_close */
    FLOW_GUARD_OBJECT,  /* flow_object_release */
    FLOW_GUARD_WORKERS, /* flow_workers_shutdown with a grace of 0, and flow_object_release */
    FLOW_GUARD_PORT     /* flow_port_close */
} flow_guarded;

/** Closes `handle` if this thread ends before the guard is dismissed, as a terminated worker thread
 *  of Node.js does. The newest guard acts first. The unfinished streams of a writer or a port fail
 *  with the code FLOW_CANCELLED. The result is NULL if there is no memory.
 *  Ownership: borrows until the thread ends, and then takes; new. Threads: any. */
flow_guard *flow_guard_new(flow_guarded kind, void *handle);

/** Leaves the handle open. `guard` may be NULL. Ownership: takes. Threads: the one that made it. */
void flow_guard_dismiss(flow_guard *guard);

/* ---- For bindings: the pool, the context and the feed. Since 1.1 ----------------------------
 *
 * This pool is one of threads. A runtime lends them, and the core decides what each does. To serve
 * a port, start one thread that runs the loop below. The pool asks for more threads when handling
 * its events blocks, and ends threads that are idle.
 *
 *     do
 *         while (flow_pool_take(port, &event))
 *             handle(&event);
 *     while (flow_pool_wait(port));
 */

/** Takes this thread's next event, without waiting. If the runtime has a global lock, hold it.
 *  Ownership: as flow_port_take. Threads: any that serves no other port. */
bool flow_pool_take(flow_port *port, flow_event *event);

/** Sleeps until it is time to take again. False means that the thread must leave the pool.
 *  Ownership: borrows. Threads: one whose take was false. */
bool flow_pool_wait(flow_port *port);

/** Answers a FLOW_EVENT_THREAD whose thread could not start. If no thread becomes free within a
 *  second, each stream that waits for one fails with FLOW_ESYSTEM. Its event is still delivered, so
 *  that you can clean up.
 *  Ownership: borrows. Threads: the one that took the event. */
void flow_pool_refused(flow_port *port);

/** A context is any object that belongs to one subscription, such as a runtime's request-scoped
 *  variables. A stream that a thread opens takes that thread's context. While a pool's thread
 *  handles the stream's events it has that context, and so passes it on to the stream's inputs.
 *  NULL means no context. Set NULL before your thread ends.
 *  Ownership: borrows; the result lasts until the next set or pool take. Threads: each has its
 *  own. */
flow_object *flow_context_get(void);
void flow_context_set(flow_object *context);

/** A context that also has text, which is copied to every runtime and process that the work
 *  reaches. `pairs` are keys and values in turn, each ending in a NUL; of equal keys, the last
 *  counts. `local` may be NULL. The result is NULL for malformed pairs too.
 *  Ownership: borrows; new. Threads: any. */
flow_object *flow_context_new(const char *pairs, size_t size, flow_object *local);

/** The parts of a context from flow_context_new. For any other context, NULL included, there are no
 *  pairs and the local part is the context itself.
 *  Ownership: the result lives as long as `context`. Threads: any. */
const char *flow_context_pairs(const flow_object *context, size_t *size);
flow_object *flow_context_local(flow_object *context);

/** Adds `pairs` to the context in which `upstream` is subscribed to.
 *  Ownership: takes `upstream`; new. Threads: any. */
flow_publisher *flow_with_context(flow_publisher *upstream, const char *pairs, size_t size);

/** A feed fills a writer from a runtime's own publisher, and tells the runtime which call to make
 *  on that publisher next. These are the calls. A positive number means a request for that many
 *  items. */
enum {
    FLOW_FEED_NONE = 0,
    FLOW_FEED_SUBSCRIBE = -1, /* the subscribe that follows flow_feed_new */
    FLOW_FEED_ACCEPT = -2,    /* keeping the subscription that flow_feed_on_subscribe accepted */
    FLOW_FEED_CANCEL = -3,
    FLOW_FEED_RELEASE = -4 /* let go of the subscription and the token; the writer then closes */
};

/** Fills `writer` from one of the runtime's own publishers. Subscribe to that next, and pass its
 *  signals on. Ownership: takes `writer`; new. Threads: any. */
flow_feed *flow_feed_new(flow_writer *writer, flow_port *port, uint64_t token);

/** Reports that the call `made` has returned, and gives the next call for this thread to make.
 *  Repeat until the result is FLOW_FEED_NONE. On each event for the token, start again with
 *  FLOW_FEED_NONE as `made`.
 *  Ownership: borrows. Threads: any. */
int64_t flow_feed_next_call(flow_feed *feed, int64_t made);

/** Whether to accept a subscription. If the result is false, cancel it. If the subscription
 *  delivers the items of a flow_reader, pass that reader as `input`, and it pauses while the feed's
 *  window is full.
 *  Ownership: borrows. Threads: any, and the owner of `input`. */
bool flow_feed_on_subscribe(flow_feed *feed, flow_reader *input);

/** Results as flow_writer_push. NULL stands for an item that a filter has dropped.
 *  Ownership: borrows. Threads: any; signals that overlap fail the stream (rule 1.3). */
flow_status flow_feed_on_next(flow_feed *feed, const flow_item *item);

/** As flow_writer_finish, for on_error and on_complete; or with `cancel`, as flow_writer_abort.
 *  Ownership: takes `error`. Threads: any. */
flow_status flow_feed_finish(flow_feed *feed, flow_error *error, bool cancel);

/** Frees the feed. Until then, signals that arrive after the end are harmless.
 *  Ownership: takes. Threads: after all other calls. */
void flow_feed_close(flow_feed *feed);

/* ---- Values that only one runtime can read. Since 1.2 ---------------------------------------- */

/** A copy of some bytes that a runtime may run as code when it loads them, as Python does with a
 *  pickle. Such bytes travel as an object, so that no item's data can pass for them. A link copies
 *  the object, and flow_object_data(object, "flow:pickle") gives its bytes as a flow_item. If
 *  `data` is NULL, they are left for you to fill, before you first pass it on.
 *  Ownership: new. Threads: any. */
flow_object *flow_pickle_new(const void *data, size_t size);

/** As flow_error_with_details, with the exception itself as a pickle, which may be NULL.
 *  Ownership: borrows; new, never NULL. Threads: any. */
flow_error *flow_error_with_pickle(const flow_error_info *info, const void *details, size_t size,
                                   flow_object *pickle);

/** A copy of `error` whose flow_error_index is `index`, for a runtime that runs a whole map itself.
 *  Since 1.2. Ownership: borrows; new, never NULL. Threads: any. */
flow_error *flow_error_at_index(const flow_error *error, int64_t index);

/** The pickle of flow_error_with_pickle, or NULL.
 *  Ownership: the result lives as long as `error`. Threads: any. */
flow_object *flow_error_pickle(const flow_error *error);

/** Whether `object` has only one reference, and no other process can see its memory. The consumer
 *  of an item may write to a snapshot for which this holds. Ownership: borrows. Threads: any. */
bool flow_object_is_unique(const flow_object *object);

/** Calls `choose` for each subscription. It returns the publisher to subscribe to, which `context`
 *  must keep alive, or NULL for `upstream`. It runs on any thread, and must not block.
 *  Ownership: takes `upstream` and `context`; new. Threads: any. */
flow_publisher *flow_redirect(flow_publisher *upstream, flow_publisher *(*choose)(void *context),
                              void *context, flow_release_fn release);

#ifdef __cplusplus
}
#endif

#endif
