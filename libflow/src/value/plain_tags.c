/* Each function here reads a tag's content and prints it, or is false if it cannot. */
#include "value/plain.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum {
    TAG_TEXT_INSTANT = 0,
    TAG_POSITIVE_BIGNUM = 2,
    TAG_NEGATIVE_BIGNUM = 3,
    TAG_DECIMAL = 4,
    TAG_UUID = 37,
    TAG_DATE = 100,
    TAG_INSTANT = 1001,
    TAG_DURATION = 1002,
    TAG_LOCAL_TIME = FLOW_TAG_OBJECT + 1,
    TAG_LOCAL_DATE_TIME = FLOW_TAG_OBJECT + 2
};

/* The keys of RFC 9581. */
enum { KEY_SECONDS = 1, KEY_NANOSECONDS = -9 };

enum { DAY = 86400, LAST_YEAR = 9999, UUID_SIZE = 16 };

/* Converting a mantissa takes quadratic time. A byte gives at most three digits. */
enum { MAX_MANTISSA = 512, MAX_DIGITS = 3 * MAX_MANTISSA, MAX_PLACES = 100 };

struct text {
    size_t size;
    char data[MAX_DIGITS + 32];
};

__attribute__((format(printf, 2, 3))) static void print(struct text *text, const char *format,
                                                        ...) {
    va_list arguments;
    va_start(arguments, format);
    text->size += (size_t)vsnprintf(text->data + text->size, sizeof text->data - text->size, format,
                                    arguments);
    va_end(arguments);
}

/* ---- Time ---- */

struct span {
    int64_t seconds, nanoseconds;
};

static bool read_span(struct cbor_input *input, struct span *span) {
    uint64_t count;
    *span = (struct span){0};
    if (!cbor_read(input, CBOR_MAP, &count))
        return false;
    for (; count; count--) {
        struct cbor_input name;
        int64_t key = 0, value;
        bool is_optional = cbor_read_string(input, CBOR_TEXT, &name);
        if (!(is_optional || cbor_read_integer(input, &key)) || !cbor_read_integer(input, &value))
            return false;
        if (key == KEY_SECONDS || key == KEY_NANOSECONDS)
            *(key == KEY_SECONDS ? &span->seconds : &span->nanoseconds) = value;
        else if (!is_optional)
            return false;
    }
    return span->nanoseconds >= 0 && span->nanoseconds < SECOND;
}

static void print_fraction(struct text *text, int64_t nanoseconds) {
    int places = 9;
    for (; places && nanoseconds % 1000 == 0; places -= 3)
        nanoseconds /= 1000;
    if (places)
        print(text, ".%0*" PRId64, places, nanoseconds);
}

