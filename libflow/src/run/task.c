#include "run/task.h"

#include "os/os.h"

/* Tasks may block, so the pool grows whenever it stalls, and spare threads leave when idle. */
static const int64_t PATIENCE = MILLISECOND;
static const int64_t IDLE_LIFE = 10 * (int64_t)SECOND;

static os_lock lock;
static struct pool {
    flow_port *port;
    bool has_worker, has_supervisor;
} pool;

static void reset_in_child(void) {
    lock = (os_lock){0};
    pool = (struct pool){0};
}

__attribute__((constructor)) static void watch_forks(void) { os_at_fork(0, 0, reset_in_child); }

static void run(struct task *task) {
    /* acq_rel hands each waker's writes to the run that follows. */
    size_t served = atomic_load_explicit(&task->wakeups, memory_order_acquire);
    if (!task->over && task->run(task)) {
        task->over = true;
        task_cancel_alarm(task);
        task_release(task);
    }
    if (atomic_fetch_sub_explicit(&task->wakeups, served, memory_order_acq_rel) > served)
        port_post(task->pool, &task->note); /* behind the others, for fairness */
    else
        task_release(task);
}

static void *serve(flow_port *port, int64_t idle_life) {
    for (flow_event event; flow_port_take(port, &event, idle_life) == FLOW_OK;)
        run((struct task *)(uintptr_t)event.token); // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

static void *first_worker(void *port) { return serve(port, FLOW_FOREVER); }
static void *spare_worker(void *port) { return serve(port, IDLE_LIFE); }

static void *supervise(void *port) {
    /* If the system refuses a thread, the stall goes on and brings another try. */
    while (flow_port_wait_stalled(port, PATIENCE) == FLOW_OK)
        os_thread_start("libflow-worker", spare_worker, port);
    return NULL;
}

static flow_status start_pool(flow_port **port) {
    os_lock_acquire(&lock);
    if (!pool.port)
        pool.port = flow_port_new();
    if (pool.port && !pool.has_worker)
        pool.has_worker = os_thread_start("libflow-worker", first_worker, pool.port);
    if (pool.has_worker && !pool.has_supervisor)
        pool.has_supervisor = os_thread_start("libflow-pool", supervise, pool.port);
    *port = pool.port;
    flow_status status = pool.has_supervisor ? FLOW_OK : pool.port ? FLOW_ESYSTEM : FLOW_ENOMEM;
    os_lock_release(&lock);
    return status;
}

/* The reference that a wake-up holds passes to the worker. */
static void leave_to_worker(struct note *note, bool taken) {
    (void)note;
    (void)taken;
}

flow_status task_new(size_t size, bool (*function)(struct task *task), struct task **result) {
    flow_port *port;
    flow_status status = start_pool(&port);
    struct task *task = *result = status == FLOW_OK ? calloc(1, size) : NULL;
    if (!task)
        return status == FLOW_OK ? FLOW_ENOMEM : status;
    *task = (struct task){.refs = 1,
                          .run = function,
                          .pool = port,
                          .note = {.event.token = (uintptr_t)task, .done = leave_to_worker}};
    link_init(&task->alarm);
    return FLOW_OK;
}

void task_wake(struct task *task) {
    if (atomic_fetch_add_explicit(&task->wakeups, 1, memory_order_acq_rel) == 0)
        port_post(task->pool, &task_retain(task)->note);
}

struct task *task_retain(struct task *task) {
    ref_add(&task->refs);
    return task;
}

void task_release(struct task *task) {
    if (task && ref_drop(&task->refs))
        free(task);
}
