/* libflow: Reactive Streams as a C ABI.
 *
 * "Rule n.m" cites the Reactive Streams 1.0.4 specification. Each function says:
 *
 *   Ownership  "borrows": the argument stays yours. "takes": your reference is gone, even if the
 *              call fails. "new": the result is yours to release, and NULL if memory ran out.
 *   Threads    "any": from any thread, also concurrently. "owner": one thread at a time.
 *
 * Strings are UTF-8 and are copied. Every `release` and `close` accepts NULL. A call that fails
 * sets its results to NULL or 0.
 *
 * A callback table starts with its own size and is copied. Members that are NULL, or lie beyond
 * that size, are skipped. `release` is always the last call, is made exactly once, from any thread,
 * and is made even when the constructor fails. A table whose size is 0 is refused, with an error
 * that goes to the subscriber, or else to the hook. Callbacks must not unwind.
 *
 * Everything here exists since 1.0, unless it says otherwise. Later versions add functions,
 * statuses, and members at the end of structures that go with their size, and change nothing else.
 */
#ifndef FLOW_H
#define FLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct flow_publisher flow_publisher;
typedef struct flow_subscriber flow_subscriber;
typedef struct flow_subscription flow_subscription;
typedef struct flow_processor flow_processor;
typedef struct flow_reader flow_reader;
typedef struct flow_writer flow_writer;
typedef struct flow_port flow_port;
typedef struct flow_feed flow_feed;
typedef struct flow_object flow_object;
typedef struct flow_error flow_error;
typedef struct flow_emitter flow_emitter;
typedef struct flow_checker flow_checker;
typedef struct flow_probe flow_probe;

typedef void (*flow_release_fn)(void *context);

/* ---- Version ------------------------------------------------------------------------------- */

#define FLOW_VERSION_MAJOR 1
#define FLOW_VERSION_MINOR 1
#define FLOW_VERSION_PATCH 0

/** The loaded library's version, such as "1.1.0". Ownership: static. Threads: any. */
const char *flow_version(void);

/** Whether the loaded library serves a program built for `major`.`minor`.
 *  Ownership: none. Threads: any. */
bool flow_version_supports(int major, int minor);

/* ---- Statuses and errors ------------------------------------------------------------------- */

typedef enum flow_status {
    FLOW_OK = 0,
    FLOW_TIMEOUT = 1,     /* nothing yet; the stream goes on */
    FLOW_FULL = 2,        /* no room for the item; wait, then offer it again */
    FLOW_END = 3,         /* the stream has ended */
    FLOW_CANCELLED = 4,   /* the consumer has left */
    FLOW_FAILED = 5,      /* the stream has failed; as an error's code, user code raised it */
    FLOW_EINVAL = -1,     /* a bad argument, such as request(0) */
    FLOW_ENOMEM = -2,     /* out of memory */
    FLOW_ESYSTEM = -3,    /* the system refused a thread, a descriptor or a read */
    FLOW_EPROTOCOL = -4,  /* a peer broke a rule */
    FLOW_EOVERFLOW = -5,  /* a channel with FLOW_OVERFLOW_ERROR was full */
    FLOW_ETIMEDOUT = -6,  /* flow_timeout expired */
    FLOW_EGONE = -7,      /* the source or port is closed, or served its one subscriber */
    FLOW_EFORKED = -8,    /* the handle belongs to the parent process */
    FLOW_EEXITING = -9,   /* flow_cancel_all ended the stream */
    FLOW_ENOTFOUND = -10, /* no such library or symbol */
    FLOW_ELOST = -11,     /* a worker has died, or cannot start; since 1.1 */
    FLOW_EREJECTED = -12  /* a limiter is full, or it or a pool is shut down; since 1.1 */
} flow_status;

/** A sentence that describes `status`. Ownership: static. Threads: any. */
const char *flow_status_text(flow_status status);

/** Timeouts are nanoseconds, or 0 to look without waiting, or one of these. */
enum {
    FLOW_FOREVER = -1,
    /* Spin for as long as that has been paying off (some microseconds), and never sleep. An end
     * that a port watches also times out, though ready, once it has had a fair turn and other
     * events are waiting there. Follow FLOW_TIMEOUT with a watch or a longer wait. */
    FLOW_BRIEFLY = -2
};

/** What an error says. Only `code` and `message` are required; strings read back as never NULL. */
typedef struct flow_error_info {
    flow_status code;
    const char *message;
    const char *type;    /* its class, where it was raised */
    const char *trace;   /* its stack trace, as that runtime prints it */
    flow_error *cause;   /* the error behind it */
    flow_object *origin; /* the exception itself, so that it can go home */
} flow_error_info;

/** An error with a code and a message. Without memory it is a shared FLOW_ENOMEM error.
 *  Ownership: new, never NULL. Threads: any. */
flow_error *flow_error_new(flow_status code, const char *message);

/** As flow_error_new, with all details. Ownership: borrows; new, never NULL. Threads: any. */
flow_error *flow_error_from(const flow_error_info *info);

/** As flow_error_from, with one CBOR value that tells other runtimes more; docs/bindings.md has its
 *  keys. Since 1.1. Ownership: borrows; new, never NULL. Threads: any. */
flow_error *flow_error_with_details(const flow_error_info *info, const void *details, size_t size);

/** Those details; `*size` is 0 if there are none. Since 1.1.
 *  Ownership: the result lives as long as `error`. Threads: any. */
const void *flow_error_details(const flow_error *error, size_t *size);

/** Ownership: the result lives as long as `error`. Threads: any. */
const flow_error_info *flow_error_get(const flow_error *error);

/** Ownership: adds or drops one reference. Threads: any. */
flow_error *flow_error_retain(flow_error *error);
void flow_error_release(flow_error *error);

