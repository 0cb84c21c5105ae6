/* A shape is the keys that records repeat, in their order. A record that has a known shape starts
 * as a copy of the shape's dict, so its keys need no decoding and its table no growing. */
#ifndef FLOW_PYTHON_SHAPES_H
#define FLOW_PYTHON_SHAPES_H

#include "short_text.h"

enum { MIN_FIELDS = 2, MAX_FIELDS = 128, SHAPE_SLOTS = 64 };

struct field {
    struct fingerprint fingerprint; /* of the key, which is short text */
    size_t size;
    PyObject *key;
    PyObject *value; /* what a copy starts with */
};

struct shape {
    Py_ssize_t references; /* decoding a value may run Python, which may empty the slot */
    PyObject *dict;
    Py_ssize_t length;
    struct field fields[];
};

struct shape_slot {
    struct shape *shape;
    unsigned misses;
};

extern struct shape_slot shape_slots[SHAPE_SLOTS];

/* Where the shape of a map would be, given its length and the first two bytes of its entries. */
static inline struct shape_slot *shape_slot_of(Py_ssize_t length, const uint8_t *entries) {
    return &shape_slots[(size_t)(7 * length + 3L * entries[0] + entries[1]) % SHAPE_SLOTS];
}

static inline bool is_key_of(const struct field *field, const uint8_t *at, const uint8_t *end) {
    return field->size <= (size_t)(end - at) &&
           is_same(field->fingerprint, fingerprint_of(at, field->size));
}

/* Empties the slot, and now and then fills it with the shape of `record`. Never raises. */
void shape_note_miss(struct shape_slot *slot, PyObject *record);

/* Removes from a copy the fields that its record turned out not to have, from `first` on. */
bool shape_trim(const struct shape *shape, PyObject *copy, Py_ssize_t first);

void shape_release(struct shape *shape);

#endif
