/* The Arrow C data and stream interfaces, and their capsules. */
#ifndef FLOW_PYTHON_ARROW_H
#define FLOW_PYTHON_ARROW_H

#include "native.h"

#include <arrow_abi.h>

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

/* A capsule around a zeroed structure, which it releases unless that is moved out. */
PyObject *stream_capsule_new(struct ArrowArrayStream **held);

#endif
