#include "pipe/bell.h"

#include "pipe/pipe.h"

/* The longest spin outlasts a thread's wake-up. Each failure halves it, until nothing is left but
 * a probe now and then; one success restores it. */
enum { MAX_SPIN = 100 * MICROSECOND, HALVINGS = 5, PROBE_EVERY = 64, PAUSES_PER_CLOCK = 32 };

/* A yield that takes longer than SWITCH_TIME has let another thread run. */
enum { YIELD_AFTER = 15 * MICROSECOND, SWITCH_TIME = 2 * MICROSECOND, SWITCHES_PER_SLEEP = 8 };

/* Each item earns its stream this many nanoseconds of lingering, which it spends in large sums.
 * Lingering in vain costs a multiple, so a stream that comes in bursts seldom does it. */
enum { LINGER_PER_ITEM = 250, MIN_LINGER = 250 * MICROSECOND, MAX_LINGER = 2000 * MICROSECOND };
enum { FAILURE_COST = 8 };

static void note_done(struct note *note, bool taken) {
    (void)taken;
    struct bell *bell = CONTAINER_OF(note, struct bell, note);
    /* An exchange, so that the taker sees the change behind any ring that found the note posted. */
    atomic_exchange(&bell->posted, false);
    pipe_release(bell->pipe);
}

void bell_bind_port(struct bell *bell, flow_port *port, flow_event_kind kind, uint64_t token) {
    if (bell->port)
        return;
    bell->port = port_retain(port);
    bell->note = (struct note){.event = {.kind = kind, .token = token}, .done = note_done};
}

void bell_bind_task(struct bell *bell, struct task *task) {
    if (!bell->task)
        bell->task = task_retain(task);
}

void bell_destroy(struct bell *bell) {
    port_release(bell->port);
    task_release(bell->task);
}

static void notify(struct bell *bell) {
    if (bell->task) {
        task_wake(bell->task);
    } else if (!atomic_exchange(&bell->posted, true)) {
        pipe_retain(bell->pipe);
        port_post(bell->port, &bell->note);
    }
}

void bell_wake(struct bell *bell) {
    uint32_t state = atomic_load(&bell->state);
    while (!atomic_compare_exchange_weak(&bell->state, &state,
                                         (state & ~(uint32_t)BELL_FLAGS) + BELL_EPOCH)) {
    }
    if (state & BELL_ASLEEP)
        os_wake_all(&bell->state);
    if (state & BELL_ARMED)
        notify(bell);
}

void bell_drop_fence(struct bell *bell) {
    if (!PEEK(bell->unfenced) && os_is_parallel() && os_can_fence_all())
        POKE(bell->unfenced, true);
}

static void restore_fence(struct bell *bell) {
    if (PEEK(bell->unfenced)) {
        atomic_store(&bell->unfenced, false);
        os_fence_all();
    }
}

void bell_arm(struct bell *bell, bell_condition ready) {
    /* Once it is armed, the event's taker may close the pipe while we still look at it. */
    struct pipe *pipe = pipe_retain(bell->pipe);
    bool was_ready = ready(pipe); /* a writer that drops items can make it false again */
    if (!was_ready)
        restore_fence(bell);
    atomic_fetch_or(&bell->state, BELL_ARMED);
    if (was_ready || ready(pipe))
        bell_wake(bell);
    pipe_release(pipe);
}

void bell_disarm(struct bell *bell) { atomic_fetch_and(&bell->state, ~(uint32_t)BELL_ARMED); }

static int64_t spin_budget(struct spin *spin) {
    int32_t failures = PEEK(spin->failures);
    if (failures < HALVINGS)
        return MAX_SPIN >> failures;
    return failures == HALVINGS + PROBE_EVERY ? MAX_SPIN : 0;
}

/* The peer may be waiting for this very processor. If it is not, a yield only takes resources from
 * whoever shares the core, so the next one comes late. False when it is time to sleep instead: two
 * threads that only yield stay on one processor, and one that wakes is given an idle one. */
