#include "workers/child.h"

#include "value/error.h"
#include <errno.h>
#include <stdio.h>

enum { TAIL_SIZE = 8192, READ_SIZE = 4096 };

/* Output that came this long before a pause, or before the end, has nothing to do with the end. */
static const int64_t STALE_TIME = 2 * (int64_t)SECOND;

/* How long an error message waits for the end of the output, which a process outside the group may
 * put off; and for output that is in the pipe already, as the relay may be held up by a busy
 * machine or by a slow reader. */
static const int64_t TAIL_TIME = 50 * (int64_t)MILLISECOND;
static const int64_t UNREAD_TAIL_TIME = SECOND;

/* Copies one of the child's pipes to this process's own output. */
struct relay {
    struct child *child;
    enum os_output output;
    size_t in_hand; /* bytes that it has read and not yet written */
    size_t owed;    /* bytes that the child wrote before its end, and that are not yet written */
    bool is_running;
};

struct child {
    refcount refs;
    struct os_child process;
    struct relay relays[OS_OUTPUTS];
    bool has_exited;
    char how[64];
    char tail[TAIL_SIZE + READ_SIZE + 1];
    size_t tail_size;
    size_t recent; /* where the output since the last pause begins */
    int64_t output_time;
};

/* Guards every child. */
static os_lock lock;
static os_condition changed;
static size_t owed_in_all;

static void reset_after_fork(void) {
    lock = (os_lock){0};
    changed = (os_condition){0};
    owed_in_all = 0;
}

__attribute__((constructor)) static void watch_forks(void) { os_at_fork(0, 0, reset_after_fork); }

static void notify_and_unlock(void) {
    os_condition_notify(&changed);
    os_lock_release(&lock);
}

void child_release(struct child *child) {
    if (!ref_drop(&child->refs))
        return;
    os_child_close(&child->process);
    free(child);
}

/* ---- Output ---- */

static void keep_tail(struct child *child, const char *output, size_t size) {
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
}

static int pipe_of(const struct relay *relay) {
    return relay->child->process.outputs[relay->output].fd;
}

/* It reads under the lock, so that every byte is either in the pipe or counted in `in_hand`. */
static size_t fetch(struct relay *relay, char data[READ_SIZE]) {
    os_await_input(pipe_of(relay));
    os_lock_acquire(&lock);
    size_t size = relay->in_hand = (size_t)larger(os_read(pipe_of(relay), data, READ_SIZE, -1), 0);
    if (size && relay->output == OS_STDERR)
        keep_tail(relay->child, data, size);
    os_lock_release(&lock);
    return size;
}

static void *run_relay(void *argument) {
    struct relay *relay = argument;
    char data[READ_SIZE];
    for (size_t size = 1; size;) {
        size = fetch(relay, data);
        os_write_output(relay->output, data, size);
        os_lock_acquire(&lock);
        size_t paid = size && size < relay->owed ? size : relay->owed;
        relay->owed -= paid;
        owed_in_all -= paid;
        relay->in_hand = 0;
        relay->is_running = size;
        notify_and_unlock();
    }
    child_release(relay->child);
    return NULL;
}

void children_await_output(int64_t deadline) {
    os_lock_acquire(&lock);
    while (owed_in_all && os_condition_wait(&changed, &lock, deadline)) {
    }
    os_lock_release(&lock);
}

/* ---- The process ---- */

static void *await_exit(void *argument) {
    struct child *child = argument;
    bool has_status = os_await_exit(&child->process, child->how, sizeof child->how);
    os_lock_acquire(&lock);
    os_kill_child(&child->process);
    child->has_exited = true;
    for (struct relay *relay = child->relays; relay < child->relays + OS_OUTPUTS; relay++) {
        relay->owed = relay->is_running ? relay->in_hand + os_count_unread(pipe_of(relay)) : 0;
        owed_in_all += relay->owed;
    }
    if (has_status)
        os_reap(&child->process);
    os_condition_notify(&changed);
    /* A process outside the group may hold the other end, so the link might see no end. */
    while (!os_stop_receiving(child->process.socket.fd))
        os_condition_wait(&changed, &lock, deadline_after(MILLISECOND));
    os_lock_release(&lock);
    child_release(child);
    return NULL;
}

