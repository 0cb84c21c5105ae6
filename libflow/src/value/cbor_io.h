/* As much CBOR (RFC 8949) as the core needs: heads, simple items, and copying with tags rewritten.
 */
#ifndef FLOW_CBOR_IO_H
#define FLOW_CBOR_IO_H

#include "buffer.h"

enum cbor_major {
    CBOR_UNSIGNED,
    CBOR_NEGATIVE,
    CBOR_BYTES,
    CBOR_TEXT,
    CBOR_ARRAY,
    CBOR_MAP,
    CBOR_TAG,
    CBOR_SIMPLE
};

enum { CBOR_MAX_HEAD = 9 };

/* From this size, a string of bytes is worth keeping out of a copy. */
enum { CBOR_LARGE_STRING = 64 << 10 };

/* Returns the head's size. */
size_t cbor_encode_head(uint8_t head[CBOR_MAX_HEAD], enum cbor_major major, uint64_t value);

void cbor_put_head(struct buffer *output, enum cbor_major major, uint64_t value);
void cbor_put_integer(struct buffer *output, int64_t value);
void cbor_put_bool(struct buffer *output, bool value);

/* The bits of a float that is `width` bytes wide. */
void cbor_put_float(struct buffer *output, uint64_t bits, size_t width);

struct cbor_input {
    const uint8_t *at, *end;
};

struct cbor_head {
    enum cbor_major major;
    bool is_indefinite;
    size_t width; /* of the value, if that follows the first byte */
    uint64_t value;
};

/* Each is false if the input has something else. */
bool cbor_read_head(struct cbor_input *input, struct cbor_head *head);
bool cbor_read(struct cbor_input *input, enum cbor_major major, uint64_t *value);
bool cbor_read_integer(struct cbor_input *input, int64_t *value);
bool cbor_read_string(struct cbor_input *input, enum cbor_major major, struct cbor_input *content);

/* How to copy an item. Each function writes what replaces something, or gives an error. */
struct cbor_rewriter {
    flow_error *(*object)(struct buffer *output, const flow_item *item, uint32_t index,
                          const void *context);
    /* May be NULL. If it reads none of the content, the tag stays as it is. */
    void (*tag)(struct buffer *output, uint64_t tag, struct cbor_input *content);
    const void *context;
    /* May be NULL. It gets each large string of bytes. */
    void (*large_bytes)(struct buffer *output, const void *data, size_t size, const void *context);
    /* May be NULL. It replaces each simple value but false, true and null, such as `undefined`. */
    void (*other_simple)(struct buffer *output, uint64_t number);
};

/* Writes a string of bytes, or lets the rewriter replace it. */
void cbor_put_bytes(struct buffer *output, const void *data, size_t size,
                    const struct cbor_rewriter *rewriter);

/* Appends a valid item of any kind as one value. After an error the output is as it was. */
flow_error *cbor_put_item(struct buffer *output, const flow_item *item,
                          const struct cbor_rewriter *rewriter);

/* If a valid item is CBOR that another kind can hold, a view of it as that kind; or else itself. */
flow_item cbor_simplify(const flow_item *item);

bool cbor_is_null(const flow_item *item);

#endif
