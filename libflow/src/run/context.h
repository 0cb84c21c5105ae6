#ifndef FLOW_CONTEXT_H
#define FLOW_CONTEXT_H

#include "base.h"

bool pairs_are_valid(const char *pairs, size_t size);

/* A new context with the parts of `context`, which may be NULL, and these valid pairs. */
flow_object *context_extend(flow_object *context, const char *pairs, size_t size);

#endif