static bool start_thread(struct child *child, const char *name, void *(*run)(void *),
                         void *argument) {
    ref_add(&child->refs);
    bool started = os_thread_start(name, run, argument);
    if (!started)
        ref_drop(&child->refs);
    return started;
}

static bool start_relay(struct child *child, enum os_output output) {
    struct relay *relay = &child->relays[output];
    *relay = (struct relay){child, output, .is_running = child->process.outputs[output].fd >= 0};
    if (!relay->is_running || start_thread(child, "libflow-output", run_relay, relay))
        return true;
    relay->is_running = false;
    return false;
}

static flow_error *explain_spawn_failure(const char *program, int failure) {
    const char *remedy =
        failure == EMFILE || failure == ENFILE
            ? "this process is out of file descriptors, so raise its limit (ulimit -n)"
        : failure == EAGAIN
            ? "the limit on processes and threads is reached, so raise it (ulimit -u)"
        : failure == ENOMEM ? "free some memory, or start fewer workers"
        : failure == E2BIG  ? "shorten its arguments or its environment"
                            : NULL;
    if (remedy)
        return error_format(FLOW_ESYSTEM, "a worker cannot start: %s; %s", os_error_text(failure),
                            remedy);
    return error_format(FLOW_ELOST,
                        "a worker cannot start: %s: %s; check the path of its executable", program,
                        os_error_text(failure));
}

flow_error *child_start(const struct os_command *command, char *const *environment,
                        struct child **result) {
    struct child *child = *result = calloc(1, sizeof *child);
    if (!child)
        return &error_no_memory;
    atomic_init(&child->refs, 1);
    int failure = os_spawn(command, environment, &child->process);
    if (failure) {
        child_release(child);
        return explain_spawn_failure(command->arguments[0], failure);
    }
    if (start_relay(child, OS_STDOUT) && start_relay(child, OS_STDERR) &&
        start_thread(child, "libflow-wait", await_exit, child))
        return NULL;
    child_kill(child);
    child_close_socket(child);
    await_exit(child);
    return &error_no_thread;
}

pid_t child_pid(const struct child *child) { return child->process.pid; }
int child_socket(const struct child *child) { return child->process.socket.fd; }

void child_close_socket(struct child *child) {
    os_lock_acquire(&lock);
    os_private_close(&child->process.socket);
    os_lock_release(&lock);
}

bool child_await_exit(struct child *child, int64_t deadline) {
    os_lock_acquire(&lock);
    while (!child->has_exited && os_condition_wait(&changed, &lock, deadline)) {
    }
    bool has_exited = child->has_exited;
    os_lock_release(&lock);
    return has_exited;
}

void child_kill(struct child *child) {
    os_lock_acquire(&lock);
    if (!child->has_exited)
        os_kill_child(&child->process);
    os_lock_release(&lock);
}

/* Under the lock. */
static void await_tail(const struct relay *relay) {
    int64_t for_end = deadline_after(TAIL_TIME), for_unread = deadline_after(UNREAD_TAIL_TIME);
    while (relay->is_running &&
           os_condition_wait(&changed, &lock,
                             os_count_unread(pipe_of(relay)) ? for_unread : for_end)) {
    }
}

flow_error *child_describe(struct child *child, const char *what, bool is_starting) {
    char message[sizeof child->tail + 1024];
    os_lock_acquire(&lock);
    await_tail(&child->relays[OS_STDERR]);
    bool is_recent = os_now() - child->output_time <= STALE_TIME;
    const char *output = is_starting ? child->tail : is_recent ? child->tail + child->recent : "";
    (void)snprintf(message, sizeof message, "worker %d %s%s%s%s", (int)child_pid(child),
                   what ? what : child->how, is_starting && !what ? " before it was ready" : "",
                   *output ? ". Its last output:\n" : "", output);
    os_lock_release(&lock);
    return flow_error_new(FLOW_ELOST, message);
}
