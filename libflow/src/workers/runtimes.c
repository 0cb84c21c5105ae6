/* The commands that start Python and the JVM as workers. */
#include "os/process.h"
#include "workers/cluster.h"

struct runtime {
    const char *variable; /* names the executable; may be NULL */
    const char *home;     /* a variable that names the folder with `in_home` */
    const char *in_home;
    const char *on_path;
    flow_error *(*add_arguments)(struct buffer *command, const char *const *path);
    const char *advice;
};

static void append(struct buffer *command, const char *text) {
    put_bytes(command, text, strlen(text));
}

/* The path is made absolute, since a worker may change its working directory. Links are not
 * resolved, so that a replacement follows a link that has been pointed at new code. */
static flow_error *append_path(struct buffer *command, const char *path) {
    struct os_command here;
    os_note_directory(&here);
    int failure = os_check_path(path);
    if (failure)
        return error_format(FLOW_EINVAL, "%s: %s; name the folders and jars of your code", path,
                            os_error_text(failure));
    if (*path != '/' && *here.directory) {
        append(command, here.directory);
        put_byte(command, '/');
    }
    append(command, path);
    return NULL;
}

static flow_error *add_python_arguments(struct buffer *command, const char *const *path) {
    flow_error *error = NULL;
    strings_add_all(command, (const char *[]){"-P", "-m", "libflow._worker", NULL});
    for (; path && *path && !error; path++) {
        error = append_path(command, *path);
        put_byte(command, 0);
    }
    return error;
}

/* The launcher itself expands an entry that ends in a star. */
static flow_error *add_java_arguments(struct buffer *command, const char *const *path) {
    flow_error *error = NULL;
    strings_add(command, "--enable-native-access=ALL-UNNAMED");
    if (path && *path)
        strings_add(command, "-cp");
    for (; path && *path && !error; path++) {
        const char *star = strrchr(*path, '*');
        if (strchr(*path, ':'))
            error = error_format(FLOW_EINVAL, "%s has a colon; give each entry by itself", *path);
        else if (star && !star[1])
            append(command, *path);
        else
            error = append_path(command, *path);
        put_byte(command, path[1] ? ':' : 0);
    }
    strings_add(command, "org.libflow.Worker");
    return error;
}

static const struct runtime python = {
    "LIBFLOW_PYTHON",
    "VIRTUAL_ENV",
    "bin/python",
    "python3",
    add_python_arguments,
    "A Python worker needs CPython 3.11 or later, with libflow-streams installed. Activate that "
    "environment, or name its python as the executable or in LIBFLOW_PYTHON. After pip's --target, "
    "put that folder on PYTHONPATH."};

static const struct runtime jvm = {
    NULL,
    "JAVA_HOME",
    "bin/java",
    "java",
    add_java_arguments,
    "A JVM worker needs Java 17 or later, as the executable, in JAVA_HOME or on the PATH. Its path "
    "must have libflow's jar, which `python -m libflow classpath` prints."};

static const char *variable(const char *name) {
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static void add_executable(struct buffer *command, const struct runtime *runtime,
                           const char *chosen) {
    const char *named = chosen && *chosen ? chosen : variable(runtime->variable);
    const char *home = named ? NULL : variable(runtime->home);
    if (home) {
        append(command, home);
        put_byte(command, '/');
    }
    strings_add(command, named ? named : home ? runtime->in_home : runtime->on_path);
}

static flow_error *start_command(const struct runtime *runtime, const flow_runtime_options *options,
                                 const char *const *command, flow_object **workers) {
    flow_workers_options known = {sizeof known, command,
                                  .count = options->count ? options->count : 1, options->kill_after,
                                  .recycle_above = options->recycle_above};
    struct environment_plan environment = {.changes = options->environment,
                                           options->worker_environments,
                                           options->serial,
                                           larger(os_count_cores() / known.count, 1)};
    flow_status status =
        command ? cluster_start(&known, &environment, runtime->advice, workers) : FLOW_ENOMEM;
    if (status == FLOW_EINVAL)
        return error_format(FLOW_EINVAL,
                            "a pool has 1 to %d workers, and its limits on time and memory cannot "
                            "be negative",
                            FLOW_MAX_WORKERS);
    return status ? error_of_setup(status) : NULL;
}

static flow_object *start(const struct runtime *runtime, const flow_runtime_options *given,
                          flow_error **error) {
    if (given && given->size < sizeof given->size) {
        *error = flow_error_new(FLOW_EINVAL, "the options have no size; set their `size` to "
                                             "sizeof(flow_runtime_options)");
        return NULL;
    }
    flow_runtime_options options;
    table_copy(&options, sizeof options, given);
    struct buffer arguments = {0};
    add_executable(&arguments, runtime, options.executable);
    strings_add_all(&arguments, options.options);
    *error = runtime->add_arguments(&arguments, options.path);
    char **command = strings_finish(&arguments);
    flow_object *workers = NULL;
    if (!*error)
        *error = start_command(runtime, &options, (const char *const *)command, &workers);
    free((void *)command);
    return workers;
}

flow_object *flow_python_start(const flow_runtime_options *options, flow_error **error) {
    return start(&python, options, error);
}

flow_object *flow_jvm_start(const flow_runtime_options *options, flow_error **error) {
    return start(&jvm, options, error);
}
