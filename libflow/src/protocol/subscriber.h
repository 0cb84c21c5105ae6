#ifndef FLOW_SUBSCRIBER_H
#define FLOW_SUBSCRIBER_H

#include "base.h"

struct flow_subscriber {
    refcount refs;
    flow_subscriber_callbacks callbacks; /* none but `release` is NULL */
    void *self;
};

struct flow_subscription {
    refcount refs;
    flow_subscription_callbacks callbacks;
    void *self;
};

/* Rule 1.9: on_subscribe comes first, even when refusing. Borrows `error`; NULL completes. */
void subscriber_refuse(flow_subscriber *subscriber, flow_error *error);

/* on_next, for a caller whose reference is sure to outlast the call. */
void subscriber_next(flow_subscriber *subscriber, const flow_item *item);

/* on_error, or on_complete if `error` is NULL. */
void subscriber_end(flow_subscriber *subscriber, flow_error *error);

#endif
