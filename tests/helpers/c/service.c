#include "service.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Atomic int64_t service_steps, service_cleanups, service_whole_inputs, service_failed_inputs;

static flow_port *port;
static pthread_t thread;
static _Atomic int64_t lent;
static char zeros[48 * MEBIBYTE];

static flow_object *lend(void) {
    flow_object *object = flow_object_lend(port, 1, "test:object");
    lent += object != NULL;
    return object;
}

static bool is_named(const flow_item *call, const char *name) {
    return call->size == strlen(name) && !memcmp(call->data, name, call->size);
}

static flow_error *failure(void) {
    flow_error_info info = {
        FLOW_FAILED, "outer", "Outer", "its trace", flow_error_new(FLOW_ETIMEDOUT, "inner"),
        lend()};
    flow_error *error = flow_error_with_details(&info, "\xF6", 1);
    flow_error_release(info.cause);
    flow_object_release(info.origin);
    return error;
}

static void repeat(flow_writer *writer, bool is_blocks) {
    for (int64_t n = 0; flow_writer_wait(writer, FLOW_FOREVER) == FLOW_OK; n++) {
        service_steps++;
        flow_writer_write(writer,
                          is_blocks ? &(flow_item){FLOW_BYTES, .data = zeros, MEBIBYTE} : INT(n));
    }
    service_cleanups++;
}

static const flow_item *pid_for(flow_item *item) {
    if (item->integer < 0)
        usleep(100000);
    *item = flow_item_int(item->integer < 0 ? -getpid() : getpid());
    return item;
}

static flow_error *relay(flow_writer *writer, flow_object *box, bool gives_pids) {
    flow_reader *input;
    flow_status status =
        flow_reader_open(flow_object_data(box, "flow:publisher"), NULL, FLOW_READ_AHEAD, &input);
    if (status != FLOW_OK)
        return flow_error_new(status, "cannot read");
    flow_writer_follow(writer, input);
    flow_error *error = NULL;
    for (flow_item item; !error && flow_writer_wait(writer, FLOW_FOREVER) == FLOW_OK &&
                         flow_reader_take(input, &item, 1, NULL, FLOW_FOREVER) == FLOW_OK;)
        if (gives_pids && item.kind != FLOW_INT)
            error = failure();
        else
            flow_writer_write(writer, gives_pids ? pid_for(&item) : &item);
    error = error ? error : flow_error_retain(flow_reader_error(input));
    flow_reader_close(input);
    return error;
}

static void drain(flow_object *box) {
    flow_reader *input;
    flow_status status =
        flow_reader_open(flow_object_data(box, "flow:publisher"), NULL, FLOW_READ_AHEAD, &input);
    if (status != FLOW_OK)
        abort();
    for (flow_item item;
         (status = flow_reader_take(input, &item, 1, NULL, FLOW_FOREVER)) == FLOW_OK;)
        service_steps++;
    flow_reader_close(input);
    service_whole_inputs += status == FLOW_END;
    service_failed_inputs += status == FLOW_FAILED;
}

static bool is_fragile_enough_to_fail(void) {
    char fate = 0;
    int file = open(getenv("FRAGILE"), O_RDONLY); // NOLINT(clang-analyzer-core.NonNullParamChecker)
    if (read(file, &fate, 1) < 0 || close(file))
        abort();
    if (fate == 'h')
        for (;;)
            pause();
    return fate == 'f';
}

static void leak(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    memset(memory, 1, size);
}

/* What a call about the process itself gives. */
static flow_item describe_process(const flow_item *call) {
    const char *name = call->data;
    if (is_named(call, "leak"))
        leak(64 * MEBIBYTE);
    const char *value = *name == '$' ? getenv(name + 1) : NULL;
    if (*name == '$')
        return flow_item_string(value ? value : "unset");
    if (*name == '\x84')
        return flow_item_cbor("\x81\x07", 2);
    return flow_item_int(is_named(call, "index") ? flow_worker_index() : getpid());
}

static flow_error *answer(flow_writer *writer, const flow_item *call) {
    if (is_named(call, "count") || is_named(call, "blocks"))
        repeat(writer, is_named(call, "blocks"));
    if (is_named(call, "drain"))
        drain(call->objects[0]);
    if (is_named(call, "relay") || is_named(call, "pids"))
        return relay(writer, call->objects[0], is_named(call, "pids"));
    if (is_named(call, "fail") || (is_named(call, "fragile") && is_fragile_enough_to_fail()))
        return failure();
    if (flow_writer_wait(writer, FLOW_FOREVER) != FLOW_OK)
        return NULL;
    if (is_named(call, "crash"))
        (void)raise(SIGKILL);
    bool gives_object = is_named(call, "object") || is_named(call, "fragile");
    flow_item description = describe_process(call);
    flow_object *object = gives_object ? lend() : NULL;
    if (gives_object && !object)
        return flow_error_new(FLOW_ENOMEM, "out of memory");
    flow_writer_write(writer, is_named(call, "echo") ? call
                              : is_named(call, "huge")
                                  ? &(flow_item){FLOW_BYTES, .data = zeros, sizeof zeros}
                              : object ? &(flow_item){FLOW_CBOR, 1, .data = "", 0, &object}
                                       : &description);
    flow_object_release(object);
    while (is_named(call, "stick"))
        pause();
    return NULL;
}

/* The event travels through a pipe of the system's, since tests refuse this code memory. */
static int events[2];

static void *answer_one(void *unused) {
    flow_event event;
    if (read(events[0], &event, sizeof event) != sizeof event)
        abort();
    flow_writer_finish(event.writer, answer(event.writer, event.call));
    flow_writer_close(event.writer);
    return unused;
}

static void *take_events(void *unused) {
    for (flow_event event; flow_port_take(port, &event, FLOW_FOREVER) == FLOW_OK;) {
        pthread_t answerer;
        lent -= event.kind == FLOW_EVENT_RELEASE;
        flow_error_release(event.error);
        if (event.kind == FLOW_EVENT_SUBSCRIBE && !event.call)
            flow_writer_close(event.writer);
        else if (event.kind == FLOW_EVENT_SUBSCRIBE &&
                 (write(events[1], &event, sizeof event) < 0 ||
                  pthread_create(&answerer, NULL, answer_one, NULL) || pthread_detach(answerer)))
            abort();
    }
    return unused;
}

flow_object *service_start(void) {
    service_steps = service_cleanups = service_whole_inputs = service_failed_inputs = 0;
    port = flow_port_new();
    if (pipe(events) || pthread_create(&thread, NULL, take_events, NULL))
        abort();
    return lend();
}

void service_stop(void) {
    AWAIT(!lent);
    flow_port_shut(port);
    join(thread);
    flow_port_close(port);
    close(events[0]);
    close(events[1]);
}

flow_publisher *call_of(flow_object *receiver, const char *name, flow_object **objects,
                        uint32_t count) {
    return flow_port_publisher(name, receiver,
                               &(flow_item){FLOW_CBOR, count, .data = name, strlen(name), objects});
}
