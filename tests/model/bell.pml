/* libflow/src/pipe/bell.c. Sequentially consistent operations are single steps; a futex sleep
 * blocks until a wake, unless the word has changed. A lost wake-up leaves a process blocked, which
 * spin reports as an invalid end state. Each WITHOUT_ switch removes one thing from the design. */

typedef Bell {
    bool asleep, armed; /* the flags */
    byte epoch;
    bool parked;        /* in the kernel */
    bool posted;        /* an event waits in the port */
    bool unfenced
};

inline wake(bell) {
    d_step {
        was_asleep = bell.asleep; was_armed = bell.armed;
        bell.asleep = false; bell.armed = false; bell.epoch++
    }
#ifndef WITHOUT_FUTEX_WAKE
    d_step { bell.parked = bell.parked && !was_asleep; was_asleep = false }
#endif
    d_step { bell.posted = bell.posted || was_armed; was_armed = false }
}

inline ring(bell) {
    if
    :: bell.asleep || bell.armed -> wake(bell)
    :: else
    fi
}

/* One round of sleep_until; callers loop. */
inline park(bell, ready) {
    d_step { bell.asleep = true; epoch = bell.epoch }
    if
#ifndef WITHOUT_RECHECK_BEFORE_SLEEP
    :: ready
#endif
    :: else ->
#ifdef WITHOUT_EPOCH
        bell.parked = true;
#else
        bell.parked = bell.epoch == epoch;
#endif
        !bell.parked
    fi;
    epoch = 0
}

/* bell_arm, and then waiting at the port for its event. */
inline watch(bell, ready) {
    bell.armed = true;
    if
#ifndef WITHOUT_RECHECK_AFTER_ARMING
    :: ready -> wake(bell)
#endif
    :: else
    fi;
    d_step { bell.posted -> bell.posted = false }
}

inline await(bell, ready) {
    if
    :: park(bell, ready)
    :: watch(bell, ready)
    fi
}

#define WAITER_STATE bool was_asleep, was_armed; byte epoch
