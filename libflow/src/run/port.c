#include "run/port.h"

#include "os/os.h"
#include <errno.h>

/* Releases come in runs, and a wake-up for each would cost more than the item did. So a taker that
 * has just had one looks again by itself after a nap, and meanwhile they wake nobody. */
enum { NAP = 50 * MICROSECOND };

/* A thread asleep in flow_port_take. */
struct taker {
    struct link link;
    os_word called;
};

struct flow_port {
    refcount refs;
    unsigned generation;
    atomic_bool backlog; /* a hint, for those who do not hold the lock */

    os_lock lock; /* guards the rest */
    struct note *first, **last;
    size_t queued;
    size_t releases; /* of those queued: no reason for a busy stream to give up its thread */
    size_t called;   /* takers that were woken and have not looked yet */
    uint64_t taken;
    bool wants_nap, is_napping;
    struct link takers; /* the last one in is called first, so that spare threads can time out */
    os_condition stall;
    bool stall_watched; /* flow_port_wait_stalled sleeps with no deadline */
    int flag;
    bool shut;
};

/* Counts forks. A child shares no thread with its parent, so inherited ports act as if shut. */
static unsigned generation;

static void count_fork(void) { generation++; }
__attribute__((constructor)) static void watch_forks(void) { os_at_fork(0, 0, count_fork); }

bool port_is_inherited(const flow_port *port) { return port->generation != generation; }

bool port_has_backlog(const flow_port *port) { return PEEK(port->backlog); }

flow_port *flow_port_new(void) {
    flow_port *port = malloc(sizeof *port);
    if (!port)
        return NULL;
    *port = (flow_port){.refs = 1, .generation = generation, .last = &port->first, .flag = -1};
    link_init(&port->takers);
    return port;
}

flow_port *port_retain(flow_port *port) {
    ref_add(&port->refs);
    return port;
}

void port_release(flow_port *port) {
    if (port && ref_drop(&port->refs))
        free(port);
}

static bool is_behind(const flow_port *port) { return port->queued > port->called; }

static void update_backlog(flow_port *port) {
    bool backlog = port->queued - port->releases > port->called;
    if (backlog != PEEK(port->backlog))
        POKE(port->backlog, backlog);
    if (is_behind(port) && port->stall_watched) {
        port->stall_watched = false;
        os_condition_notify(&port->stall);
    }
}

/* Returns the word to wake. Waking an address that its taker has left is harmless. */
static os_word *call_taker(flow_port *port) {
    if (link_alone(&port->takers))
        return NULL;
    struct taker *taker = CONTAINER_OF(port->takers.prev, struct taker, link);
    link_remove(&taker->link);
    port->called++;
    atomic_store(&taker->called, 1);
    return &taker->called;
}

static bool enqueue(flow_port *port, struct note *note) {
    os_word *sleeper = NULL;
    os_lock_acquire(&port->lock);
    bool open = !port->shut;
    if (open) {
        note->next = NULL;
        *port->last = note;
        port->last = &note->next;
        bool is_release = note->event.kind == FLOW_EVENT_RELEASE;
        port->releases += is_release;
        if (port->queued++ == 0 && port->flag >= 0)
            os_flag_raise(port->flag);
        sleeper = is_release && port->is_napping ? NULL : call_taker(port);
        update_backlog(port);
    }
    os_lock_release(&port->lock);
    if (sleeper)
        os_wake_all(sleeper);
    return open;
}

void port_post(flow_port *port, struct note *note) {
    if (port_is_inherited(port) || !enqueue(port, note))
        note->done(note, false);
}

static struct note *dequeue(flow_port *port) {
    struct note *note = port->first;
    port->first = note->next;
    port->taken++;
    port->wants_nap = note->event.kind == FLOW_EVENT_RELEASE;
    port->releases -= port->wants_nap;
    if (--port->queued == 0) {
        port->last = &port->first;
        if (port->flag >= 0)
            os_flag_lower(port->flag);
    }
    return note;
}

