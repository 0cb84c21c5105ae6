/* A cache of short CBOR strings. Records repeat their keys and labels, and a string that is used
 * again needs no decoding, no memory and no hashing. */
#ifndef FLOW_PYTHON_SHORT_TEXT_H
#define FLOW_PYTHON_SHORT_TEXT_H

#include "cbor.h"
#include "native.h"

enum { MAX_SHORT_TEXT = 23, TEXT_SLOT_BITS = 9, TEXT_SLOTS = 1 << TEXT_SLOT_BITS };

/* Overlapping loads that cover every byte, the first of which is the length. */
struct fingerprint {
    uint64_t first, middle, last;
};

struct text_slot {
    struct fingerprint fingerprint;
    PyObject *text;
};

static inline bool starts_short_text(uint8_t initial) {
    return initial >> 5 == TEXT && (initial & 31) <= MAX_SHORT_TEXT;
}

static inline uint64_t load_64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load_32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline struct fingerprint fingerprint_of(const uint8_t *at, size_t size) {
    if (size >= 8)
        return (struct fingerprint){load_64(at), load_64(at + (size - 8) / 2),
                                    load_64(at + size - 8)};
    if (size >= 4)
        return (struct fingerprint){load_32(at), 0, load_32(at + size - 4)};
    return (struct fingerprint){at[0], at[size / 2], at[size - 1]};
}

static inline bool is_same(struct fingerprint a, struct fingerprint b) {
    return !((a.first ^ b.first) | (a.middle ^ b.middle) | (a.last ^ b.last));
}

/* `encoded` begins with its head, and `size` counts that too. */
INLINE PyObject *cached_text(struct text_slot known[TEXT_SLOTS], const uint8_t *encoded,
                             size_t size) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    struct fingerprint it = fingerprint_of(encoded, size);
    uint64_t hash = (it.first + 3 * it.middle + 9 * it.last) * golden_ratio;
    struct text_slot *slot = &known[hash >> (64 - TEXT_SLOT_BITS)];
    if (is_same(slot->fingerprint, it))
        return Py_NewRef(slot->text);
    PyObject *text = decode_text(encoded + 1, size - 1);
    if (!text)
        return NULL;
    Py_XDECREF(slot->text);
    *slot = (struct text_slot){it, Py_NewRef(text)};
    return text;
}

#endif
