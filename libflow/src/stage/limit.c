/* Lets only so many subscriptions run at once. A seat is free when its source has cleaned up. */
#include "protocol/publisher.h"

struct limit {
    flow_publisher publisher;
    int64_t seats;
    os_lock lock;
    flow_port *pool; /* of those who are seated or waiting */
    int64_t free_seats;
    struct link waiting;
};

struct ticket {
    struct task task;
    struct limit *limit;
    flow_writer *writer;
    struct farewell farewell;
    struct link in_line; /* this and `seated` are guarded by the limit's lock */
    bool seated;
};

static void empty_seats(struct limit *limit, flow_port *pool) {
    limit->pool = pool;
    limit->free_seats = limit->seats;
    link_init(&limit->waiting);
}

static void seat_next(struct limit *limit) {
    if (!limit->free_seats || link_alone(&limit->waiting))
        return;
    struct ticket *ticket = CONTAINER_OF(limit->waiting.next, struct ticket, in_line);
    link_remove(&ticket->in_line);
    limit->free_seats--;
    ticket->seated = true;
    task_wake(&ticket->task);
}

static void leave(struct farewell *farewell) {
    struct ticket *ticket = CONTAINER_OF(farewell, struct ticket, farewell);
    struct limit *limit = ticket->limit;
    os_lock_acquire(&limit->lock);
    limit->free_seats += ticket->seated;
    seat_next(limit);
    os_lock_release(&limit->lock);
    flow_publisher_release(&limit->publisher);
    task_release(&ticket->task);
}

static bool run(struct task *task) {
    struct ticket *ticket = (struct ticket *)task;
    struct pipe *pipe = pipe_of_writer(ticket->writer);
    bool cancelled = pipe_writer_status(pipe) != FLOW_OK;
    os_lock_acquire(&ticket->limit->lock);
    bool seated = ticket->seated;
    if (cancelled)
        link_remove(&ticket->in_line);
    os_lock_release(&ticket->limit->lock);

    if (cancelled) {
        flow_writer_close(ticket->writer);
    } else if (seated) {
        /* The writer may close at once, and take the last reference to the limit with it. */
        flow_publisher *upstream = flow_publisher_retain(ticket->limit->publisher.upstream);
        publisher_connect(upstream, ticket->writer);
        flow_publisher_release(upstream);
    }
    return cancelled || seated;
}

static void start(flow_publisher *publisher, flow_writer *writer) {
    struct limit *limit = (struct limit *)publisher;
    struct task *task;
    flow_status status = task_new(sizeof(struct ticket), run, &task);
    if (status != FLOW_OK) {
        writer_refuse(writer, error_of_setup(status));
        return;
    }
    struct ticket *ticket = (struct ticket *)task_retain(task);
    ticket->limit = (struct limit *)flow_publisher_retain(publisher);
    ticket->writer = writer;
    ticket->farewell.run = leave;
    writer_at_close(writer, &ticket->farewell);

    os_lock_acquire(&limit->lock);
    if (limit->pool != task->pool) /* the first subscriber, or the first since a fork */
        empty_seats(limit, task->pool);
    link_before(&limit->waiting, &ticket->in_line);
    writer_watch_queued(writer, task);
    seat_next(limit);
    os_lock_release(&limit->lock);
}

flow_publisher *flow_limit(flow_publisher *upstream, int64_t count) {
    static const struct publisher_kind kind = {.start = start};
    if (count < 1)
        return stage_invalid(upstream, "the number of subscriptions at once must be at least 1");
    struct limit *limit = stage_new(&kind, sizeof *limit, "", upstream, NULL, NULL);
    if (limit)
        limit->seats = count;
    return (flow_publisher *)limit;
}
