/* A pipe is one subscription's state: its items, its demand and how it ended.
 *
 * Every count is cumulative and has one writer. They keep this order:
 *
 *     released <= taken <= written <= released + window      taken <= requested
 *
 * Each group of fields has its own cache line, and each side caches the other's counts. */
#ifndef FLOW_PIPE_H
#define FLOW_PIPE_H

#include "pipe/bell.h"
#include "pipe/pace.h"
#include "pipe/queue.h"
#include "value/error.h"

/* Something to do when the writer is closed. */
struct farewell {
    struct farewell *next;
    void (*run)(struct farewell *farewell);
};

struct flow_writer {
    struct queue_tail tail;
    _Atomic int64_t written;
    _Atomic int64_t written_bytes;
    _Atomic int64_t item_limit; /* as last computed: the true limits are never lower */
    _Atomic int64_t byte_limit;
    _Atomic int64_t claimed;
    _Atomic int64_t typical_size;
    _Atomic int64_t dropped;
    atomic_bool claims;
    bool blocks; /* it has a thread of its own, so a write waits for room */
    _Atomic int64_t turn_start;
    struct spin spin;
    struct farewell *farewells;
};

struct flow_reader {
    struct queue_head head;
    struct leftovers leftovers;
    _Atomic int64_t taken;
    _Atomic int64_t taken_bytes;
    int64_t visible; /* `published`, as last read */
    int64_t turn_start, last_wait, last_sleep;
    size_t typical_size;
    struct pace pace;
    bool looks_ahead; /* the last look found items without any wait */
    bool asks_when_read;
    flow_status ending; /* what every take says from now on */
    flow_error *error;
    struct spin spin;
};

enum { WRITER_BUSY = 1, READER_BUSY = 2 };

struct pipe { // NOLINT(clang-analyzer-optin.performance.Padding)
    _Alignas(CACHE_LINE) flow_writer writer;
    _Alignas(CACHE_LINE) flow_reader reader;

    /* `written` again, for the reader to poll. Its release store publishes the item. */
    _Alignas(CACHE_LINE) _Atomic int64_t published;

    _Alignas(CACHE_LINE) _Atomic int64_t requested;
    _Atomic int64_t released;
    _Atomic int64_t released_bytes;

    /* The rest changes rarely. */
    _Alignas(CACHE_LINE) _Atomic(flow_error *) outcome; /* the writer's: it follows the items */
    _Atomic(flow_error *) stop;                         /* the reader's: it overtakes them */
    _Atomic int64_t window_items, window_bytes;
    atomic_bool ahead; /* a channel: the writer ignores `requested` */
    _Atomic flow_overflow overflow;
    atomic_bool source_must_stop;
    atomic_bool on_request;
    atomic_bool is_input; /* of a stage */
    atomic_int drained_inputs;

    _Alignas(CACHE_LINE) struct bell readable;
    _Alignas(CACHE_LINE) struct bell demand;
    _Alignas(CACHE_LINE) struct bell cancel;
    _Atomic(struct task *) waiting_in_line; /* also hears of cancel, before any source does */

    refcount refs;
    struct queue_shared shared;
    os_lock head_lock; /* with FLOW_OVERFLOW_DROP_OLDEST the writer pops too */

    /* Guarded by the lock of streams.c. */
    struct link live;
    int busy;
    struct pipe *stage;
    struct link inputs, sibling;
    bool counted_as_drained;

    uint64_t id;
    char name[sizeof((flow_stream_info *)0)->source];
};

/* Stand-ins for "no error" in `outcome` and `stop`. */
extern flow_error pipe_completed, pipe_cancelled;

static inline struct pipe *pipe_of_writer(const flow_writer *writer) {
    return CONTAINER_OF(writer, struct pipe, writer);
}

static inline struct pipe *pipe_of_reader(const flow_reader *reader) {
    return CONTAINER_OF(reader, struct pipe, reader);
}

/* Both ends are open, and the writer has no demand until pipe_attach_reader or pipe_run_ahead. */
struct pipe *pipe_new(const char *name);
void pipe_attach_reader(struct pipe *pipe, flow_window window, flow_demand demand);
void pipe_set_window(struct pipe *pipe, flow_window window);

/* Makes it a channel. Nothing may have been written yet. */
void pipe_run_ahead(struct pipe *pipe, flow_overflow overflow);

struct pipe *pipe_retain(struct pipe *pipe);
void pipe_release(struct pipe *pipe);

/* Stops the stream from the reader's side, with a static `reason`. */
void pipe_stop(struct pipe *pipe, flow_error *reason);

/* As pipe_stop, but leaves the stage's inputs and the list of streams to streams.c. */
bool pipe_stop_alone(struct pipe *pipe, flow_error *reason);

/* FLOW_OK while the writer may go on. */
static inline flow_status pipe_writer_status(struct pipe *pipe) {
    if (UNLIKELY(atomic_load(&pipe->stop)))
        return FLOW_CANCELLED;
    return UNLIKELY(atomic_load(&pipe->outcome)) ? FLOW_END : FLOW_OK;
}

/* How many items the writer may have written by now. */
int64_t pipe_item_limit(struct pipe *pipe);

/* Frees items that nobody will read. For the reader's thread, or the last holder. */
void pipe_discard_items(struct pipe *pipe);

/* A watched end yields to other events after this many items. */
enum { FAIR_TURN = 1024 };

/* As the public watch functions, for a task. */
void reader_watch_task(flow_reader *reader, struct task *task);
void writer_watch_task(flow_writer *writer, struct task *task);
void writer_watch_cancel_task(flow_writer *writer, struct task *task);

/* Wakes `task` on cancel, and leaves the watches free for the source that is yet to start.
 * NULL wakes the task that was watching. */
void writer_watch_queued(flow_writer *writer, struct task *task);

/* Passes on how `reader` ended, given the status of its last take. */
void writer_finish_like(flow_writer *writer, flow_reader *reader, flow_status status);

/* Finishes, and reports `error` if it comes too late. Takes `error`. */
void writer_finish_or_report(flow_writer *writer, flow_error *error);

/* Fails and closes a writer that cannot be served. Takes `error`. */
void writer_refuse(flow_writer *writer, flow_error *error);

void writer_at_close(flow_writer *writer, struct farewell *farewell);

#endif
