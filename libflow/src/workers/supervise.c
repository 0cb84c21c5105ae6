/* The life of one place in a pool: start a process, make the loads, run the link, and start again.
 */
#include "workers/child.h"
#include "workers/pool.h"
#include <stdio.h>

static const int64_t HANDSHAKE_TIME = 60 * (int64_t)SECOND;
static const int64_t CLEANUP_TIME = SECOND;
static const int64_t EXIT_TIME = SECOND;

/* A process closes its socket a moment before it has a status. */
static const int64_t STATUS_TIME = 900 * (int64_t)MILLISECOND;

/* One that exits of its own accord runs its runtime's exit handlers first. */
static const int64_t ANNOUNCED_EXIT_TIME = 5 * (int64_t)SECOND;

/* The pause before a restart doubles between these bounds: after failed starts, and after
 * processes that were ready but did not last. */
struct backoff {
    int64_t least, most;
};
static const struct backoff AFTER_FAILURE = {100 * (int64_t)MILLISECOND, 10 * (int64_t)SECOND};
static const struct backoff AFTER_SHORT_LIFE = {MILLISECOND, 100 * (int64_t)MILLISECOND};
static const int64_t SHORT_LIFE = SECOND;

static flow_error no_object =
    STATIC_ERROR(FLOW_EINVAL, "a load must give a list of one object of the worker's own");

struct process {
    struct worker *worker;
    struct child *child;
    struct link *link;
    int64_t start_time, ready_time;
    bool has_root;

    uint64_t load_id;
    flow_reader *load;
    flow_object *load_result; /* until its stream ends */
    flow_error *load_error;   /* of one that other workers have made */

    int64_t stop_time;   /* the pool's, as last seen */
    int64_t cancel_time; /* when it cancelled its streams in order to stop, or 0 */
    bool is_stopping;
    const char *complaint; /* why it is to be killed */
};

/* ---- Loads. The first four need the lock ---- */

static struct replicated *find_load(const struct process *process, bool next) {
    FOR_EACH_NODE (node, &process->worker->pool->replicated) {
        struct replicated *each = CONTAINER_OF(node, struct replicated, in_pool);
        if (next ? !each->instances[process->worker->index] && !each->error
                 : each->id == process->load_id)
            return each;
    }
    return NULL;
}

/* A load that fails the first time is its caller's problem, and later on the worker's. */
static void fail_load(struct process *process, struct replicated *load, flow_error *error) {
    flow_error **place = load->is_established ? &process->load_error : &load->error;
    if (!*place)
        *place = flow_error_retain(error);
}

/* Whether the load is over: made, failed, or no longer wanted. */
static bool review_load(struct process *process, flow_status status) {
    struct replicated *load = find_load(process, false);
    if (!load || load->error || status == FLOW_TIMEOUT)
        return !load || load->error;
    if (status == FLOW_END && process->load_result)
        load->instances[process->worker->index] = flow_object_retain(process->load_result);
    else
        fail_load(process, load,
                  status == FLOW_FAILED ? flow_reader_error(process->load) : &no_object);
    pool_notify(load->pool);
    return true;
}

static flow_publisher *next_load(struct process *process) {
    struct worker *worker = process->worker;
    struct replicated *load = find_load(process, true);
    flow_publisher *call = load ? call_in(worker, load->call, NULL) : NULL;
    process->load_id = load ? load->id : 0;
    if (load && !call) {
        process->load_error = &error_no_memory;
    } else if (!load && worker->state == FLOW_WORKER_STARTING) {
        worker->state = FLOW_WORKER_READY;
        process->ready_time = os_now();
        flow_error_release(worker->failure);
        worker->failure = NULL;
        pool_notify(worker->pool);
    }
    return call;
}

/* Anything but a proxy would lose its data when it stands for many. */
static flow_status read_load(struct process *process) {
    flow_item item;
    flow_status status;
    while ((status = flow_reader_take(process->load, &item, 1, NULL, 0)) == FLOW_OK) {
        if (process->load_result || item.object_count != 1 ||
            item.objects[0]->lender != link_port(process->link))
            break;
        process->load_result = flow_object_retain(item.objects[0]);
    }
    return status;
}

static void close_load(struct process *process) {
    flow_reader_close(process->load);
    flow_object_release(process->load_result);
    process->load = NULL;
    process->load_result = NULL;
}

