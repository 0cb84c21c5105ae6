#include "os/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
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

bool os_flag_move_high(struct os_flag *flag) {
    bool is_moved = (flag->fd = os_move_high(flag->fd)) >= 0 &&
                    (flag->bell < 0 || (flag->bell = os_move_high(flag->bell)) >= 0);
    if (!is_moved)
        os_flag_close(flag);
    return is_moved;
}

void os_note_directory(struct os_command *command) {
    if (!getcwd(command->directory, sizeof command->directory))
        command->directory[0] = '\0';
}

int os_check_path(const char *path) { return access(path, F_OK) == 0 ? 0 : errno; }

/* If a program has closed its standard output, the next file that it opens gets that number. Such a
 * file is close-on-exec or read-only, and a real standard stream is neither. */
static bool is_standard_output(int fd) {
    return fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* A descriptor for the child's standard output, or -1 if that must be relayed. The child cannot
 * share our pipe or socket: a host such as Node.js makes those non-blocking, and then the child's
 * writes fail whenever the reader is slow. Linux can open a pipe again, which keeps the order of
 * the two processes' lines. */
static int open_direct_output(void) {
    struct stat status;
    if (!is_standard_output(STDOUT_FILENO) || fstat(STDOUT_FILENO, &status))
        return open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (!S_ISFIFO(status.st_mode))
        return S_ISSOCK(status.st_mode) ? -1 : os_duplicate(STDOUT_FILENO);
    return layer_reopen_output();
}

/* Each pair is our end and then the child's. */
enum { OUR_SOCKET, THEIR_SOCKET, OUR_STDOUT, THEIR_STDOUT, OUR_STDERR, THEIR_STDERR, ENDS };

static bool open_ends(int ends[ENDS]) {
    ends[THEIR_STDOUT] = open_direct_output();
    bool is_open = (ends[THEIR_STDOUT] >= 0 || layer_open_pipe(&ends[OUR_STDOUT])) &&
                   layer_open_sockets(&ends[OUR_SOCKET]) &&
                   layer_prepare_socket(ends[OUR_SOCKET]) && layer_open_pipe(&ends[OUR_STDERR]);
    /* A process that has closed its standard descriptors gets their numbers first. */
    for (size_t i = 0; is_open && i < ENDS; i++)
        is_open = ends[i] < 0 || ends[i] > INHERITED_SOCKET ||
                  (ends[i] = move_above(ends[i], INHERITED_SOCKET + 1)) >= 0;
    return is_open;
}

static int plan_descriptors(posix_spawn_file_actions_t *actions, short *flags,
                            const int ends[ENDS]) {
    int failure = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int copies[][2] = {{ends[THEIR_STDOUT], STDOUT_FILENO},
                             {ends[THEIR_STDERR], STDERR_FILENO},
                             {ends[THEIR_SOCKET], INHERITED_SOCKET}};
    for (size_t i = 0; i < LENGTH_OF(copies) && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(actions, copies[i][0], copies[i][1]);
    return failure ? failure : system_close_others(actions, flags, INHERITED_SOCKET + 1);
}

static int spawn(const struct os_command *command, char *const *environment, const int ends[ENDS],
                 pid_t *pid) {
    /* posix_spawn may report a failed exec only as the status 127, as it does under qemu. */
    if (*command->arguments[0] == '/' && access(command->arguments[0], X_OK) != 0)
        return errno;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    short flags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = plan_descriptors(&actions, &flags, ends);
    posix_spawnattr_setflags(&attributes, flags);
    if (!failure && access(command->directory, X_OK) == 0)
        failure = posix_spawn_file_actions_addchdir_np(&actions, command->directory);
    if (!failure)
        failure = posix_spawnp(pid, command->arguments[0], &actions, &attributes,
                               command->arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* This holds the lock, so that no fork copies an end that is not yet listed. */
int os_spawn(const struct os_command *command, char *const *environment, struct os_child *child) {
    int ends[ENDS] = {-1, -1, -1, -1, -1, -1};
    lock_privates();
    int failure = open_ends(ends) ? spawn(command, environment, ends, &child->pid) : errno;
    for (size_t i = 0; i < ENDS; i++)
        if (ends[i] >= 0 && (failure || i % 2))
            close(ends[i]);
    make_private(&child->handle, failure ? -1 : layer_open_process(child->pid));
    make_private(&child->socket, failure ? -1 : ends[OUR_SOCKET]);
    make_private(&child->outputs[OS_STDOUT], failure ? -1 : ends[OUR_STDOUT]);
    make_private(&child->outputs[OS_STDERR], failure ? -1 : ends[OUR_STDERR]);
    unlock_privates();
    return failure;
}

void os_child_close(struct os_child *child) {
    os_private_close(&child->handle);
    os_private_close(&child->socket);
    os_private_close(&child->outputs[OS_STDOUT]);
    os_private_close(&child->outputs[OS_STDERR]);
}

bool os_inherit_socket(struct os_private *socket) {
    struct sockaddr address = {0};
    socklen_t size = sizeof address;
    bool is_link = getsockname(INHERITED_SOCKET, &address, &size) == 0 &&
                   address.sa_family == AF_UNIX && layer_prepare_socket(INHERITED_SOCKET);
    /* A stopped worker could not notice that its host has died. */
    if (is_link)
        layer_continue_when_orphaned();
    lock_privates();
    make_private(socket, is_link ? os_move_high(INHERITED_SOCKET) : -1);
    unlock_privates();
    return socket->fd >= 0;
}

pid_t os_process_id(void) { return getpid(); }

/* NULL for a signal that POSIX does not name. */
static const char *signal_name(int number) {
#define NAME(signal) [signal] = #signal
    static const char *const names[] = {
        NAME(SIGABRT), NAME(SIGALRM), NAME(SIGBUS),    NAME(SIGFPE),  NAME(SIGHUP),
        NAME(SIGILL),  NAME(SIGINT),  NAME(SIGKILL),   NAME(SIGPIPE), NAME(SIGPROF),
        NAME(SIGQUIT), NAME(SIGSEGV), NAME(SIGSYS),    NAME(SIGTERM), NAME(SIGTRAP),
        NAME(SIGUSR1), NAME(SIGUSR2), NAME(SIGVTALRM), NAME(SIGXCPU), NAME(SIGXFSZ)};
    return (size_t)number < LENGTH_OF(names) ? names[number] : NULL;
}

/* Leaves the child to be reaped. macOS also reports one that has only stopped, and goes on
 * reporting it until that news is taken. */
static int await_end(pid_t pid, siginfo_t *info) {
    for (;;) {
        int result = waitid(P_PID, (id_t)pid, info, WEXITED | WNOWAIT);
        if (result == 0 && (info->si_code == CLD_STOPPED || info->si_code == CLD_CONTINUED))
            waitid(P_PID, (id_t)pid, info, WSTOPPED | WCONTINUED | WNOHANG);
        else if (result == 0 || errno != EINTR)
            return result;
    }
}

bool os_await_exit(const struct os_child *child, char *how, size_t size) {
    siginfo_t info = {0};
    int result = await_end(child->pid, &info);
    if (result) /* the process ignores SIGCHLD, or reaps every child itself */
        (void)snprintf(how, size, "has ended, and something else took its status");
    else if (info.si_code == CLD_EXITED)
        (void)snprintf(how, size, "exited with status %d", info.si_status);
    else if (signal_name(info.si_status))
        (void)snprintf(how, size, "was killed by signal %d (%s)", info.si_status,
                       signal_name(info.si_status));
    else
        (void)snprintf(how, size, "was killed by signal %d", info.si_status);
    return !result;
}

void os_reap(const struct os_child *child) { waitpid(child->pid, NULL, WNOHANG); }

/* Without a handle, the pid is safe to use only while the child is not reaped. A session's leader
 * cannot leave its group. */
void os_kill_child(const struct os_child *child) {
    if (child->handle.fd >= 0 && layer_kill_group(child->handle.fd))
        return;
    if (waitid(P_PID, (id_t)child->pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(-child->pid, SIGKILL);
}

void os_kill_own_group(void) { kill(0, SIGKILL); }

static ssize_t count_or_end(ssize_t result) {
    return result > 0 ? result : result < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

union one_file {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

/* The length leaves out the padding, in which a second descriptor would fit. */
static struct msghdr message_of(struct iovec *bytes, union one_file *file) {
    return (struct msghdr){.msg_iov = bytes,
                           .msg_iovlen = 1,
                           .msg_control = file,
                           .msg_controllen = file ? CMSG_LEN(sizeof(int)) : 0};
}

ssize_t os_send(int socket, const void *data, size_t size, int file) {
    union one_file control = {.header = {.cmsg_len = CMSG_LEN(sizeof file),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    struct iovec bytes = {(void *)data, size};
    struct msghdr message = message_of(&bytes, file == OS_NO_FILE ? NULL : &control);
    ssize_t result = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    /* This user has too many files on their way, and nothing signals that some have arrived. */
    if (result < 0 && errno == ETOOMANYREFS)
        return poll(NULL, 0, 1), 0;
    return count_or_end(result);
}

ssize_t os_receive(int socket, void *buffer, size_t size, int *file) {
    union one_file control = {0};
    struct iovec bytes = {buffer, size};
    struct msghdr message = message_of(&bytes, &control);
    ssize_t count = count_or_end(recvmsg(socket, &message, layer_receive_flags));
    *file = message.msg_flags & MSG_CTRUNC ? OS_LOST_FILE : OS_NO_FILE;
    if (control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN(sizeof *file))
        memcpy(file, CMSG_DATA(&control.header), sizeof *file);
    return count;
}

bool os_await_socket(int socket, bool wants_to_send, const struct os_flag *flag, int64_t deadline) {
    struct pollfd watched[] = {{.fd = socket, .events = wants_to_send ? POLLIN | POLLOUT : POLLIN},
                               {.fd = flag->fd, .events = POLLIN}};
    layer_poll(watched, LENGTH_OF(watched), deadline);
    if (watched[1].revents && !os_flag_lower(flag)) /* or this would never sleep again */
        os_stop_receiving(socket);
    return watched[0].revents & ~POLLOUT;
}

void os_await_input(int fd) {
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) < 0 && errno == EINTR) {
    }
}

size_t os_count_unread(int fd) {
    int count = 0;
    return ioctl(fd, FIONREAD, &count) == 0 ? (size_t)count : 0;
}

void os_write_output(enum os_output output, const void *data, size_t size) {
    int fd = output == OS_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    for (const char *at = data, *end = at + size; at < end && is_standard_output(fd);) {
        ssize_t count = count_or_end(write(fd, at, (size_t)(end - at)));
        if (count < 0)
            return;
        if (!count)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        at += count;
    }
}
