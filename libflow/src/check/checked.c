/* Stands between a publisher and a subscriber, and shows each signal to a checker. */
#include "check/checked.h"

#include "protocol/publisher.h"
#include "protocol/subscriber.h"

struct watch {
    refcount refs;
    flow_checker *checker;
    complaint_fn complain;
    flow_subscriber *subscriber;
    flow_subscription *subscription;
    bool refused; /* the subscriber has had its terminal signal from us */
};

static void report(void *self, const char *rule) {
    (void)self;
    error_discard(flow_error_new(FLOW_EPROTOCOL, rule));
}

/* A subscriber can only break a rule inside a signal, so it is still there to hear of it. */
static bool enter(struct watch *watch, flow_signal signal, int64_t count) {
    const char *rule = flow_checker_enter(watch->checker, signal, count);
    if (rule)
        watch->complain(watch->subscriber->self, rule);
    return !rule;
}

static void request(void *self, int64_t count) {
    struct watch *watch = self;
    if (enter(watch, FLOW_SIGNAL_REQUEST, count))
        flow_subscription_request(watch->subscription, count);
    flow_checker_leave(watch->checker, FLOW_SIGNAL_REQUEST);
}

static void cancel(void *self) {
    struct watch *watch = self;
    if (enter(watch, FLOW_SIGNAL_CANCEL, 0))
        flow_subscription_cancel(watch->subscription);
    flow_checker_leave(watch->checker, FLOW_SIGNAL_CANCEL);
}

static void release_watch(void *self) {
    struct watch *watch = self;
    if (!ref_drop(&watch->refs))
        return;
    flow_subscription_release(watch->subscription);
    flow_checker_close(watch->checker);
    free(watch);
}

static void pass_subscription(struct watch *watch, flow_subscription *subscription) {
    static const flow_subscription_callbacks callbacks = {sizeof callbacks, request, cancel,
                                                          release_watch};
    watch->subscription = flow_subscription_retain(subscription);
    ref_add(&watch->refs);
    flow_subscription *watched = flow_subscription_new(&callbacks, watch);
    if (watched) {
        flow_subscriber_on_subscribe(watch->subscriber, watched);
    } else {
        watch->refused = true;
        flow_subscription_cancel(subscription);
        subscriber_refuse(watch->subscriber, &error_no_memory);
    }
    flow_subscription_release(watched);
}

static void on_subscribe(void *self, flow_subscription *subscription) {
    struct watch *watch = self;
    if (enter(watch, FLOW_SIGNAL_SUBSCRIBE, 0) && !watch->subscription)
        pass_subscription(watch, subscription);
    else
        flow_subscription_cancel(subscription); /* rule 2.5 */
    flow_checker_leave(watch->checker, FLOW_SIGNAL_SUBSCRIBE);
}

static void on_next(void *self, const flow_item *item) {
    struct watch *watch = self;
    if (enter(watch, FLOW_SIGNAL_NEXT, item != NULL) && item && !watch->refused)
        flow_subscriber_on_next(watch->subscriber, item);
    flow_checker_leave(watch->checker, FLOW_SIGNAL_NEXT);
}

static void end(struct watch *watch, flow_signal signal, flow_error *error) {
    if (enter(watch, signal, 0) && !watch->refused)
        subscriber_end(watch->subscriber, error);
    flow_checker_leave(watch->checker, signal);
}

static void on_error(void *self, flow_error *error) { end(self, FLOW_SIGNAL_ERROR, error); }
static void on_complete(void *self) { end(self, FLOW_SIGNAL_COMPLETE, NULL); }

static void release_subscriber(void *self) {
    flow_subscriber_release(((struct watch *)self)->subscriber);
    release_watch(self);
}

flow_subscriber *subscriber_checked(flow_subscriber *subscriber, complaint_fn complain) {
    static const flow_subscriber_callbacks callbacks = {
        sizeof callbacks, on_subscribe, on_next, on_error, on_complete, release_subscriber};
    flow_checker *checker = subscriber ? flow_checker_new() : NULL;
    struct watch *watch = checker ? malloc(sizeof *watch) : NULL;
    if (!watch) {
        flow_checker_close(checker);
        flow_subscriber_release(subscriber);
        return NULL;
    }
    *watch = (struct watch){
        .refs = 1, .checker = checker, .complain = complain, .subscriber = subscriber};
    return flow_subscriber_new(&callbacks, watch);
}

flow_subscriber *flow_subscriber_checked(flow_subscriber *subscriber) {
    return subscriber_checked(subscriber, report);
}

static void subscribe(flow_publisher *publisher, flow_subscriber *subscriber) {
    flow_subscriber *checked = flow_subscriber_checked(flow_subscriber_retain(subscriber));
    if (checked)
        flow_publisher_subscribe(publisher->upstream, checked);
    else
        subscriber_refuse(subscriber, &error_no_memory);
    flow_subscriber_release(checked);
}

flow_publisher *flow_publisher_checked(flow_publisher *publisher) {
    static const struct publisher_kind kind = {.subscribe = subscribe};
    return stage_new(&kind, sizeof(flow_publisher), "", publisher, NULL, NULL);
}
