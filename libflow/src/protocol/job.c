#include "protocol/job.h"

void job_start(flow_publisher *publisher, flow_writer *writer, size_t size,
               bool (*run)(struct task *task)) {
    struct task *task;
    flow_status status = task_new(size, run, &task);
    if (status != FLOW_OK) {
        writer_refuse(writer, error_of_setup(status));
        return;
    }
    struct job *job = (struct job *)task;
    job->publisher = flow_publisher_retain(publisher);
    job->writer = writer;
    task_retain(task); /* a cancel may run it to its end before it is woken here */
    writer_watch_cancel_task(writer, task);
    task_wake(task);
    task_release(task);
}

flow_window job_window(const struct job *job) {
    struct pipe *pipe = pipe_of_writer(job->writer);
    return (flow_window){smaller(pipe->window_items, job->publisher->window.items),
                         smaller(pipe->window_bytes, job->publisher->window.bytes)};
}

bool job_open_input(struct job *job, flow_demand demand) {
    if (job->input)
        return true;
    flow_window window = job_window(job);
    if (flow_reader_open(job->publisher->upstream, &window, demand, &job->input) != FLOW_OK)
        flow_writer_finish(job->writer, &error_no_memory);
    return job->input != NULL;
}

bool job_wake_at(struct job *job, int64_t time) {
    bool set = task_wake_at(&job->task, time);
    if (!set)
        flow_writer_finish(job->writer, &error_no_thread);
    return set;
}

bool job_end(struct job *job) {
    flow_reader_close(job->input);
    flow_publisher_release(job->publisher);
    flow_writer_close(job->writer);
    return true;
}