/** Reports an error that has nowhere to go: to the runtime that lent its `origin`, as
 *  FLOW_EVENT_ERROR, or else to the hook. Ownership: borrows. Threads: any. */
void flow_error_report(flow_error *error);

/** Replaces the hook; NULL restores the default, which prints to stderr. The hook borrows the
 *  error and runs on any thread. Ownership: `context` must last for ever. Threads: any. */
void flow_error_set_hook(void (*hook)(void *context, flow_error *error), void *context);

/* ---- Items --------------------------------------------------------------------------------- */

typedef enum flow_kind {
    FLOW_BOOL = 1,  /* integer: 0 or 1 */
    FLOW_INT = 2,   /* integer */
    FLOW_FLOAT = 3, /* real */
    FLOW_TEXT = 4,  /* data, size: UTF-8 */
    FLOW_BYTES = 5, /* data, size */
    FLOW_CBOR = 6,  /* data, size: one CBOR value, in which FLOW_TAG_OBJECT indexes `objects` */
    FLOW_OBJECT = 7 /* objects[0], with an object_count of 1 */
} flow_kind;

enum { FLOW_TAG_OBJECT = 0x666C6F00, FLOW_MAX_DEPTH = 128 };

/** A view of one value; zero what its kind does not use. Items are always borrowed: whoever keeps
 *  one copies its data and retains its objects, so a producer may reuse its buffer at once. */
typedef struct flow_item {
    flow_kind kind;
    uint32_t object_count;
    int64_t integer;
    double real;
    const void *data;
    size_t size;
    flow_object *const *objects;
} flow_item;

/* ---- Objects: values that cross by reference ----------------------------------------------- */

/** An opaque value. `type` names it, as "runtime:class"; `size` counts against byte windows.
 *  Ownership: new; `release(data)` follows the last reference. Threads: any. */
flow_object *flow_object_new(const char *type, void *data, size_t size, flow_release_fn release);

/** An opaque value that a runtime knows as `token`. FLOW_EVENT_RELEASE follows its last reference,
 *  unless this fails. Ownership: borrows; new. Threads: any. */
flow_object *flow_object_lend(flow_port *port, uint64_t token, const char *type);

/** Ownership: adds or drops one reference. Threads: any. */
flow_object *flow_object_retain(flow_object *object);
void flow_object_release(flow_object *object);

/** Its type; "flow:publisher", "flow:tensor" and "flow:arrow" are libflow's own.
 *  Ownership: the result lives as long as `object`. Threads: any. */
const char *flow_object_type(const flow_object *object);

/** Its data if it has this `type`, else NULL. Ownership: as flow_object_type. Threads: any. */
void *flow_object_data(const flow_object *object, const char *type);

/** Its token if it was lent through `port`, else 0. Ownership: borrows. Threads: any. */
uint64_t flow_object_token(const flow_object *object, const flow_port *port);

/** Names an object for the whole process, which is how runtimes find each other. A later call
 *  replaces it. Ownership: borrows. Threads: any. */
flow_status flow_object_register(const char *name, flow_object *object);

/** Ownership: a new reference, or NULL if nothing has that name. Threads: any. */
flow_object *flow_object_lookup(const char *name);

/** A publisher as a value; flow_object_data(object, "flow:publisher") gives it back.
 *  Ownership: takes; new. Threads: any. */
flow_object *flow_publisher_box(flow_publisher *publisher);

typedef enum flow_dtype {
    FLOW_DTYPE_BOOL,
    FLOW_DTYPE_INT8,
    FLOW_DTYPE_INT16,
    FLOW_DTYPE_INT32,
    FLOW_DTYPE_INT64,
    FLOW_DTYPE_UINT8,
    FLOW_DTYPE_UINT16,
    FLOW_DTYPE_UINT32,
    FLOW_DTYPE_UINT64,
    FLOW_DTYPE_FLOAT16,
    FLOW_DTYPE_FLOAT32,
    FLOW_DTYPE_FLOAT64
} flow_dtype;

enum { FLOW_MAX_RANK = 64 };

/** A row-major array in native byte order; flow_object_data(object, "flow:tensor") gives one. */
typedef struct flow_tensor {
    void *data;
    size_t size; /* in bytes */
    const int64_t *shape;
    int32_t rank;
    flow_dtype dtype;
    bool shared;    /* the memory is the producer's, not a snapshot */
    bool read_only; /* of shared memory; never write to a snapshot that you received */
} flow_tensor;

/** A tensor object. Without an `owner` it is a snapshot of `data`, or is left for you to fill if
 *  `data` is NULL. With one it shares `data`, and keeps `owner` until its own last reference goes.
 *  `shared` is ignored. FLOW_EINVAL if `size` disagrees with the shape and dtype.
 *  Ownership: borrows; `*object` is new. Threads: any. */
flow_status flow_tensor_new(const flow_tensor *tensor, flow_object *owner, flow_object **object);

/* From the Arrow C data interface, which any Arrow library defines. */
struct ArrowSchema;
struct ArrowArray;

/** An Arrow array or record batch as an object. With an `owner` the structures stay where they are,
 *  and the owner releases them. Without one they are moved, and released with the object. Since
 *  1.1, an `array` that is already released, as at the end of a stream, means no rows.
 *  Ownership: borrows `owner`; new. Threads: any. */
flow_object *flow_arrow_new(struct ArrowSchema *schema, struct ArrowArray *array,
                            flow_object *owner);

/** Fills either structure that is not NULL with a view of the same buffers, any number of times.
 *  Ownership: borrows; release the structures as Arrow prescribes. Threads: any. */
flow_status flow_arrow_export(flow_object *object, struct ArrowSchema *schema,
                              struct ArrowArray *array);

/* ---- The four interfaces ------------------------------------------------------------------- */

