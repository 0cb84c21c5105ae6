/* A word is a short CBOR string. Records repeat their keys and labels, and a string that is used
 * again needs no decoding, no memory and no hashing. */
#ifndef FLOW_PYTHON_WORDS_H
#define FLOW_PYTHON_WORDS_H

#include "cbor.h"
#include "native.h"

enum { MAX_WORD_SIZE = 23, WORD_SLOT_BITS = 9, WORD_SLOTS = 1 << WORD_SLOT_BITS };

/* Overlapping loads that cover every byte, the first of which is the length. */
struct spelling {
    uint64_t first, middle, last;
};

struct word {
    struct spelling spelling;
    PyObject *text;
};

static inline bool is_head_of_word(uint8_t initial) {
    return initial >> 5 == TEXT && (initial & 31) <= MAX_WORD_SIZE;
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

static inline struct spelling spelling_of(const uint8_t *at, size_t size) {
    if (size >= 8)
        return (struct spelling){load_64(at), load_64(at + (size - 8) / 2), load_64(at + size - 8)};
    if (size >= 4)
        return (struct spelling){load_32(at), 0, load_32(at + size - 4)};
    return (struct spelling){at[0], at[size / 2], at[size - 1]};
}

static inline bool is_same(struct spelling a, struct spelling b) {
    return !((a.first ^ b.first) | (a.middle ^ b.middle) | (a.last ^ b.last));
}

/* `encoded` begins with its head, and `size` counts that too. */
INLINE PyObject *word_of(struct word known[WORD_SLOTS], const uint8_t *encoded, size_t size) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    struct spelling it = spelling_of(encoded, size);
    uint64_t hash = (it.first + 3 * it.middle + 9 * it.last) * golden_ratio;
    struct word *word = &known[hash >> (64 - WORD_SLOT_BITS)];
    if (is_same(word->spelling, it))
        return Py_NewRef(word->text);
    PyObject *text = decode_text(encoded + 1, size - 1);
    if (!text)
        return NULL;
    Py_XDECREF(word->text);
    *word = (struct word){it, Py_NewRef(text)};
    return text;
}

#endif
