#include "value/cbor_io.h"

#include "value/error.h"
#include <math.h>

enum { FALSE_VALUE = 20, TRUE_VALUE = 21, NULL_VALUE = 22, NULL_BYTE = 0xF6 };
enum { ONE_BYTE = 24, EIGHT_BYTES = 27, INDEFINITE = 31, BREAK = 0xFF };

static flow_error malformed = STATIC_ERROR(
    FLOW_EINVAL, "malformed CBOR item: it must be exactly one value, at most 128 levels deep");

/* ---- Writing ---- */

static size_t encode_wide(uint8_t *head, enum cbor_major major, uint64_t value, size_t width) {
    head[0] = (uint8_t)(major << 5 | (ONE_BYTE + __builtin_ctzl(width)));
    for (size_t i = width; i > 0; i--, value >>= 8)
        head[i] = (uint8_t)value;
    return width + 1;
}

size_t cbor_encode_head(uint8_t head[CBOR_MAX_HEAD], enum cbor_major major, uint64_t value) {
    size_t width = (size_t)1 << ((value > 0xFF) + (value > 0xFFFF) + (value > 0xFFFFFFFF));
    if (value >= ONE_BYTE)
        return encode_wide(head, major, value, width);
    head[0] = (uint8_t)(major << 5 | value);
    return 1;
}

void cbor_put_head(struct buffer *output, enum cbor_major major, uint64_t value) {
    uint8_t head[CBOR_MAX_HEAD];
    put_bytes(output, head, cbor_encode_head(head, major, value));
}

void cbor_put_integer(struct buffer *output, int64_t value) {
    cbor_put_head(output, value < 0 ? CBOR_NEGATIVE : CBOR_UNSIGNED,
                  value < 0 ? ~(uint64_t)value : (uint64_t)value);
}

void cbor_put_bool(struct buffer *output, bool value) {
    cbor_put_head(output, CBOR_SIMPLE, value ? TRUE_VALUE : FALSE_VALUE);
}

void cbor_put_float(struct buffer *output, uint64_t bits, size_t width) {
    uint8_t head[CBOR_MAX_HEAD];
    put_bytes(output, head, encode_wide(head, CBOR_SIMPLE, bits, width));
}

/* ---- Reading ---- */

bool cbor_read_head(struct cbor_input *input, struct cbor_head *head) {
    if (input->at == input->end)
        return false;
    unsigned info = *input->at & 31;
    *head = (struct cbor_head){*input->at++ >> 5, info == INDEFINITE, 0, info};
    if (info < ONE_BYTE)
        return true;
    if (info > EIGHT_BYTES)
        return head->is_indefinite && head->major >= CBOR_BYTES && head->major <= CBOR_MAP;
    head->width = (size_t)1 << (info - ONE_BYTE);
    if (head->width > (size_t)(input->end - input->at))
        return false;
    head->value = 0;
    for (size_t i = 0; i < head->width; i++)
        head->value = head->value << 8 | *input->at++;
    return true;
}

bool cbor_read(struct cbor_input *input, enum cbor_major major, uint64_t *value) {
    struct cbor_input rest = *input;
    struct cbor_head head;
    if (!cbor_read_head(&rest, &head) || head.major != major || head.is_indefinite)
        return false;
    *input = rest;
    *value = head.value;
    return true;
}

bool cbor_read_integer(struct cbor_input *input, int64_t *value) {
    struct cbor_input rest = *input;
    struct cbor_head head;
    if (!cbor_read_head(&rest, &head) || head.major > CBOR_NEGATIVE || head.value > INT64_MAX)
        return false;
    *input = rest;
    *value = head.major == CBOR_NEGATIVE ? ~(int64_t)head.value : (int64_t)head.value;
    return true;
}

bool cbor_read_string(struct cbor_input *input, enum cbor_major major, struct cbor_input *content) {
    struct cbor_input rest = *input;
    uint64_t size;
    if (!cbor_read(&rest, major, &size) || size > (uint64_t)(rest.end - rest.at))
        return false;
    *content = (struct cbor_input){rest.at, rest.at + size};
    input->at = content->end;
    return true;
}