typedef struct flow_subscription_callbacks {
    size_t size;
    void (*request)(void *self, int64_t count);
    void (*cancel)(void *self);
    flow_release_fn release;
} flow_subscription_callbacks;

/** Ownership: takes `self`; new. Threads: any. */
flow_subscription *flow_subscription_new(const flow_subscription_callbacks *callbacks, void *self);

/** Adds to the demand, which saturates at INT64_MAX; `count` <= 0 fails the stream (rule 3.9).
 *  May deliver signals before it returns. Ownership: borrows. Threads: any, also in a callback. */
void flow_subscription_request(flow_subscription *subscription, int64_t count);

/** Stops the stream and lets the subscriber go. Harmless when repeated or after the end.
 *  Ownership: borrows. Threads: any, also in a callback. */
void flow_subscription_cancel(flow_subscription *subscription);

/** Releasing does not cancel. Ownership: adds or drops one reference. Threads: any. */
flow_subscription *flow_subscription_retain(flow_subscription *subscription);
void flow_subscription_release(flow_subscription *subscription);

/** Signals never overlap, but may come from any thread. Each borrows its argument. An error with no
 *  `on_error` goes to the hook. */
typedef struct flow_subscriber_callbacks {
    size_t size;
    void (*on_subscribe)(void *self, flow_subscription *subscription);
    void (*on_next)(void *self, const flow_item *item);
    void (*on_error)(void *self, flow_error *error);
    void (*on_complete)(void *self);
    flow_release_fn release;
} flow_subscriber_callbacks;

/** Ownership: takes `self`; new. Threads: any. */
flow_subscriber *flow_subscriber_new(const flow_subscriber_callbacks *callbacks, void *self);

/** The signals, for a hand-written publisher. Ownership: borrows. Threads: owner (rule 1.3). */
void flow_subscriber_on_subscribe(flow_subscriber *subscriber, flow_subscription *subscription);
void flow_subscriber_on_next(flow_subscriber *subscriber, const flow_item *item);
void flow_subscriber_on_error(flow_subscriber *subscriber, flow_error *error);
void flow_subscriber_on_complete(flow_subscriber *subscriber);

/** Ownership: adds or drops one reference. Threads: any. */
flow_subscriber *flow_subscriber_retain(flow_subscriber *subscriber);
void flow_subscriber_release(flow_subscriber *subscriber);

typedef struct flow_publisher_callbacks {
    size_t size;
    void (*subscribe)(void *self, flow_subscriber *subscriber); /* borrows; any thread */
    flow_release_fn release;
} flow_publisher_callbacks;

/** A hand-written publisher; flow_generate and flow_produce are easier. `name` is for diagnosis.
 *  Ownership: takes `self`; new. Threads: any. */
flow_publisher *flow_publisher_new(const char *name, const flow_publisher_callbacks *callbacks,
                                   void *self);

/** Starts a stream. Every failure is an on_error after on_subscribe (rule 1.9); a NULL `publisher`
 *  fails with FLOW_ENOMEM, so a chain of constructors needs no checks. The result is FLOW_EINVAL if
 *  `subscriber` is NULL.
 *  Ownership: borrows. Threads: any; may deliver signals before it returns. */
flow_status flow_publisher_subscribe(flow_publisher *publisher, flow_subscriber *subscriber);

/** Running streams outlive their publisher.
 *  Ownership: adds or drops one reference. Threads: any. */
flow_publisher *flow_publisher_retain(flow_publisher *publisher);
void flow_publisher_release(flow_publisher *publisher);

/** Joins the two faces of a processor. To make one of any stage, apply the stage to the publisher
 *  of flow_pipe_new, and pass the writer to flow_writer_subscriber.
 *  Ownership: takes both; new. Threads: any. */
flow_processor *flow_processor_new(flow_subscriber *input, flow_publisher *output);

/** Ownership: the result lives as long as `processor`. Threads: any. */
flow_subscriber *flow_processor_subscriber(flow_processor *processor);
flow_publisher *flow_processor_publisher(flow_processor *processor);

/** Ownership: adds or drops one reference. Threads: any. */
flow_processor *flow_processor_retain(flow_processor *processor);
void flow_processor_release(flow_processor *processor);

/* ---- The pipe: a reader and a writer, with no callbacks ------------------------------------
 *
 * A pipe is a bounded queue between two threads. No call on either end runs a publisher or a
 * subscriber, or blocks beyond its timeout; flow_produce has the one exception. */

/** How much may wait in a pipe. Zero means the publisher's setting: 256 items and 16 MiB, unless
 *  a window was set on it or before it. The item limit is hard; at the byte limit, demand stops. */
typedef struct flow_window {
    int64_t items;
    int64_t bytes;
} flow_window;

typedef enum flow_demand {
    FLOW_READ_AHEAD, /* keep the window full; with a window of one, ask only when read */
    FLOW_ON_REQUEST  /* ask only for what flow_reader_request allows */
} flow_demand;

/** Subscribes. `window` may be NULL. Ownership: borrows; close `*reader`. Threads: any. */
flow_status flow_reader_open(flow_publisher *publisher, const flow_window *window,
                             flow_demand demand, flow_reader **reader);

/** Takes up to `capacity` items, as soon as there is one. With a `capacity` of 0 it only tells what
 *  a take would find. Results: FLOW_OK, FLOW_TIMEOUT, and for good FLOW_END, FLOW_CANCELLED or
 *  FLOW_FAILED. Text and bytes are followed by a NUL. An item with objects ends its batch. `count`
 *  may be NULL, which suits a capacity of 1.
 *  Ownership: the items last until the next take, forget, watch or close. Threads: owner. */
flow_status flow_reader_take(flow_reader *reader, flow_item *items, size_t capacity, size_t *count,
                             int64_t timeout);

