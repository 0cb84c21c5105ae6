/* One subscription to a publisher that fills its pipe from a task. The task is woken by cancel, and
 * by whatever else it watches. */
#ifndef FLOW_JOB_H
#define FLOW_JOB_H

#include "protocol/publisher.h"

struct job {
    struct task task;
    flow_publisher *publisher;
    flow_writer *writer;
    flow_reader *input; /* see job_open_input */
};

/* Runs `run` on a zeroed structure of `size` bytes that starts with its job. Takes `writer`. */
void job_start(flow_publisher *publisher, flow_writer *writer, size_t size,
               bool (*run)(struct task *task));

/* For the job's inputs: it reads no further ahead than its own subscriber does. */
flow_window job_window(const struct job *job);

/* Subscribes to the publisher's upstream, unless it has. False, with the stream failed, if not. */
bool job_open_input(struct job *job, flow_demand demand);

/* Wakes the job at `time`. False, with the stream failed, if that cannot be done. */
bool job_wake_at(struct job *job, int64_t time);

static inline bool job_is_over(struct job *job) {
    return pipe_writer_status(pipe_of_writer(job->writer)) != FLOW_OK;
}

/* Closes both ends, and returns true for the task to return. */
bool job_end(struct job *job);

#endif
