/* flow_workers_map. Each worker has a lane: one call, which reads a channel of items and gives
 * their results. The job deals the input among the lanes, and gathers the results. */
#include "workers/pool.h"

/* A lane is given one item, and as many more as it would finish in this time. So quick items travel
 * in bulk, and slow ones do not queue up at one worker while another is idle. */
static const int64_t LEAD_TIME = 10 * (int64_t)MILLISECOND;
static const int64_t SHORTEST_MEASURE = MILLISECOND;

enum { MAX_IN_FLIGHT = 4096 };

static flow_error miscounted =
    STATIC_ERROR(FLOW_EPROTOCOL, "map: a worker did not give exactly one result for each item");

static flow_error abandoned = STATIC_ERROR(FLOW_CANCELLED, "the map has ended");

struct map {
    flow_publisher publisher; /* its upstream is the call */
    bool is_ordered;
};

struct lane {
    flow_writer *items;
    flow_reader *results;
    int64_t dealt, gathered;
    int64_t lead, finished_before, measure_time;
    bool is_over;
};

struct mapping {
    struct job job;
    int64_t requested, dealt, gathered;
    bool has_dealt_all;
    flow_error *error;             /* it follows the results of what has been dealt */
    uint16_t order[MAX_IN_FLIGHT]; /* the lane of each item in flight */
    size_t lane_count;
    struct lane lanes[];
};

#define FOR_EACH_LANE(lane, mapping)                                                               \
    for (struct lane * (lane) = (mapping)->lanes;                                                  \
         (lane) < (mapping)->lanes + (mapping)->lane_count; (lane)++)

static void stop_dealing(struct mapping *mapping, flow_error *error) {
    mapping->has_dealt_all = true;
    if (!mapping->error)
        mapping->error = flow_error_retain(error);
    flow_reader_cancel(mapping->job.input);
    FOR_EACH_LANE (lane, mapping)
        flow_writer_finish(lane->items, NULL);
}

static int64_t count_finished(const struct lane *lane) {
    return atomic_load(&pipe_of_reader(lane->results)->published);
}

static void measure(struct lane *lane, int64_t now) {
    int64_t finished = count_finished(lane), elapsed = now - lane->measure_time;
    if (elapsed < SHORTEST_MEASURE || finished == lane->finished_before)
        return;
    lane->lead = 1 + (finished - lane->finished_before) * LEAD_TIME / elapsed;
    lane->finished_before = finished;
    lane->measure_time = now;
}

/* The one with the least to do, if any may have more. */
static struct lane *choose_lane(struct mapping *mapping) {
    struct lane *best = NULL;
    int64_t least = INT64_MAX;
    FOR_EACH_LANE (lane, mapping) {
        int64_t backlog = lane->dealt - count_finished(lane);
        if (backlog < smaller(lane->lead, least) && flow_writer_wait(lane->items, 0) == FLOW_OK) {
            best = lane;
            least = backlog;
        }
    }
    return best;
}

/* One window spans the input, the lanes and the output. */
static void request_input(struct mapping *mapping) {
    struct pipe *output = pipe_of_writer(mapping->job.writer);
    int64_t limit =
        smaller(saturating_add(atomic_load(&output->released), atomic_load(&output->window_items)),
                mapping->gathered + MAX_IN_FLIGHT);
    if (limit > mapping->requested)
        flow_reader_request(mapping->job.input, limit - mapping->requested);
    mapping->requested = larger(limit, mapping->requested);
}

static bool deal_one(struct mapping *mapping) {
    flow_reader *input = mapping->job.input;
    struct lane *lane = choose_lane(mapping);
    flow_item item;
    flow_status status = lane ? flow_reader_take(input, &item, 1, NULL, 0) : reader_peek(input);
    if (status != FLOW_OK && status != FLOW_TIMEOUT)
        stop_dealing(mapping, flow_reader_error(input));
    if (status != FLOW_OK || !lane)
        return false;
    flow_writer_write(lane->items, &item);
    mapping->order[mapping->dealt++ % MAX_IN_FLIGHT] = (uint16_t)(lane - mapping->lanes);
    lane->dealt++;
    return true;
}

static bool gather_one(struct mapping *mapping, struct lane *lane) {
    flow_writer *output = mapping->job.writer;
    bool is_owed = lane->gathered < lane->dealt;
    bool may_take = !is_owed || flow_writer_wait(output, 0) == FLOW_OK;
    flow_item item;
    flow_status status =
        may_take ? flow_reader_take(lane->results, &item, 1, NULL, 0) : reader_peek(lane->results);
    if (status == FLOW_TIMEOUT || (status == FLOW_OK && !may_take))
        return false;
    if (status == FLOW_OK && is_owed) {
        flow_writer_write(output, &item);
        lane->gathered++;
        mapping->gathered++;
        return true;
    }
    bool is_complete = status == FLOW_END && !is_owed && mapping->has_dealt_all;
    flow_error *error = status == FLOW_FAILED ? flow_reader_error(lane->results) : &miscounted;
    lane->is_over = true;
    if (is_owed)
        flow_writer_finish(output, flow_error_retain(error));
    else if (!is_complete)
        stop_dealing(mapping, error);
    return false;
}

