/* Writer: the pump. A write never gives up the GIL, which is what makes any thread the owner. */
#include "native.h"

enum { STEPS_PER_CLOCK = 256 };

/* Beside the core's statuses: a filter has dropped the item. */
enum { FILTERED = RAISED - 1 };

typedef struct {
    PyObject ob_base;
    flow_writer *writer;
    const flow_item *call;
    PyObject *stages; /* gives a tuple of what a value becomes: one item, or none */
    int64_t sent;
    int users; /* calls that may give up the GIL: they put off a close */
    bool closed;
    struct turn turn;
} Writer;

PyObject *writer_new(flow_writer *writer, const flow_item *call) {
    Writer *self = (Writer *)PyType_GenericAlloc(writer_type, 0);
    if (!self) {
        flow_writer_close(writer);
        return NULL;
    }
    self->writer = writer;
    self->call = call;
    return (PyObject *)self;
}

static void leave(Writer *self) {
    flow_writer *writer = self->writer;
    if (--self->users || !self->closed)
        return;
    self->writer = NULL;
    flow_writer_close(writer);
    Py_CLEAR(self->stages);
}

static PyObject *status_or_raised(int status) {
    return status == RAISED ? NULL : PyLong_FromLong(status);
}

static flow_status wait_for_demand(void *writer, int64_t timeout) {
    return flow_writer_wait(writer, timeout);
}

static int await_demand(Writer *self, int64_t timeout) {
    int status = self->closed ? FLOW_END : flow_writer_wait(self->writer, 0);
    if (status != FLOW_TIMEOUT || !timeout)
        return status;
    self->users++;
    status = share_gil(&self->turn) ? (int)flow_writer_wait(self->writer, FLOW_BRIEFLY) : RAISED;
    if (status == FLOW_TIMEOUT)
        status = wait_without_gil(&self->turn, wait_for_demand, self->writer, timeout);
    leave(self);
    return status;
}

typedef flow_status (*put_fn)(flow_writer *writer, const flow_item *item);

static inline int put_item(Writer *self, const flow_item *item, put_fn put) {
    int status = self->closed ? FLOW_END : put(self->writer, item);
    self->sent += status == FLOW_OK;
    return status;
}

static int put_encoded(Writer *self, PyObject *value, int depth, put_fn put) {
    struct encoder encoder;
    flow_item item;
    encoder_init(&encoder, false);
    bool encoded = encode_item(&encoder, value, depth, self->sent, &item);
    int status = encoded ? put_item(self, &item, put) : RAISED;
    encoder_clear(&encoder);
    return status;
}

static inline int put_converted(Writer *self, PyObject *value, put_fn put) {
    if (PyLong_CheckExact(value)) {
        int overflow;
        flow_item item = {FLOW_INT, .integer = PyLong_AsLongLongAndOverflow(value, &overflow)};
        if (!overflow)
            return put_item(self, &item, put);
    }
    return put_encoded(self, value, 0, put);
}

static int put_staged(Writer *self, PyObject *value, put_fn put) {
    int status = await_demand(self, 0);
    if (status != FLOW_OK && status != FLOW_TIMEOUT)
        return status;
    PyObject *stages = Py_NewRef(self->stages);
    PyObject *items = PyObject_CallFunctionObjArgs(stages, value, NULL);
    Py_DECREF(stages);
    if (!items)
        return RAISED;
    status = PyTuple_Size(items) ? put_converted(self, PyTuple_GetItem(items, 0), put) : FILTERED;
    Py_DECREF(items);
    return status;
}

static inline int put_value(Writer *self, PyObject *value, put_fn put) {
    return UNLIKELY(self->stages) ? put_staged(self, value, put) : put_converted(self, value, put);
}

/* Steps `iterator` once for each item of demand, until either side ends. */
static PyObject *pump(PyObject *object, PyObject *iterator) {
    Writer *self = (Writer *)object;
    iternextfunc step = (iternextfunc)PyType_GetSlot(Py_TYPE(iterator), Py_tp_iternext);
    for (uint64_t steps = 1; await_demand(self, FLOW_FOREVER) == FLOW_OK; steps++) {
        PyObject *value = step(iterator);
        if (!value) {
            if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_StopIteration))
                PyErr_Clear();
            break;
        }
        int status = put_value(self, value, flow_writer_write);
        Py_DECREF(value);
        if ((status != FLOW_OK && status != FILTERED) ||
            (steps % STEPS_PER_CLOCK == 0 && !share_gil(&self->turn)))
            break;
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* For a task: writes, and tells whether it may take the next step without awaiting. */
static PyObject *send_value(PyObject *object, PyObject *value) {
    Writer *self = (Writer *)object;
    if (put_value(self, value, flow_writer_write) == RAISED)
        return NULL;
    return PyBool_FromLong(!self->closed && !loop_turn_is_over(&self->turn) &&
                           flow_writer_wait(self->writer, FLOW_BRIEFLY) == FLOW_OK);
}

