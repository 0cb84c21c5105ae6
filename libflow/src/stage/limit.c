/* Lets only so many subscriptions run at once. A permit comes back when its source has cleaned up,
 * and so have the sources before that.
 */
#include "protocol/publisher.h"

struct limit {
    flow_publisher publisher;
    int64_t permits;
    os_lock lock;
    flow_port *pool; /* of the waiters and those admitted */
    int64_t free_permits;
    struct node waiting;
};

struct waiter {
    struct task task;
    struct limit *limit;
    flow_writer *writer;
    struct close_hook hook;
    struct node in_queue; /* this and `admitted` are guarded by the limit's lock */
    bool admitted;
};

static void reset_permits(struct limit *limit, flow_port *pool) {
    limit->pool = pool;
    limit->free_permits = limit->permits;
    ring_init(&limit->waiting);
}

static void admit_next(struct limit *limit) {
    if (!limit->free_permits || ring_alone(&limit->waiting))
        return;
    struct waiter *waiter = CONTAINER_OF(limit->waiting.next, struct waiter, in_queue);
    ring_remove(&waiter->in_queue);
    limit->free_permits--;
    waiter->admitted = true;
    task_wake(&waiter->task);
}

static void leave(struct close_hook *hook) {
    struct waiter *waiter = CONTAINER_OF(hook, struct waiter, hook);
    struct limit *limit = waiter->limit;
    os_lock_acquire(&limit->lock);
    limit->free_permits += waiter->admitted;
    admit_next(limit);
    os_lock_release(&limit->lock);
    flow_publisher_release(&limit->publisher);
    task_release(&waiter->task);
}

static bool run(struct task *task) {
    struct waiter *waiter = (struct waiter *)task;
    struct pipe *pipe = pipe_of_writer(waiter->writer);
    bool cancelled = pipe_writer_status(pipe) != FLOW_OK;
    os_lock_acquire(&waiter->limit->lock);
    bool admitted = waiter->admitted;
    if (cancelled)
        ring_remove(&waiter->in_queue);
    os_lock_release(&waiter->limit->lock);

    if (cancelled) {
        flow_writer_close(waiter->writer);
    } else if (admitted) {
        /* The writer may close at once, and take the last reference to the limit with it. */
        flow_publisher *upstream = flow_publisher_retain(waiter->limit->publisher.upstream);
        publisher_connect(upstream, waiter->writer);
        flow_publisher_release(upstream);
    }
    return cancelled || admitted;
}

static void start(flow_publisher *publisher, flow_writer *writer) {
    struct limit *limit = (struct limit *)publisher;
    struct task *task;
    flow_status status = task_new(sizeof(struct waiter), run, &task);
    if (status != FLOW_OK) {
        writer_refuse(writer, error_of_setup(status));
        return;
    }
    struct waiter *waiter = (struct waiter *)task_retain(task);
    waiter->limit = (struct limit *)flow_publisher_retain(publisher);
    waiter->writer = writer;
    waiter->hook = (struct close_hook){.awaits_inputs = true, .run = leave};
    writer_add_close_hook(writer, &waiter->hook);

    os_lock_acquire(&limit->lock);
    if (limit->pool != task->pool) /* the first subscriber, or the first since a fork */
        reset_permits(limit, task->pool);
    ring_before(&limit->waiting, &waiter->in_queue);
    writer_watch_queued(writer, task);
    admit_next(limit);
    os_lock_release(&limit->lock);
}

flow_publisher *flow_limit(flow_publisher *upstream, int64_t count) {
    static const struct publisher_kind kind = {.start = start};
    if (count < 1)
        return stage_invalid(upstream, "the number of subscriptions at once must be at least 1");
    struct limit *limit = stage_new(&kind, sizeof *limit, "", upstream, NULL, NULL);
    if (limit)
        limit->permits = count;
    return (flow_publisher *)limit;
}