/** As flow_reader_take, for a runtime that leaves conversion to a CBOR library. It gives one or
 *  more items as a CBOR sequence (RFC 8742), in which tensors are nested lists, an instant has tag
 *  0, and other times, decimals and UUIDs are text. Any other object fails the stream. Since 1.1.
 *  Ownership: `*data` lasts until the next such take, or close. Threads: owner. */
flow_status flow_reader_take_cbor(flow_reader *reader, const void **data, size_t *size,
                                  int64_t timeout);

/** Lets go of the items last taken, and so of their objects, without asking for more.
 *  Ownership: borrows. Threads: owner. */
void flow_reader_forget(flow_reader *reader);

/** Why a take said FLOW_FAILED, or NULL if none has.
 *  Ownership: the result lasts until close. Threads: owner. */
flow_error *flow_reader_error(flow_reader *reader);

/** As flow_subscription_request, for FLOW_ON_REQUEST. Ownership: borrows. Threads: any. */
void flow_reader_request(flow_reader *reader, int64_t count);

/** Cancels the stream and wakes a take or watch. Ownership: borrows. Threads: any. */
void flow_reader_cancel(flow_reader *reader);

/** Posts one FLOW_EVENT_READABLE when a take may succeed, at once if it would now. Whoever gets
 *  the event becomes the owner; until then you may still take or close. Repeat with the same port
 *  and token.
 *  Ownership: borrows. Threads: owner. */
void flow_reader_watch(flow_reader *reader, flow_port *port, uint64_t token);

/** Cancels, and discards what is queued. Ownership: takes. Threads: after all other calls. */
void flow_reader_close(flow_reader *reader);

/** Reads a stream to its end, and discards its items. The result is its error, or NULL. Since 1.1.
 *  Ownership: takes; new. Threads: any that may block. */
flow_error *flow_await(flow_publisher *publisher);

/** A pipe whose publisher serves one subscriber, and whose writer follows that subscriber's demand.
 *  Ownership: close `*writer`; `*publisher` is new. Threads: any. */
flow_status flow_pipe_new(const char *name, flow_writer **writer, flow_publisher **publisher);

typedef enum flow_overflow {
    FLOW_OVERFLOW_BLOCK, /* the write says FLOW_FULL */
    FLOW_OVERFLOW_ERROR, /* the stream fails with FLOW_EOVERFLOW, after the items queued */
    FLOW_OVERFLOW_DROP_OLDEST,
    FLOW_OVERFLOW_DROP_NEWEST
} flow_overflow;

/** As flow_pipe_new, but the writer may fill `window` ahead of any demand, and `overflow` decides
 *  what happens beyond it. Ownership: close `*writer`; `*publisher` is new. Threads: any. */
flow_status flow_channel_new(const char *name, const flow_window *window, flow_overflow overflow,
                             flow_writer **writer, flow_publisher **publisher);

/** Waits until one item may be written: FLOW_OK, FLOW_TIMEOUT, FLOW_CANCELLED, or FLOW_END once
 *  finished. Call it before producing each item. Ownership: borrows. Threads: any. */
flow_status flow_writer_wait(flow_writer *writer, int64_t timeout);

/** Offers an item, which is readable at once. Results: FLOW_OK (also when a policy dropped an
 *  item), FLOW_FULL, FLOW_CANCELLED, FLOW_END, or an error that has failed the stream.
 *  Ownership: borrows. Threads: owner. */
flow_status flow_writer_write(flow_writer *writer, const flow_item *item);

/** As flow_writer_write, of one CBOR value. A boolean, a number or a string becomes an item of that
 *  kind, and null is refused. Since 1.1. Ownership: borrows. Threads: owner. */
flow_status flow_writer_write_cbor(flow_writer *writer, const void *data, size_t size);

/** For a source that is itself a publisher: waits for demand and reserves it. Request `*count` from
 *  the source, and push what it sends. Results as flow_writer_wait.
 *  Ownership: borrows. Threads: one at a time, which need not be the one that pushes. */
flow_status flow_writer_claim(flow_writer *writer, int64_t *count, int64_t timeout);

/** Writes a claimed item, whatever its size. An unclaimed one aborts the stream (rule 1.1).
 *  Ownership: borrows. Threads: owner. */
flow_status flow_writer_push(flow_writer *writer, const flow_item *item);

/** Ends the stream after the items written: with `error`, or complete if that is NULL. Any result
 *  but FLOW_OK means that it was over already, and nobody will see `error`.
 *  Ownership: takes `error`. Threads: any. */
flow_status flow_writer_finish(flow_writer *writer, flow_error *error);

/** As flow_writer_finish, when the source does not know: it also gets FLOW_EVENT_CANCEL.
 *  Ownership: takes `error`. Threads: any. */
flow_status flow_writer_abort(flow_writer *writer, flow_error *error);

/** Makes the writer a stage that reads `input`, and that keeps to a window set on it. Cancelling
 *  the stage cancels `input`; and once `input` has ended and drained, it may take one step without
 *  demand, so that the end gets through. Stop when a write says FLOW_CANCELLED, as one more take
 * may still succeed. Ownership: borrows. Threads: the owner of `input`, once. */
void flow_writer_follow(flow_writer *writer, flow_reader *input);

/** Posts one FLOW_EVENT_DEMAND when a wait, or a claim if you claim, may succeed or the stream is
 *  over. Repeat with the same port and token. Ownership: borrows. Threads: one at a time. */
void flow_writer_watch(flow_writer *writer, flow_port *port, uint64_t token);

/** Posts FLOW_EVENT_CANCEL if the stream is cancelled or aborted before it is finished. The port
 *  and token need not be those of flow_writer_watch.
 *  Ownership: borrows. Threads: any, once. */
void flow_writer_watch_cancel(flow_writer *writer, flow_port *port, uint64_t token);

