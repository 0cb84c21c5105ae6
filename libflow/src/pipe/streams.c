#include "pipe/streams.h"

static flow_error exiting = STATIC_ERROR(FLOW_EEXITING, "the process is exiting");

static os_lock lock;
static os_condition idle;
static struct link live = {&live, &live};
static uint64_t last_id;

static struct pipe *live_pipe(struct link *link) { return CONTAINER_OF(link, struct pipe, live); }

static void hold(void) { os_lock_acquire(&lock); }
static void let_go(void) { os_lock_release(&lock); }

/* The threads behind these pipes did not come along. Fail them, and leave their memory alone. */
static void poison_in_child(void) {
    FOR_EACH_LINK (link, &live) {
        struct pipe *pipe = live_pipe(link);
        atomic_store(&pipe->stop, &error_forked);
        atomic_store(&pipe->refs, 0);
        pipe->head_lock = (os_lock){0};
        pipe->busy = 0;
        link_remove(link);
    }
    idle = (os_condition){0};
    let_go();
}

__attribute__((constructor)) static void watch_forks(void) {
    os_at_fork(hold, let_go, poison_in_child);
}

void streams_add(struct pipe *pipe) {
    link_init(&pipe->inputs);
    link_init(&pipe->sibling);
    pipe->busy = WRITER_BUSY | READER_BUSY;
    hold();
    pipe->id = ++last_id;
    link_before(&live, &pipe->live);
    let_go();
}

static void settle(struct pipe *pipe, int ends) {
    pipe->busy &= ~ends;
    if (pipe->busy)
        return;
    link_remove(&pipe->live);
    if (link_alone(&live))
        os_condition_notify(&idle);
}

/* A channel's sender and a plain reader are the user's own code, which libflow does not await. */
static int ends_without_cleanup(struct pipe *pipe) {
    return (atomic_load(&pipe->ahead) ? WRITER_BUSY : 0) |
           (atomic_load(&pipe->on_request) ? 0 : READER_BUSY);
}

static void stop_locked(struct pipe *pipe);

static void follow_stop(struct pipe *pipe) {
    FOR_EACH_LINK (link, &pipe->inputs)
        stop_locked(CONTAINER_OF(link, struct pipe, sibling));
    settle(pipe, ends_without_cleanup(pipe));
}

static void stop_locked(struct pipe *pipe) {
    if (pipe_stop_alone(pipe, &pipe_cancelled))
        follow_stop(pipe);
}

void streams_note_stopped(struct pipe *pipe) {
    hold();
    follow_stop(pipe);
    let_go();
}

static void count_if_drained(struct pipe *input) {
    if (!input->stage || input->counted_as_drained || !atomic_load(&input->outcome) ||
        atomic_load(&input->published) != atomic_load(&input->reader.taken))
        return;
    input->counted_as_drained = true;
    atomic_fetch_add(&input->stage->drained_inputs, 1);
    bell_ring(&input->stage->demand);
}

void streams_note_input_progress(struct pipe *pipe) {
    hold();
    count_if_drained(pipe);
    let_go();
}

void flow_writer_follow(flow_writer *writer, flow_reader *input) {
    struct pipe *stage = pipe_of_writer(writer);
    struct pipe *followed = pipe_of_reader(input);
    hold();
    if (!followed->stage) {
        followed->stage = stage;
        link_before(&stage->inputs, &followed->sibling);
        atomic_store(&followed->is_input, true);
        count_if_drained(followed);
        if (atomic_load(&stage->stop))
            stop_locked(followed);
    }
    let_go();
}

static void unfollow(struct pipe *input) {
    if (input->stage && input->counted_as_drained)
        atomic_fetch_sub(&input->stage->drained_inputs, 1);
    input->stage = NULL;
    link_remove(&input->sibling);
}

void streams_note_closed(struct pipe *pipe, int end) {
    hold();
    if (end == READER_BUSY)
        unfollow(pipe);
    else
        FOR_EACH_LINK (link, &pipe->inputs)
            unfollow(CONTAINER_OF(link, struct pipe, sibling));
    settle(pipe, end);
    let_go();
}

void flow_cancel_all(void) {
    hold();
    /* Consumers are older than their sources' inputs, so each hears of the exit first-hand. */
    FOR_EACH_LINK (link, &live) {
        pipe_stop_alone(live_pipe(link), &exiting);
        settle(live_pipe(link), ends_without_cleanup(live_pipe(link)));
    }
    let_go();
}

bool flow_wait_idle(int64_t timeout) {
    int64_t deadline = deadline_after(timeout);
    hold();
    while (!link_alone(&live) && os_condition_wait(&idle, &lock, deadline)) {
    }
    bool is_idle = link_alone(&live);
    let_go();
    return is_idle;
}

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
                             .dropped = PEEK(pipe->writer.dropped)};
    if (atomic_load(&pipe->overflow) == FLOW_OVERFLOW_DROP_OLDEST)
        info.delivered = larger(taken - info.dropped, 0);
    if (over && (pipe->busy & WRITER_BUSY) && (atomic_load(&pipe->stop) || !info.queued_items))
        info.awaits = FLOW_AWAITS_CLEANUP;
    else
        info.awaits = info.demand && !info.queued_items ? FLOW_AWAITS_SOURCE : FLOW_AWAITS_CONSUMER;
    memcpy(info.source, pipe->name, sizeof info.source);
    return info;
}

size_t flow_streams(flow_stream_info *streams, size_t capacity, size_t size) {
    size_t count = 0;
    hold();
    FOR_EACH_LINK (link, &live) {
        if (count < capacity) {
            flow_stream_info info = describe(live_pipe(link));
            char *slot = memset((char *)streams + count * size, 0, size);
            memcpy(slot, &info, size < sizeof info ? size : sizeof info);
        }
        count++;
    }
    let_go();
    return count;
}
