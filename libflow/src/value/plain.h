/* Items as plain CBOR, which any library reads with no knowledge of libflow. */
#ifndef FLOW_PLAIN_H
#define FLOW_PLAIN_H

#include "value/cbor_io.h"

/* As cbor_put_item. The error is new. */
flow_error *plain_put_item(struct cbor_output *output, const flow_item *item);

/* plain_tags.c: rewrites time, decimals and UUIDs as text, in the forms that libflow writes them.
 */
void plain_put_tag(struct cbor_output *output, uint64_t tag, struct cbor_input *content);

#endif
