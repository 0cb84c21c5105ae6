/* How one side of a pipe waits for the other: by spinning, by sleeping, or through a port or task.
 *
 * No wake-up is lost because both sides write first and read second, in sequentially consistent
 * order. The waiter sets a flag and then checks its condition; the ringer changes the condition
 * and then checks the flags. tests/model/ checks this. */
#ifndef FLOW_BELL_H
#define FLOW_BELL_H

#include "os/os.h"
#include "run/task.h"

struct pipe;

typedef bool (*bell_condition)(struct pipe *pipe);

enum { BELL_ASLEEP = 1, BELL_ARMED = 2, BELL_FLAGS = 3, BELL_EPOCH = 4 };

struct bell {
    os_word state;        /* flags, and an epoch that each ring advances */
    atomic_bool unfenced; /* see bell_ring_after_release */
    atomic_bool posted;   /* `note` is in the port */
    struct pipe *pipe;
    flow_port *port;
    struct task *task;
    struct note note;
};

/* How long spinning has been worth it lately. Only a hint, so waiters may share it. */
struct spin {
    _Atomic int32_t failures;
    _Atomic uint32_t switches;   /* turns in a row that went to another thread */
    _Atomic int64_t spent_up_to; /* the last item whose earnings have gone on lingering */
    atomic_bool just_failed;
};

/* The first binding holds for good. */
void bell_bind_port(struct bell *bell, flow_port *port, flow_event_kind kind, uint64_t token);
void bell_bind_task(struct bell *bell, struct task *task);
void bell_destroy(struct bell *bell);

/* Tells the port or task once, when `ready` holds. */
void bell_arm(struct bell *bell, bell_condition ready);
void bell_disarm(struct bell *bell);

/* Whether `ready` came to hold in time. `gap` is the pause between looks while spinning. */
bool bell_wait(struct bell *bell, struct spin *spin, bell_condition ready, int64_t timeout,
               int gap);

/* Whether the thread that this bell wakes has other events to attend to. */
static inline bool bell_has_rivals(const struct bell *bell) {
    const flow_port *port = bell->task ? bell->task->pool : bell->port;
    return port && port_has_backlog(port);
}

void bell_wake(struct bell *bell);

static inline bool bell_is_awaited(struct bell *bell) {
    return atomic_load(&bell->state) & BELL_FLAGS;
}

/* After a sequentially consistent change to the condition. */
static inline void bell_ring(struct bell *bell) {
    if (UNLIKELY(bell_is_awaited(bell)))
        bell_wake(bell);
}

/* As bell_is_awaited, when the change was only a release store: the exchange is the fence. */
static inline bool bell_is_awaited_after_release(struct bell *bell) {
    return atomic_fetch_add(&bell->state, 0) & BELL_FLAGS;
}

/* The per-item path. A fence here would cost as much as the rest of the write, so a waiter that has
 * not slept for a while declares the bell unfenced, and fences every thread when next it sleeps. */
static inline void bell_ring_after_release(struct bell *bell) {
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(PEEK(bell->unfenced) ? bell_is_awaited(bell)
                                      : bell_is_awaited_after_release(bell)))
        bell_wake(bell);
}

/* For a bell with one waiter, called by that waiter. */
void bell_drop_fence(struct bell *bell);

#endif
