/* The process-wide names under which runtimes find each other's objects. */
#include "os/os.h"

struct entry {
    struct entry *next;
    flow_object *object;
    char name[];
};

static os_lock lock;
static struct entry *entries;

static void lock_names(void) { os_lock_acquire(&lock); }
static void unlock_names(void) { os_lock_release(&lock); }
__attribute__((constructor)) static void watch_forks(void) {
    os_at_fork(lock_names, unlock_names, unlock_names);
}

static struct entry *find(const char *name) {
    struct entry *entry = entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

static struct entry *add(const char *name) {
    size_t size = strlen(name) + 1;
    struct entry *entry = malloc(sizeof *entry + size);
    if (!entry)
        return NULL;
    *entry = (struct entry){.next = entries};
    memcpy(entry->name, name, size);
    return entries = entry;
}

flow_status flow_object_register(const char *name, flow_object *object) {
    lock_names();
    struct entry *entry = find(name);
    entry = entry ? entry : add(name);
    flow_object *replaced = entry ? entry->object : NULL;
    if (entry)
        entry->object = flow_object_retain(object);
    unlock_names();
    flow_object_release(replaced);
    return entry ? FLOW_OK : FLOW_ENOMEM;
}

flow_object *flow_object_lookup(const char *name) {
    lock_names();
    struct entry *entry = find(name);
    flow_object *object = entry ? flow_object_retain(entry->object) : NULL;
    unlock_names();
    return object;
}
