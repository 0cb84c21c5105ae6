/* From a publisher to a pipe. Its subscribe and request may block, so each runs in a task of its
 * own, and a third brings cancel past them. The publisher is not trusted to keep the rules. */
#include "pipe/routine.h"
#include "protocol/publisher.h"
#include "protocol/subscriber.h"

static flow_error overlapping = STATIC_ERROR(
    FLOW_EPROTOCOL, "rule 1.3: the publisher signalled from two threads at once; serialize them");
static flow_error dropped =
    STATIC_ERROR(FLOW_EGONE, "the publisher released its subscriber without ending the stream");

struct feed {
    struct task requester;
    struct task *canceller;
    struct pipe *pipe; /* the subscriber keeps it past the writer's close, for late signals */
    atomic_bool signalling, subscribed;
    flow_subscription *sound; /* of a publisher that keeps the rules, for its signals' own use */
    atomic_int callers; /* the requester, and any subscribe or cancel that has yet to return */

    os_lock lock;
    flow_subscription *subscription;
    bool stopped; /* cancelled or ended: the subscription is not to be used again */
};

struct errand {
    struct task task;
    struct feed *feed;
    flow_publisher *publisher;
    flow_subscriber *subscriber;
};

/* A source cleans up inside one of our calls, so the writer stays open until all have returned. */
static void leave(struct feed *feed) {
    if (atomic_fetch_sub(&feed->callers, 1) == 1)
        flow_writer_close(&feed->pipe->writer);
}

static void stop(struct feed *feed, bool cancel) {
    os_lock_acquire(&feed->lock);
    flow_subscription *subscription = feed->subscription;
    feed->subscription = NULL;
    feed->stopped = true;
    feed->callers += subscription != NULL; /* not from 0: the requester stops before it leaves */
    os_lock_release(&feed->lock);
    if (!subscription)
        return;
    if (cancel)
        flow_subscription_cancel(subscription);
    flow_subscription_release(subscription);
    leave(feed);
}

static bool run_canceller(struct task *task) {
    struct feed *feed = ((struct errand *)task)->feed;
    stop(feed, true);
    task_wake(&feed->requester); /* it watches nothing until a subscription comes */
    task_release(&feed->requester);
    return true;
}

static bool run_requester(struct task *task) {
    struct feed *feed = (struct feed *)task;
    flow_writer *writer = &feed->pipe->writer;
    os_lock_acquire(&feed->lock);
    flow_subscription *subscription = flow_subscription_retain(feed->subscription);
    os_lock_release(&feed->lock);

    int64_t count;
    flow_status status = pipe_writer_status(feed->pipe);
    if (subscription) {
        while ((status = flow_writer_claim(writer, &count, FLOW_BRIEFLY)) == FLOW_OK)
            flow_subscription_request(subscription, count);
        flow_subscription_release(subscription);
    }
    if (status == FLOW_TIMEOUT)
        writer_watch_task(writer, task);
    if (status == FLOW_TIMEOUT || status == FLOW_OK)
        return false;

    stop(feed, true);
    task_wake(feed->canceller);
    task_release(feed->canceller);
    leave(feed);
    return true;
}

static void on_subscribe(void *self, flow_subscription *subscription) {
    struct feed *feed = self;
    os_lock_acquire(&feed->lock);
    bool wanted = !atomic_exchange(&feed->subscribed, true) && !feed->stopped;
    if (wanted)
        feed->subscription = flow_subscription_retain(subscription);
    os_lock_release(&feed->lock);
    if (!wanted)
        flow_subscription_cancel(subscription); /* rule 2.5 */
    task_wake(&feed->requester);
}

static bool begin_signal(struct feed *feed) {
    flow_error *fault = !PEEK(feed->subscribed) ? &error_too_early
                        : atomic_exchange_explicit(&feed->signalling, true, memory_order_acquire)
                            ? &overlapping
                            : NULL;
    if (UNLIKELY(fault))
        flow_writer_abort(&feed->pipe->writer, fault);
    return !fault;
}

static void on_sound_subscribe(void *self, flow_subscription *subscription) {
    ((struct feed *)self)->sound = flow_subscription_retain(subscription);
    on_subscribe(self, subscription);
}

