/* The demand and drain logic of every source that can produce an item on request. */
#include "source/generate.h"

#include "protocol/emitter.h"
#include "protocol/publisher.h"
#include "protocol/subscriber.h"

struct generate {
    flow_publisher publisher;
    flow_generator generator;
};

struct run {
    struct generate *source;
    _Atomic int64_t requested;
    _Atomic(flow_error *) stop;
    atomic_size_t wakeups;

    /* These belong to whoever is draining. */
    void *state;
    int64_t granted; /* items emitted, and the one that may be */
    flow_emitter emitter;
};

/* Signals the end unless cancelled, and lets the subscriber go (rule 3.13). */
static void finish(struct run *run) {
    flow_subscriber *subscriber = run->emitter.subscriber;
    run->emitter.subscriber = NULL;
    if (run->source->generator.close)
        run->source->generator.close(run->state);
    flow_publisher_release(&run->source->publisher);

    flow_error *stop = atomic_load(&run->stop);
    if (stop != &pipe_cancelled)
        subscriber_end(subscriber, stop ? stop : run->emitter.error);
    (stop ? error_discard : flow_error_release)(run->emitter.error);
    flow_subscriber_release(subscriber);
}

int64_t generate_integers(flow_emitter *emitter, int64_t first, int64_t count) {
    struct run *run = CONTAINER_OF(emitter, struct run, emitter);
    flow_subscriber *subscriber = emitter->subscriber;
    int64_t wanted = smaller(count, PEEK(run->requested) - run->granted + 1), sent = 0;
    flow_item item = {.kind = FLOW_INT};
    do {
        item.integer = first + sent;
        subscriber_next(subscriber, &item);
    } while (++sent < wanted && !PEEK(run->stop));
    run->granted += sent - 1;
    emitter->may_emit = false;
    return sent;
}

static bool may_step(struct run *run) {
    flow_emitter *emitter = &run->emitter;
    if (UNLIKELY(emitter->ended || PEEK(run->stop)))
        return false;
    if (UNLIKELY(emitter->may_emit))
        return true; /* the last step emitted nothing */
    if (UNLIKELY(run->granted == PEEK(run->requested)))
        return false;
    run->granted++;
    emitter->may_emit = true;
    return true;
}

static void step_while_wanted(struct run *run) {
    while (may_step(run))
        run->source->generator.step(run->state, &run->emitter);
    if (run->emitter.ended || PEEK(run->stop))
        finish(run);
}

/* Rules 1.3 and 3.3: the first caller drains, and later ones only make it go round again. acq_rel
 * hands over the run's state, and the demand that each caller added. */
static void drain_as_owner(struct run *run) {
    for (size_t owed = 1; owed;) {
        if (run->emitter.subscriber)
            step_while_wanted(run);
        owed = atomic_fetch_sub_explicit(&run->wakeups, owed, memory_order_acq_rel) - owed;
    }
}

static void drain(struct run *run) {
    if (atomic_fetch_add_explicit(&run->wakeups, 1, memory_order_acq_rel) == 0)
        drain_as_owner(run);
}

static void stop_run(struct run *run, flow_error *reason) {
    flow_error *running = NULL;
    if (atomic_compare_exchange_strong(&run->stop, &running, reason))
        drain(run);
}

static void request(void *self, int64_t count) {
    struct run *run = self;
    if (count <= 0)
        stop_run(run, &error_bad_request);
    else if (demand_add(&run->requested, count) != INT64_MAX)
        drain(run);
}

static void cancel(void *self) { stop_run(self, &pipe_cancelled); }

/* With no subscription left, nobody can ever request again. */
static void release(void *self) {
    cancel(self);
    free(self);
}

static void subscribe(flow_publisher *publisher, flow_subscriber *subscriber) {
    static const flow_subscription_callbacks callbacks = {sizeof callbacks, request, cancel,
                                                          release};
    struct run *run = calloc(1, sizeof *run);
    flow_subscription *subscription = run ? flow_subscription_new(&callbacks, run) : NULL;
    if (!subscription) {
        subscriber_refuse(subscriber, &error_no_memory);
        return;
    }
    run->source = (struct generate *)flow_publisher_retain(publisher);
    run->emitter.subscriber = flow_subscriber_retain(subscriber);
    run->state = publisher->context;
    atomic_store(&run->wakeups, 1); /* no signal may overlap on_subscribe */
    if (run->source->generator.open)
        run->state = run->source->generator.open(publisher->context, &run->emitter);
    flow_subscriber_on_subscribe(subscriber, subscription);
    drain_as_owner(run);
    flow_subscription_release(subscription);
}

flow_publisher *flow_generate(const char *name, const flow_generator *generator, void *context) {
    static const struct publisher_kind kind = {.subscribe = subscribe};
    flow_generator table;
    table_copy(&table, sizeof table, generator);
    if (!table.step) {
        release_context(table.release, context);
        return stage_invalid(NULL, "flow_generate needs a table with its size and step");
    }
    struct generate *source = source_new(&kind, sizeof *source, name, context, table.release);
    if (source) {
        source->generator = table;
        source->publisher.keeps_rules = true;
    }
    return (flow_publisher *)source;
}