static bool sleep_until_called(flow_port *port, int64_t deadline) {
    struct taker taker = {.called = 0};
    link_before(&port->takers, &taker.link);
    update_backlog(port);
    os_lock_release(&port->lock);
    bool in_time = os_sleep(&taker.called, 0, deadline);
    os_lock_acquire(&port->lock);
    link_remove(&taker.link);
    port->called -= atomic_load(&taker.called);
    return in_time;
}

static void nap(flow_port *port, int64_t deadline) {
    port->wants_nap = false;
    port->is_napping = true;
    sleep_until_called(port, smaller(deadline, deadline_after(NAP)));
    port->is_napping = false;
}

flow_status flow_port_take(flow_port *port, flow_event *event, int64_t timeout) {
    if (port_is_inherited(port))
        return FLOW_END;
    bool may_sleep = timeout > 0 || timeout == FLOW_FOREVER;
    int64_t deadline = may_sleep ? deadline_after(timeout) : 0;

    os_lock_acquire(&port->lock);
    if (!port->first && !port->shut && may_sleep && port->wants_nap && !port->is_napping)
        nap(port, deadline);
    while (!port->first && !port->shut && may_sleep)
        may_sleep = sleep_until_called(port, deadline);
    struct note *note = port->first ? dequeue(port) : NULL;
    flow_status otherwise = port->shut ? FLOW_END : FLOW_TIMEOUT;
    /* This event may take long, and others may have come during the nap. */
    os_word *sleeper = is_behind(port) && !port->wants_nap ? call_taker(port) : NULL;
    update_backlog(port);
    os_lock_release(&port->lock);

    if (sleeper)
        os_wake_all(sleeper);
    if (!note)
        return otherwise;
    *event = note->event;
    note->done(note, true);
    return FLOW_OK;
}

int flow_port_fd(flow_port *port) {
    if (port_is_inherited(port)) {
        errno = EBADF;
        return -1;
    }
    os_lock_acquire(&port->lock);
    if (port->flag < 0 && (port->flag = os_flag_open()) >= 0 && port->queued)
        os_flag_raise(port->flag);
    int flag = port->flag;
    int cause = errno;
    os_lock_release(&port->lock);
    errno = cause;
    return flag;
}

flow_status flow_port_wait_stalled(flow_port *port, int64_t patience) {
    if (port_is_inherited(port))
        return FLOW_END;
    bool stalled = false;
    os_lock_acquire(&port->lock);
    while (!stalled && !port->shut) {
        bool backlog = is_behind(port);
        uint64_t taken = port->taken;
        port->stall_watched = !backlog;
        int64_t deadline = backlog ? deadline_after(patience) : INT64_MAX;
        bool expired = !os_condition_wait(&port->stall, &port->lock, deadline);
        /* A taker that has been called but not yet scheduled shows a busy machine, not a stall. */
        stalled = expired && is_behind(port) && port->taken == taken && !port->called;
    }
    os_lock_release(&port->lock);
    return stalled ? FLOW_OK : FLOW_END;
}

void flow_port_shut(flow_port *port) {
    if (port_is_inherited(port))
        return;
    os_lock_acquire(&port->lock);
    port->shut = true;
    struct note *dropped = port->first;
    while (port->first)
        dequeue(port);
    for (os_word *sleeper; (sleeper = call_taker(port));)
        os_wake_all(sleeper);
    update_backlog(port);
    os_condition_notify(&port->stall);
    os_lock_release(&port->lock);

    for (struct note *next; dropped; dropped = next) {
        next = dropped->next;
        dropped->done(dropped, false);
    }
}

void flow_port_close(flow_port *port) {
    if (!port)
        return;
    flow_port_shut(port);
    /* Pipes and lent objects may keep the port for long, but a shut port never raises its flag. */
    if (port->flag >= 0)
        os_close(port->flag);
    port_release(port);
}
