/* Arrow batches, from and to capsules. */
#include "arrow.h"

#define DEFINE_CAPSULE(kind, name, structure)                                                      \
    static void kind##_capsule_destroy(PyObject *capsule) {                                        \
        struct structure *held = PyCapsule_GetPointer(capsule, name);                              \
        if (held->release)                                                                         \
            held->release(held);                                                                   \
        free(held);                                                                                \
    }                                                                                              \
                                                                                                   \
    PyObject *kind##_capsule_new(struct structure **held) {                                        \
        if (!(*held = calloc(1, sizeof **held)))                                                   \
            return PyErr_NoMemory();                                                               \
        PyObject *capsule = PyCapsule_New(*held, name, kind##_capsule_destroy);                    \
        if (!capsule)                                                                              \
            free(*held);                                                                           \
        return capsule;                                                                            \
    }

DEFINE_CAPSULE(schema, "arrow_schema", ArrowSchema)
DEFINE_CAPSULE(array, "arrow_array", ArrowArray)
DEFINE_CAPSULE(stream, "arrow_array_stream", ArrowArrayStream)

static PyObject *capsule_pair_new(struct ArrowSchema **schema, struct ArrowArray **array) {
    PyObject *first = schema_capsule_new(schema);
    return first ? Py_BuildValue("(NN)", first, array_capsule_new(array)) : NULL;
}

/* The structures stay in their capsules, which `owner` holds. So whatever their release needs,
 * such as the GIL, it runs on a thread of Python's. */
PyObject *py_arrow_new(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsules[2];
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "(OO)O!", &capsules[0], &capsules[1], object_type, &owner))
        return NULL;
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    struct ArrowArray *array = schema ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (!array)
        return NULL;
    if (!schema->release || (!array->release && array->n_buffers))
        return PyErr_Format(PyExc_ValueError, "its Arrow capsules were consumed already");
    flow_object *object = flow_arrow_new(schema, array, object_handle(owner));
    PyObject *batch = object ? object_to_python(object) : PyErr_NoMemory();
    flow_object_release(object);
    return batch;
}

PyObject *py_arrow_export(PyObject *Py_UNUSED(module), PyObject *batch) {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    PyObject *pair = capsule_pair_new(&schema, &array);
    flow_object *object = pair ? object_handle(batch) : NULL;
    if (object && flow_arrow_export(object, schema, array) == FLOW_OK)
        return pair;
    Py_XDECREF(pair);
    return object ? PyErr_NoMemory() : NULL;
}

/* The capsules of a stream's next batch, and whether it has ended. If so they have no rows. */
PyObject *py_arrow_pull(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (stream && !stream->release)
        return PyErr_Format(PyExc_ValueError, "this Arrow stream was consumed already");
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    PyObject *pair = stream ? capsule_pair_new(&schema, &array) : NULL;
    if (!pair)
        return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    int failure = stream->get_schema(stream, schema);
    failure = failure ? failure : stream->get_next(stream, array);
    PyEval_RestoreThread(thread);
    if (!failure && !array->release)
        *array = (struct ArrowArray){0};
    if (!failure)
        return Py_BuildValue("(NN)", pair, PyBool_FromLong(!array->release));
    Py_DECREF(pair);
    const char *message = stream->get_last_error(stream);
    return PyErr_Format(PyExc_OSError, "the Arrow stream failed: %s",
                        message ? message : strerror(failure)); // NOLINT(concurrency-mt-unsafe)
}
