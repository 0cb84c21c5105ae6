/* A pipe with a window of one: a writer, a reader, and a third thread that requests and may cancel.
 * Everyone must finish, demand is never exceeded, and completion comes after every item. */
#include "bell.pml"

#define ITEMS 2
#define WINDOW 1

Bell readable, demand;
byte published, taken, released, requested;
bool outcome, stop;

#define HAS_ROOM (published < released + WINDOW && published < requested)
#define WRITABLE (stop || HAS_ROOM)
#define READABLE (stop || published > taken || outcome)

active proctype writer() {
    WAITER_STATE;
    do
    :: stop -> break
    :: !stop && published == ITEMS ->
        outcome = true;
#ifndef WITHOUT_RING_ON_FINISH
        ring(readable);
#endif
        break
    :: !stop && published < ITEMS && HAS_ROOM ->
        published++;
        assert(published <= requested && published - taken <= WINDOW);
        ring(readable)
    :: else -> await(demand, WRITABLE)
    od
}

active proctype reader() {
    WAITER_STATE;
    bool ended;
    byte visible;
    do
    :: stop -> break
    :: else ->
#ifdef WITHOUT_OUTCOME_BEFORE_COUNT
        visible = published; ended = outcome;
#else
        ended = outcome; visible = published;
#endif
        if
        :: visible > taken ->
            d_step { taken++; visible = 0; ended = false }
            released = taken;
#ifndef WITHOUT_RING_ON_CREDIT
            ring(demand)
#endif
        :: visible == taken && ended -> assert(taken == ITEMS); break
        :: else -> visible = 0; await(readable, READABLE)
        fi
    od
}

active proctype subscriber() {
    bool was_asleep, was_armed;
    do
    :: requested < ITEMS ->
        requested++;
#ifndef WITHOUT_RING_ON_REQUEST
        ring(demand)
#endif
    :: requested == ITEMS -> break
    :: stop = true;
#ifndef WITHOUT_WAKING_WRITER_ON_CANCEL
        ring(demand);
#endif
#ifndef WITHOUT_WAKING_READER_ON_CANCEL
        ring(readable);
#endif
        break
    od
}
