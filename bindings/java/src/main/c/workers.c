/* Limiters and workers. */
#include "shim.h"

static flow_publisher *take_publisher(jlong boxed) {
    flow_publisher *publisher = boxed ? flow_publisher_retain(unbox_publisher(boxed)) : NULL;
    flow_object_release(pointer(boxed));
    return publisher;
}

NATIVE(jlong, limiterNew, jlong parent, jlong running, jlong waiting) {
    return handle(flow_limiter_new(pointer(parent), running, waiting));
}

NATIVE(jlong, limitWith, jlong publisher, jlong limiter) {
    return box(flow_limit_with(take_publisher(publisher), pointer(limiter)));
}

NATIVE(jlongArray, limiterRead, jlong limiter) {
    flow_limiter_stats stats;
    flow_limiter_read(pointer(limiter), &stats, sizeof stats);
    jlong fields[] = {stats.running, stats.waiting, stats.rejected, stats.finished, stats.failed};
    return new_longs(env, fields, LENGTH_OF(fields));
}

NATIVE(jlong, limiterShutdown, jlong limiter, jlong grace) {
    return box(flow_limiter_shutdown(pointer(limiter), grace));
}

NATIVE(jlong, workersStart, jbyteArray words, jint word_count, jint count, jlong kill_after) {
    SCOPED char *text = copy_bytes(env, words);
    SCOPED const char **command = (const char **)calloc((size_t)word_count + 1, sizeof(char *));
    for (jint i = 0; text && command && i < word_count; i++)
        command[i] = i ? strchr(command[i - 1], '\0') + 1 : text;
    flow_workers_options options = {sizeof options, command, NULL, count, kill_after};
    flow_object *workers;
    flow_workers_start(&options, &workers);
    return handle(workers);
}

NATIVE(jlong, workersReady, jlong workers) { return box(flow_workers_ready(pointer(workers))); }
NATIVE(jlong, workersLoad, jlong call) { return box(flow_workers_load(take_publisher(call))); }
NATIVE(jlong, workersMap, jlong call) { return box(flow_workers_map(take_publisher(call), true)); }

NATIVE(jlong, workersShutdown, jlong workers, jlong grace) {
    return box(flow_workers_shutdown(pointer(workers), grace));
}

NATIVE(jlongArray, workersList, jlong workers) {
    flow_worker_info list[FLOW_MAX_WORKERS];
    jlong words[FLOW_MAX_WORKERS][4];
    size_t count = flow_workers_list(pointer(workers), list, FLOW_MAX_WORKERS, sizeof *list);
    for (size_t i = 0; i < count; i++)
        memcpy(words[i], (jlong[]){list[i].pid, list[i].state, list[i].streams, list[i].restarts},
               sizeof *words);
    return new_longs(env, *words, (jsize)count * LENGTH_OF(*words));
}

NATIVE(jint, workerServe, jlong root) { return flow_worker_serve(pointer(root)); }
