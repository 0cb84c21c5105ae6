/* A worker's thread. It starts the process, runs its link, decides when the process must end, and
 * starts it again. */
#include "workers/child.h"
#include "workers/loader.h"

static const int64_t HANDSHAKE_TIME = 60 * (int64_t)SECOND;
static const int64_t CLEANUP_TIME = SECOND;
static const int64_t EXIT_TIME = SECOND;

/* A process closes its socket a moment before it has an exit status. */
static const int64_t STATUS_TIME = 900 * (int64_t)MILLISECOND;

/* A process that exits of its own accord runs its runtime's exit handlers first. */
static const int64_t ANNOUNCED_EXIT_TIME = 5 * (int64_t)SECOND;

/* How long a shutdown waits for a slow reader of the workers' output. An exit waits for all of it.
 */
static const int64_t OUTPUT_TIME = 10 * (int64_t)SECOND;

static const int64_t MEMORY_POLL_TIME = 250 * (int64_t)MILLISECOND;
static const int64_t RECYCLE_GRACE = 30 * (int64_t)SECOND;

/* The pause before the next start doubles between these bounds: after failed starts, and after
 * processes that were ready but did not last. */
struct backoff {
    int64_t least, most;
};
static const struct backoff AFTER_FAILURE = {100 * (int64_t)MILLISECOND, 10 * (int64_t)SECOND};
static const struct backoff AFTER_SHORT_LIFE = {MILLISECOND, 100 * (int64_t)MILLISECOND};
static const int64_t SHORT_LIFE = SECOND;

struct process {
    struct worker *worker;
    struct child *child;
    struct link *link;
    struct loader loader;
    int64_t start_time;

    /* From a retirement or a shutdown, as last read under the lock. */
    flow_error *end_reason; /* for streams that outlast `end_time`; NULL if it is not to end */
    int64_t end_time;
    int64_t cancel_time; /* when it cancelled those streams, or 0 */

    int64_t kill_time;     /* if a cancelled step is still stuck by then; or 0 */
    const char *complaint; /* why it is to be killed */
    bool has_hung;         /* in a load */

    int64_t next_memory_poll;
    uint64_t streams_when_loaded;
    bool was_within_memory;
};

/* ---- Running. Each check returns when it is next due, or 0 if the process must end now ---- */

static int64_t kill_when_due(struct process *process, int64_t time, const char *complaint) {
    if (time == INT64_MAX || os_now() < time)
        return time;
    process->complaint = complaint;
    return 0;
}

static void read_orders(struct process *process) {
    const struct worker *worker = process->worker;
    cluster_lock();
    process->end_time = smaller(worker->end_time, worker->cluster->stop_time);
    process->end_reason = worker->retirement             ? worker->retirement
                          : worker->cluster->is_stopping ? &error_cut_short
                                                         : NULL;
    cluster_unlock();
}

static int64_t check_load(struct process *process) {
    struct loader *loader = &process->loader;
    if (loader->error)
        return 0;
    if (!loader->reader)
        return INT64_MAX;
    int64_t due =
        kill_when_due(process, loader->deadline, "was killed, as a load did not finish in time");
    if ((process->has_hung = !due))
        loader_note_timeout(loader);
    return due;
}

static int64_t check_cancelled_streams(struct process *process) {
    int64_t limit = process->worker->cluster->kill_after;
    int64_t due = saturating_add(link_first_cancel(process->link), limit);
    if (due == INT64_MAX || os_now() < due)
        return due;
    if (!process->kill_time) {
        process->kill_time = deadline_after(limit);
        cluster_lock();
        worker_retire(process->worker, RETIRED_AS_STUCK, limit);
        cluster_unlock();
    }
    return kill_when_due(process, link_has_running_streams(process->link) ? process->kill_time : 0,
                         "was retired and killed, as a cancelled step did not return in time");
}

/* If the loads alone exceed the limit, a new process would not help. Such a worker is recycled only
 * after it has served something, so that an idle cluster does not restart for ever. */
static int64_t check_memory(struct process *process) {
    struct worker *worker = process->worker;
    int64_t limit = worker->cluster->recycle_above;
    if (limit == INT64_MAX || !worker->ready_time || process->end_reason ||
        process->loader.reader) {
        process->next_memory_poll = 0;
        return INT64_MAX;
    }
    if (!process->next_memory_poll)
        process->streams_when_loaded = link_count_started(process->link);
    if (os_now() < process->next_memory_poll)
        return process->next_memory_poll;
    if (os_resident_bytes(child_pid(process->child)) <= limit) {
        process->was_within_memory = true;
    } else if (process->was_within_memory ||
               link_count_started(process->link) > process->streams_when_loaded) {
        cluster_lock();
        if (worker->state == FLOW_WORKER_READY && !other_slot_is_being_replaced(worker->slot) &&
            worker->cluster->spare->state == FLOW_WORKER_STOPPED)
            worker_retire(worker, RETIRED_FOR_MEMORY, RECYCLE_GRACE);
        cluster_unlock();
    }
    return process->next_memory_poll = deadline_after(MEMORY_POLL_TIME);
}

