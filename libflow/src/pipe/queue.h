/* The storage of a pipe: items packed into a chain of small chunks, so that an idle pipe is small
 * whatever its window. One thread pushes and one pops; the pipe tells the popper how many it may.
 */
#ifndef FLOW_QUEUE_H
#define FLOW_QUEUE_H

#include "value/item.h"

struct chunk;

struct queue_tail {
    char *at, *end;
};

struct queue_head {
    const char *at;
    struct chunk *chunk;
};

/* Both sides touch these, once a chunk. */
struct queue_shared {
    struct chunk *first;
    _Atomic(struct chunk *) spare;
};

/* What popped items still point into. */
struct leftovers {
    struct chunk *chunks;
    struct parcel *parcels;
};

/* Copies a valid item. One that is `detachable` will not point into a chunk when popped. */
bool queue_push(struct queue_tail *tail, struct queue_shared *shared, const flow_item *item,
                bool detachable);

void queue_pop(struct queue_head *head, struct queue_shared *shared, flow_item *item,
               struct leftovers *leftovers);

void queue_recycle(struct queue_shared *shared, struct leftovers *leftovers);

/* Everything must have been popped. */
void queue_destroy(struct queue_head *head, struct queue_shared *shared);

#endif
