#include "protocol/job.h"
#include "value/object.h"

static flow_error not_a_publisher = STATIC_ERROR(
    FLOW_EINVAL, "merge: an item is not a publisher; box each with flow_publisher_box");
static flow_error null_publisher =
    STATIC_ERROR(FLOW_FAILED, "flat_map: the function returned NULL instead of a publisher");

struct merge {
    flow_publisher publisher;
    int64_t concurrency;
};

struct branch {
    struct branch *next;
    flow_reader *reader;
};

struct merging {
    struct job job;
    struct branch *branches, **last; /* in the order of their next turn */
    bool input_over;
    flow_error *error; /* the first one; it follows the items that are queued */
};

static void append(struct merging *merging, struct branch *branch) {
    branch->next = NULL;
    *(merging->branches ? merging->last : &merging->branches) = branch;
    merging->last = &branch->next;
}

static struct branch *shift(struct merging *merging) {
    struct branch *branch = merging->branches;
    merging->branches = branch->next;
    return branch;
}

static void close_branch(struct branch *branch) {
    flow_reader_close(branch->reader);
    free(branch);
}

static void fail(struct merging *merging, flow_error *error) {
    if (merging->error)
        return;
    merging->error = flow_error_retain(error);
    merging->input_over = true;
    flow_reader_cancel(merging->job.input);
    for (struct branch *branch = merging->branches; branch; branch = branch->next)
        flow_writer_abort(&pipe_of_reader(branch->reader)->writer, flow_error_retain(error));
}

static void open_branch(struct merging *merging, const flow_item *item) {
    flow_publisher *publisher =
        item->kind == FLOW_OBJECT ? flow_object_data(item->objects[0], TYPE_PUBLISHER) : NULL;
    struct branch *branch = publisher ? malloc(sizeof *branch) : NULL;
    flow_window window = job_window(&merging->job);
    if (branch &&
        flow_reader_open(publisher, &window, FLOW_READ_AHEAD, &branch->reader) == FLOW_OK) {
        append(merging, branch);
        return;
    }
    free(branch);
    fail(merging, publisher ? &error_no_memory : &not_a_publisher);
}

static void open_branches(struct merging *merging) {
    flow_reader *input = merging->job.input;
    /* A concatenation keeps the order: upstream's error follows the publisher before it. */
    bool is_sequential = ((struct merge *)merging->job.publisher)->concurrency == 1;
    while (!merging->input_over && !(is_sequential && merging->branches)) {
        flow_item item;
        size_t count;
        flow_status status = flow_reader_take(input, &item, 1, &count, 0);
        if (status == FLOW_TIMEOUT) {
            reader_watch_task(input, &merging->job.task);
            return;
        }
        if (status == FLOW_OK)
            open_branch(merging, &item);
        else if (status == FLOW_FAILED)
            fail(merging, flow_reader_error(input));
        else
            merging->input_over = true;
    }
}

/* Moves up to `limit` items. FLOW_OK means that more are ready. */
static flow_status move_items(flow_reader *reader, flow_writer *writer, int limit) {
    for (int moved = 0;; moved++) {
        bool room = moved < limit && flow_writer_wait(writer, 0) == FLOW_OK;
        flow_item item;
        size_t count;
        flow_status status = flow_reader_take(reader, &item, room, &count, 0);
        if (!count)
            return status;
        flow_writer_write(writer, &item);
    }
}

static void serve_branches(struct merging *merging) {
    struct job *job = &merging->job;
    size_t turns = 0;
    for (const struct branch *branch = merging->branches; branch; branch = branch->next)
        turns++;

    struct branch **resume = NULL; /* whoever is after the one that used up the demand goes first */
    for (int limit = FAIR_TURN / 8; turns; turns--) {
        struct branch *branch = shift(merging);
        int64_t written = PEEK(job->writer->written);
        flow_status status = move_items(branch->reader, job->writer, limit);
        bool moved = PEEK(job->writer->written) > written;
        if (status == FLOW_OK && !moved)
            limit = 0; /* demand that comes during this round is for the branch that found none */
        if (status == FLOW_OK || status == FLOW_TIMEOUT) {
            append(merging, branch);
            resume = moved ? &branch->next : resume;
            status == FLOW_OK ? writer_watch_task(job->writer, &job->task)
                              : reader_watch_task(branch->reader, &job->task);
            continue;
        }
        if (status == FLOW_FAILED)
            fail(merging, flow_reader_error(branch->reader));
        close_branch(branch);
        flow_reader_request(job->input, 1);
        task_wake(&job->task); /* the input may not be watched */
    }
    if (resume)
        for (const struct branch *first = *resume; first && merging->branches != first;)
            append(merging, shift(merging));
}

static bool run(struct task *task) {
    struct merging *merging = (struct merging *)task;
    struct job *job = &merging->job;
    if (!job->input && !job_is_over(job) && job_open_input(job, FLOW_ON_REQUEST))
        flow_reader_request(job->input, ((struct merge *)job->publisher)->concurrency);
    if (!job_is_over(job)) {
        open_branches(merging);
        serve_branches(merging);
        if (!merging->input_over || merging->branches)
            return false;
    }
    flow_writer_finish(job->writer, merging->error);
    while (merging->branches)
        close_branch(shift(merging));
    return job_end(job);
}

static void start(flow_publisher *publisher, flow_writer *writer) {
    job_start(publisher, writer, sizeof(struct merging), run);
}

flow_publisher *flow_merge(flow_publisher *upstream, int64_t concurrency) {
    static const struct publisher_kind kind = {.start = start};
    if (concurrency < 1)
        return stage_invalid(upstream, "merge: the concurrency must be at least 1");
    struct merge *stage = stage_new(&kind, sizeof *stage, "merge", upstream, NULL, NULL);
    if (stage)
        stage->concurrency = concurrency;
    return (flow_publisher *)stage;
}

struct expander {
    flow_publisher *(*expand)(void *context, const flow_item *item);
    void *context;
    flow_release_fn release;
};

static void expand_and_box(void *self, const flow_item *item, flow_emitter *emitter) {
    const struct expander *expander = self;
    flow_publisher *publisher = expander->expand(expander->context, item);
    flow_error *failure = publisher ? &error_no_memory : &null_publisher;
    flow_object *box = flow_publisher_box(publisher);
    if (box)
        flow_emit(emitter, &(flow_item){.kind = FLOW_OBJECT, .objects = &box, .object_count = 1});
    else
        flow_emit_end(emitter, failure);
    flow_object_release(box);
}

static void free_expander(void *self) {
    struct expander *expander = self;
    release_context(expander->release, expander->context);
    free(expander);
}

flow_publisher *flow_flat_map(flow_publisher *upstream, int64_t concurrency,
                              flow_publisher *(*expand)(void *context, const flow_item *item),
                              void *context, flow_release_fn release) {
    struct expander *expander = malloc(sizeof *expander);
    if (!expander) {
        flow_publisher_release(upstream);
        release_context(release, context);
        return NULL;
    }
    *expander = (struct expander){expand, context, release};
    return flow_merge(flow_map(upstream, expand ? expand_and_box : NULL, expander, free_expander),
                      concurrency);
}