static bool read_break(struct cbor_input *input) {
    bool found = input->at != input->end && *input->at == BREAK;
    input->at += found;
    return found;
}

static struct cbor_input input_of(const flow_item *item) {
    const uint8_t *data = item->size ? item->data : (const uint8_t *)"";
    return (struct cbor_input){data, data + item->size};
}

/* ---- Copying. A value must be well formed, or it would swallow its neighbours ---- */

struct copy {
    struct buffer *output;
    const flow_item *item;
    const struct cbor_rewriter *rewriter;
    struct cbor_input input;
    const uint8_t *copied; /* what lies before this is in the output */
    bool in_chunks; /* of a string of indefinite length, which cannot be replaced one by one */
};

static void copy_up_to(struct copy *copy, const uint8_t *place) {
    put_bytes(copy->output, copy->copied, (size_t)(place - copy->copied));
    copy->copied = place;
}

static flow_error *copy_object(struct copy *copy) {
    uint64_t index;
    if (!cbor_read(&copy->input, CBOR_UNSIGNED, &index) || index >= copy->item->object_count)
        return &malformed;
    copy->copied = copy->input.at;
    return copy->rewriter->object(copy->output, copy->item, (uint32_t)index,
                                  copy->rewriter->context);
}

static bool rewrite_tag(struct copy *copy, uint64_t tag) {
    const uint8_t *content = copy->input.at;
    if (copy->rewriter->tag)
        copy->rewriter->tag(copy->output, tag, &copy->input);
    if (copy->input.at != content)
        copy->copied = copy->input.at;
    return copy->input.at != content;
}

static bool is_replaced(size_t size, const struct cbor_rewriter *rewriter) {
    return size >= CBOR_LARGE_STRING && rewriter->large_bytes;
}

void cbor_put_bytes(struct buffer *output, const void *data, size_t size,
                    const struct cbor_rewriter *rewriter) {
    if (is_replaced(size, rewriter)) {
        rewriter->large_bytes(output, data, size, rewriter->context);
        return;
    }
    cbor_put_head(output, CBOR_BYTES, size);
    put_bytes(output, data, size);
}

static flow_error *copy_string(struct copy *copy, const uint8_t *start,
                               const struct cbor_head *head) {
    const uint8_t *content = copy->input.at;
    if (head->value > (uint64_t)(copy->input.end - content))
        return &malformed;
    copy->input.at += head->value;
    if (head->major == CBOR_BYTES && is_replaced(head->value, copy->rewriter) && !copy->in_chunks) {
        copy_up_to(copy, start);
        cbor_put_bytes(copy->output, content, head->value, copy->rewriter);
        copy->copied = copy->input.at;
    }
    return NULL;
}

static void rewrite_simple(struct copy *copy, const uint8_t *start, const struct cbor_head *head) {
    bool is_known = head->width ? head->width > 1 /* a float */
                                : head->value >= FALSE_VALUE && head->value <= NULL_VALUE;
    if (is_known || !copy->rewriter->other_simple)
        return;
    copy_up_to(copy, start);
    copy->rewriter->other_simple(copy->output, head->value);
    copy->copied = copy->input.at;
}

static flow_error *copy_value(struct copy *copy, int depth) {
    struct cbor_input *input = &copy->input;
    const uint8_t *start = input->at;
    struct cbor_head head;
    /* A level of a value can take a tag, an array and a string's chunks. */
    if (depth > 3 * FLOW_MAX_DEPTH || !cbor_read_head(input, &head))
        return &malformed;
    if (head.major == CBOR_TAG) {
        copy_up_to(copy, start);
        if (head.value == FLOW_TAG_OBJECT)
            return copy_object(copy);
        return rewrite_tag(copy, head.value) ? NULL : copy_value(copy, depth + 1);
    }
    if (head.major == CBOR_SIMPLE)
        rewrite_simple(copy, start, &head);
    if (head.major < CBOR_BYTES || head.major == CBOR_SIMPLE)
        return NULL;
    if (!head.is_indefinite && head.major <= CBOR_TEXT)
        return copy_string(copy, start, &head);
    flow_error *error = NULL;
    copy->in_chunks = head.major <= CBOR_TEXT;
    for (uint64_t i = 0; !error && (head.is_indefinite ? !read_break(input) : i < head.value); i++)
        if (!(error = copy_value(copy, depth + 1)) && head.major == CBOR_MAP)
            error = copy_value(copy, depth + 1);
    copy->in_chunks = false;
    return error;
}

