/* A worker's process. One thread waits for its end, and another passes its standard error on. */
#ifndef FLOW_CHILD_H
#define FLOW_CHILD_H

#include "os/process.h"

struct child;

/* NULL with a new `*child`, or else a new error. */
flow_error *child_start(const struct os_command *command, struct child **result);

pid_t child_pid(const struct child *child);

/* It reads as closed once the process has ended, even if another process still holds its end. */
int child_socket(const struct child *child);
void child_close_socket(struct child *child);

/* Whether it has ended by then. Its process group ends with it. */
bool child_await_exit(struct child *child, int64_t deadline);
void child_kill(struct child *child);

/* Once it has ended, gives its last output a moment to be passed on. */
void child_await_output(struct child *child);

/* A new FLOW_ELOST error, with what the process last wrote to standard error. `what` is as in "sent
 * a malformed frame", or NULL for how it has ended. */
flow_error *child_describe(struct child *child, const char *what, bool is_starting);

void child_release(struct child *child);

#endif
