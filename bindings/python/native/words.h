/* A word is a short CBOR string. Records repeat their keys and labels, and a string that is used
 * again needs no decoding, no memory and no hashing. */
#ifndef FLOW_PYTHON_WORDS_H
#define FLOW_PYTHON_WORDS_H

#include "native.h"

enum { MAX_WORD_SIZE = 23, WORD_SLOT_BITS = 9, WORD_SLOTS = 1 << WORD_SLOT_BITS };

/* Overlapping loads that cover every byte, the first of which is the length. */
struct spelling {
    uint64_t first, middle, last;
};

struct word {
    struct spelling spelling;
    PyObject *text;
    struct word *next; /* what followed it last time, and probably will again */
};

struct words {
    struct word *slots; /* WORD_SLOTS of them */
    struct word *latest;
};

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

static inline bool is_spelled(const struct word *word, struct spelling it) {
    return !((word->spelling.first ^ it.first) | (word->spelling.middle ^ it.middle) |
             (word->spelling.last ^ it.last));
}

static inline struct word *look_up(struct words *known, const uint8_t *encoded, size_t size) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    struct spelling it = spelling_of(encoded, size);
    uint64_t hash = (it.first + 3 * it.middle + 9 * it.last) * golden_ratio;
    struct word *word = &known->slots[hash >> (64 - WORD_SLOT_BITS)];
    if (is_spelled(word, it))
        return word;
    PyObject *text = PyUnicode_DecodeUTF8((const char *)encoded + 1, (Py_ssize_t)size - 1, NULL);
    if (!text)
        return NULL;
    Py_XDECREF(word->text);
    *word = (struct word){it, text};
    return word;
}

/* `encoded` begins with its head, and `size` counts that too. */
INLINE PyObject *word_of(struct words *known, const uint8_t *encoded, size_t size) {
    struct word *word = known->latest->next;
    if (UNLIKELY(!word || !is_spelled(word, spelling_of(encoded, size))) &&
        !(word = known->latest->next = look_up(known, encoded, size)))
        return NULL;
    known->latest = word;
    return Py_NewRef(word->text);
}

#endif
