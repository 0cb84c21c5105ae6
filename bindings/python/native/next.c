/* Next: what `async for` awaits. It has no frame, so the traceback of a cancelled task does not
 * keep the reader, and with it the stream, alive. */
#include "native.h"

typedef struct {
    PyObject ob_base;
    Reader *reader;
} Next;

PyObject *next_new(PyObject *reader) {
    Next *self = PyObject_New(Next, next_type);
    if (self)
        self->reader = (Reader *)Py_NewRef(reader);
    return (PyObject *)self;
}

static PyObject *close_next(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    Py_CLEAR(((Next *)self)->reader);
    Py_RETURN_NONE;
}

static PySendResult resume(Reader *reader, PyObject **result) {
    if (UNLIKELY(!reader->has_seen_loop)) {
        if (!(*result = PyObject_CallMethod((PyObject *)reader, "_require_loop", NULL)))
            return PYGEN_ERROR;
        Py_DECREF(*result);
        reader->has_seen_loop = true;
    }
    if (loop_turn_is_over(&reader->loop_turn)) {
        *result = Py_NewRef(Py_None); /* asyncio runs the task again in its next round */
        return PYGEN_NEXT;
    }
    int status = reader_read(reader, FLOW_BRIEFLY, result);
    if (status == FLOW_OK)
        return PYGEN_RETURN;
    if (status == FLOW_END)
        PyErr_SetNone(PyExc_StopAsyncIteration);
    const char *park = status == FLOW_TIMEOUT ? "_park" : reader->exiting ? "_park_forever" : NULL;
    if (park)
        PyErr_Clear();
    *result = park ? PyObject_CallMethod((PyObject *)reader, park, NULL) : NULL;
    return *result ? PYGEN_NEXT : PYGEN_ERROR;
}

static PySendResult send_directly(PyObject *object, PyObject *Py_UNUSED(value), PyObject **result) {
    Next *self = (Next *)object;
    if (!self->reader) {
        *result = PyErr_Format(PyExc_RuntimeError, "this read was awaited already");
        return PYGEN_ERROR;
    }
    PyObject *reader = Py_NewRef((PyObject *)self->reader);
    PySendResult outcome = resume(self->reader, result);
    if (outcome != PYGEN_NEXT)
        Py_CLEAR(self->reader);
    Py_DECREF(reader);
    return outcome;
}

static PyObject *send_value(PyObject *self, PyObject *value) {
    PyObject *result;
    if (send_directly(self, value, &result) != PYGEN_RETURN)
        return result;
    PyObject *stop = PyObject_CallFunctionObjArgs(PyExc_StopIteration, result, NULL);
    Py_DECREF(result);
    return raise_object(stop);
}

static PyObject *iterate(PyObject *self) { return send_value(self, Py_None); }

static PyObject *throw_into(PyObject *self, PyObject *args) {
    PyObject *type;
    PyObject *value = NULL;
    PyObject *traceback;
    if (!PyArg_UnpackTuple(args, "throw", 1, 3, &type, &value, &traceback))
        return NULL;
    Py_CLEAR(((Next *)self)->reader);
    if (PyExceptionInstance_Check(type))
        return raise_object(Py_NewRef(type));
    PyErr_SetObject(type, value);
    return NULL;
}

static void deallocate(PyObject *self) {
    Py_XDECREF((PyObject *)((Next *)self)->reader);
    PyObject_Free(self);
    Py_DECREF(next_type);
}

static PyMethodDef methods[] = {
    {"send", send_value, METH_O},
    {"throw", throw_into, METH_VARARGS},
    {"close", close_next, METH_NOARGS},
    {NULL},
};

static PyType_Slot slots[] = {
    {Py_am_await, PyObject_SelfIter},
    {Py_am_send, send_directly},
    {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, iterate},
    {Py_tp_methods, methods},
    {Py_tp_dealloc, deallocate},
    {0},
};

PyType_Spec next_spec = {"libflow._native.Next", sizeof(Next), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                         slots};
