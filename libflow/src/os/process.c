#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INHERITED_SOCKET = 3, HIGH_DESCRIPTOR = 512 };

static os_lock lock;
static struct node privates = {&privates, &privates};

static void lock_privates(void) { os_lock_acquire(&lock); }
static void unlock_privates(void) { os_lock_release(&lock); }

static void close_locked(struct os_private *descriptor) {
    if (descriptor->fd >= 0) {
        close(descriptor->fd);
        ring_remove(&descriptor->node);
    }
    descriptor->fd = -1;
}

static void close_in_child(void) {
    FOR_EACH_NODE (node, &privates)
        close_locked(CONTAINER_OF(node, struct os_private, node));
    unlock_privates();
}

__attribute__((constructor)) static void watch_forks(void) {
    os_at_fork(lock_privates, unlock_privates, close_in_child);
}

static void make_private(struct os_private *descriptor, int fd) {
    descriptor->fd = fd;
    if (fd >= 0)
        ring_before(&privates, &descriptor->node);
}

void os_private_close(struct os_private *descriptor) {
    lock_privates();
    close_locked(descriptor);
    unlock_privates();
}

static int move_above(int fd, int lowest) {
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, lowest);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return moved;
}

int os_move_high(int fd) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return move_above(fd, (int)smaller((int64_t)(limit.rlim_cur / 2), HIGH_DESCRIPTOR));
}

void os_note_directory(struct os_command *command) {
    if (!getcwd(command->directory, sizeof command->directory))
        command->directory[0] = '\0';
}

static int spawn(const struct os_command *command, int socket, int errors, pid_t *pid) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* Node.js marks its standard output close-on-exec, which a copy onto itself undoes. */
    bool has_output = fcntl(STDOUT_FILENO, F_GETFD) >= 0;
    bool has_directory = access(command->directory, X_OK) == 0;
    int failure =
        (has_directory && posix_spawn_file_actions_addchdir_np(&actions, command->directory)) ||
                posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY,
                                                 0) ||
                (has_output &&
                 posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDOUT_FILENO)) ||
                posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO) ||
                posix_spawn_file_actions_adddup2(&actions, socket, INHERITED_SOCKET) ||
                posix_spawn_file_actions_addclosefrom_np(&actions, INHERITED_SOCKET + 1)
            ? ENOMEM
            : posix_spawnp(pid, command->words[0], &actions, &attributes, command->words,
                           command->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Under the lock, so that no fork copies an end that is not yet listed. */
int os_spawn(const struct os_command *command, struct os_private *socket, struct os_private *errors,
             pid_t *pid) {
    enum { OUR_SOCKET, THEIR_SOCKET, OUR_PIPE, THEIR_PIPE };
    int ends[] = {-1, -1, -1, -1};
    lock_privates();
    bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, &ends[OUR_SOCKET]) == 0 &&
                   pipe2(&ends[OUR_PIPE], O_CLOEXEC) == 0;
    /* A process that has closed its standard descriptors gets their numbers first. */
    for (size_t i = 0; is_open && i < LENGTH_OF(ends); i++)
        is_open = ends[i] > INHERITED_SOCKET ||
                  (ends[i] = move_above(ends[i], INHERITED_SOCKET + 1)) >= 0;
    int failure = is_open ? spawn(command, ends[THEIR_SOCKET], ends[THEIR_PIPE], pid) : errno;
    for (size_t i = 0; i < LENGTH_OF(ends); i++)
        if (ends[i] >= 0 && (failure || i == THEIR_SOCKET || i == THEIR_PIPE))
            close(ends[i]);
    make_private(socket, failure ? -1 : ends[OUR_SOCKET]);
    make_private(errors, failure ? -1 : ends[OUR_PIPE]);
    unlock_privates();
    return failure;
}

bool os_inherit_socket(struct os_private *socket) {
    int domain = 0;
    socklen_t size = sizeof domain;
    getsockopt(INHERITED_SOCKET, SOL_SOCKET, SO_DOMAIN, &domain, &size);
    lock_privates();
    make_private(socket, domain == AF_UNIX ? os_move_high(INHERITED_SOCKET) : -1);
    unlock_privates();
    return socket->fd >= 0;
}

char *const *os_environment(void) { return environ; }
pid_t os_process_id(void) { return getpid(); }

void os_await_exit(pid_t pid, char *how, size_t size) {
    siginfo_t info = {0};
    int result;
    while ((result = waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT)) && errno == EINTR) {
    }
    if (result) /* the process ignores SIGCHLD, or reaps every child itself */
        (void)snprintf(how, size, "has ended, and something else took its status");
    else if (info.si_code == CLD_EXITED)
        (void)snprintf(how, size, "exited with status %d", info.si_status);
    else if (sigabbrev_np(info.si_status))
        (void)snprintf(how, size, "was killed by signal %d (SIG%s)", info.si_status,
                       sigabbrev_np(info.si_status));
    else
        (void)snprintf(how, size, "was killed by signal %d", info.si_status);
}

void os_reap(pid_t pid) { waitpid(pid, NULL, WNOHANG); }

void os_kill_group(pid_t pid) {
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL); /* in case it has left its group */
}

static ssize_t count_or_end(ssize_t result) {
    return result > 0 ? result : result < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

ssize_t os_send(int socket, const void *data, size_t size) {
    return count_or_end(send(socket, data, size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

ssize_t os_receive(int socket, void *buffer, size_t size) {
    return count_or_end(recv(socket, buffer, size, MSG_DONTWAIT));
}

void os_stop_receiving(int socket) { shutdown(socket, SHUT_RD); }

bool os_await_socket(int socket, bool wants_to_send, int flag, int64_t deadline) {
    struct pollfd watched[] = {{.fd = socket, .events = wants_to_send ? POLLIN | POLLOUT : POLLIN},
                               {.fd = flag, .events = POLLIN}};
    int64_t rest = deadline == INT64_MAX ? 0 : larger(deadline - os_now(), 0);
    struct timespec timeout = {rest / SECOND, rest % SECOND};
    ppoll(watched, LENGTH_OF(watched), deadline == INT64_MAX ? NULL : &timeout, NULL);
    if (watched[1].revents & POLLNVAL) /* or this would never sleep again */
        os_stop_receiving(socket);
    else if (watched[1].revents)
        os_flag_lower(flag);
    return watched[0].revents & ~POLLOUT;
}

void os_write_error(const void *data, size_t size) {
    for (const char *at = data, *end = at + size; at < end;) {
        ssize_t count = count_or_end(write(STDERR_FILENO, at, (size_t)(end - at)));
        if (count < 0)
            return;
        if (!count)
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        at += count;
    }
}
