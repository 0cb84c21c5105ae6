/* What a step or a map function sends its result through. */
#ifndef FLOW_EMITTER_H
#define FLOW_EMITTER_H

#include "base.h"

struct flow_emitter {
    flow_subscriber *subscriber;
    bool may_emit; /* its owner sets this before each call; emitting clears it */
    bool ended;
    flow_error *error;
};

#endif
