/* One thread wakes every task that has set an alarm. */
#include "os/os.h"
#include "run/task.h"

static os_lock lock;
static os_condition changed;
static struct node alarms = {&alarms, &alarms}; /* soonest first */
static bool running;

static void reset_in_child(void) {
    lock = (os_lock){0};
    changed = (os_condition){0};
    ring_init(&alarms);
    running = false;
}

__attribute__((constructor)) static void watch_forks(void) { os_at_fork(0, 0, reset_in_child); }

static struct task *task_of(struct node *alarm) { return CONTAINER_OF(alarm, struct task, alarm); }
static int64_t time_of(struct node *alarm) { return task_of(alarm)->alarm_time; }

static void *keep_time(void *unused) {
    os_lock_acquire(&lock);
    for (;;) {
        int64_t next = ring_alone(&alarms) ? INT64_MAX : time_of(alarms.next);
        if (next > os_now()) {
            os_condition_wait(&changed, &lock, next);
            continue;
        }
        /* A task cancels its alarm before it ends, so the lock keeps it alive. */
        struct task *task = task_of(alarms.next);
        ring_remove(&task->alarm);
        task_wake(task);
    }
    return unused;
}

/* Searches from the end that is nearer in time, so that a tick passes no long timeouts. */
static struct node *first_later_than(int64_t time) {
    if (ring_alone(&alarms) || time >= time_of(alarms.prev))
        return &alarms;
    bool nearer_the_first = time - time_of(alarms.next) < time_of(alarms.prev) - time;
    struct node *place = nearer_the_first ? alarms.next : alarms.prev;
    while (time_of(place) <= time)
        place = place->next;
    while (place->prev != &alarms && time_of(place->prev) > time)
        place = place->prev;
    return place;
}

static void insert(struct task *task, int64_t time) {
    task->alarm_time = time;
    ring_before(first_later_than(time), &task->alarm);
    if (alarms.next == &task->alarm)
        os_condition_notify(&changed);
}

bool task_wake_at(struct task *task, int64_t time) {
    os_lock_acquire(&lock);
    running = running || os_thread_start("libflow-timer", keep_time, NULL);
    bool started = running;
    if (started && (ring_alone(&task->alarm) || task->alarm_time != time)) {
        ring_remove(&task->alarm);
        insert(task, time);
    }
    os_lock_release(&lock);
    return started;
}

void task_cancel_alarm(struct task *task) {
    os_lock_acquire(&lock);
    ring_remove(&task->alarm);
    os_lock_release(&lock);
}