static PyObject *write_value(PyObject *self, PyObject *value) {
    return status_or_raised(put_value((Writer *)self, value, flow_writer_write));
}

/* Whether a filter has dropped the value, so that another must be requested. */
static PyObject *push(PyObject *self, PyObject *value) {
    int status = put_value((Writer *)self, value, flow_writer_push);
    return status == RAISED ? NULL : PyBool_FromLong(status == FILTERED);
}

static PyObject *set_stages(PyObject *object, PyObject *stages) {
    Writer *self = (Writer *)object;
    if (!self->stages && !self->closed)
        self->stages = Py_NewRef(stages);
    Py_RETURN_NONE;
}

static PyObject *reply(PyObject *self, PyObject *wrapped) {
    return status_or_raised(put_encoded((Writer *)self, wrapped, RESULT_DEPTH, flow_writer_write));
}

static PyObject *wait_seconds(PyObject *self, PyObject *seconds) {
    int64_t timeout;
    if (!parse_timeout(seconds, &timeout))
        return NULL;
    return status_or_raised(await_demand((Writer *)self, timeout));
}

/* How many items to request, or a negated status. */
static PyObject *claim(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    Writer *self = (Writer *)object;
    int64_t count = 0;
    int status = self->closed ? FLOW_END : flow_writer_claim(self->writer, &count, FLOW_BRIEFLY);
    return PyLong_FromLongLong(status == FLOW_OK ? count : -status);
}

static PyObject *decode_call(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    Writer *self = (Writer *)object;
    if (!self->call || self->closed)
        Py_RETURN_NONE;
    self->users++;
    PyObject *call = decode_item(self->call, CALL_DEPTH, 0);
    leave(self);
    return call;
}

/* Takes the error, if it is not 0. The result is whether the consumer will hear. */
static PyObject *finish(PyObject *object, PyObject *args) {
    Writer *self = (Writer *)object;
    flow_error *error;
    int aborts;
    if (!PyArg_ParseTuple(args, "O&p", parse_address, &error, &aborts))
        return NULL;
    if (self->closed) {
        flow_error_release(error);
        Py_RETURN_FALSE;
    }
    flow_status status = (aborts ? flow_writer_abort : flow_writer_finish)(self->writer, error);
    return PyBool_FromLong(status == FLOW_OK);
}

static PyObject *watch_with(Writer *self, PyObject *args,
                            void (*watch)(flow_writer *, flow_port *, uint64_t)) {
    PyObject *port;
    unsigned long long token;
    if (!PyArg_ParseTuple(args, "O!K", port_type, &port, &token))
        return NULL;
    if (!self->closed)
        watch(self->writer, port_handle(port), token);
    self->turn.start = 0;
    return PyBool_FromLong(!self->closed);
}

static PyObject *watch_demand(PyObject *self, PyObject *args) {
    return watch_with((Writer *)self, args, flow_writer_watch);
}

static PyObject *watch_cancel(PyObject *self, PyObject *args) {
    return watch_with((Writer *)self, args, flow_writer_watch_cancel);
}

static PyObject *follow(PyObject *object, PyObject *args) {
    Writer *self = (Writer *)object;
    Reader *input;
    if (!PyArg_ParseTuple(args, "O!", reader_type, &input))
        return NULL;
    if (!self->closed && input->reader)
        flow_writer_follow(self->writer, input->reader);
    Py_RETURN_NONE;
}

static PyObject *count_dropped(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    Writer *self = (Writer *)object;
    return PyLong_FromLongLong(self->writer ? flow_writer_dropped(self->writer) : 0);
}

static PyObject *close_writer(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    Writer *self = (Writer *)object;
    self->closed = true;
    self->users++;
    leave(self);
    Py_RETURN_NONE;
}

static PyObject *adopt(PyObject *Py_UNUSED(type), PyObject *address) {
    flow_writer *writer;
    return parse_address(address, &writer) ? writer_new(writer, NULL) : NULL;
}

static void deallocate(PyObject *self) {
    flow_writer_close(((Writer *)self)->writer);
    Py_XDECREF(((Writer *)self)->stages);
    free_instance(self);
}

static PyMethodDef methods[] = {
    {"adopt", adopt, METH_O | METH_CLASS},
    {"pump", pump, METH_O},
    {"send", send_value, METH_O},
    {"write", write_value, METH_O},
    {"push", push, METH_O},
    {"set_stages", set_stages, METH_O},
    {"reply", reply, METH_O},
    {"wait", wait_seconds, METH_O},
    {"claim", claim, METH_NOARGS},
    {"call", decode_call, METH_NOARGS},
    {"finish", finish, METH_VARARGS},
    {"watch", watch_demand, METH_VARARGS},
    {"watch_cancel", watch_cancel, METH_VARARGS},
    {"follow", follow, METH_VARARGS},
    {"dropped", count_dropped, METH_NOARGS},
    {"close", close_writer, METH_NOARGS},
    {NULL},
};

static PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_dealloc, deallocate}, {0}};

PyType_Spec writer_spec = {"libflow._native.Writer", sizeof(Writer), 0,
                           Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
