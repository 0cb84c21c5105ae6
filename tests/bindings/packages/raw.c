/* A producer that can send what no binding would. */
#include <flow.h>

/* One CBOR item: the simple value with this number, by itself or in a list. */
flow_publisher *simple_value(int64_t number, int64_t is_in_list) {
    const uint8_t list[] = {0x81, (uint8_t)(0xE0 | number)};
    size_t size = is_in_list ? 2 : 1;
    return flow_array(&(flow_item){FLOW_CBOR, .data = list + sizeof list - size, .size = size}, 1);
}
