#ifndef FLOW_GENERATE_H
#define FLOW_GENERATE_H

#include "base.h"

/* Whether the next step may start. A step that is cheaper than its own call may loop on this. */
bool generate_may_step(flow_emitter *emitter);

#endif
