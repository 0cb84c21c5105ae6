/* The native half of org.libflow.core.Core. */
#ifndef FLOW_JNI_SHIM_H
#define FLOW_JNI_SHIM_H

#include <flow.h>
#include <org_libflow_core_Core.h>
#include <stdlib.h>
#include <string.h>

#define NATIVE(result, name, ...)                                                                  \
    JNIEXPORT result JNICALL Java_org_libflow_core_Core_##name(                                    \
        JNIEnv *env __attribute__((unused)), jclass core __attribute__((unused)), ##__VA_ARGS__)

#define LENGTH_OF(array) ((jsize)(sizeof(array) / sizeof((array)[0])))

static inline void *pointer(jlong handle) {
    return (void *)(intptr_t)handle; // NOLINT(performance-no-int-to-ptr)
}

static inline jlong handle(const void *address) { return (jlong)(intptr_t)address; }

static inline void free_copy(void *variable) { free(*(void **)variable); }

/* Frees the variable's memory at the end of its block. */
#define SCOPED __attribute__((cleanup(free_copy)))

/* A copy that ends in a NUL; NULL for a null array, or without memory. */
char *copy_bytes(JNIEnv *env, jbyteArray array);

jbyteArray new_bytes(JNIEnv *env, const void *data, size_t size);
jlongArray new_longs(JNIEnv *env, const jlong *values, jsize count);

/* Java holds errors and publishers as objects. Boxing takes; unboxing borrows. 0 is NULL. */
static inline jlong box(flow_publisher *publisher) { return handle(flow_publisher_box(publisher)); }
jlong box_error(flow_error *error);
flow_error *unbox_error(jlong box);
flow_publisher *unbox_publisher(jlong box);

#endif
