/* Objects that stand for one in each worker, and the choice of the worker that serves a call. */
#include "workers/pool.h"

static void serve(flow_publisher *call, flow_writer *writer);

struct replicated *replicated_new(struct pool_of_workers *pool, flow_publisher *call) {
    struct replicated *made = calloc(1, sizeof *made + pool->count * sizeof(flow_object *));
    if (made) {
        *made =
            (struct replicated){pool, .call = flow_publisher_retain(call), .is_established = !call};
        ring_init(&made->in_pool);
    }
    return made;
}

/* The root belongs to its pool, as the workers use it when nobody else does. Any other has the root
 * through its call. */
void replicated_free(void *data) {
    struct replicated *replicated = data;
    struct pool_of_workers *pool = replicated->pool;
    if (replicated == pool->root) {
        pool_release(pool);
        return;
    }
    pool_lock();
    ring_remove(&replicated->in_pool);
    pool_notify(pool);
    pool_unlock();
    for (size_t i = 0; i < pool->count; i++)
        flow_object_release(replicated->instances[i]);
    flow_error_release(replicated->error);
    flow_publisher_release(replicated->call);
    free(replicated);
}

flow_object *replicated_object(struct replicated *replicated, const char *type) {
    flow_object *object = flow_object_new(type, replicated, 0, replicated_free);
    if (object)
        object->serve = serve;
    return object;
}

struct replicated *replicated_of(const flow_object *object) {
    return object && object->serve == serve ? object->data : NULL;
}

static flow_object *instance_in(const struct worker *worker, flow_object *object) {
    const struct replicated *replicated = replicated_of(object);
    return worker && replicated && replicated->pool == worker->pool
               ? replicated->instances[worker->index]
               : object;
}

flow_publisher *call_in(const struct worker *worker, const flow_publisher *call,
                        flow_object *first) {
    flow_object *source = instance_in(worker, lent_source(call));
    const flow_item *given = lent_call(call);
    if (!given || !given->object_count)
        return flow_port_publisher(call->name, source, given);
    flow_object **objects = malloc(given->object_count * sizeof(flow_object *));
    if (!objects)
        return NULL;
    for (uint32_t i = 0; i < given->object_count; i++)
        objects[i] = i || !first ? instance_in(worker, given->objects[i]) : first;
    flow_item item = *given;
    item.objects = objects;
    flow_publisher *made = flow_port_publisher(call->name, source, &item);
    free(objects);
    return made;
}

flow_error *pool_refusal(struct pool_of_workers *pool, int64_t arrival) {
    if (pool->is_stopping)
        return &error_shut_down;
    for (const struct worker *each = pool->workers; each < pool->workers + pool->count; each++)
        if (!each->failure || (each->state != FLOW_WORKER_FAILED && each->failure_time < arrival))
            return NULL;
    return pool->workers[0].failure;
}

static bool has_argument_from(const flow_item *call, const flow_port *port) {
    for (uint32_t i = 0; port && call && i < call->object_count; i++)
        if (call->objects[i]->lender == port)
            return true;
    return false;
}

/* The worker that an argument lives in, or else the least busy one; or NULL to wait. */
static const struct worker *choose(const struct pool_of_workers *pool, const flow_item *call) {
    const struct worker *best = NULL;
    int64_t least = INT64_MAX;
    for (const struct worker *each = pool->workers; each < pool->workers + pool->count; each++) {
        if (has_argument_from(call, each->ending_port))
            return NULL;
        if (each->state != FLOW_WORKER_READY)
            continue;
        flow_port *port = link_port(each->link);
        if (has_argument_from(call, port))
            return each;
        if (PEEK(port->subscriptions) < least) {
            least = PEEK(port->subscriptions);
            best = each;
        }
    }
    return best;
}

/* The error of a worker that has taken one of the arguments with it, or NULL. */
static flow_error *lost_argument(const flow_item *call) {
    flow_error *reason = NULL;
    for (uint32_t i = 0; call && i < call->object_count && !reason; i++)
        reason = call->objects[i]->lender ? lender_reason(call->objects[i]->lender) : NULL;
    return reason;
}

struct routing {
    struct job job;
    int64_t arrival;
};

/* Takes `writer`, unless it must wait for a worker. `waiter` is NULL the first time. */
static bool route(flow_publisher *call, flow_writer *writer, struct routing *waiter) {
    struct pool_of_workers *pool = replicated_of(lent_source(call))->pool;
    pool_lock();
    const struct worker *worker = choose(pool, lent_call(call));
    flow_error *error = lost_argument(lent_call(call));
    if (!error && !worker)
        error = waiter && job_is_over(&waiter->job)
                    ? &pipe_cancelled
                    : pool_refusal(pool, waiter ? waiter->arrival : INT64_MAX);
    flow_publisher *routed = worker && !error ? call_in(worker, call, NULL) : NULL;
    flow_error_retain(error);
    if (waiter)
        pool_enlist(pool, &waiter->job, !worker && !error);
    pool_unlock();

    if (routed)
        publisher_connect(routed, writer);
    else if (worker || error)
        writer_refuse(writer, error ? error : &error_no_memory);
    flow_publisher_release(routed);
    return worker || error;
}

static bool route_again(struct task *task) {
    struct routing *waiter = (struct routing *)task;
    if (!route(waiter->job.publisher, waiter->job.writer, waiter))
        return false;
    flow_publisher_release(waiter->job.publisher);
    return true;
}

static void serve(flow_publisher *call, flow_writer *writer) {
    if (pool_is_inherited(replicated_of(lent_source(call))->pool)) {
        writer_refuse(writer, &error_forked);
        return;
    }
    struct routing *waiter =
        route(call, writer, NULL) ? NULL : job_new(call, writer, sizeof *waiter, route_again);
    if (waiter) {
        waiter->arrival = os_now();
        job_launch(&waiter->job);
    }
}
