#include "base.h"

struct flow_processor {
    refcount refs;
    flow_subscriber *input;
    flow_publisher *output;
};

flow_processor *flow_processor_new(flow_subscriber *input, flow_publisher *output) {
    flow_processor *processor = input && output ? malloc(sizeof *processor) : NULL;
    if (processor) {
        *processor = (flow_processor){.refs = 1, .input = input, .output = output};
    } else {
        flow_subscriber_release(input);
        flow_publisher_release(output);
    }
    return processor;
}

flow_subscriber *flow_processor_subscriber(flow_processor *processor) { return processor->input; }
flow_publisher *flow_processor_publisher(flow_processor *processor) { return processor->output; }

DISTINCT flow_processor *flow_processor_retain(flow_processor *processor) {
    if (processor)
        ref_add(&processor->refs);
    return processor;
}

void flow_processor_release(flow_processor *processor) {
    if (!processor || !ref_drop(&processor->refs))
        return;
    flow_subscriber_release(processor->input);
    flow_publisher_release(processor->output);
    free(processor);
}
