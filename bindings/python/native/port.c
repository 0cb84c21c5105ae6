/* Port: events for Python, and the loans by which the core holds Python's objects. A loan's token
 * is the object's address, and stands for one reference. */
#include "native.h"

typedef struct {
    PyObject ob_base;
    flow_port *port;
} Port;

flow_port *home_port;

flow_port *port_handle(PyObject *self) { return ((Port *)self)->port; }

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(names)) {
    Port *self = (Port *)PyType_GenericAlloc(type, 0);
    if (self && !(self->port = flow_port_new())) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    return (PyObject *)self;
}

static void deallocate(PyObject *self) {
    if (port_handle(self) == home_port)
        home_port = NULL;
    flow_port_close(port_handle(self));
    free_instance(self);
}

static PyObject *lend(PyObject *self, PyObject *args) {
    PyObject *value;
    const char *type;
    if (!PyArg_ParseTuple(args, "Os", &value, &type))
        return NULL;
    home_port = port_handle(self);
    flow_object *object = flow_object_lend(home_port, (uintptr_t)value, type);
    if (object)
        Py_INCREF(value);
    return address_or_no_memory(object);
}

static PyObject *loan_of(const flow_event *event) {
    return (PyObject *)(uintptr_t)event->token; // NOLINT(performance-no-int-to-ptr)
}

/* Takes `error`. */
static PyObject *exception_of(flow_error *error) {
    PyObject *exception = call_hook(HOOK_FROM_CORE, "(N)", PyLong_FromVoidPtr(error));
    flow_error_release(error);
    return exception;
}

static PyObject *describe(const flow_event *event) {
    if (event->kind == FLOW_EVENT_ERROR)
        return exception_of(event->error);
    if (event->kind == FLOW_EVENT_RELEASE)
        return Py_BuildValue("(NO)", loan_of(event), Py_None);
    if (event->kind != FLOW_EVENT_SUBSCRIBE)
        return PyLong_FromUnsignedLongLong(event->token);
    PyObject *source = Py_NewRef(loan_of(event)); /* before a failure can close the writer */
    return Py_BuildValue("(NN)", source, writer_new(event->writer, event->call));
}

/* A listener's token; a lent object, with a writer or with None once it is released; an exception
 * that has nowhere to go; or None. */
static PyObject *take(PyObject *self, PyObject *seconds) {
    int64_t timeout;
    if (!parse_timeout(seconds, &timeout))
        return NULL;
    flow_event event;
    flow_status status = flow_port_take(port_handle(self), &event, 0);
    if (status == FLOW_TIMEOUT && timeout) {
        PyThreadState *thread = PyEval_SaveThread();
        status = flow_port_take(port_handle(self), &event, timeout);
        PyEval_RestoreThread(thread);
    }
    return status == FLOW_OK ? describe(&event) : Py_NewRef(Py_None);
}

static PyObject *get_fileno(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    int fd = flow_port_fd(port_handle(self));
    return fd < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(fd);
}

static PyObject *get_address(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(port_handle(self));
}

static PyMethodDef methods[] = {
    {"lend", lend, METH_VARARGS},
    {"take", take, METH_O},
    {"fileno", get_fileno, METH_NOARGS},
    {NULL},
};

static PyGetSetDef properties[] = {{"address", get_address}, {NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, create},
    {Py_tp_dealloc, deallocate},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec port_spec = {"libflow._native.Port", sizeof(Port), 0, Py_TPFLAGS_DEFAULT, slots};
