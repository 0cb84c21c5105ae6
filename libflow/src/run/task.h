/* A task is a function that runs on libflow's pool each time it is woken, never twice at once. */
#ifndef FLOW_TASK_H
#define FLOW_TASK_H

#include "run/port.h"

struct task {
    refcount refs;
    _Atomic size_t wakeups;
    /* Does what can be done now. True means that the task is over, and is never run again. */
    bool (*run)(struct task *task);
    bool over;
    flow_port *pool;
    struct note note;
    struct link alarm; /* this and `alarm_time` are the timer's */
    int64_t alarm_time;
};

/* A zeroed structure of `size` bytes that starts with its task, which is freed with the last
 * reference. The creator's reference is dropped when the task is over. */
flow_status task_new(size_t size, bool (*function)(struct task *task), struct task **result);

void task_wake(struct task *task);
struct task *task_retain(struct task *task);
void task_release(struct task *task);

/* Wakes the task at `time`, instead of any time set before. False if the timer cannot start. */
bool task_wake_at(struct task *task, int64_t time);
void task_cancel_alarm(struct task *task);

#endif