/** How many items the overflow policy has dropped. Ownership: borrows. Threads: any. */
int64_t flow_writer_dropped(const flow_writer *writer);

/** A subscriber that fills the writer, and requests on libflow's threads.
 *  Ownership: takes; new. Threads: any. */
flow_subscriber *flow_writer_subscriber(flow_writer *writer);

/** Says that the source has cleaned up. An unfinished stream fails with FLOW_EGONE.
 *  Ownership: takes. Threads: after all other calls. */
void flow_writer_close(flow_writer *writer);

/* ---- The port: how a runtime or an event loop hears from libflow --------------------------- */

typedef enum flow_event_kind {
    FLOW_EVENT_SUBSCRIBE = 1, /* a lent object has a subscriber: fill and close `writer` */
    FLOW_EVENT_DEMAND = 2,
    FLOW_EVENT_CANCEL = 3,
    FLOW_EVENT_READABLE = 4,
    FLOW_EVENT_RELEASE = 5, /* a lent object is no longer needed */
    FLOW_EVENT_ERROR = 6,   /* a lent object is the origin of `error`, which has nowhere to go */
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

/** Returns FLOW_OK once events have waited `patience` nanoseconds with no thread taking any; or
 *  FLOW_END. It is for a pool with a policy of its own; flow_pool_take has libflow's.
 *  Ownership: borrows. Threads: one at a time. */
flow_status flow_port_wait_stalled(flow_port *port, int64_t patience);

/** Wakes every take and drops all events from now on; subscribers fail with FLOW_EGONE. It does
 *  not wake a poll of the descriptor.
 *  Ownership: borrows. Threads: any. */
void flow_port_shut(flow_port *port);

/** Shuts the port and lets it go. Ownership: takes. Threads: after all other calls. */
void flow_port_close(flow_port *port);

/** A publisher that posts FLOW_EVENT_SUBSCRIBE, with a copy of `call`, to whoever lent `source`. It
 *  keeps to the windows of any publishers in `call`.
 *  Ownership: borrows; new. Threads: any. */
flow_publisher *flow_port_publisher(const char *name, flow_object *source, const flow_item *call);

/* ---- For bindings: the pool, the context and the feed. Since 1.1 ----------------------------
 *
 * A runtime lends threads, and the core says what they do. To serve a port, start one thread that
 * runs the loop below. The pool asks for more threads when its events block, and lets idle ones go.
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

/** Answers a FLOW_EVENT_THREAD whose thread could not start. After a second with no thread free,
 *  each stream that waits for one fails with FLOW_ESYSTEM, and its event is then given out.
 *  Ownership: borrows. Threads: the one that took the event. */
void flow_pool_refused(flow_port *port);

/** A context is any object that belongs to one subscription, such as a runtime's request-scoped
 *  variables. A stream that a thread opens takes that thread's context. While a pool's thread
 *  handles the stream's events it has that context, and so passes it on to the stream's inputs.
 *  NULL is none; set that before your thread ends.
 *  Ownership: borrows; the result lasts until the next set or pool take. Threads: each has its own.
 */
flow_object *flow_context_get(void);
void flow_context_set(flow_object *context);

/** A context that also has text, which is copied to wherever the work goes. `pairs` are keys and
 *  values in turn, each ending in a NUL; of equal keys, the last counts. `local` may be NULL. The
 *  result is NULL for malformed pairs too. Ownership: borrows; new. Threads: any. */
flow_object *flow_context_new(const char *pairs, size_t size, flow_object *local);

/** Its parts. Any other context, NULL included, has no pairs and is its own local part.
 *  Ownership: the result lives as long as `context`. Threads: any. */
const char *flow_context_pairs(const flow_object *context, size_t *size);
flow_object *flow_context_local(flow_object *context);

/** Adds `pairs` to the context in which `upstream` is subscribed to.
 *  Ownership: takes `upstream`; new. Threads: any. */
flow_publisher *flow_with_context(flow_publisher *upstream, const char *pairs, size_t size);

/** The calls of a feed. A positive number means a request for that many items. */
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

/** Says that the call `made` has returned, and gives the next one for this thread to make. Repeat
 *  until FLOW_FEED_NONE, and start again with that on each event for the token.
 *  Ownership: borrows. Threads: any. */
int64_t flow_feed_next_call(flow_feed *feed, int64_t made);

/** Whether to accept a subscription; if not, cancel it. If it delivers a reader's items, pass that
 *  as `input`, which then stops while the feed's window is full.
 *  Ownership: borrows. Threads: any, and the owner of `input`. */
bool flow_feed_on_subscribe(flow_feed *feed, flow_reader *input);

/** Results as flow_writer_push. NULL stands for an item that a filter has dropped.
 *  Ownership: borrows. Threads: any; signals that overlap fail the stream (rule 1.3). */
flow_status flow_feed_on_next(flow_feed *feed, const flow_item *item);

/** As flow_writer_finish, for on_error and on_complete; or with `cancel`, as flow_writer_abort.
 *  Ownership: takes `error`. Threads: any. */
flow_status flow_feed_finish(flow_feed *feed, flow_error *error, bool cancel);

/** Until this, late signals are harmless. Ownership: takes. Threads: after all other calls. */
void flow_feed_close(flow_feed *feed);

/* ---- Sources --------------------------------------------------------------------------------
 *
 * Bad arguments give a publisher that fails with FLOW_EINVAL. Each subscription is a fresh run. */

/** Passes on one item, from inside a step or a map. Ownership: borrows. Threads: that call's. */
void flow_emit(flow_emitter *emitter, const flow_item *item);

/** Ends the stream, with `error` unless NULL. Ownership: takes `error`. Threads: as flow_emit. */
void flow_emit_end(flow_emitter *emitter, flow_error *error);

/** Calls never overlap within a run, and come from the thread that subscribes, requests or cancels.
 *  A reader makes those calls on libflow's threads. */
typedef struct flow_generator {
    size_t size;
    /* Makes a run's state, which is `context` otherwise. May end the stream, but not emit. */
    void *(*open)(void *context, flow_emitter *emitter);
    /* Called while there is demand. Emits at most one item, and may end the stream. If it does
     * neither it is called again at once, so block here when there is no data yet. */
    void (*step)(void *state, flow_emitter *emitter);
    /* Called once for each `open`, however the run ends. */
    void (*close)(void *state);
    flow_release_fn release;
} flow_generator;

/** Ownership: takes `context`; new. Threads: any. */
flow_publisher *flow_generate(const char *name, const flow_generator *generator, void *context);

/** A source or stage in blocking style. `run` gets a thread of libflow's for each subscription, and
 *  borrows the writer; its result finishes the stream. A write to it waits for room instead of
 *  saying FLOW_FULL. Ownership: takes `context`; new. Threads: any. */
flow_publisher *flow_produce(const char *name,
                             flow_error *(*run)(void *context, flow_writer *writer), void *context,
                             flow_release_fn release);

/** Completes at once. Ownership: new. Threads: any. */
flow_publisher *flow_empty(void);

/** Fails at once. Ownership: takes; new. Threads: any. */
flow_publisher *flow_failed(flow_error *error);

/** Copies of `items`. Ownership: borrows; new. Threads: any. */
flow_publisher *flow_array(const flow_item *items, size_t count);

/** `count` integers from `start`. Ownership: new. Threads: any. */
flow_publisher *flow_range(int64_t start, int64_t count);

/** 0, 1, 2 and so on, one each `period` nanoseconds. A tick without demand waits for it.
 *  Ownership: new. Threads: any. */
flow_publisher *flow_interval(int64_t period);

/** Bytes from `fd` as they arrive, at most `chunk_size` to an item. Subscriptions share the file
 *  position. Ownership: keeps a duplicate of `fd`; new. Threads: any. */
flow_publisher *flow_read_fd(int fd, size_t chunk_size);

/** Calls `flow_publisher *symbol(...)` in a shared library, which then stays loaded. Arguments go
 *  as int64_t (bool, int), double, const char * (text), const void * and size_t (bytes), and a
 *  flow_publisher * that the factory takes (a boxed publisher). Since 1.1 each may also be CBOR.
 *  Ownership: borrows; the result, or else `*error`, is new. Threads: any. */
flow_publisher *flow_native(const char *library, const char *symbol, const flow_item *arguments,
                            size_t count, flow_error **error);

/* ---- Stages ---------------------------------------------------------------------------------
 *
 * Each takes `upstream` and passes NULL on, so that calls nest. Functions run on the thread that
 * brings the item, and concurrently for different subscriptions. A subscription to a chain of more
 * than FLOW_MAX_STAGES fails with FLOW_EINVAL. */

enum { FLOW_MAX_STAGES = 10000 }; /* since 1.1 */

typedef void (*flow_map_fn)(void *context, const flow_item *item, flow_emitter *emitter);

/** `map` emits one item, or none to drop it, and may end the stream.
 *  Ownership: takes `upstream` and `context`; new. Threads: any. */
flow_publisher *flow_map(flow_publisher *upstream, flow_map_fn map, void *context,
                         flow_release_fn release);

/** A faster map, for when every item gives one boolean or number. It can neither drop an item nor
 *  end the stream. `map` fills `result`, which starts zeroed; any other kind is FLOW_EINVAL.
 *  Ownership: takes `upstream` and `context`; new. Threads: any. */
flow_publisher *flow_map_scalar(flow_publisher *upstream,
                                void (*map)(void *context, const flow_item *item,
                                            flow_item *result),
                                void *context, flow_release_fn release);

/** Ownership: takes `upstream` and `context`; new. Threads: any. */
flow_publisher *flow_filter(flow_publisher *upstream,
                            bool (*keep)(void *context, const flow_item *item), void *context,
                            flow_release_fn release);

/** The first `count` items; no more are requested. Ownership: takes; new. Threads: any. */
flow_publisher *flow_take(flow_publisher *upstream, int64_t count);

/** Merges a stream of boxed publishers, `concurrency` at a time; one at a time concatenates them.
 *  An error stops all of them, and follows the items they had produced; but when concatenating,
 *  an error of `upstream` waits for the publisher that came before it.
 *  Ownership: takes; new. Threads: any. */
flow_publisher *flow_merge(flow_publisher *upstream, int64_t concurrency);

/** Merges the new publishers that `expand` returns.
 *  Ownership: takes `upstream` and `context`; new. Threads: any. */
flow_publisher *flow_flat_map(flow_publisher *upstream, int64_t concurrency,
                              flow_publisher *(*expand)(void *context, const flow_item *item),
                              void *context, flow_release_fn release);

/** CBOR lists of `count` items. A list is cut short at the end, at the byte window, and `max_wait`
 *  (or FLOW_FOREVER) after its first item. Ownership: takes; new. Threads: any. */
flow_publisher *flow_batch(flow_publisher *upstream, int64_t count, int64_t max_wait);

/** Fails with FLOW_ETIMEDOUT when a requested item takes `limit` nanoseconds.
 *  Ownership: takes; new. Threads: any. */
flow_publisher *flow_timeout(flow_publisher *upstream, int64_t limit);

/** Puts a pipe after `upstream`, so that it and its subscriber run apart, on libflow's pool. They
 *  may take turns on one thread until either holds it for a millisecond. If `upstream` ends in a
 *  pipe already, this only sets the window, which may be NULL.
 *  Ownership: takes; new. Threads: any. */
flow_publisher *flow_hop(flow_publisher *upstream, const flow_window *window);

/** Lets `count` subscriptions run at once; later ones wait, in order, for one to clean up.
 *  Ownership: takes; new. Threads: any. */
flow_publisher *flow_limit(flow_publisher *upstream, int64_t count);

/** Shares one run of `upstream`, which starts when it has `subscribers` and is cancelled when all
 *  have left. Each has a window of its own and sees the items from its arrival on.
 *  FLOW_OVERFLOW_BLOCK goes at the pace of the slowest. One that comes after a failure gets a copy
 *  of the error, with no `origin`. Ownership: takes; new. Threads: any. */
flow_publisher *flow_broadcast(flow_publisher *upstream, int64_t subscribers,
                               flow_overflow overflow);

/* ---- Limiters: one limit, and one shutdown, for many publishers. Since 1.1 ----------------- */

/** Lets `running` subscriptions run at once, and `waiting` more wait their turn, in order and with
 *  no thread. One more fails with FLOW_EREJECTED. Either may be INT64_MAX. Whatever passes it must
 *  also pass `parent`, unless that is NULL. The result is NULL for a bad argument too.
 *  Ownership: borrows; new. Threads: any. */
flow_object *flow_limiter_new(flow_object *parent, int64_t running, int64_t waiting);

/** As flow_limit, with a limiter that other publishers may share.
 *  Ownership: takes `upstream`; new. Threads: any. */
flow_publisher *flow_limit_with(flow_publisher *upstream, flow_object *limiter);

/** Counts of the subscriptions to a limiter and to those below it. */
typedef struct flow_limiter_stats {
    int64_t running;
    int64_t waiting;
    int64_t rejected;
    int64_t finished; /* completed or cancelled */
    int64_t failed;
} flow_limiter_stats;

/** Pass sizeof(flow_limiter_stats) as `size`. Ownership: borrows. Threads: any. */
void flow_limiter_read(flow_object *limiter, flow_limiter_stats *stats, size_t size);

/** Rejects new subscriptions from now on. Subscribe to the result: it gives the others `grace`
 *  nanoseconds and then fails them with FLOW_CANCELLED. It completes when they have cleaned up, or
 *  one second after that. Ownership: borrows; new. Threads: any. */
flow_publisher *flow_limiter_shutdown(flow_object *limiter, int64_t grace);

/* ---- Workers: the same streams from other processes. Since 1.1 ------------------------------
 *
 * A pool of workers is an object, which stands for the root that each of them serves. Give it to
 * flow_invoke, and each subscription goes to the least busy worker, or to the one that its
 * arguments live in. When a worker dies, its streams and objects fail with FLOW_ELOST, and it is
 * replaced. docs/link.md has the protocol. */

enum { FLOW_MAX_WORKERS = 1024 };

/** Lists end with NULL. Any member but `size` may be 0 or NULL. */
typedef struct flow_runtime_options {
    size_t size;
    /* By default $LIBFLOW_PYTHON, $VIRTUAL_ENV's python or python3; $JAVA_HOME's java or java. */
    const char *executable;
    const char *const *path;        /* the front of sys.path; the class path, with libflow's jar */
    const char *const *options;     /* for the executable itself, such as "-Xmx1g" */
    const char *const *environment; /* "NAME=value", added to this process's */
    int64_t count;                  /* 0 means one */
    int64_t kill_after; /* replaces a worker whose cancelled stream takes longer; 0 for never */
} flow_runtime_options;

/** Starts a pool of Python or JVM workers, as flow_workers_start does. `options` may be NULL.
 *  Ownership: borrows; the result, or else `*error`, is new. Threads: any. */
flow_object *flow_python_start(const flow_runtime_options *options, flow_error **error);
flow_object *flow_jvm_start(const flow_runtime_options *options, flow_error **error);

typedef enum flow_operation {
    FLOW_PUBLISH, /* the items that the function yields or returns */
    FLOW_CALL,    /* its result as one item, or no item if that is null */
    FLOW_LOAD,    /* one object, which stands for its result in every worker and replacement */
    FLOW_MAP /* Python only: its result for each item of the first argument, using every worker */
} flow_operation;

/** A publisher that calls a function for each subscription. On a pool, `name` is "module:function"
 *  or "package.Class#method"; on an object that came from one, it is a method's. An argument may be
 *  a boxed publisher. `keywords` is a CBOR map, or NULL. Ownership: borrows; new. Threads: any. */
flow_publisher *flow_invoke(flow_object *receiver, flow_operation operation, const char *name,
                            const flow_item *arguments, size_t count, const flow_item *keywords);

/** For a worker of any other kind, which calls flow_worker_serve. */
typedef struct flow_workers_options {
    size_t size;
    const char *const *command;     /* ends with NULL; the first word is looked for on the PATH */
    const char *const *environment; /* "NAME=value", ending with NULL; or NULL for this process's */
    int64_t count;
    int64_t kill_after;
} flow_workers_options;

/** Starts a pool, without waiting for its workers. They run until flow_workers_shutdown or the end
 *  of this process. Ownership: borrows; `*workers` is new. Threads: any. */
flow_status flow_workers_start(const flow_workers_options *options, flow_object **workers);

/** Completes when every worker is ready, or fails with the error of one that cannot start.
 *  Ownership: borrows; new. Threads: any. */
flow_publisher *flow_workers_ready(flow_object *workers);

/** `call` is from flow_port_publisher, and its one item is a list of one object. This makes it in
 *  every worker, and in each replacement, and gives a list of an object that stands for all the
 *  results. If its receiver is in no pool, the result is `call`.
 *  Ownership: takes; new. Threads: any. */
flow_publisher *flow_workers_load(flow_publisher *call);

/** `call` is from flow_port_publisher. Its first object is a publisher, and it gives one item for
 *  each of that one's. This makes it in every worker, and deals the items among them. If its
 *  receiver is in no pool, the result is `call`. Ownership: takes; new. Threads: any. */
flow_publisher *flow_workers_map(flow_publisher *call, bool ordered);

typedef enum flow_worker_state {
    FLOW_WORKER_STARTING,
    FLOW_WORKER_READY,
    FLOW_WORKER_FAILED, /* it could not start, and will be tried again */
    FLOW_WORKER_STOPPING,
    FLOW_WORKER_STOPPED
} flow_worker_state;

typedef struct flow_worker_info {
    int64_t pid; /* 0 while there is no process */
    int64_t streams;
    int64_t restarts;
    flow_worker_state state;
} flow_worker_info;

/** Describes up to `capacity` workers, and returns how many there are. Pass
 *  sizeof(flow_worker_info) as `size`. Ownership: borrows. Threads: any. */
size_t flow_workers_list(flow_object *workers, flow_worker_info *list, size_t capacity,
                         size_t size);

/** Rejects new calls from now on, gives running streams `grace` nanoseconds, fails them with
 *  FLOW_CANCELLED, and after one second for clean-up and one for exit kills what is left. A later
 *  call may shorten the grace. The result completes when every worker is gone.
 *  Ownership: borrows; new. Threads: any. */
flow_publisher *flow_workers_shutdown(flow_object *workers, int64_t grace);

/** In a worker: serves `root` to the host on this thread, until the host leaves. The process then
 *  has one second to exit, and takes its process group with it. FLOW_EINVAL if this is no worker.
 *  Ownership: borrows. Threads: any, once. */
flow_status flow_worker_serve(flow_object *root);

/* ---- The live streams ---------------------------------------------------------------------- */

typedef enum flow_awaited {
    FLOW_AWAITS_SOURCE,   /* there is demand, and nothing to deliver */
    FLOW_AWAITS_CONSUMER, /* items are queued, or there is no demand */
    FLOW_AWAITS_CLEANUP   /* it is over, but the source has not let go */
} flow_awaited;

typedef struct flow_stream_info {
    uint64_t id;
    int64_t demand; /* items that the source may produce now */
    int64_t queued_items;
    int64_t queued_bytes;
    int64_t delivered;
    int64_t dropped;
    flow_awaited awaits;
    char source[100];
    int64_t worker; /* since 1.1: the process at the other end of its link, or 0 */
} flow_stream_info;

/** Describes up to `capacity` live pipes, oldest first, and returns how many there are. Pass
 *  sizeof(flow_stream_info) as `size`. Ownership: borrows. Threads: any. */
size_t flow_streams(flow_stream_info *streams, size_t capacity, size_t size);

/** For a stream that stays open between uses: like a daemon thread, it is not listed, and neither
 *  flow_wait_idle nor a pool's shutdown waits for it. Across a link, each side says so of its own
 *  end. Since 1.1. Ownership: borrows. Threads: any. */
void flow_reader_set_background(flow_reader *reader);
void flow_writer_set_background(flow_writer *writer);

/** Whether every pipe ended and cleaned up in time. Ownership: none. Threads: any. */
bool flow_wait_idle(int64_t timeout);

/** For exit: cancels every pipe's source, and fails its reader with FLOW_EEXITING. New streams
 *  still work, as clean-up may need them. Ownership: none. Threads: any. */
void flow_cancel_all(void);

/* ---- Checking your own code ---------------------------------------------------------------- */

/** The same publisher or subscriber, watched. The first rule that either side of a subscription
 *  breaks goes to the error hook as FLOW_EPROTOCOL, with a message that starts "rule n.m:".
 *  Ownership: takes; new. Threads: any. */
flow_publisher *flow_publisher_checked(flow_publisher *publisher);
flow_subscriber *flow_subscriber_checked(flow_subscriber *subscriber);

typedef enum flow_signal {
    FLOW_SIGNAL_SUBSCRIBE,
    FLOW_SIGNAL_NEXT, /* `count` is 1, or 0 for a null item */
    FLOW_SIGNAL_ERROR,
    FLOW_SIGNAL_COMPLETE,
    FLOW_SIGNAL_REQUEST,
    FLOW_SIGNAL_CANCEL
} flow_signal;

/** The rules of one subscription, for a binding's own checked wrapper. Ownership: new.
 *  Threads: any. */
flow_checker *flow_checker_new(void);

/** Call these around each signal. The result is the first broken rule, once, and otherwise NULL;
 *  do not pass that signal on. Ownership: the result is static. Threads: the signal's. */
const char *flow_checker_enter(flow_checker *checker, flow_signal signal, int64_t count);
void flow_checker_leave(flow_checker *checker, flow_signal signal);

/** Ownership: takes. Threads: after all other calls. */
void flow_checker_close(flow_checker *checker);

/** Subscribes a checked test subscriber, which requests nothing by itself. Each expectation waits
 *  up to `timeout`. Ownership: borrows; new. Threads: any. */
flow_probe *flow_probe_new(flow_publisher *publisher, int64_t timeout);

/** Its subscription, to request and cancel with; NULL if none arrived.
 *  Ownership: the result lasts until close. Threads: owner. */
flow_subscription *flow_probe_subscription(flow_probe *probe);

/** Expectations: NULL if met, and otherwise what happened instead, or the rule that was broken.
 *  An end is expected by its error's code, or FLOW_END for completion.
 *  Ownership: the result lasts until the next call. Threads: owner. */
const char *flow_probe_expect_item(flow_probe *probe, const flow_item *item);
const char *flow_probe_expect_end(flow_probe *probe, flow_status code);
const char *flow_probe_expect_nothing(flow_probe *probe, int64_t duration);

/** Cancels. Ownership: takes. Threads: after all other calls. */
void flow_probe_close(flow_probe *probe);

#ifdef __cplusplus
}
#endif

#endif