static int64_t check_ending(struct process *process) {
    if (!process->end_reason)
        return INT64_MAX;
    if (!process->worker->ready_time || cluster_is_exiting() ||
        !PEEK(link_port(process->link)->subscriptions))
        return 0;
    if (os_now() < process->end_time)
        return process->end_time;
    if (!process->cancel_time)
        process->cancel_time = link_cancel_streams(process->link, process->end_reason);
    return kill_when_due(process, process->cancel_time + CLEANUP_TIME, "did not clean up in time");
}

static int64_t check(struct process *process) {
    static int64_t (*const checks[])(struct process *) = {check_load, check_cancelled_streams,
                                                          check_memory, check_ending};
    bool has_news = atomic_exchange(&process->worker->has_news, false);
    if (has_news)
        read_orders(process);
    if (!link_root(process->link))
        return process->end_reason
                   ? 0
                   : kill_when_due(process, process->start_time + HANDSHAKE_TIME,
                                   "was killed, as it had not answered for a minute");
    if (has_news || process->loader.reader || !process->loader.has_root)
        loader_advance(&process->loader);
    int64_t due = INT64_MAX;
    for (size_t i = 0; i < LENGTH_OF(checks) && due; i++)
        due = smaller(due, checks[i](process));
    return due;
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
    cluster_lock();
    worker->link = NULL;
    worker->ending_port = link_port(process->link);
    if (worker->state == FLOW_WORKER_READY)
        worker->state = FLOW_WORKER_STARTING;
    FOR_EACH_NODE (node, &worker->cluster->loads) {
        flow_object **instance =
            &CONTAINER_OF(node, struct replicated, in_cluster)->instances[worker->position];
        flow_object_release(*instance);
        *instance = NULL;
    }
    cluster_notify(worker->cluster);
    cluster_unlock();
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
    return child_describe(process->child, complaint, !process->worker->ready_time);
}

static flow_error *explain_load_error(const struct process *process) {
    const flow_error_info *info = &process->loader.error->info;
    flow_error *summary = error_format(
        FLOW_ELOST, "worker %d cannot start, as a load has failed: %s%s%s",
        (int)child_pid(process->child), info->type, *info->type ? ": " : "", info->message);
    /* An origin would keep the link's port, which keeps this error. */
    flow_error *cause = error_without_origins(process->loader.error);
    flow_error *error =
        flow_error_from(&(flow_error_info){FLOW_ELOST, summary->info.message, .cause = cause});
    flow_error_release(cause);
    flow_error_release(summary);
    return error;
}

/* Under the lock. */
static void set_last_error(struct slot *slot, flow_error *error) {
    flow_error_release(slot->last_error);
    slot->last_error = flow_error_retain(error);
}

/* This comes before any stream fails, so that whoever sees that finds the error listed. A worker
 * that was killed after its retirement has had its event already. */
static void record_loss(struct process *process, flow_error *reason) {
    struct worker *worker = process->worker;
    cluster_lock();
    if (worker->ready_time && !worker->cluster->is_stopping) {
        set_last_error(worker->slot, reason);
        if (!process->complaint)
            event_record(worker, EVENT_LOST, reason);
    }
    cluster_unlock();
}

/* Returns the reason. */
static flow_error *end_process(struct process *process, bool is_lost) {
    withdraw(process);
    flow_error *reason = is_lost                                   ? explain_loss(process)
                         : process->loader.error                   ? explain_load_error(process)
                         : process->end_reason == &error_cut_short ? &error_shut_down
                                                                   : process->end_reason;
    if (is_lost || process->loader.error)
        record_loss(process, reason);
    loader_close(&process->loader, reason);
    child_close_socket(process->child);
    if (!cluster_is_exiting())
        link_close(process->link, reason);
    if (!child_await_exit(process->child, deadline_after(EXIT_TIME)))
        child_kill(process->child);
    return reason;
}

/* Returns why it ended. */
static flow_error *run_process(struct process *process) {
    struct worker *worker = process->worker;
    flow_error *reason =
        child_start(&worker->cluster->command, worker->slot->environment, &process->child);
    if (reason)
        return reason;
    process->link = link_new(child_socket(process->child), NULL, child_pid(process->child));
    process->loader = (struct loader){worker, process->link};
    cluster_lock();
    worker->pid = child_pid(process->child);
    worker->link = process->link;
    event_record(worker, EVENT_STARTED, NULL);
    cluster_unlock();

    if (process->link) {
        reason = end_process(process, !run_link(process) || process->complaint);
    } else {
        reason = flow_error_new(FLOW_ESYSTEM,
                                "a worker cannot start, as this process is out of file descriptors "
                                "or memory; raise its limit (ulimit -n), or start fewer workers");
        child_kill(process->child);
        child_close_socket(process->child);
    }
    child_await_exit(process->child, INT64_MAX);
    child_release(process->child);
    return reason;
}

