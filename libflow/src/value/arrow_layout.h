/* What the buffers of an Arrow array hold, by the C data interface's table of formats. */
#ifndef FLOW_ARROW_LAYOUT_H
#define FLOW_ARROW_LAYOUT_H

#include "base.h"
#include "value/arrow_abi.h"

/* All but the first four start with a validity bitmap. */
enum arrow_shape {
    ARROW_NULLS,
    ARROW_RUNS,
    ARROW_SPARSE_UNION,
    ARROW_DENSE_UNION,
    ARROW_BITS,
    ARROW_FIXED,
    ARROW_BINARY,
    ARROW_BINARY_VIEWS,
    ARROW_LIST,
    ARROW_LIST_VIEWS,
    ARROW_FIXED_LIST,
    ARROW_STRUCT
};

struct arrow_layout {
    enum arrow_shape shape;
    int buffers;   /* the least, for binary views */
    int64_t width; /* the bytes of a value or an offset, or the values in a fixed list */
};

enum { ARROW_VIEW_SIZE = 16 };

static inline int64_t arrow_offset_at(const void *offsets, int64_t row, int64_t width) {
    return width == 4 ? ((const int32_t *)offsets)[row] : ((const int64_t *)offsets)[row];
}

/* The size of a schema's metadata, or 0 if it is malformed or runs past `limit`. */
size_t arrow_metadata_size(const char *metadata, size_t limit);

/* False for an unknown format. */
bool arrow_layout_of(const char *format, struct arrow_layout *layout);

/* Fills `array` with no rows of the schema's type. False without memory. */
bool arrow_make_empty(const struct ArrowSchema *schema, struct ArrowArray *array);

#endif
