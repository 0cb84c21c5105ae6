/* Starts, describes and stops pools. */
#include "workers/pool.h"

#define TYPE_WORKERS "flow:workers"

/* A worker gets one second to exit, and is then killed. */
static const int64_t EXIT_PATIENCE = 2 * (int64_t)SECOND;

static os_lock lock;
static os_condition changed;
static struct node pools = {&pools, &pools};
static atomic_bool is_exiting;

void pool_lock(void) { os_lock_acquire(&lock); }
void pool_unlock(void) { os_lock_release(&lock); }
void pool_wait(int64_t deadline) { os_condition_wait(&changed, &lock, deadline); }
bool pool_is_exiting(void) { return is_exiting; }

static void forget_pools(void) {
    FOR_EACH_NODE (node, &pools)
        ring_remove(node);
    changed = (os_condition){0};
    pool_unlock();
}

__attribute__((constructor)) static void watch_forks(void) {
    os_at_fork(pool_lock, pool_unlock, forget_pools);
}

void pool_notify(struct pool_of_workers *pool) {
    if (pool_is_inherited(pool))
        return;
    job_wake_all(&pool->jobs);
    os_condition_notify(&changed);
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        atomic_store(&worker->has_news, true);
        if (worker->link)
            link_wake(worker->link);
    }
}

void pool_enlist(struct pool_of_workers *pool, struct job *job, bool waits) {
    if (!waits)
        ring_remove(&job->waiting);
    else if (ring_alone(&job->waiting))
        ring_before(&pool->jobs, &job->waiting);
}

static size_t count_in_state(const struct pool_of_workers *pool, flow_worker_state state) {
    size_t count = 0;
    for (size_t i = 0; i < pool->count; i++)
        count += pool->workers[i].state == state;
    return count;
}

static void stop(struct pool_of_workers *pool, int64_t grace) {
    pool->is_stopping = true;
    pool->stop_time = smaller(pool->stop_time, deadline_after(grace));
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        if (worker->state != FLOW_WORKER_STOPPED)
            worker->state = FLOW_WORKER_STOPPING;
        if (worker->link)
            atomic_store(&link_port(worker->link)->rejects_calls, true);
    }
    pool_notify(pool);
}

static bool stop_all(void) {
    bool have_stopped = true;
    FOR_EACH_NODE (node, &pools) {
        struct pool_of_workers *pool = CONTAINER_OF(node, struct pool_of_workers, in_process);
        if (pool->stop_time > os_now())
            stop(pool, 0);
        have_stopped &= count_in_state(pool, FLOW_WORKER_STOPPED) == pool->count;
    }
    return have_stopped;
}

/* Workers would also end by themselves. But then their exit handlers would run after this process
 * had gone, and whoever waits for it would not expect that. */
static void stop_at_exit(void) {
    is_exiting = true;
    pool_lock();
    FOR_EACH_NODE (node, &pools)
        pool_notify(CONTAINER_OF(node, struct pool_of_workers, in_process));
    for (int64_t deadline = deadline_after(EXIT_PATIENCE); !stop_all() && os_now() < deadline;)
        pool_wait(deadline);
    pool_unlock();
}

void pool_release(struct pool_of_workers *pool) {
    if (!ref_drop(&pool->refs))
        return;
    pool_lock();
    ring_remove(&pool->in_process);
    pool_unlock();
    for (size_t i = 0; i < pool->count; i++)
        flow_error_release(pool->workers[i].failure);
    free(pool->root);
    free((void *)pool->command.words);
    free((void *)pool->command.environment);
    free(pool);
}

/* In one allocation. */
static char **copy_words(const char *const *words) {
    size_t count = 0, size = sizeof(char *);
    for (; words && words[count]; count++)
        size += sizeof(char *) + strlen(words[count]) + 1;
    char **copy = (char **)calloc(1, size);
    char *text = copy ? (char *)(copy + count + 1) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, words[i]) + 1;
    }
    return copy;
}

static struct pool_of_workers *pool_new(const flow_workers_options *options, const char *advice) {
    size_t count = (size_t)options->count;
    struct pool_of_workers *pool = calloc(1, sizeof *pool + count * sizeof(struct worker));
    if (!pool)
        return NULL;
    *pool = (struct pool_of_workers){
        .refs = 1,
        .generation = os_generation(),
        .command.words = copy_words(options->command),
        .command.environment = copy_words(
            options->environment ? options->environment : (const char *const *)os_environment()),
        .advice = advice,
        .kill_after = options->kill_after ? options->kill_after : INT64_MAX,
        .stop_time = INT64_MAX,
        .count = count};
    os_note_directory(&pool->command);
    ring_init(&pool->in_process);
    ring_init(&pool->replicated);
    ring_init(&pool->jobs);
    for (size_t i = 0; i < count; i++)
        pool->workers[i] = (struct worker){pool, i, FLOW_WORKER_STOPPED};
    if (pool->command.words && pool->command.environment &&
        (pool->root = replicated_new(pool, NULL)))
        return pool;
    pool_release(pool);
    return NULL;
}

