/* Child processes, and the sockets that join them to their parents. */
#ifndef FLOW_PROCESS_H
#define FLOW_PROCESS_H

#include "os/os.h"
#include <limits.h>

/* A descriptor that a forked child does not keep, so that its peer sees it close. */
struct os_private {
    int fd;
    struct node node;
};

/* Harmless if it is closed already. */
void os_private_close(struct os_private *descriptor);

struct os_command {
    char **words, **environment;
    char directory[PATH_MAX]; /* if it is empty or gone, the present one serves */
};

/* Makes its directory the present one. */
void os_note_directory(struct os_command *command);

/* Runs a command in a process group of its own, with default signals, no input, `socket` as its
 * descriptor 3, and a pipe as its standard error. Returns 0 or an errno. */
int os_spawn(const struct os_command *command, struct os_private *socket, struct os_private *errors,
             pid_t *pid);

/* In that child: takes the socket over. False if there is none. */
bool os_inherit_socket(struct os_private *socket);

/* Renumbers a descriptor, so that code which closes it by mistake is unlikely to open a file of its
 * own in its place. Takes `fd`; -1 on failure. */
int os_move_high(int fd);

char *const *os_environment(void);
pid_t os_process_id(void);

/* Waits until a child has ended, and says how, as in "was killed by SIGSEGV". Its pid is not given
 * to another process until os_reap. */
void os_await_exit(pid_t pid, char *how, size_t size);
void os_reap(pid_t pid);

/* Kills a process and its group; 0 means this one's. */
void os_kill_group(pid_t pid);

/* These never block. The result is a count, which is 0 if they would; or -1 at the end. */
ssize_t os_send(int socket, const void *data, size_t size);
ssize_t os_receive(int socket, void *buffer, size_t size);

/* What has arrived can still be received, and then the end follows. */
void os_stop_receiving(int socket);

/* Waits until `socket` is readable, or writable if that is wanted, or `flag` is raised. Lowers the
 * flag, and returns whether a receive has something to say. */
bool os_await_socket(int socket, bool wants_to_send, int flag, int64_t deadline);

void os_write_error(const void *data, size_t size);

#endif