static bool yield_unless_due_to_sleep(struct spin *spin, int64_t now) {
    uint32_t switches = PEEK(spin->switches) + 1;
    bool yields = switches % SWITCHES_PER_SLEEP;
    if (yields)
        os_yield();
    POKE(spin->switches, !yields || os_now() - now > SWITCH_TIME ? switches : 0);
    return yields;
}

static bool spin_until(struct bell *bell, struct spin *spin, bell_condition ready, int64_t budget,
                       int gap) {
    for (int64_t start = 0, pauses = 0, yield_at = 0;; pauses += gap) {
        for (int i = 0; i < gap; i++)
            os_relax();
        if (ready(bell->pipe))
            return true;
        if (pauses < PAUSES_PER_CLOCK)
            continue;
        pauses = 0;
        int64_t now = os_now();
        if (!start) {
            start = now;
            yield_at = PEEK(spin->switches) ? now : now + YIELD_AFTER;
        }
        if (now - start > budget || bell_has_rivals(bell))
            return false;
        if (now >= yield_at) {
            if (!yield_unless_due_to_sleep(spin, now))
                return false;
            yield_at = now + YIELD_AFTER;
        }
    }
}

static bool spin_adaptively(struct bell *bell, struct spin *spin, bell_condition ready,
                            int64_t limit, int gap) {
    if (!os_is_parallel() || bell_has_rivals(bell))
        return false;
    int64_t budget = smaller(spin_budget(spin), limit);
    bool success = budget && spin_until(bell, spin, ready, budget, gap);
    int32_t failures = success ? 0 : PEEK(spin->failures) + 1;
    POKE(spin->failures, failures > HALVINGS + PROBE_EVERY ? HALVINGS : failures);
    return success;
}

/* On a busy host, a virtual processor that sleeps may wake on its peer's core. Then every brief
 * spin fails, and both go on sleeping in turns. Staying awake makes the host part them. A success
 * here leaves brief spins short, since the waiter may hold a lock for those that its peer needs. */
static bool linger(struct bell *bell, struct spin *spin, bell_condition ready, int64_t deadline,
                   int gap) {
    int64_t published = PEEK(bell->pipe->published);
    int64_t savings = smaller(published - PEEK(spin->spent_up_to), MAX_LINGER / LINGER_PER_ITEM);
    if (savings < MIN_LINGER / LINGER_PER_ITEM || PEEK(spin->switches) || !os_is_parallel())
        return false;
    int64_t start = os_now();
    int64_t budget = smaller(savings * LINGER_PER_ITEM, deadline - start);
    bool success = spin_until(bell, spin, ready, budget, gap);
    int64_t cost = smaller(os_now() - start, budget) / LINGER_PER_ITEM;
    POKE(spin->spent_up_to, published - savings + (success ? cost : FAILURE_COST * cost));
    return success;
}

static bool sleep_until(struct bell *bell, bell_condition ready, int64_t deadline) {
    restore_fence(bell);
    for (;;) {
        uint32_t state = atomic_fetch_or(&bell->state, BELL_ASLEEP) | BELL_ASLEEP;
        if (ready(bell->pipe))
            return true;
        bool in_time = os_sleep(&bell->state, state, deadline);
        if (ready(bell->pipe))
            return true;
        if (!in_time)
            return false;
    }
}

bool bell_wait(struct bell *bell, struct spin *spin, bell_condition ready, int64_t timeout,
               int gap) {
    if (timeout == FLOW_BRIEFLY) {
        bool success = spin_adaptively(bell, spin, ready, MAX_SPIN, gap) || ready(bell->pipe);
        POKE(spin->just_failed, !success);
        return success;
    }
    if (timeout <= 0 && timeout != FLOW_FOREVER)
        return ready(bell->pipe);

    int64_t deadline = deadline_after(timeout);
    bool spun = PEEK(spin->just_failed);
    POKE(spin->just_failed, false);
    int64_t limit = timeout > 0 ? timeout : INT64_MAX;
    return (!spun && spin_adaptively(bell, spin, ready, limit, gap)) ||
           linger(bell, spin, ready, deadline, gap) || sleep_until(bell, ready, deadline);
}
