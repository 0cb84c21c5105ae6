#ifndef FLOW_RELAY_H
#define FLOW_RELAY_H

#include "base.h"

/* A stage that changes nothing, and so gives any publisher an emitter. Takes `upstream`. */
flow_publisher *relay_plain(flow_publisher *upstream);

#endif
