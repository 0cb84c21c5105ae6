/* The list of live pipes, and the lock that also guards what pipes know of each other. */
#ifndef FLOW_REGISTRY_H
#define FLOW_REGISTRY_H

#include "pipe/pipe.h"

/* Oldest first, linked by `live`. */
extern struct node live_pipes;

void registry_lock(void);
void registry_unlock(void);

void registry_add(struct pipe *pipe);

/* These two need the lock. A pipe is live until both its ends have cleaned up. */
void registry_note_closed(struct pipe *pipe, int ends);
void registry_note_stopped(struct pipe *pipe);

#endif
