/* How often a reader looks at a busy writer. Each look takes cache lines that the writer is using,
 * so a reader on its heels would slow it down to a few items for each look. */
#ifndef FLOW_PACE_H
#define FLOW_PACE_H

#include "os/os.h"

/* Each item that a look finds lets the next look come a little later. So a writer that sends a few
 * items and then waits for the reader's answer is hardly kept waiting. */
enum { INTERVAL_PER_ITEM = 500, MAX_INTERVAL = 6 * MICROSECOND };

struct pace {
    int64_t looked_at;
    int64_t interval; /* between the last two looks */
    int64_t seen;     /* items, before the last look */
    double item_time; /* the writer's */
};

/* Follows the median by small steps. A look itself stalls the writer, so the last interval alone
 * would set the looks swinging between too early and too late. */
static inline void pace_learn(struct pace *pace, int64_t found) {
    if ((double)pace->interval <= pace->item_time * (double)found)
        pace->item_time -= pace->item_time / 8;
    else if (pace->item_time < INTERVAL_PER_ITEM)
        pace->item_time += (pace->item_time + 1) / 8;
}

/* How long after a look that has `found` items there should be `stride` more. */
static inline int64_t pace_interval(const struct pace *pace, int64_t found, int64_t stride) {
    int64_t longest = smaller(found, MAX_INTERVAL / INTERVAL_PER_ITEM) * INTERVAL_PER_ITEM;
    double expected = pace->item_time * (double)stride;
    return expected < (double)longest ? (int64_t)expected : longest;
}

/* Spins until the next look is due. False if it was due already. */
static inline bool pace_await_look(struct pace *pace, int64_t visible, int64_t stride) {
    pace_learn(pace, visible - pace->seen);
    int64_t due = pace->looked_at + pace_interval(pace, visible - pace->seen, stride);
    int64_t now = os_now();
    bool was_early = now < due;
    for (; now < due; now = os_now())
        os_relax();
    *pace = (struct pace){now, now - pace->looked_at, visible, pace->item_time};
    return was_early;
}

#endif
