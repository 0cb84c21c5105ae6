#include "value/arrow_layout.h"

/* Each stands for every format that begins with it. A width of 0 follows the colon. */
static const struct {
    const char *formats;
    struct arrow_layout layout;
} table[] = {{"n", {ARROW_NULLS, 0, 1}},
             {"b", {ARROW_BITS, 2, 1}},
             {"c C", {ARROW_FIXED, 2, 1}},
             {"s S e", {ARROW_FIXED, 2, 2}},
             {"i I f tdD tts ttm tiM", {ARROW_FIXED, 2, 4}},
             {"l L g tdm ttu ttn ts tD tiD", {ARROW_FIXED, 2, 8}},
             {"tin d:", {ARROW_FIXED, 2, 16}},
             {"w:", {ARROW_FIXED, 2, 0}},
             {"z u", {ARROW_BINARY, 3, 4}},
             {"Z U", {ARROW_BINARY, 3, 8}},
             {"vz vu", {ARROW_BINARY_VIEWS, 3, ARROW_VIEW_SIZE}},
             {"+l +m", {ARROW_LIST, 2, 4}},
             {"+L", {ARROW_LIST, 2, 8}},
             {"+vl", {ARROW_LIST_VIEWS, 3, 4}},
             {"+vL", {ARROW_LIST_VIEWS, 3, 8}},
             {"+w:", {ARROW_FIXED_LIST, 1, 0}},
             {"+s", {ARROW_STRUCT, 1, 1}},
             {"+us:", {ARROW_SPARSE_UNION, 1, 1}},
             {"+ud:", {ARROW_DENSE_UNION, 2, 4}},
             {"+r", {ARROW_RUNS, 0, 1}}};

static bool is_among(const char *format, const char *formats) {
    for (size_t length; (length = strcspn(formats, " ")); formats += length + !!formats[length])
        if (strncmp(format, formats, length) == 0)
            return true;
    return false;
}

bool arrow_layout_of(const char *format, struct arrow_layout *layout) {
    for (size_t i = 0; i < LENGTH_OF(table); i++) {
        if (!is_among(format, table[i].formats))
            continue;
        *layout = table[i].layout;
        if (!layout->width)
            layout->width = strtol(strchr(format, ':') + 1, NULL, 10);
        if (*format == 'd' && strchr(format, ',') != strrchr(format, ',')) /* d:p,s,bits */
            layout->width = strtol(strrchr(format, ',') + 1, NULL, 10) / 8;
        return layout->width >= 0 && layout->width <= INT32_MAX;
    }
    return false;
}

/* A count of pairs, and then each key and value after its length. */
size_t arrow_metadata_size(const char *metadata, size_t limit) {
    size_t size = 0;
    for (int64_t numbers = 1, i = 0; i < numbers; i++) {
        int32_t number;
        if (size > limit || limit - size < sizeof number)
            return 0;
        memcpy(&number, metadata + size, sizeof number);
        if (number < 0)
            return 0;
        numbers += i ? 0 : 2 * (int64_t)number;
        size += sizeof number + (i ? (size_t)number : 0);
    }
    return size <= limit ? size : 0;
}

/* One block holds the children, the dictionary, and then the pointers to them. */
static void release_empty(struct ArrowArray *array) {
    struct ArrowArray *parts = array->private_data;
    for (int64_t i = 0; i <= array->n_children; i++)
        if (parts[i].release)
            parts[i].release(&parts[i]);
    free(parts);
    array->release = NULL;
}

bool arrow_make_empty(const struct ArrowSchema *schema, struct ArrowArray *array) {
    static const _Alignas(CACHE_LINE) int64_t first_offset;
    static const void *buffers[] = {&first_offset, &first_offset, &first_offset};
    struct arrow_layout layout = {ARROW_FIXED, 2};
    arrow_layout_of(schema->format, &layout);
    size_t count = (size_t)schema->n_children + 1;
    struct ArrowArray *parts = calloc(count, sizeof *parts + sizeof(struct ArrowArray *));
    if (!parts)
        return false;
    *array = (struct ArrowArray){.n_buffers = layout.buffers,
                                 .n_children = schema->n_children,
                                 .buffers = buffers,
                                 .children = (struct ArrowArray **)(parts + count),
                                 .dictionary = schema->dictionary ? &parts[count - 1] : NULL,
                                 .release = release_empty,
                                 .private_data = parts};
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *part = i + 1 < count ? schema->children[i] : schema->dictionary;
        array->children[i] = &parts[i];
        if (part && !arrow_make_empty(part, &parts[i])) {
            release_empty(array);
            return false;
        }
    }
    return true;
}