static void gather(struct mapping *mapping) {
    bool is_ordered = ((struct map *)mapping->job.publisher)->is_ordered;
    while (
        is_ordered && mapping->gathered < mapping->dealt &&
        gather_one(mapping, &mapping->lanes[mapping->order[mapping->gathered % MAX_IN_FLIGHT]])) {
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        FOR_EACH_LANE (lane, mapping)
            if (!lane->is_over && (!is_ordered || lane->gathered == lane->dealt))
                has_moved |= gather_one(mapping, lane);
    }
}

/* An error waits for the results before it, but a lost worker is not kept secret for a slow item.
 */
static void look_for_failures(struct mapping *mapping) {
    FOR_EACH_LANE (lane, mapping) {
        flow_error *outcome = atomic_load(&pipe_of_reader(lane->results)->outcome);
        if (!outcome || outcome == &pipe_completed)
            continue;
        stop_dealing(mapping, outcome);
        if (outcome->info.code == FLOW_ELOST &&
            flow_writer_wait(mapping->job.writer, 0) == FLOW_OK) {
            gather(mapping);
            flow_writer_finish(mapping->job.writer, flow_error_retain(outcome));
        }
    }
}

static void watch(struct notifier *notifier, struct mapping *mapping) {
    notifier_bind_task(notifier, &mapping->job.task);
    notifier_arm_for_change(notifier);
}

static void advance(struct mapping *mapping) {
    int64_t now = os_now();
    watch(&pipe_of_writer(mapping->job.writer)->demand, mapping);
    watch(&pipe_of_reader(mapping->job.input)->readable, mapping);
    FOR_EACH_LANE (lane, mapping) {
        watch(&pipe_of_writer(lane->items)->demand, mapping);
        watch(&pipe_of_reader(lane->results)->readable, mapping);
        measure(lane, now);
    }
    gather(mapping);
    look_for_failures(mapping);
    request_input(mapping);
    while (!mapping->has_dealt_all && deal_one(mapping)) {
    }
}

static bool is_done(struct mapping *mapping) {
    bool has_open_lane = false;
    FOR_EACH_LANE (lane, mapping)
        has_open_lane |= !lane->is_over;
    return mapping->gathered == mapping->dealt && (mapping->error || !has_open_lane);
}

static bool run(struct task *task) {
    struct mapping *mapping = (struct mapping *)task;
    if (!job_is_over(&mapping->job))
        advance(mapping);
    if (!job_is_over(&mapping->job) && !is_done(mapping))
        return false;
    flow_writer_finish(mapping->job.writer, mapping->error);
    FOR_EACH_LANE (lane, mapping) {
        flow_reader_close(lane->results);
        if (lane->items)
            flow_writer_finish(lane->items, &abandoned);
        flow_writer_close(lane->items);
    }
    return job_end(&mapping->job);
}

/* A lane whose own worker is not ready goes wherever any other call would. */
static bool open_lane(struct mapping *mapping, struct lane *lane, const struct worker *worker) {
    flow_publisher *items;
    *lane = (struct lane){.lead = 1, .measure_time = os_now()};
    if (flow_channel_new("items of a map", NULL, FLOW_OVERFLOW_BLOCK, &lane->items, &items) !=
        FLOW_OK)
        return false;
    flow_object *box = flow_publisher_box(items);
    pool_lock();
    flow_publisher *call = box ? call_in(worker->state == FLOW_WORKER_READY ? worker : NULL,
                                         mapping->job.publisher->upstream, box)
                               : NULL;
    pool_unlock();
    bool is_open = call && job_read(&mapping->job, call, FLOW_READ_AHEAD, INPUT_PLAIN,
                                    &lane->results) == FLOW_OK;
    flow_publisher_release(call);
    flow_object_release(box);
    return is_open;
}

static flow_publisher *input_of(const flow_publisher *call) {
    const flow_item *item = lent_call(call);
    return item && item->object_count ? flow_object_data(item->objects[0], TYPE_PUBLISHER) : NULL;
}

/* The lanes open here, so that a shutdown which follows the subscription sees them running. */
static void start(flow_publisher *publisher, flow_writer *writer) {
    struct pool_of_workers *pool = replicated_of(lent_source(publisher->upstream))->pool;
    if (pool_is_inherited(pool)) {
        writer_refuse(writer, &error_forked);
        return;
    }
    struct mapping *mapping =
        job_new(publisher, writer, sizeof *mapping + pool->count * sizeof(struct lane), run);
    if (!mapping)
        return;
    struct job *job = &mapping->job;
    mapping->lane_count = pool->count;
    bool is_open = job_read(job, input_of(publisher->upstream), FLOW_ON_REQUEST, INPUT_PLAIN,
                            &job->input) == FLOW_OK;
    for (size_t i = 0; i < pool->count && is_open; i++)
        is_open = open_lane(mapping, &mapping->lanes[i], &pool->workers[i]);
    if (!is_open)
        flow_writer_finish(writer, &error_no_memory);
    job_launch(job);
}

flow_publisher *flow_workers_map(flow_publisher *call, bool ordered) {
    static const struct publisher_kind kind = {.start = start};
    if (!replicated_of(lent_source(call)))
        return call;
    if (!input_of(call))
        return stage_invalid(call, "map: the first object of the call must be a boxed publisher");
    struct map *map = stage_new(&kind, sizeof *map, "map", call, NULL, NULL);
    if (map)
        map->is_ordered = ordered;
    return (flow_publisher *)map;
}
