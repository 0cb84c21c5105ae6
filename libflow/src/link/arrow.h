/* Copies an Arrow array into a message, and out of one. */
#ifndef FLOW_LINK_ARROW_H
#define FLOW_LINK_ARROW_H

#include "link/wire.h"

/* Of a slice, only its own rows go, wherever the layout allows. NULL, or why it cannot go. */
flow_error *put_arrow(struct buffer *body, flow_object *batch);

/* NULL if it is malformed, which breaks the cursor, or without memory. */
flow_object *get_arrow(struct cursor *cursor);

#endif