static bool start_threads(struct pool_of_workers *pool) {
    static bool stops_at_exit;
    pool_lock();
    stops_at_exit = stops_at_exit || atexit(stop_at_exit) == 0;
    ring_before(&pools, &pool->in_process);
    ring_before(&pool->replicated, &pool->root->in_pool);
    bool started = true;
    for (size_t i = 0; i < pool->count && started; i++) {
        ref_add(&pool->refs);
        if ((started = os_thread_start("libflow-link", supervise, &pool->workers[i])))
            pool->workers[i].state = FLOW_WORKER_STARTING;
        else
            ref_drop(&pool->refs);
    }
    if (!started)
        stop(pool, 0);
    pool_unlock();
    return started;
}

flow_status pool_start(const flow_workers_options *options, const char *advice,
                       flow_object **workers) {
    flow_workers_options known;
    table_copy(&known, sizeof known, options);
    *workers = NULL;
    if (!known.command || !known.command[0] || known.count < 1 || known.count > FLOW_MAX_WORKERS ||
        known.kill_after < 0)
        return FLOW_EINVAL;
    struct pool_of_workers *pool = pool_new(&known, advice);
    flow_object *root = pool ? replicated_object(pool->root, TYPE_WORKERS) : NULL;
    if (!root)
        return FLOW_ENOMEM;
    if (!start_threads(pool)) {
        flow_object_release(root);
        return FLOW_ESYSTEM;
    }
    *workers = root;
    return FLOW_OK;
}

flow_status flow_workers_start(const flow_workers_options *options, flow_object **workers) {
    return pool_start(options, NULL, workers);
}

size_t flow_workers_list(flow_object *workers, flow_worker_info *list, size_t capacity,
                         size_t size) {
    const struct replicated *root = replicated_of(workers);
    size_t count = root && !pool_is_inherited(root->pool) ? root->pool->count : 0;
    pool_lock();
    for (size_t i = 0; i < count && i < capacity; i++) {
        const struct worker *worker = &root->pool->workers[i];
        flow_worker_info info = {worker->pid,
                                 worker->link ? PEEK(link_port(worker->link)->subscriptions) : 0,
                                 worker->restarts, worker->state};
        fill_element(list, i, size, &info, sizeof info);
    }
    pool_unlock();
    return count;
}

/* ---- Publishers that complete when every worker is in some state ---- */

struct awaiting {
    flow_publisher publisher; /* its context is the pool's object */
    flow_worker_state state;
};

static flow_error *why_never_ready(const struct pool_of_workers *pool) {
    for (size_t i = 0; i < pool->count; i++)
        if (pool->workers[i].failure)
            return pool->workers[i].failure;
    return pool->is_stopping ? &error_shut_down : NULL;
}

static bool await_state(struct task *task) {
    struct job *job = (struct job *)task;
    struct pool_of_workers *pool = replicated_of(job->publisher->context)->pool;
    flow_worker_state state = ((struct awaiting *)job->publisher)->state;
    pool_lock();
    flow_error *error =
        state == FLOW_WORKER_READY ? flow_error_retain(why_never_ready(pool)) : NULL;
    bool waits = !error && count_in_state(pool, state) < pool->count && !job_is_over(job);
    pool_enlist(pool, job, waits);
    pool_unlock();
    if (waits)
        return false;
    flow_writer_finish(job->writer, error);
    return job_end(job);
}

static void start_awaiting(flow_publisher *publisher, flow_writer *writer) {
    bool is_for_ready = ((struct awaiting *)publisher)->state == FLOW_WORKER_READY;
    if (pool_is_inherited(replicated_of(publisher->context)->pool))
        writer_refuse(writer, is_for_ready ? &error_forked : NULL);
    else
        job_start(publisher, writer, sizeof(struct job), await_state);
}

static void release_workers(void *workers) { flow_object_release(workers); }

static flow_publisher *awaiting_new(const char *name, flow_object *workers,
                                    flow_worker_state state) {
    static const struct publisher_kind kind = {.start = start_awaiting};
    if (!replicated_of(workers))
        return stage_invalid(NULL, "this needs the object that flow_workers_start has made");
    struct awaiting *made =
        source_new(&kind, sizeof *made, name, flow_object_retain(workers), release_workers);
    if (made)
        made->state = state;
    return (flow_publisher *)made;
}

flow_publisher *flow_workers_ready(flow_object *workers) {
    return awaiting_new("start of the workers", workers, FLOW_WORKER_READY);
}

flow_publisher *flow_workers_shutdown(flow_object *workers, int64_t grace) {
    const struct replicated *root = replicated_of(workers);
    if (root && !pool_is_inherited(root->pool)) {
        pool_lock();
        stop(root->pool, grace);
        pool_unlock();
    }
    return awaiting_new("shutdown of the workers", workers, FLOW_WORKER_STOPPED);
}