/* The source must hear before its next step. The canceller may be on its way, and yet too late. */
OUT_OF_LINE void push_or_cancel(struct feed *feed, const flow_item *item) {
    if (UNLIKELY(flow_writer_push(&feed->pipe->writer, item) != FLOW_OK))
        flow_subscription_cancel(feed->sound);
}

static void on_sound_next(void *self, const flow_item *item) {
    struct feed *feed = self;
    if (!routine_push(feed->pipe, item))
        push_or_cancel(feed, item);
}

static void on_next(void *self, const flow_item *item) {
    struct feed *feed = self;
    if (!begin_signal(feed))
        return;
    flow_status status = flow_writer_push(&feed->pipe->writer, item);
    atomic_store_explicit(&feed->signalling, false, memory_order_release);
    if (UNLIKELY(status != FLOW_OK))
        stop(feed, true); /* only now, as the publisher may answer with a signal */
}

/* `signalling` stays set, and aborting a stream that has ended does nothing. */
static void end(struct feed *feed, flow_error *error) {
    if (begin_signal(feed))
        stop(feed, false);
    writer_finish_or_report(&feed->pipe->writer, flow_error_retain(error));
    task_wake(&feed->requester);
}

static void on_error(void *self, flow_error *error) { end(self, error); }
static void on_complete(void *self) { end(self, NULL); }

static void release(void *self) {
    struct feed *feed = self;
    flow_subscription_release(feed->sound);
    flow_writer_finish(&feed->pipe->writer, &dropped);
    task_wake(&feed->requester);
    pipe_release(feed->pipe);
    task_release(&feed->requester);
}

static flow_subscriber *feed_new(flow_writer *writer, bool will_subscribe) {
    static const flow_subscriber_callbacks callbacks = {sizeof callbacks, on_subscribe, on_next,
                                                        on_error,         on_complete,  release};
    struct task *requester;
    struct task *canceller = NULL;
    flow_status status = task_new(sizeof(struct feed), run_requester, &requester);
    if (status == FLOW_OK)
        status = task_new(sizeof(struct errand), run_canceller, &canceller);
    flow_subscriber *subscriber = status == FLOW_OK ? flow_subscriber_new(NULL, NULL) : NULL;
    if (!subscriber) {
        task_release(requester);
        task_release(canceller);
        writer_refuse(writer, error_of_setup(status));
        return NULL;
    }
    struct feed *feed = (struct feed *)requester;
    feed->pipe = pipe_retain(pipe_of_writer(writer));
    feed->callers = 1 + will_subscribe;
    feed->canceller = task_retain(canceller);
    ((struct errand *)canceller)->feed = (struct feed *)task_retain(requester);
    subscriber->callbacks = callbacks;
    subscriber->self = task_retain(requester);
    writer_watch_cancel_task(writer, canceller);
    return subscriber;
}

flow_subscriber *flow_writer_subscriber(flow_writer *writer) {
    return writer ? feed_new(writer, false) : NULL;
}

static bool run_subscribe(struct task *task) {
    struct errand *errand = (struct errand *)task;
    flow_publisher_subscribe(errand->publisher, errand->subscriber);
    flow_subscriber_release(errand->subscriber);
    flow_publisher_release(errand->publisher);
    leave(errand->feed);
    task_release(&errand->feed->requester);
    return true;
}

void feed_start(flow_publisher *publisher, flow_writer *writer) {
    struct task *task;
    flow_status status = task_new(sizeof(struct errand), run_subscribe, &task);
    if (status != FLOW_OK) {
        writer_refuse(writer, error_of_setup(status));
        return;
    }
    struct errand *errand = (struct errand *)task;
    errand->subscriber = feed_new(writer, true);
    if (!errand->subscriber) {
        task_release(task);
        return;
    }
    if (publisher->keeps_rules) {
        errand->subscriber->callbacks.on_subscribe = on_sound_subscribe;
        errand->subscriber->callbacks.on_next = on_sound_next;
    }
    errand->feed = (struct feed *)task_retain(errand->subscriber->self);
    errand->publisher = flow_publisher_retain(publisher);
    task_wake(task);
}