static bool print_day(struct text *text, time_t seconds) {
    struct tm day;
    if (!gmtime_r(&seconds, &day) || day.tm_year < -1900 || day.tm_year > LAST_YEAR - 1900)
        return false;
    print(text, "%04d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
    return true;
}

static void print_clock(struct text *text, struct span span) {
    int second = (int)((span.seconds % DAY + DAY) % DAY);
    print(text, "%02d:%02d:%02d", second / 3600, second / 60 % 60, second % 60);
    print_fraction(text, span.nanoseconds);
}

static bool print_date(struct text *text, struct cbor_input *input) {
    int64_t days, seconds;
    return cbor_read_integer(input, &days) && !__builtin_mul_overflow(days, DAY, &seconds) &&
           print_day(text, seconds);
}

static bool print_time(struct text *text, struct cbor_input *input) {
    struct span span;
    if (!read_span(input, &span) || span.seconds < 0 || span.seconds >= DAY)
        return false;
    print_clock(text, span);
    return true;
}

static bool print_date_time(struct text *text, struct cbor_input *input, const char *zone) {
    struct span span;
    if (!read_span(input, &span) || !print_day(text, span.seconds))
        return false;
    print(text, "T");
    print_clock(text, span);
    print(text, "%s", zone);
    return true;
}

static bool print_duration(struct text *text, struct cbor_input *input) {
    struct span span;
    if (!read_span(input, &span))
        return false;
    bool is_negative = span.seconds < 0;
    uint64_t seconds = (uint64_t)span.seconds;
    print(text, "%sPT%" PRIu64, is_negative ? "-" : "",
          is_negative ? ~seconds + !span.nanoseconds : seconds);
    print_fraction(text, is_negative ? (SECOND - span.nanoseconds) % SECOND : span.nanoseconds);
    print(text, "S");
    return true;
}

/* ---- Decimals and UUIDs ---- */

struct mantissa {
    bool is_negative;
    int64_t length;
    uint8_t digits[MAX_DIGITS]; /* lowest first, and zero beyond the length */
};

static void multiply_add(struct mantissa *mantissa, unsigned factor, unsigned carry) {
    for (int64_t i = 0; i < mantissa->length || carry; i++, carry /= 10) {
        carry += mantissa->digits[i] * factor;
        mantissa->digits[i] = carry % 10;
        mantissa->length = larger(mantissa->length, i + 1);
    }
}

static bool read_mantissa(struct cbor_input *input, struct mantissa *mantissa) {
    struct cbor_head head;
    struct cbor_input bytes;
    if (!cbor_read_head(input, &head))
        return false;
    if (head.major <= CBOR_NEGATIVE) {
        for (int shift = 56; shift >= 0; shift -= 8)
            multiply_add(mantissa, 256, head.value >> shift & 0xFF);
        mantissa->is_negative = head.major == CBOR_NEGATIVE;
    } else if (head.major == CBOR_TAG &&
               (head.value == TAG_POSITIVE_BIGNUM || head.value == TAG_NEGATIVE_BIGNUM) &&
               cbor_read_string(input, CBOR_BYTES, &bytes) &&
               bytes.end - bytes.at <= MAX_MANTISSA) {
        while (bytes.at != bytes.end)
            multiply_add(mantissa, 256, *bytes.at++);
        mantissa->is_negative = head.value == TAG_NEGATIVE_BIGNUM;
    } else {
        return false;
    }
    multiply_add(mantissa, 1, mantissa->is_negative); /* CBOR stores -1 - n */
    return true;
}

static bool print_decimal(struct text *text, struct cbor_input *input) {
    struct mantissa mantissa = {0};
    uint64_t count;
    int64_t exponent;
    if (!cbor_read(input, CBOR_ARRAY, &count) || count != 2 ||
        !cbor_read_integer(input, &exponent) || !read_mantissa(input, &mantissa))
        return false;
    int64_t places = exponent < 0 && exponent >= -MAX_PLACES ? -exponent : 0;
    print(text, "%s", mantissa.is_negative ? "-" : "");
    for (int64_t i = larger(mantissa.length - 1, places); i >= 0; i--)
        print(text, i && i == places ? "%d." : "%d", mantissa.digits[i]);
    if (exponent && !places)
        print(text, "E%+" PRId64, exponent);
    return true;
}

static bool print_uuid(struct text *text, struct cbor_input *input) {
    struct cbor_input bytes;
    if (!cbor_read_string(input, CBOR_BYTES, &bytes) || bytes.end - bytes.at != UUID_SIZE)
        return false;
    for (int i = 0; i < UUID_SIZE; i++)
        print(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes.at[i]);
    return true;
}

static bool print_tagged(struct text *text, uint64_t tag, struct cbor_input *input) {
    switch (tag) {
    case TAG_DECIMAL: return print_decimal(text, input);
    case TAG_UUID: return print_uuid(text, input);
    case TAG_DATE: return print_date(text, input);
    case TAG_INSTANT: return print_date_time(text, input, "Z");
    case TAG_DURATION: return print_duration(text, input);
    case TAG_LOCAL_TIME: return print_time(text, input);
    case TAG_LOCAL_DATE_TIME: return print_date_time(text, input, "");
    default: return false;
    }
}

void plain_put_tag(struct cbor_output *output, uint64_t tag, struct cbor_input *content) {
    struct cbor_input rest = *content;
    struct text text;
    text.size = 0;
    if (!print_tagged(&text, tag, &rest))
        return;
    if (tag == TAG_INSTANT)
        cbor_put_head(output, CBOR_TAG, TAG_TEXT_INSTANT);
    cbor_put_head(output, CBOR_TEXT, text.size);
    cbor_put(output, text.data, text.size);
    *content = rest;
}