static void advance_loads(struct process *process) {
    flow_status status = process->load ? read_load(process) : FLOW_END;
    pool_lock();
    if (!process->has_root)
        process->worker->pool->root->instances[process->worker->index] =
            flow_object_retain(link_root(process->link));
    process->has_root = true;
    bool is_free = !process->load || review_load(process, status);
    flow_publisher *call = is_free && !process->load_error ? next_load(process) : NULL;
    pool_unlock();
    if (!is_free)
        return;
    close_load(process);
    if (call && flow_reader_open(call, &DEFAULT_WINDOW, FLOW_READ_AHEAD, &process->load) != FLOW_OK)
        process->load_error = &error_no_memory;
    flow_publisher_release(call);
    if (process->load && reader_peek(process->load) != FLOW_TIMEOUT)
        link_wake(process->link); /* it was refused at once */
}

/* ---- Running. Each check returns when it is next due, or 0 if the process must end now ---- */

static int64_t kill_when_due(struct process *process, int64_t time, const char *complaint) {
    if (time == INT64_MAX || os_now() < time)
        return time;
    process->complaint = complaint;
    return 0;
}

static int64_t check_stop(struct process *process) {
    if (!process->ready_time || pool_is_exiting() || !PEEK(link_port(process->link)->subscriptions))
        return 0;
    if (os_now() < process->stop_time)
        return process->stop_time;
    if (!process->cancel_time)
        process->cancel_time = link_cancel_streams(process->link, &error_cut_short);
    return kill_when_due(process, process->cancel_time + CLEANUP_TIME, "did not clean up in time");
}

static int64_t check(struct process *process) {
    struct pool_of_workers *pool = process->worker->pool;
    bool has_news = atomic_exchange(&process->worker->has_news, false);
    if (has_news) {
        pool_lock();
        process->is_stopping = pool->is_stopping;
        process->stop_time = pool->stop_time;
        pool_unlock();
    }
    if (!link_root(process->link))
        return process->is_stopping
                   ? 0
                   : kill_when_due(process, process->start_time + HANDSHAKE_TIME,
                                   "was killed, as it had not answered for a minute");
    if (has_news || process->load || !process->has_root)
        advance_loads(process);
    if (process->load_error)
        return 0;
    int64_t due =
        kill_when_due(process, saturating_add(link_first_cancel(process->link), pool->kill_after),
                      "was killed, as a cancelled step did not return in time");
    return process->is_stopping ? smaller(due, check_stop(process)) : due;
}

/* False if the link has ended by itself. */
static bool run_link(struct process *process) {
    for (int64_t due; (due = check(process));)
        if (!link_step(process->link, due))
            return false;
    return true;
}

/* ---- Ending ---- */

/* New work must go elsewhere before any stream hears of the loss. */
static void withdraw(struct process *process) {
    struct worker *worker = process->worker;
    pool_lock();
    worker->link = NULL;
    worker->ending_port = link_port(process->link);
    if (worker->state == FLOW_WORKER_READY)
        worker->state = FLOW_WORKER_STARTING;
    FOR_EACH_NODE (node, &worker->pool->replicated) {
        flow_object **instance =
            &CONTAINER_OF(node, struct replicated, in_pool)->instances[worker->index];
        flow_object_release(*instance); /* a proxy, which only posts an event */
        *instance = NULL;
    }
    pool_unlock();
}

static flow_error *explain_loss(struct process *process) {
    const flow_error *failure = link_failure(process->link);
    const char *complaint = process->complaint ? process->complaint
                            : !failure         ? "was killed, as it had closed its link"
                            : failure->info.code == FLOW_ENOMEM
                                ? "was killed, as its host ran out of memory"
                                : failure->info.message;
    bool is_exiting = failure && failure->info.code == FLOW_EEXITING;
    if (!process->complaint && (!failure || is_exiting) &&
        child_await_exit(process->child,
                         deadline_after(is_exiting ? ANNOUNCED_EXIT_TIME : STATUS_TIME)))
        complaint = NULL;
    child_kill(process->child);
    return child_describe(process->child, complaint, !process->ready_time);
}

static flow_error *explain_load_error(const struct process *process) {
    const flow_error_info *info = &process->load_error->info;
    flow_error *summary = error_format(
        FLOW_ELOST, "worker %d cannot start, as a load has failed: %s%s%s",
        (int)child_pid(process->child), info->type, *info->type ? ": " : "", info->message);
    /* An origin would keep the link's port, which keeps this error. */
    flow_error *cause = error_without_origins(process->load_error);
    flow_error *error =
        flow_error_from(&(flow_error_info){FLOW_ELOST, summary->info.message, .cause = cause});
    flow_error_release(cause);
    flow_error_release(summary);
    return error;
}

