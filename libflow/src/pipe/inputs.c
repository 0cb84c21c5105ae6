#include "pipe/inputs.h"

#include "pipe/registry.h"

static struct pipe *input_at(struct node *node) { return CONTAINER_OF(node, struct pipe, sibling); }

static void resize(struct pipe *pipe, flow_window window) {
    bool had_window = atomic_load(&pipe->window_items);
    atomic_store(&pipe->window_bytes, window.bytes);
    atomic_store(&pipe->window_items, window.items);
    if (had_window) {
        /* The reader may be asleep with credit that the smaller window cannot do without. */
        atomic_store(&pipe->writer.is_narrowed, true);
        atomic_store(&pipe->credit_is_due, true);
        notifier_notify(&pipe->readable);
    }
}

/* False if that changed nothing. */
static bool inherit_window(struct pipe *stage, flow_window window) {
    if (atomic_load(&stage->ahead) || !window_narrow(&stage->inherited_window, window))
        return false;
    flow_window set = window_or(&stage->own_window, stage->inherited_window);
    if (atomic_load(&stage->window_items))
        resize(stage, window_or(&set, DEFAULT_WINDOW));
    return true;
}

/* Passes the window that was set on `pipe`, or before it, down the chain of stages. */
static void pass_window_on(struct pipe *pipe) {
    while (pipe->stage &&
           inherit_window(pipe->stage, window_or(&pipe->own_window, pipe->inherited_window)))
        pipe = pipe->stage;
}

void inputs_narrow_window(struct pipe *pipe, flow_window window) {
    registry_lock();
    if (inherit_window(pipe, window))
        pass_window_on(pipe);
    registry_unlock();
}

void inputs_set_window(struct pipe *pipe, flow_window window) {
    registry_lock();
    pipe->own_window = window;
    window = window_or(&window, pipe->inherited_window);
    resize(pipe, window_or(&window, DEFAULT_WINDOW));
    pass_window_on(pipe);
    registry_unlock();
}

static void cancel_followed(struct pipe *stage) {
    FOR_EACH_NODE (node, &stage->inputs) {
        struct pipe *input = input_at(node);
        if (PEEK(input->is_followed) && pipe_stop_alone(input, &pipe_cancelled))
            cancel_followed(input);
    }
    registry_note_stopped(stage);
}

void inputs_note_stopped(struct pipe *pipe) {
    registry_lock();
    cancel_followed(pipe);
    registry_unlock();
}

bool inputs_must_stop(struct pipe *pipe) {
    registry_lock();
    /* The count ends the walk if a program has fed a stream back into itself. */
    for (int depth = 0; pipe && !atomic_load(&pipe->source_must_stop); depth++)
        pipe = atomic_load(&pipe->outcome) || depth == FLOW_MAX_STAGES ? NULL : pipe->stage;
    registry_unlock();
    return pipe;
}

static void count_if_drained(struct pipe *input) {
    if (!input->stage || input->counted_as_drained || !atomic_load(&input->outcome) ||
        atomic_load(&input->published) != atomic_load(&input->reader.taken))
        return;
    input->counted_as_drained = true;
    atomic_fetch_add(&input->stage->drained_inputs, 1);
    notifier_notify(&input->stage->demand);
}

void inputs_note_progress(struct pipe *input) {
    registry_lock();
    count_if_drained(input);
    registry_unlock();
}

static void follow(struct pipe *input) {
    atomic_store(&input->is_followed, true);
    count_if_drained(input);
    if (atomic_load(&input->stage->stop) && pipe_stop_alone(input, &pipe_cancelled))
        cancel_followed(input);
}

void inputs_never_await(struct pipe *input) {
    registry_lock();
    input->is_unawaited = true;
    registry_unlock();
}

void inputs_add(struct pipe *stage, struct pipe *input, enum input_kind kind) {
    registry_lock();
    if (!input->stage && !input->reader.throttle) {
        input->stage = stage;
        ring_before(&stage->inputs, &input->sibling);
        pass_window_on(input);
        if (input->unclean && stage->unclean && !input->is_unawaited && !input->awaiting_stage) {
            input->awaiting_stage = pipe_retain(stage);
            stage->unclean++;
        }
        if (kind == INPUT_THROTTLED)
            input->reader.throttle = pipe_retain(stage);
        if (kind == INPUT_FOLLOWED)
            follow(input);
    }
    registry_unlock();
}

void flow_writer_follow(flow_writer *writer, flow_reader *input) {
    inputs_add(pipe_of_writer(writer), pipe_of_reader(input), INPUT_FOLLOWED);
}

void inputs_wake(struct pipe *stage) {
    atomic_store(&stage->input_waits, false);
    registry_lock();
    FOR_EACH_NODE (node, &stage->inputs)
        notifier_notify(&input_at(node)->readable);
    registry_unlock();
}

static void remove_input(struct pipe *input) {
    if (input->stage && input->counted_as_drained)
        atomic_fetch_sub(&input->stage->drained_inputs, 1);
    input->stage = NULL;
    ring_remove(&input->sibling);
}

/* An input that still runs when its stage has ended was handed on to someone else. */
static void stop_awaiting_if_running(struct pipe *input) {
    if (input->awaiting_stage != input->stage || pipe_writer_status(input) != FLOW_OK)
        return;
    input->awaiting_stage = NULL;
    input->stage->unclean--;
    pipe_release(input->stage); /* not the last reference, which its writer has */
}

/* Counts one clean-up in `pipe`, and in each later stage that was waiting only for that. Takes
 * `pipe`. */
static void count_clean_up(struct pipe *pipe) {
    for (struct pipe *stage; pipe; pipe = stage) {
        registry_lock();
        bool is_clean = --pipe->unclean == 0;
        stage = is_clean ? pipe->awaiting_stage : NULL;
        if (is_clean)
            pipe->awaiting_stage = NULL;
        registry_unlock();
        if (is_clean)
            writer_run_close_hooks(&pipe->writer, true);
        pipe_release(pipe);
    }
}

void inputs_note_closed(struct pipe *pipe, int end) {
    if (end == WRITER_OPEN) {
        registry_lock();
        FOR_EACH_NODE (node, &pipe->inputs) {
            stop_awaiting_if_running(input_at(node));
            remove_input(input_at(node));
        }
        registry_unlock();
        count_clean_up(pipe_retain(pipe));
    }
    registry_lock();
    if (end == READER_OPEN)
        remove_input(pipe);
    registry_note_closed(pipe, end);
    registry_unlock();
}
