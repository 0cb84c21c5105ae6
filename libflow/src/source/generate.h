#ifndef FLOW_GENERATE_H
#define FLOW_GENERATE_H

#include "base.h"

/* In place of flow_emit, for a step that counts: emits up to `count` integers from `first`, as far
 * as there is demand. Returns how many, with those that a fused stage dropped. */
int64_t generate_integers(flow_emitter *emitter, int64_t first, int64_t count);

#endif
