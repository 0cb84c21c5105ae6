/* The constructors of the core's that take items. */
#include "native.h"

PyObject *py_port_publisher(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *source;
    PyObject *call;
    if (!PyArg_ParseTuple(args, "sO!O", &name, object_type, &source, &call))
        return NULL;
    struct encoder encoder;
    flow_item item;
    encoder_init(&encoder, false);
    bool has_call = call != Py_None;
    bool encoded = !has_call || encode_item(&encoder, call, CALL_DEPTH, 0, &item);
    flow_object *object = encoded ? object_handle(source) : NULL;
    flow_publisher *publisher = flow_port_publisher(name, object, has_call ? &item : NULL);
    encoder_clear(&encoder);
    return object ? address_or_no_memory(publisher) : NULL;
}

static PyObject *call_factory(const char *library, const char *symbol, const flow_item *arguments,
                              size_t count) {
    flow_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    flow_publisher *publisher = flow_native(library, symbol, arguments, count, &error);
    PyEval_RestoreThread(thread);
    if (publisher)
        return PyLong_FromVoidPtr(publisher);
    PyObject *exception = call_hook(HOOK_FROM_CORE, "(N)", PyLong_FromVoidPtr(error));
    flow_error_release(error);
    return raise_object(exception);
}

PyObject *py_native_publisher(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *library;
    const char *symbol;
    PyObject *values;
    if (!PyArg_ParseTuple(args, "ysO!", &library, &symbol, &PyTuple_Type, &values))
        return NULL;
    Py_ssize_t count = PyTuple_Size(values);
    struct encoder *encoders = calloc((size_t)count + 1, sizeof *encoders);
    flow_item *items = calloc((size_t)count + 1, sizeof *items);
    bool encoded = (encoders && items) || PyErr_NoMemory();
    Py_ssize_t begun = 0;
    for (; encoded && begun < count; begun++) {
        encoder_init(&encoders[begun], false);
        encoded = encode_item(&encoders[begun], PyTuple_GetItem(values, begun), CALL_DEPTH, begun,
                              &items[begun]);
    }
    PyObject *publisher = encoded ? call_factory(library, symbol, items, (size_t)count) : NULL;
    while (begun)
        encoder_clear(&encoders[--begun]);
    free(encoders);
    free(items);
    return publisher;
}
