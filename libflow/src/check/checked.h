#ifndef FLOW_CHECKED_H
#define FLOW_CHECKED_H

#include "base.h"

/* Hears the first broken rule. `self` is the watched subscriber's own. */
typedef void (*complaint_fn)(void *self, const char *rule);

/* As flow_subscriber_checked, with somewhere else to complain. */
flow_subscriber *subscriber_checked(flow_subscriber *subscriber, complaint_fn complain);

#endif
