/* A small runtime for the far end of a link. The bytes of a call name what it does:
 *
 *   count   0, 1, 2 and so on, for ever      echo    the call itself, once
 *   blocks  1 MiB at a time, for ever        relay   the items of its first object
 *   huge    one item of 48 MiB               object  a list of one new object, which can be called
 *   fail    an error with a cause            pid     the id of its process
 *   crash   SIGKILL                          stick   a step that never returns
 *   leak    keeps 64 MiB more, for good      index   its index in the pool
 *   $NAME   the text of that variable        pids    its pid for each number; slowly if negative
 *   drain   reads its first object to the end, and does not heed a cancel
 *   fragile as "object", but it fails or hangs if the file $FRAGILE holds "f" or "h"
 *
 * It answers any call of flow_invoke with 7. */
#ifndef SERVICE_H
#define SERVICE_H

#include "harness.h"

/* Steps taken and runs closed, by "count" and "blocks". */
extern _Atomic int64_t service_steps, service_cleanups;

/* How often "drain" has seen its input complete, and fail. */
extern _Atomic int64_t service_whole_inputs, service_failed_inputs;

flow_object *service_start(void);

/* Once all that it has lent is released. */
void service_stop(void);

/* Borrows `objects`. */
flow_publisher *call_of(flow_object *receiver, const char *name, flow_object **objects,
                        uint32_t count);

#endif
