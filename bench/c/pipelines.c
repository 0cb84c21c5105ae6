/* pipelines NAME: for each line of input, runs that pipeline and prints nanoseconds per item. */
#include <flow.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { COUNT = 4000000, BATCH = 32 };

static void triple(void *context, const flow_item *item, flow_item *result) {
    (void)context;
    result->kind = FLOW_INT;
    result->integer = item->integer * 3;
}

static void emit_triple(void *context, const flow_item *item, flow_emitter *emitter) {
    (void)context;
    flow_emit(emitter, &(flow_item){.kind = FLOW_INT, .integer = item->integer * 3});
}

static bool is_even(void *context, const flow_item *item) {
    (void)context;
    return item->integer % 2 == 0;
}

static void on_subscribe(void *self, flow_subscription *subscription) {
    (void)self;
    flow_subscription_request(subscription, INT64_MAX);
}

static void on_next(void *sum, const flow_item *item) { *(int64_t *)sum += item->integer; }

/* The whole stream runs inside subscribe. */
static bool sum_evens(flow_publisher *tripled) {
    static const flow_subscriber_callbacks callbacks = {sizeof callbacks, on_subscribe, on_next};
    flow_publisher *evens = flow_filter(tripled, is_even, NULL, NULL);
    int64_t sum = 0;
    flow_subscriber *subscriber = flow_subscriber_new(&callbacks, &sum);
    flow_publisher_subscribe(evens, subscriber);
    flow_subscriber_release(subscriber);
    flow_publisher_release(evens);
    return sum == 3LL * (COUNT / 2) * (COUNT / 2 - 1);
}

static bool map_scalar(void) {
    return sum_evens(flow_map_scalar(flow_range(0, COUNT), triple, NULL, NULL));
}

static bool map(void) { return sum_evens(flow_map(flow_range(0, COUNT), emit_triple, NULL, NULL)); }

/* The pool writes and this thread reads. The two sides of flow_hop might share a pool thread. */
static bool hop(void) {
    flow_publisher *range = flow_range(0, COUNT);
    flow_reader *reader;
    flow_status status = flow_reader_open(range, NULL, FLOW_READ_AHEAD, &reader);
    flow_publisher_release(range);
    if (status != FLOW_OK)
        return false;
    flow_item items[BATCH];
    size_t count;
    int64_t sum = 0;
    while (flow_reader_take(reader, items, BATCH, &count, FLOW_FOREVER) == FLOW_OK)
        for (size_t i = 0; i < count; i++)
            sum += items[i].integer;
    flow_reader_close(reader);
    return sum == (int64_t)COUNT * (COUNT - 1) / 2;
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    bool (*pipeline)(void) = !strcmp(name, "hop") ? hop : !strcmp(name, "map") ? map : map_scalar;
    while (getchar() == '\n') {
        double start = nanoseconds();
        if (!pipeline())
            return 1;
        printf("%f\n", (nanoseconds() - start) / COUNT);
        (void)fflush(stdout);
    }
    return 0;
}