static void blame_load(struct process *process, flow_error *reason) {
    pool_lock();
    struct replicated *load = process->load ? find_load(process, false) : NULL;
    if (load)
        fail_load(process, load, reason);
    pool_notify(process->worker->pool);
    pool_unlock();
}

/* Returns the reason. */
static flow_error *end_process(struct process *process, bool is_lost) {
    withdraw(process);
    flow_error *reason = is_lost               ? explain_loss(process)
                         : process->load_error ? explain_load_error(process)
                                               : &error_shut_down;
    blame_load(process, reason);
    child_close_socket(process->child);
    close_load(process);
    flow_error_release(process->load_error);
    if (!pool_is_exiting())
        link_close(process->link, reason);
    if (!child_await_exit(process->child, deadline_after(EXIT_TIME)))
        child_kill(process->child);
    return reason;
}

/* Returns why it ended. */
static flow_error *run_process(struct process *process) {
    struct worker *worker = process->worker;
    flow_error *reason = child_start(&worker->pool->command, &process->child);
    if (reason)
        return reason;
    process->link = link_new(child_socket(process->child), NULL, child_pid(process->child));
    pool_lock();
    worker->pid = child_pid(process->child);
    worker->link = process->link;
    atomic_store(&worker->has_news, true);
    pool_unlock();

    if (process->link) {
        reason = end_process(process, !run_link(process) || process->complaint);
    } else {
        reason = flow_error_new(FLOW_ESYSTEM,
                                "a worker cannot start, for want of memory or a descriptor");
        child_kill(process->child);
    }
    child_await_exit(process->child, INT64_MAX);
    child_await_output(process->child);
    child_release(process->child);
    return reason;
}

/* Takes `reason`. A process that never answered was probably not the runtime that was meant. */
static flow_error *add_advice(const struct process *process, flow_error *reason) {
    const char *advice = process->worker->pool->advice, *message = reason->info.message;
    char *both;
    if (!advice || process->has_root || reason->info.code != FLOW_ELOST ||
        asprintf(&both, "%s%s%s", message, message[strlen(message) - 1] == '\n' ? "" : "\n",
                 advice) < 0)
        return reason;
    flow_error_release(reason);
    reason = flow_error_new(FLOW_ELOST, both);
    free(both);
    return reason;
}

static int64_t next_pause(int64_t pause, const struct process *process) {
    if (process->ready_time && os_now() - process->ready_time > SHORT_LIFE)
        return 0;
    struct backoff backoff = process->ready_time ? AFTER_SHORT_LIFE : AFTER_FAILURE;
    return smaller(larger(2 * pause, backoff.least), backoff.most);
}

/* Takes `failure`, which is NULL if the last process was ready. False if the pool is stopping. */
static bool await_restart(struct worker *worker, flow_error *failure, int64_t pause) {
    struct pool_of_workers *pool = worker->pool;
    pool_lock();
    flow_error *earlier = worker->failure;
    worker->pid = 0;
    worker->ending_port = NULL;
    worker->failure = failure;
    worker->failure_time = os_now();
    if (failure && !pool->is_stopping)
        worker->state = FLOW_WORKER_FAILED;
    pool_notify(pool);
    for (int64_t time = deadline_after(pause); !pool->is_stopping && os_now() < time;)
        pool_wait(time);
    bool restarts = !pool->is_stopping;
    worker->restarts += restarts;
    worker->state = restarts ? FLOW_WORKER_STARTING : FLOW_WORKER_STOPPED;
    pool_notify(pool);
    pool_unlock();
    flow_error_release(earlier);
    return restarts;
}

void *supervise(void *argument) {
    struct worker *worker = argument;
    int64_t pause = 0;
    for (bool goes_on = true; goes_on;) {
        struct process process = {worker, .start_time = os_now()};
        flow_error *reason = add_advice(&process, run_process(&process));
        if (process.ready_time)
            flow_error_release(reason);
        pause = next_pause(pause, &process);
        goes_on = await_restart(worker, process.ready_time ? NULL : reason, pause);
    }
    pool_release(worker->pool);
    return NULL;
}
