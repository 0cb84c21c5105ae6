/* LIBFLOW_TRACE=1 logs every signal to stderr. */
#ifndef FLOW_TRACE_H
#define FLOW_TRACE_H

#include "base.h"

extern bool trace_enabled;

__attribute__((cold, format(printf, 2, 3))) void trace_line(uint64_t subject, const char *format,
                                                            ...);

/* `subject` is a stream's id, or the address of a subscriber or subscription. */
#define TRACE(subject, ...)                                                                        \
    (UNLIKELY(trace_enabled) ? trace_line((uint64_t)(subject), __VA_ARGS__) : (void)0)

#endif
