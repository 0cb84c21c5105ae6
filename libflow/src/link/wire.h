/* Bytes on their way to and from the other process. A failure sticks, so callers check only once.
 */
#ifndef FLOW_WIRE_H
#define FLOW_WIRE_H

#include "base.h"

/* Empty when zeroed. */
struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool is_broken; /* memory ran out */
};

/* Makes room for `size` more bytes, and returns where they will go; or NULL. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t size);

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Empties it, and frees its memory unless that is little. */
void buffer_clear(struct buffer *buffer);

static inline uint8_t *put_space(struct buffer *buffer, size_t size) {
    uint8_t *space = size < buffer->capacity - buffer->size ? buffer->data + buffer->size
                                                            : buffer_reserve(buffer, size);
    buffer->size += space ? size : 0;
    return space;
}

static inline void put_bytes(struct buffer *buffer, const void *data, size_t size) {
    uint8_t *space = put_space(buffer, size);
    if (space && size)
        memcpy(space, data, size);
}

static inline void put_byte(struct buffer *buffer, uint8_t byte) { put_bytes(buffer, &byte, 1); }

static inline void put_number(struct buffer *buffer, int64_t number) {
    put_bytes(buffer, &number, sizeof number);
}

static inline void put_block(struct buffer *buffer, const void *data, size_t size) {
    put_number(buffer, (int64_t)size);
    put_bytes(buffer, data, size);
}

static inline void put_text(struct buffer *buffer, const char *text) {
    put_block(buffer, text, strlen(text) + 1);
}

/* Past the end, or after anything else that is malformed, it reads as zeros and empty texts. */
struct cursor {
    const uint8_t *at, *end;
    bool is_broken;
};

static inline bool cursor_require(struct cursor *cursor, bool condition) {
    cursor->is_broken |= !condition;
    return !cursor->is_broken;
}

static inline bool cursor_has_more(const struct cursor *cursor) {
    return !cursor->is_broken && cursor->at != cursor->end;
}

/* NULL if there are not so many. */
static inline const void *get_bytes(struct cursor *cursor, size_t size) {
    if (!cursor_require(cursor, size <= (size_t)(cursor->end - cursor->at)))
        return NULL;
    cursor->at += size;
    return cursor->at - size;
}

static inline uint8_t get_byte(struct cursor *cursor) {
    const uint8_t *byte = get_bytes(cursor, 1);
    return byte ? *byte : 0;
}

static inline int64_t get_number(struct cursor *cursor) {
    int64_t number = 0;
    const void *bytes = get_bytes(cursor, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

/* A number from 0 to `most`. */
int64_t get_count(struct cursor *cursor, int64_t most);

const void *get_block(struct cursor *cursor, size_t *size);
const char *get_text(struct cursor *cursor);

#endif
