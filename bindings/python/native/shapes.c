#include "shapes.h"

/* Learning a shape and finding it wrong cost a few records' time, so maps that keep changing must
 * do that seldom. */
enum { LEARN_EVERY = 64 };

struct shape_slot shape_slots[SHAPE_SLOTS];

void shape_release(struct shape *shape) {
    if (!shape || --shape->references)
        return;
    for (Py_ssize_t i = 0; i < shape->length; i++) {
        Py_DECREF(shape->fields[i].key);
        Py_DECREF(shape->fields[i].value);
    }
    Py_XDECREF(shape->dict);
    free(shape);
}

/* Whether it is small, cannot change, and is likely to be this very object if it comes again. */
static bool may_recur(PyObject *value) {
    return PyBool_Check(value) ||
           (PyUnicode_CheckExact(value) && PyUnicode_GetLength(value) <= MAX_SHORT_TEXT);
}

static bool add_field(struct shape *shape, PyObject *key, PyObject *value) {
    Py_ssize_t size;
    const char *text = PyUnicode_CheckExact(key) ? PyUnicode_AsUTF8AndSize(key, &size) : NULL;
    if (!text || size > MAX_SHORT_TEXT)
        return false;
    uint8_t encoded[1 + MAX_SHORT_TEXT] = {(uint8_t)(TEXT << 5 | size)};
    memcpy(encoded + 1, text, (size_t)size);
    struct field *field = &shape->fields[shape->length++];
    field->size = 1 + (size_t)size;
    field->fingerprint = fingerprint_of(encoded, field->size);
    field->key = Py_NewRef(key);
    field->value = Py_NewRef(may_recur(value) ? value : Py_None);
    return PyDict_SetItem(shape->dict, key, field->value) == 0;
}

/* NULL unless every key is short text. */
static struct shape *shape_of(PyObject *record) {
    PyObject *dict = PyDict_New();
    size_t length = (size_t)PyDict_Size(record);
    struct shape *shape = malloc(sizeof *shape + length * sizeof *shape->fields);
    if (shape)
        *shape = (struct shape){.references = 1, .dict = Py_XNewRef(dict)};
    Py_XDECREF(dict);
    bool fits = shape && dict;
    PyObject *key;
    PyObject *value;
    for (Py_ssize_t position = 0; fits && PyDict_Next(record, &position, &key, &value);)
        fits = add_field(shape, key, value);
    if (fits)
        return shape;
    PyErr_Clear();
    shape_release(shape);
    return NULL;
}

void shape_note_miss(struct shape_slot *slot, PyObject *record) {
    struct shape *learned = ++slot->misses % LEARN_EVERY ? NULL : shape_of(record);
    shape_release(slot->shape);
    slot->shape = learned;
}

bool shape_trim(const struct shape *shape, PyObject *copy, Py_ssize_t first) {
    for (Py_ssize_t i = first; i < shape->length; i++)
        if (PyDict_DelItem(copy, shape->fields[i].key) < 0)
            return false;
    return true;
}
