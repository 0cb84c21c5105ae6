/* A pool of workers. Each place in it has a thread, which starts a process, runs its link, and
 * replaces it. One lock guards every pool; release no object and open no reader under it. */
#ifndef FLOW_POOL_H
#define FLOW_POOL_H

#include "link/link.h"
#include "protocol/job.h"
#include "run/object.h"
#include "source/lent.h"

/* The data of an object that stands for one in each worker: the pool's root, or a load's result. */
struct replicated {
    struct pool_of_workers *pool;
    struct node in_pool;
    uint64_t id;
    flow_publisher *call; /* that makes an instance; NULL for the root */
    flow_error *error;    /* why that has failed, the first time round */
    bool is_established;  /* from then on, a worker that cannot make it cannot start */
    flow_object *instances[];
};

struct worker {
    struct pool_of_workers *pool;
    size_t index;
    flow_worker_state state;
    pid_t pid;
    int64_t restarts;
    struct link *link;            /* while its process runs */
    const flow_port *ending_port; /* then, until its objects know why they are lost */
    flow_error *failure;          /* of its last start, unless that succeeded */
    int64_t failure_time;
    atomic_bool has_news;
};

struct pool_of_workers {
    refcount refs;
    unsigned generation;
    struct os_command command; /* a replacement starts where the first did */
    const char *advice;        /* static, for a command that does not start; or NULL */
    int64_t kill_after;
    struct node in_process;
    struct node replicated; /* oldest first, and so the root */
    struct replicated *root;
    uint64_t last_id;
    struct node jobs; /* that wait for any change */
    bool is_stopping;
    int64_t stop_time; /* when running streams are cancelled */
    size_t count;
    struct worker workers[];
};

/* ---- pool.c ---- */

/* As flow_workers_start. */
flow_status pool_start(const flow_workers_options *options, const char *advice,
                       flow_object **workers);

void pool_lock(void);
void pool_unlock(void);
void pool_release(struct pool_of_workers *pool);

/* Under the lock: wakes the pool's jobs and threads. */
void pool_notify(struct pool_of_workers *pool);

/* Under the lock: waits for any pool's notification. */
void pool_wait(int64_t deadline);

/* Whether this process is exiting, when no subscriber must be called any more. */
bool pool_is_exiting(void);

static inline bool pool_is_inherited(const struct pool_of_workers *pool) {
    return pool->generation != os_generation();
}

/* Under the lock: has `job` woken by the next change if it `waits`, and by none otherwise. */
void pool_enlist(struct pool_of_workers *pool, struct job *job, bool waits);

/* ---- replicated.c ---- */

/* It is not yet in the pool's list. Borrows `call`. */
struct replicated *replicated_new(struct pool_of_workers *pool, flow_publisher *call);
void replicated_free(void *data);

/* Takes `replicated`. */
flow_object *replicated_object(struct replicated *replicated, const char *type);

/* NULL for any other object. */
struct replicated *replicated_of(const flow_object *object);

/* Under the lock: `call` as it is made in one worker, and with `first` as its first object unless
 * that is NULL. With no `worker` it is yet to be routed. */
flow_publisher *call_in(const struct worker *worker, const flow_publisher *call,
                        flow_object *first);

/* Under the lock: why new work cannot wait for a worker, given when it came; or NULL. */
flow_error *pool_refusal(struct pool_of_workers *pool, int64_t arrival);

/* ---- supervise.c ---- */

/* The thread of one worker, its `argument`. It holds a reference to the pool. */
void *supervise(void *argument);

#endif
