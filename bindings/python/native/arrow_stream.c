/* An iterator as an ArrowArrayStream: a batch that only gives the schema, and then the batches to
 * deliver. Its consumer calls from any thread, with or
 * without the GIL; reading through Python means that a wait never holds it. */
#include "arrow.h"

#include <errno.h>

struct exported {
    flow_object *iterator; /* lent, so that a release needs no GIL */
    flow_object *first;    /* gives the schema */
    bool started;
    char *error;
};

static bool same_text(const char *a, const char *b) { return !strcmp(a ? a : "", b ? b : ""); }

enum { NULLABLE = 2 };

static bool misfit(const struct ArrowSchema *field, const char *how) {
    PyErr_Format(PyExc_ValueError,
                 "a batch has another schema than the first: field '%s' %s; cast them to one",
                 field->name ? field->name : "", how);
    return false;
}

static bool has_nulls(const struct ArrowArray *array) {
    const uint8_t *valid = array->null_count < 0 && array->n_buffers ? array->buffers[0] : NULL;
    for (int64_t i = array->offset; valid && i < array->offset + array->length; i++)
        if (!(valid[i / 8] >> i % 8 & 1))
            return true;
    return array->null_count > 0;
}

/* The consumer reads the buffers as the first batch's type. `field` is the nearest with a name. */
static bool fits(const struct ArrowSchema *field, const struct ArrowSchema *first,
                 const struct ArrowSchema *type, const struct ArrowArray *array) {
    if (!same_text(first->format, type->format) || first->n_children != type->n_children ||
        !first->dictionary != !type->dictionary || (first->flags ^ type->flags) & ~NULLABLE)
        return misfit(field, "has another type");
    if (type->flags & ~first->flags & NULLABLE && has_nulls(array))
        return misfit(field, "was not null, and now has nulls");
    for (int64_t i = 0; i < first->n_children; i++) {
        const struct ArrowSchema *child = first->children[i];
        if (!same_text(child->name, type->children[i]->name))
            return misfit(child, "is missing from its place");
        if (!fits(child, child, type->children[i], array->children[i]))
            return false;
    }
    return !first->dictionary ||
           fits(field, first->dictionary, type->dictionary, array->dictionary);
}

static bool check_schema(flow_object *first, flow_object *batch) {
    struct ArrowSchema schemas[2] = {0};
    struct ArrowArray array = {0};
    bool exported = flow_arrow_export(first, &schemas[0], NULL) == FLOW_OK &&
                    flow_arrow_export(batch, &schemas[1], &array) == FLOW_OK;
    bool is_fit =
        exported ? fits(&schemas[0], &schemas[0], &schemas[1], &array) : PyErr_NoMemory() != NULL;
    for (int i = 0; i < 2; i++)
        if (schemas[i].release)
            schemas[i].release(&schemas[i]);
    if (array.release)
        array.release(&array);
    return is_fit;
}

/* A new reference, or NULL at the end or with an exception. */
static flow_object *read_batch(const struct exported *exported) {
    PyObject *iterator = object_to_python(exported->iterator);
    PyObject *item = iterator ? PyIter_Next(iterator) : NULL;
    flow_object *batch = item ? object_handle(item) : NULL;
    if (batch && exported->first && !check_schema(exported->first, batch))
        batch = NULL;
    batch = batch ? flow_object_retain(batch) : NULL;
    Py_XDECREF(item);
    Py_XDECREF(iterator);
    return batch;
}

static void keep_error(struct exported *exported) {
    PyObject *exception = take_exception();
    PyObject *name = PyType_GetName(Py_TYPE(exception));
    PyObject *text = name ? PyUnicode_FromFormat("%U: %S", name, exception) : NULL;
    PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "replace") : NULL;
    exported->error = strdup(bytes ? PyBytes_AsString(bytes) : "the stream failed");
    Py_XDECREF(bytes);
    Py_XDECREF(text);
    Py_XDECREF(name);
    Py_DECREF(exception);
    PyErr_Clear();
}

static int pull(struct exported *exported, flow_object **batch) {
    *batch = NULL;
    if (exported->error || !Py_IsInitialized())
        return EIO;
    PyGILState_STATE gil = PyGILState_Ensure();
    *batch = read_batch(exported);
    bool failed = PyErr_Occurred();
    if (failed)
        keep_error(exported);
    PyGILState_Release(gil);
    return failed ? EIO : 0;
}

static int start(struct exported *exported) {
    if (exported->started)
        return exported->error ? EIO : 0;
    exported->started = true;
    return pull(exported, &exported->first);
}

static void release_empty_schema(struct ArrowSchema *schema) { schema->release = NULL; }

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    struct exported *exported = stream->private_data;
    int failure = start(exported);
    if (exported->first)
        return flow_arrow_export(exported->first, schema, NULL) == FLOW_OK ? 0 : ENOMEM;
    if (!failure)
        *schema = (struct ArrowSchema){"+s", "", .release = release_empty_schema};
    return failure;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    struct exported *exported = stream->private_data;
    flow_object *batch = NULL;
    int failure = start(exported);
    if (exported->first)
        failure = pull(exported, &batch);
    array->release = NULL;
    if (batch && flow_arrow_export(batch, NULL, array) != FLOW_OK)
        failure = ENOMEM;
    flow_object_release(batch);
    return failure;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((struct exported *)stream->private_data)->error;
}

static void release(struct ArrowArrayStream *stream) {
    struct exported *exported = stream->private_data;
    flow_object_release(exported->iterator);
    flow_object_release(exported->first);
    free(exported->error);
    free(exported);
    stream->release = NULL;
}

PyObject *py_arrow_stream(PyObject *Py_UNUSED(module), PyObject *iterator) {
    struct ArrowArrayStream *stream;
    PyObject *capsule = stream_capsule_new(&stream);
    struct exported *exported = capsule ? calloc(1, sizeof *exported) : NULL;
    if (!exported) {
        Py_XDECREF(capsule);
        return PyErr_NoMemory();
    }
    exported->iterator = flow_object_retain(object_handle(iterator));
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, exported};
    return capsule;
}
