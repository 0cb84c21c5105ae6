#include "link/arrow.h"
#include "value/arrow_layout.h"
#include "value/error.h"

/* Rows of an array, counted from the start of its buffers. */
struct rows {
    int64_t first, count;
};

static void put_values(struct buffer *body, const uint8_t *values, struct rows rows,
                       int64_t width) {
    size_t size = (size_t)(rows.count * width);
    put_block(body, size ? values + rows.first * width : NULL, size);
}

static void put_bits(struct buffer *body, const uint8_t *bits, struct rows rows) {
    int64_t size = (rows.count + 7) / 8, shift = rows.first % 8;
    int64_t spanned = (shift + rows.count + 7) / 8;
    put_number(body, size);
    uint8_t *copy = put_space(body, (size_t)size);
    for (int64_t i = 0; copy && i < size; i++) {
        const uint8_t *from = bits + rows.first / 8 + i;
        copy[i] = (uint8_t)((from[0] | (i + 1 < spanned ? from[1] << 8 : 0)) >> shift);
    }
}

/* Counts them from 0, and returns the values that they span. */
static struct rows put_offsets(struct buffer *body, const void *offsets, struct rows rows,
                               int64_t width) {
    int64_t base = rows.count ? arrow_offset_at(offsets, rows.first, width) : 0, last = 0;
    put_number(body, (rows.count + 1) * width);
    for (int64_t i = 0; i <= rows.count; i++) {
        last = i ? arrow_offset_at(offsets, rows.first + i, width) - base : 0;
        put_bytes(body, width == 4 ? (void *)&(int32_t){(int32_t)last} : &last, (size_t)width);
    }
    return (struct rows){base, last};
}

static void put_views(struct buffer *body, const struct ArrowArray *array, struct rows rows) {
    const int64_t *sizes = array->buffers[array->n_buffers - 1];
    put_values(body, array->buffers[1], rows, ARROW_VIEW_SIZE);
    for (int64_t i = 0; i < array->n_buffers - 3; i++)
        put_block(body, array->buffers[i + 2], (size_t)sizes[i]);
}

/* Returns the rows that are needed of each child; a count of -1 means all. */
static struct rows put_buffers(struct buffer *body, const struct ArrowArray *array,
                               struct arrow_layout layout, struct rows rows) {
    const void **buffers = array->buffers;
    if (layout.shape >= ARROW_BITS)
        put_bits(body, buffers[0], array->null_count && buffers[0] ? rows : (struct rows){0});
    else if (layout.buffers)
        put_values(body, buffers[0], rows, 1);

    switch (layout.shape) {
    case ARROW_BITS: put_bits(body, buffers[1], rows); break;
    case ARROW_FIXED:
    case ARROW_DENSE_UNION: put_values(body, buffers[1], rows, layout.width); break;
    case ARROW_BINARY:
        put_values(body, buffers[2], put_offsets(body, buffers[1], rows, layout.width), 1);
        break;
    case ARROW_BINARY_VIEWS: put_views(body, array, rows); break;
    case ARROW_LIST: return put_offsets(body, buffers[1], rows, layout.width);
    case ARROW_LIST_VIEWS:
        put_values(body, buffers[1], rows, layout.width);
        put_values(body, buffers[2], rows, layout.width);
        break;
    case ARROW_FIXED_LIST:
    case ARROW_STRUCT:
    case ARROW_SPARSE_UNION:
        return (struct rows){rows.first * layout.width, rows.count * layout.width};
    default: break;
    }
    return (struct rows){0, -1};
}

static flow_error *put_array(struct buffer *body, const struct ArrowSchema *schema,
                             const struct ArrowArray *array, struct rows wanted, int depth) {
    struct arrow_layout layout;
    if (!arrow_layout_of(schema->format, &layout) || array->n_buffers < layout.buffers ||
        array->n_children != schema->n_children || !array->dictionary != !schema->dictionary ||
        depth > FLOW_MAX_DEPTH)
        return error_format(FLOW_EINVAL,
                            "the Arrow field '%s' has the format '%s', which is unknown, malformed "
                            "or too deep to copy; cast it to another type",
                            schema->name ? schema->name : "", schema->format);
    struct rows rows = {array->offset + wanted.first,
                        wanted.count < 0 ? array->length : wanted.count};
    put_text(body, schema->format);
    put_text(body, schema->name ? schema->name : "");
    put_block(body, schema->metadata,
              schema->metadata ? arrow_metadata_size(schema->metadata, SIZE_MAX) : 0);
    put_number(body, schema->flags);
    put_number(body, rows.count);
    put_number(body, layout.shape == ARROW_RUNS ? rows.first : 0);
    put_number(body, layout.shape == ARROW_BINARY_VIEWS ? array->n_buffers : layout.buffers);
    put_number(body, array->n_children);
    put_byte(body, array->dictionary != NULL);
    struct rows needed = put_buffers(body, array, layout, rows);

    flow_error *refusal = NULL;
    for (int64_t i = 0; i < array->n_children && !refusal; i++)
        refusal = put_array(body, schema->children[i], array->children[i], needed, depth + 1);
    if (array->dictionary && !refusal)
        refusal =
            put_array(body, schema->dictionary, array->dictionary, (struct rows){0, -1}, depth + 1);
    return refusal;
}

flow_error *put_arrow(struct buffer *body, flow_object *batch) {
    struct ArrowSchema schema;
    struct ArrowArray array;
    if (flow_arrow_export(batch, &schema, &array) != FLOW_OK)
        return &error_no_memory;
    flow_error *refusal = put_array(body, &schema, &array, (struct rows){0, -1}, 0);
    schema.release(&schema);
    array.release(&array);
    return refusal;
}