/* Takes `reason`. A process that never answered was probably not the runtime that was meant. */
static flow_error *add_advice(const struct process *process, flow_error *reason) {
    const char *advice = process->worker->cluster->advice, *message = reason->info.message;
    if (!advice || process->loader.has_root || reason->info.code != FLOW_ELOST)
        return reason;
    struct buffer both = {0};
    put_bytes(&both, message, strlen(message));
    if (message[strlen(message) - 1] != '\n')
        put_byte(&both, '\n');
    strings_add(&both, advice);
    if (!both.is_broken) {
        flow_error_release(reason);
        reason = flow_error_new(FLOW_ELOST, (const char *)both.data);
    }
    free(both.data);
    return reason;
}

/* ---- Between processes, under the lock ---- */

static void prepare_start(struct worker *worker) {
    worker->state = FLOW_WORKER_STARTING;
    worker->serial = ++worker->cluster->last_serial;
    worker->ready_time = 0;
    worker->retirement = NULL;
    worker->end_time = INT64_MAX;
    worker->last_load = &worker->cluster->root->in_cluster;
}

static void record_end(const struct process *process, flow_error *reason) {
    struct worker *worker = process->worker;
    bool has_failed = !worker->ready_time && worker->state != FLOW_WORKER_STOPPING;
    flow_error_release(worker->failure);
    worker->failure = has_failed ? flow_error_retain(reason) : NULL;
    if (has_failed) {
        worker->state = FLOW_WORKER_FAILED;
        worker->failed_serial = worker->serial;
        worker->failure_time = os_now();
        worker->has_hung = process->has_hung;
        worker->slot->is_being_replaced &= worker->slot->worker != worker;
        set_last_error(worker->slot, reason);
        event_record(worker, EVENT_FAILED, reason);
    }
    worker->pid = 0;
    worker->ending_port = NULL;
    cluster_notify(worker->cluster);
}

static int64_t next_pause(int64_t pause, const struct worker *worker) {
    if (worker->ready_time && os_now() - worker->ready_time > SHORT_LIFE)
        return 0;
    struct backoff backoff = worker->ready_time ? AFTER_SHORT_LIFE : AFTER_FAILURE;
    return smaller(larger(2 * pause, backoff.least), backoff.most);
}

/* A retirement or a shutdown cuts the pause short. False if the worker is not to start again: the
 * cluster is stopping, or this is the spare. */
static bool await_restart(struct worker *worker, int64_t pause) {
    struct cluster *cluster = worker->cluster;
    for (int64_t time = deadline_after(pause);
         worker != cluster->spare && worker->state != FLOW_WORKER_STOPPING && os_now() < time;)
        cluster_wait(time);
    if (worker == cluster->spare || cluster->is_stopping)
        return false;
    worker->slot->restarts++;
    prepare_start(worker);
    cluster_notify(cluster);
    return true;
}

static _Thread_local const struct worker *own_worker;

const struct worker *worker_of_this_thread(void) { return own_worker; }

static void *supervise(void *argument) {
    struct worker *worker = argument;
    own_worker = worker;
    struct cluster *cluster = worker->cluster;
    int64_t pause = 0;
    bool is_stopping = false;
    for (bool goes_on = true; goes_on;) {
        struct process process = {worker, .start_time = os_now()};
        flow_error *reason = add_advice(&process, run_process(&process));
        cluster_lock();
        record_end(&process, reason);
        flow_error_release(reason);
        pause = next_pause(pause, worker);
        goes_on = await_restart(worker, pause);
        is_stopping = cluster->is_stopping;
        cluster_unlock();
    }
    if (is_stopping)
        children_await_output(deadline_after(OUTPUT_TIME));
    cluster_lock();
    worker->state = FLOW_WORKER_STOPPED;
    cluster_notify(cluster);
    cluster_unlock();
    cluster_release(cluster);
    return NULL;
}

bool worker_launch(struct worker *worker, struct slot *slot) {
    flow_error_release(worker->failure);
    worker->failure = NULL;
    worker->slot = slot;
    prepare_start(worker);
    ref_add(&worker->cluster->refs);
    if (os_thread_start("libflow-link", supervise, worker))
        return true;
    ref_drop(&worker->cluster->refs);
    worker->state = FLOW_WORKER_STOPPED;
    return false;
}
