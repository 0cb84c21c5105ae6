/* Windows as settings, in which 0 means that a limit is not set. */
#ifndef FLOW_WINDOW_H
#define FLOW_WINDOW_H

#include "base.h"

#define DEFAULT_WINDOW ((flow_window){.items = 256, .bytes = 16 << 20})

/* `window` may be NULL in both of these. */
static inline bool window_is_valid(const flow_window *window) {
    return !window || (window->items >= 0 && window->bytes >= 0);
}

static inline flow_window window_or(const flow_window *window, flow_window fallback) {
    return (flow_window){window && window->items ? window->items : fallback.items,
                         window && window->bytes ? window->bytes : fallback.bytes};
}

/* Takes over each limit of `other` that is set and is tighter. True if there was one. */
static inline bool window_narrow(flow_window *window, flow_window other) {
    flow_window present = window_or(window, DEFAULT_WINDOW);
    bool has_fewer_items = other.items && other.items < present.items;
    bool has_fewer_bytes = other.bytes && other.bytes < present.bytes;
    window->items = has_fewer_items ? other.items : window->items;
    window->bytes = has_fewer_bytes ? other.bytes : window->bytes;
    return has_fewer_items || has_fewer_bytes;
}

#endif
