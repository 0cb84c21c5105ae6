/* Describes the live pipes. */
#include "pipe/registry.h"

static flow_stream_info describe(struct pipe *pipe) {
    /* The reader's counts come first, so that no difference is negative. */
    int64_t taken = atomic_load(&pipe->reader.taken);
    int64_t taken_bytes = atomic_load(&pipe->reader.taken_bytes);
    int64_t written = atomic_load(&pipe->published);
    int64_t written_bytes = atomic_load(&pipe->writer.written_bytes);
    bool over = pipe_writer_status(pipe) != FLOW_OK;
    bool full = written_bytes - atomic_load(&pipe->released_bytes) >= PEEK(pipe->window_bytes);

    flow_stream_info info = {.id = pipe->id,
                             .demand =
                                 over || full ? 0 : larger(pipe_item_limit(pipe) - written, 0),
                             .queued_items = written - taken,
                             .queued_bytes = larger(written_bytes - taken_bytes, 0),
                             .delivered = taken,
                             .dropped = PEEK(pipe->writer.dropped),
                             .worker = PEEK(pipe->peer)};
    if (atomic_load(&pipe->overflow) == FLOW_OVERFLOW_DROP_OLDEST)
        info.delivered = larger(taken - info.dropped, 0);
    if (over && (pipe->open_ends & WRITER_OPEN) && (atomic_load(&pipe->stop) || !info.queued_items))
        info.awaits = FLOW_AWAITS_CLEANUP;
    else
        info.awaits = info.demand && !info.queued_items ? FLOW_AWAITS_SOURCE : FLOW_AWAITS_CONSUMER;
    memcpy(info.source, pipe->name, sizeof info.source);
    return info;
}

size_t flow_streams(flow_stream_info *streams, size_t capacity, size_t size) {
    size_t count = 0;
    registry_lock();
    FOR_EACH_NODE (node, &live_pipes) {
        if (count < capacity) {
            flow_stream_info info = describe(CONTAINER_OF(node, struct pipe, live));
            fill_element(streams, count, size, &info, sizeof info);
        }
        count++;
    }
    registry_unlock();
    return count;
}
