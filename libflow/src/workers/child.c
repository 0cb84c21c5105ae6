#include "workers/child.h"

#include "value/error.h"
#include <stdio.h>

enum { TAIL_SIZE = 8192, READ_SIZE = 4096 };

/* Output that came this long before a pause, or before the end, has nothing to do with it. */
static const int64_t STALE_TIME = 2 * (int64_t)SECOND;

/* How long the last output may take to arrive, as a process outside the group may hold the pipe. */
static const int64_t OUTPUT_TIME = 50 * (int64_t)MILLISECOND;

struct child {
    refcount refs;
    pid_t pid;
    struct os_private errors;

    os_lock lock; /* guards the rest */
    os_condition changed;
    struct os_private socket;
    bool has_exited, is_reaped, has_closed_errors;
    char how[64];
    char tail[TAIL_SIZE + READ_SIZE + 1];
    size_t tail_size;
    size_t recent; /* where the output since the last pause begins */
    int64_t output_time;
};

void child_release(struct child *child) {
    if (!ref_drop(&child->refs))
        return;
    os_private_close(&child->socket);
    os_private_close(&child->errors);
    free(child);
}

static void set_and_notify(struct child *child, bool *flag) {
    os_lock_acquire(&child->lock);
    *flag = true;
    os_condition_notify(&child->changed);
    os_lock_release(&child->lock);
}

static void *await_exit(void *argument) {
    struct child *child = argument;
    os_await_exit(child->pid, child->how, sizeof child->how);
    os_lock_acquire(&child->lock);
    os_kill_group(child->pid);
    child->has_exited = true;
    os_stop_receiving(child->socket.fd);
    os_lock_release(&child->lock);
    os_reap(child->pid);
    set_and_notify(child, &child->is_reaped);
    child_release(child);
    return NULL;
}

static void keep_tail(struct child *child, const char *output, size_t size) {
    os_lock_acquire(&child->lock);
    if (os_now() - child->output_time > STALE_TIME)
        child->recent = child->tail_size;
    child->output_time = os_now();
    for (size_t i = 0; i < size; i++)
        child->tail[child->tail_size++] = (char)(output[i] ? output[i] : ' ');
    size_t excess = child->tail_size > TAIL_SIZE ? child->tail_size - TAIL_SIZE : 0;
    child->tail_size -= excess;
    child->recent -= child->recent < excess ? child->recent : excess;
    memmove(child->tail, child->tail + excess, child->tail_size);
    child->tail[child->tail_size] = '\0';
    os_lock_release(&child->lock);
}

static void *relay_errors(void *argument) {
    struct child *child = argument;
    char output[READ_SIZE];
    for (ssize_t size; (size = os_read(child->errors.fd, output, sizeof output, -1)) > 0;) {
        keep_tail(child, output, (size_t)size);
        os_write_error(output, (size_t)size);
    }
    set_and_notify(child, &child->has_closed_errors);
    child_release(child);
    return NULL;
}

static bool start_thread(struct child *child, const char *name, void *(*run)(void *)) {
    ref_add(&child->refs);
    bool started = os_thread_start(name, run, child);
    if (!started)
        ref_drop(&child->refs);
    return started;
}

flow_error *child_start(const struct os_command *command, struct child **result) {
    struct child *child = *result = calloc(1, sizeof *child);
    if (!child)
        return &error_no_memory;
    atomic_init(&child->refs, 1);
    int failure = os_spawn(command, &child->socket, &child->errors, &child->pid);
    if (failure) {
        child_release(child);
        return error_format(FLOW_ELOST,
                            "a worker cannot start: %s: %s; check the path of its executable",
                            command->words[0], strerrordesc_np(failure));
    }
    if (start_thread(child, "libflow-stderr", relay_errors) &&
        start_thread(child, "libflow-wait", await_exit))
        return NULL;
    child_kill(child);
    await_exit(child);
    return &error_no_thread;
}

pid_t child_pid(const struct child *child) { return child->pid; }
int child_socket(const struct child *child) { return child->socket.fd; }

void child_close_socket(struct child *child) {
    os_lock_acquire(&child->lock);
    os_private_close(&child->socket);
    os_lock_release(&child->lock);
}

static bool await_flag(struct child *child, const bool *flag, int64_t deadline) {
    os_lock_acquire(&child->lock);
    while (!*flag && os_condition_wait(&child->changed, &child->lock, deadline)) {
    }
    bool is_set = *flag;
    os_lock_release(&child->lock);
    return is_set;
}

bool child_await_exit(struct child *child, int64_t deadline) {
    return await_flag(child, &child->is_reaped, deadline);
}

void child_kill(struct child *child) {
    os_lock_acquire(&child->lock);
    if (!child->has_exited) /* or its pid may be another's by now */
        os_kill_group(child->pid);
    os_lock_release(&child->lock);
}

void child_await_output(struct child *child) {
    await_flag(child, &child->has_closed_errors, deadline_after(OUTPUT_TIME));
}

flow_error *child_describe(struct child *child, const char *what, bool is_starting) {
    char message[sizeof child->tail + 1024];
    child_await_output(child);
    os_lock_acquire(&child->lock);
    bool is_recent = os_now() - child->output_time <= STALE_TIME;
    const char *output = is_starting ? child->tail : is_recent ? child->tail + child->recent : "";
    (void)snprintf(message, sizeof message, "worker %d %s%s%s%s", (int)child->pid,
                   what ? what : child->how, is_starting ? " before it was ready" : "",
                   *output ? ". Its last output:\n" : "", output);
    os_lock_release(&child->lock);
    return flow_error_new(FLOW_ELOST, message);
}
