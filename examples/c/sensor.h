#ifndef SENSOR_H
#define SENSOR_H

#include <flow.h>

/** An endless 1 Hz sine wave, as doubles, with `rate` samples to a cycle. It is not paced by a
 *  clock. NULL unless `rate` is positive. Ownership: new. */
flow_publisher *sensor_open(const char *name, int64_t rate);

#endif