static flow_error *put_any(struct buffer *output, const flow_item *item,
                           const struct cbor_rewriter *rewriter) {
    uint64_t bits;
    switch (item->kind) {
    case FLOW_BOOL: cbor_put_bool(output, item->integer); return NULL;
    case FLOW_INT: cbor_put_integer(output, item->integer); return NULL;
    case FLOW_FLOAT:
        memcpy(&bits, &item->real, sizeof bits);
        cbor_put_float(output, bits, sizeof bits);
        return NULL;
    case FLOW_TEXT:
        cbor_put_head(output, CBOR_TEXT, item->size);
        put_bytes(output, item->data, item->size);
        return NULL;
    case FLOW_BYTES: cbor_put_bytes(output, item->data, item->size, rewriter); return NULL;
    case FLOW_OBJECT: return rewriter->object(output, item, 0, rewriter->context);
    case FLOW_CBOR: break;
    }
    struct copy copy = {output, item, rewriter, input_of(item), input_of(item).at};
    flow_error *error = copy_value(&copy, 0);
    copy_up_to(&copy, copy.input.at);
    return error ? error : copy.input.at == copy.input.end ? NULL : &malformed;
}

flow_error *cbor_put_item(struct buffer *output, const flow_item *item,
                          const struct cbor_rewriter *rewriter) {
    size_t size_before = output->size;
    flow_error *error = put_any(output, item, rewriter);
    if (!error && output->is_broken)
        error = &error_no_memory;
    if (error)
        output->size = size_before;
    output->is_broken = false;
    return error;
}

/* ---- Simplifying ---- */

static double from_half(uint64_t bits) {
    uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? (double)fraction * 0x1p-24
                                       : (double)((1024 + fraction) << exponent) * 0x1p-25;
    return bits >> 15 ? -magnitude : magnitude;
}

static double real_of(const struct cbor_head *head) {
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)head->value};
    union {
        uint64_t bits;
        double real;
    } wide = {head->value};
    return head->width == 2 ? from_half(head->value) : head->width == 4 ? narrow.real : wide.real;
}

/* An item of no kind, if the input starts with anything else. */
static flow_item read_simple(struct cbor_input *input, const flow_item *item) {
    struct cbor_input content;
    struct cbor_head head;
    int64_t integer;
    uint64_t index;
    if (cbor_read_integer(input, &integer))
        return (flow_item){FLOW_INT, .integer = integer};
    bool is_text = cbor_read_string(input, CBOR_TEXT, &content);
    if (is_text || cbor_read_string(input, CBOR_BYTES, &content))
        return (flow_item){is_text ? FLOW_TEXT : FLOW_BYTES, .data = content.at,
                           .size = (size_t)(content.end - content.at)};
    if (!cbor_read_head(input, &head))
        return (flow_item){0};
    if (head.major == CBOR_SIMPLE && head.width > 1)
        return (flow_item){FLOW_FLOAT, .real = real_of(&head)};
    if (head.major == CBOR_SIMPLE && (head.value == FALSE_VALUE || head.value == TRUE_VALUE))
        return (flow_item){FLOW_BOOL, .integer = head.value == TRUE_VALUE};
    if (head.major == CBOR_TAG && head.value == FLOW_TAG_OBJECT &&
        cbor_read(input, CBOR_UNSIGNED, &index) && index < item->object_count)
        return (flow_item){FLOW_OBJECT, 1, .objects = &item->objects[index]};
    return (flow_item){0};
}

flow_item cbor_simplify(const flow_item *item) {
    if (item->kind != FLOW_CBOR)
        return *item;
    struct cbor_input input = input_of(item);
    flow_item simple = read_simple(&input, item);
    return simple.kind && input.at == input.end ? simple : *item;
}

bool cbor_is_null(const flow_item *item) {
    return item->kind == FLOW_CBOR && item->size == 1 && *(const uint8_t *)item->data == NULL_BYTE;
}
