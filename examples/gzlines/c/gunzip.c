/* zlib as a stage. One item in may be thousands out, so it is written in blocking style. */
#include "gunzip.h"

#include <limits.h>
#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK_SIZE = 64 * 1024, GZIP_FORMAT = MAX_WBITS + 16 };

struct inflater {
    z_stream zlib;
    flow_writer *output;
    flow_error *error;
    bool has_read_member;
    unsigned char chunk[CHUNK_SIZE];
};

/* Functions that return a bool say whether to go on. */
static bool fail(struct inflater *inflater, flow_status code, const char *reason) {
    char message[128];
    (void)snprintf(message, sizeof message, "gunzip: %s", reason);
    inflater->error = flow_error_new(code, message);
    return false;
}

static bool check_zlib(struct inflater *inflater, int result) {
    if (result == Z_OK || result == Z_BUF_ERROR) /* the latter only asks for more input */
        return true;
    if (result != Z_DATA_ERROR)
        return fail(inflater, result == Z_MEM_ERROR ? FLOW_ENOMEM : FLOW_FAILED, zError(result));
    char reason[96];
    (void)snprintf(reason, sizeof reason, "the input is corrupt (%s)", inflater->zlib.msg);
    return fail(inflater, FLOW_FAILED, reason);
}

/* Waiting here is what keeps a zip bomb within the window. */
static bool write_bytes(flow_writer *output, const void *data, size_t size) {
    flow_item item = flow_item_bytes(data, size);
    return flow_writer_wait(output, FLOW_FOREVER) == FLOW_OK &&
           flow_writer_write(output, &item) == FLOW_OK;
}

/* Tapes and block devices pad a file with zeros, which gzip ignores after a member. */
static void skip_padding(struct inflater *inflater) {
    z_stream *zlib = &inflater->zlib;
    while (inflater->has_read_member && !zlib->total_in && zlib->avail_in && !*zlib->next_in) {
        zlib->next_in++;
        zlib->avail_in--;
    }
}

static bool inflate_item(struct inflater *inflater, const flow_item *item) {
    if (item->kind != FLOW_BYTES || item->size > UINT_MAX)
        return fail(inflater, FLOW_EINVAL, "every item must be bytes, under 4 GiB");
    z_stream *zlib = &inflater->zlib;
    zlib->next_in = item->data;
    zlib->avail_in = (uInt)item->size;
    do {
        skip_padding(inflater);
        zlib->next_out = inflater->chunk;
        zlib->avail_out = CHUNK_SIZE;
        int result = inflate(zlib, Z_NO_FLUSH);
        size_t size = CHUNK_SIZE - zlib->avail_out;
        if (size > 0 && !write_bytes(inflater->output, inflater->chunk, size))
            return false;
        if (result == Z_STREAM_END) {
            inflater->has_read_member = true;
            result = inflateReset(zlib); /* another member may follow */
        }
        if (!check_zlib(inflater, result))
            return false;
    } while (zlib->avail_in > 0 || zlib->avail_out == 0);
    return true;
}

static void inflate_stream(struct inflater *inflater, flow_reader *input) {
    flow_item item;
    size_t count;
    flow_status status;
    do
        status = flow_reader_take(input, &item, 1, &count, FLOW_FOREVER);
    while (status == FLOW_OK && inflate_item(inflater, &item));

    if (status == FLOW_FAILED)
        inflater->error = flow_error_retain(flow_reader_error(input));
    else if (status == FLOW_END && inflater->zlib.total_in > 0) /* each member's end resets it */
        fail(inflater, FLOW_FAILED, "the input is truncated");
}

static flow_error *run(void *compressed, flow_writer *output) {
    flow_reader *input;
    flow_status status = flow_reader_open(compressed, NULL, FLOW_READ_AHEAD, &input);
    if (status != FLOW_OK)
        return flow_error_new(status, flow_status_text(status));
    flow_writer_follow(output, input); /* so that a cancel also wakes a take */

    struct inflater inflater = {.output = output};
    if (check_zlib(&inflater, inflateInit2(&inflater.zlib, GZIP_FORMAT)))
        inflate_stream(&inflater, input);
    inflateEnd(&inflater.zlib);
    flow_reader_close(input);
    return inflater.error;
}

static void release(void *compressed) { flow_publisher_release(compressed); }

flow_publisher *gunzip(flow_publisher *compressed) {
    return compressed ? flow_produce("gunzip", run, compressed, release) : NULL;
}
