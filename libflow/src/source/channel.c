/* Publishers whose pipe exists before their subscriber does. */
#include "pipe/inputs.h"
#include "protocol/publisher.h"

struct channel {
    flow_publisher publisher;
    _Atomic(flow_reader *) reader;
};

static flow_reader *adopt(flow_publisher *publisher) {
    return atomic_exchange(&((struct channel *)publisher)->reader, NULL);
}

static void destroy(flow_publisher *publisher) { flow_reader_close(adopt(publisher)); }

flow_status flow_pipe_new(const char *name, flow_writer **writer, flow_publisher **publisher) {
    static const struct publisher_kind kind = {.adopt = adopt, .destroy = destroy};
    struct channel *channel = source_new(&kind, sizeof *channel, name, NULL, NULL);
    struct pipe *pipe = channel ? pipe_new(channel->publisher.name) : NULL;
    *writer = NULL;
    *publisher = NULL;
    if (!pipe) {
        flow_publisher_release((flow_publisher *)channel);
        return FLOW_ENOMEM;
    }
    inputs_never_await(pipe); /* its writer is the user's */
    atomic_init(&channel->reader, &pipe->reader);
    *writer = &pipe->writer;
    *publisher = &channel->publisher;
    return FLOW_OK;
}

flow_status flow_channel_new(const char *name, const flow_window *window, flow_overflow overflow,
                             flow_writer **writer, flow_publisher **publisher) {
    *writer = NULL;
    *publisher = NULL;
    if (!window_is_valid(window) || (unsigned)overflow > FLOW_OVERFLOW_DROP_NEWEST)
        return FLOW_EINVAL;
    flow_status status = flow_pipe_new(name, writer, publisher);
    if (status == FLOW_OK) {
        (*publisher)->window = window_or(window, (flow_window){0});
        inputs_set_window(pipe_of_writer(*writer), (*publisher)->window);
        pipe_run_ahead(pipe_of_writer(*writer), overflow);
    }
    return status;
}
