#ifndef FLOW_FEED_H
#define FLOW_FEED_H

#include "pipe/pipe.h"

/* As flow_feed_new, when the writer's notifiers are bound already. `requests_at_once` lets the
 * first request be made inside on_subscribe. */
flow_feed *feed_new(flow_writer *writer, bool requests_at_once);

#endif
