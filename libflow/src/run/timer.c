/* One thread wakes every task that has set an alarm. */
#include "os/os.h"
#include "run/task.h"

static os_lock lock;
static os_condition changed;
static struct link alarms = {&alarms, &alarms}; /* soonest first */
static bool running;

static void reset_in_child(void) {
    lock = (os_lock){0};
    changed = (os_condition){0};
    link_init(&alarms);
    running = false;
}

__attribute__((constructor)) static void watch_forks(void) { os_at_fork(0, 0, reset_in_child); }

static struct task *task_of(struct link *alarm) { return CONTAINER_OF(alarm, struct task, alarm); }

static void *keep_time(void *unused) {
    os_lock_acquire(&lock);
    for (;;) {
        int64_t next = link_alone(&alarms) ? INT64_MAX : task_of(alarms.next)->alarm_time;
        if (next > os_now()) {
            os_condition_wait(&changed, &lock, next);
            continue;
        }
        /* A task cancels its alarm before it ends, so the lock keeps it alive. */
        struct task *task = task_of(alarms.next);
        link_remove(&task->alarm);
        task_wake(task);
    }
    return unused;
}

static void insert(struct task *task, int64_t time) {
    /* A new alarm is nearly always the latest, so search from that end. */
    struct link *place = &alarms;
    while (place->prev != &alarms && task_of(place->prev)->alarm_time > time)
        place = place->prev;
    task->alarm_time = time;
    link_before(place, &task->alarm);
    if (alarms.next == &task->alarm)
        os_condition_notify(&changed);
}

bool task_wake_at(struct task *task, int64_t time) {
    os_lock_acquire(&lock);
    running = running || os_thread_start("libflow-timer", keep_time, NULL);
    bool started = running;
    if (started && (link_alone(&task->alarm) || task->alarm_time != time)) {
        link_remove(&task->alarm);
        insert(task, time);
    }
    os_lock_release(&lock);
    return started;
}

void task_cancel_alarm(struct task *task) {
    os_lock_acquire(&lock);
    link_remove(&task->alarm);
    os_lock_release(&lock);
}
