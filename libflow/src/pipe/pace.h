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
};

/* How long after the last look, which saw `visible` items in all, there should be `stride` more. */
static inline int64_t pace_interval(const struct pace *pace, int64_t visible, int64_t stride) {
    int64_t found = visible - pace->seen;
    int64_t longest = smaller(found, MAX_INTERVAL / INTERVAL_PER_ITEM) * INTERVAL_PER_ITEM;
    double expected = (double)pace->interval * (double)stride / (double)larger(found, 1);
    return expected < (double)longest ? (int64_t)expected : longest;
}

/* Spins until the next look is due. False if it was due already. */
static inline bool pace_await_look(struct pace *pace, int64_t visible, int64_t stride) {
    int64_t due = pace->looked_at + pace_interval(pace, visible, stride);
    int64_t now = os_now();
    bool was_early = now < due;
    for (; now < due; now = os_now())
        os_relax();
    *pace = (struct pace){now, now - pace->looked_at, visible};
    return was_early;
}

#endif
