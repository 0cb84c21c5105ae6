/* What the link and the workers need to know of the publishers of flow_port_publisher. */
#ifndef FLOW_LENT_H
#define FLOW_LENT_H

#include "protocol/publisher.h"

/* The object that serves it, or NULL for any other kind of publisher. */
flow_object *lent_source(const flow_publisher *publisher);

/* NULL if it has none. */
const flow_item *lent_call(const flow_publisher *publisher);

/* Shuts a port, whose objects then fail their subscribers with `reason`. */
void lender_shut(flow_port *port, flow_error *reason);

/* That reason, or NULL. It lives as long as the port. */
flow_error *lender_reason(flow_port *port);

#endif
