/* One run of upstream, copied into a channel for each subscriber. */
#include "protocol/publisher.h"

static flow_error deserted = STATIC_ERROR(
    FLOW_EGONE, "this broadcast was cancelled when its last subscriber left; make a new one");

struct listener {
    struct listener *next;
    flow_writer *writer;
};

struct broadcast {
    flow_publisher publisher;
    int64_t quorum;
    flow_overflow overflow;

    os_lock lock;
    struct hub *hub; /* while anyone listens */
    struct listener *arrivals;
    bool over;
    /* How it ended, for latecomers. An exception's traceback may hold this broadcast, so keeping
     * the exception itself would make a cycle that no collector can see. */
    flow_error *error;
};

struct hub {
    struct task task;
    struct broadcast *broadcast;
    struct listener *listeners;
    int64_t count;
    flow_reader *input;
};

static void admit_arrivals(struct hub *hub) {
    os_lock_acquire(&hub->broadcast->lock);
    struct listener *arrivals = hub->broadcast->arrivals;
    hub->broadcast->arrivals = NULL;
    os_lock_release(&hub->broadcast->lock);
    for (struct listener *next; arrivals; arrivals = next) {
        next = arrivals->next;
        arrivals->next = hub->listeners;
        hub->listeners = arrivals;
        hub->count++;
        writer_watch_cancel_task(arrivals->writer, &hub->task);
    }
}

/* Drops those who have left. True if all the others can take an item. */
static bool everyone_has_room(struct hub *hub) {
    bool room = true;
    for (struct listener **place = &hub->listeners, *listener; (listener = *place);) {
        flow_status status = flow_writer_wait(listener->writer, 0);
        if (status == FLOW_OK || status == FLOW_TIMEOUT) {
            place = &listener->next;
        } else {
            *place = listener->next;
            hub->count--;
            flow_writer_close(listener->writer);
            free(listener);
        }
        if (status == FLOW_TIMEOUT && hub->broadcast->overflow == FLOW_OVERFLOW_BLOCK) {
            writer_watch_task(listener->writer, &hub->task);
            room = false;
        }
    }
    return room && hub->count;
}

/* FLOW_TIMEOUT while upstream goes on. */
static flow_status copy_items(struct hub *hub) {
    for (int turn = 0; turn < FAIR_TURN; turn++) {
        flow_item item;
        size_t count;
        flow_status status = flow_reader_take(hub->input, &item, everyone_has_room(hub), &count, 0);
        if (status == FLOW_TIMEOUT)
            break;
        if (!count)
            return status == FLOW_OK ? FLOW_TIMEOUT : status;
        admit_arrivals(hub); /* whoever subscribed before this item was emitted gets it */
        for (struct listener *listener = hub->listeners; listener; listener = listener->next)
            flow_writer_write(listener->writer, &item);
    }
    reader_watch_task(hub->input, &hub->task);
    return FLOW_TIMEOUT;
}

static void end_all(struct listener *listeners, flow_error *error) {
    for (struct listener *next; listeners; listeners = next) {
        next = listeners->next;
        writer_refuse(listeners->writer, flow_error_retain(error));
        free(listeners);
    }
}

/* False if it was only deserted, and somebody has arrived since. Borrows `error`. */
static bool close_hub(struct hub *hub, flow_error *error) {
    struct broadcast *broadcast = hub->broadcast;
    os_lock_acquire(&broadcast->lock);
    struct listener *arrivals = broadcast->arrivals;
    bool closing = error != &deserted || !arrivals;
    if (closing) {
        broadcast->hub = NULL;
        broadcast->arrivals = NULL;
        broadcast->over = hub->input != NULL;
        broadcast->error = broadcast->over ? error_without_origins(error) : NULL;
    }
    os_lock_release(&broadcast->lock);
    if (closing) {
        end_all(hub->listeners, error);
        end_all(arrivals, error);
        flow_reader_close(hub->input);
        flow_publisher_release(&broadcast->publisher);
    }
    return closing;
}

static bool run(struct task *task) {
    struct hub *hub = (struct hub *)task;
    flow_publisher *upstream = hub->broadcast->publisher.upstream;
    admit_arrivals(hub);
    everyone_has_room(hub);
    if (!hub->input && hub->count >= hub->broadcast->quorum &&
        flow_reader_open(upstream, NULL, FLOW_READ_AHEAD, &hub->input) != FLOW_OK)
        return close_hub(hub, &error_no_memory);
    if (hub->input && hub->count && copy_items(hub) != FLOW_TIMEOUT)
        return close_hub(hub, flow_reader_error(hub->input));
    return !hub->count && close_hub(hub, &deserted);
}

/* NULL once the listener is the hub's. */
static flow_error *join(struct broadcast *broadcast, struct listener *listener) {
    if (broadcast->hub && port_is_inherited(broadcast->hub->task.pool))
        return &error_forked;
    if (!broadcast->hub) {
        struct task *task;
        flow_status status = task_new(sizeof(struct hub), run, &task);
        if (status != FLOW_OK)
            return error_of_setup(status);
        broadcast->hub = (struct hub *)task;
        broadcast->hub->broadcast =
            (struct broadcast *)flow_publisher_retain(&broadcast->publisher);
    }
    listener->next = broadcast->arrivals;
    broadcast->arrivals = listener;
    task_wake(&broadcast->hub->task);
    return NULL;
}

static void start(flow_publisher *publisher, flow_writer *writer) {
    struct broadcast *broadcast = (struct broadcast *)publisher;
    struct listener *listener = malloc(sizeof *listener);
    if (!listener) {
        writer_refuse(writer, &error_no_memory);
        return;
    }
    *listener = (struct listener){.writer = writer};
    pipe_run_ahead(pipe_of_writer(writer), broadcast->overflow);

    os_lock_acquire(&broadcast->lock);
    bool over = broadcast->over;
    flow_error *error = over ? broadcast->error : join(broadcast, listener);
    os_lock_release(&broadcast->lock);
    if (over || error)
        end_all(listener, error);
}

static void destroy(flow_publisher *publisher) {
    flow_error_release(((struct broadcast *)publisher)->error);
}

flow_publisher *flow_broadcast(flow_publisher *upstream, int64_t subscribers,
                               flow_overflow overflow) {
    static const struct publisher_kind kind = {.start = start, .destroy = destroy};
    if (subscribers < 1 || (unsigned)overflow > FLOW_OVERFLOW_DROP_NEWEST)
        return stage_invalid(upstream, "broadcast needs at least 1 subscriber, and a known policy");
    struct broadcast *stage = stage_new(&kind, sizeof *stage, "broadcast", upstream, NULL, NULL);
    if (stage) {
        stage->quorum = subscribers;
        stage->overflow = overflow;
    }
    return (flow_publisher *)stage;
}
