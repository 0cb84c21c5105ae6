/* Guards: handles that libflow closes when the thread that holds them ends. */
#include "source/lent.h"
#include "value/error.h"

#include <pthread.h>

struct flow_guard {
    struct node node;
    flow_guarded kind;
    void *handle;
};

/* A worker may meet this error just before the cancel of the call that it reads the source for.
 * Since it is a cancellation, the worker does not log it as an error with nowhere to go. */
static flow_error thread_ended =
    STATIC_ERROR(FLOW_CANCELLED, "the thread that served this stream has ended");

/* Each thread's value is the head of the ring of its guards, newest first. */
static pthread_key_t key;
static bool has_key;

static void close_handle(flow_guarded kind, void *handle) {
    switch (kind) {
    case FLOW_GUARD_READER: flow_reader_close(handle); break;
    case FLOW_GUARD_WRITER: writer_refuse(handle, &thread_ended); break;
    case FLOW_GUARD_OBJECT: flow_object_release(handle); break;
    case FLOW_GUARD_WORKERS:
        flow_publisher_release(flow_workers_shutdown(handle, 0));
        flow_object_release(handle);
        break;
    case FLOW_GUARD_PORT:
        lender_shut(handle, &thread_ended);
        flow_port_close(handle);
        break;
    }
}

static void end_thread(void *ring) {
    FOR_EACH_NODE (node, (struct node *)ring) {
        flow_guard *guard = CONTAINER_OF(node, flow_guard, node);
        if (guard->handle)
            close_handle(guard->kind, guard->handle);
        free(guard);
    }
    free(ring);
}

static void create_key(void) { has_key = pthread_key_create(&key, end_thread) == 0; }

static struct node *ring_of_this_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (!has_key)
        return NULL;
    struct node *ring = pthread_getspecific(key);
    if (ring)
        return ring;
    ring = malloc(sizeof *ring);
    if (!ring || pthread_setspecific(key, ring) != 0) {
        free(ring);
        return NULL;
    }
    ring_init(ring);
    return ring;
}

flow_guard *flow_guard_new(flow_guarded kind, void *handle) {
    struct node *ring = ring_of_this_thread();
    flow_guard *guard = ring ? malloc(sizeof *guard) : NULL;
    if (guard) {
        *guard = (flow_guard){.kind = kind, .handle = handle};
        ring_before(ring->next, &guard->node);
    }
    return guard;
}

void flow_guard_dismiss(flow_guard *guard) {
    if (guard)
        ring_remove(&guard->node);
    free(guard);
}
