/* What the Node, Go and Rust packages use: plain and labelled CBOR, guards, and flow_invoke. */
#include "harness.h"

#include <pthread.h>
#include <unistd.h>

struct bytes {
    const char *data;
    size_t size;
};
#define BYTES(literal) ((struct bytes){(literal), sizeof(literal) - 1})

static flow_item cbor(struct bytes bytes) {
    return (flow_item){.kind = FLOW_CBOR, .data = bytes.data, .size = bytes.size};
}

/* However the items come in batches. */
static void expect_sequence(flow_reader *reader, struct bytes expected) {
    for (size_t at = 0, size; at < expected.size; at += size) {
        const void *data;
        assert_int_equal(flow_reader_take_cbor(reader, &data, &size, PATIENCE), FLOW_OK);
        assert_in_range(size, 1, expected.size - at);
        assert_memory_equal(data, expected.data + at, size);
    }
}

static void expect_plain(const flow_item *item, struct bytes expected) {
    flow_reader *reader = read_from(flow_array(item, 1), NULL, FLOW_READ_AHEAD);
    expect_sequence(reader, expected);
    expect_completion(reader);
}

/* Writes CBOR text of under 256 bytes, and returns its end. */
static char *put_text(char *at, const char *text) {
    size_t size = strlen(text);
    if (size >= 24)
        *at++ = 0x78;
    *at++ = (char)(size < 24 ? 0x60 + size : size);
    return stpcpy(at, text);
}

static void expect_text(struct bytes tagged, const char *text) {
    char expected[128];
    size_t size = (size_t)(put_text(expected, text) - expected);
    expect_plain((flow_item[]){cbor(tagged)}, (struct bytes){expected, size});
}

static flow_object *tensor_of(flow_dtype dtype, void *data, size_t size, const int64_t *shape,
                              int32_t rank) {
    flow_object *object;
    flow_tensor tensor = {data, size, shape, rank, dtype};
    assert_int_equal(flow_tensor_new(&tensor, NULL, &object), FLOW_OK);
    return object;
}

TEST(simple_items_become_a_sequence) {
    flow_item items[] = {*INT(-500),
                         {.kind = FLOW_BOOL, .integer = 1},
                         {.kind = FLOW_FLOAT, .real = 1.5},
                         *DATA(FLOW_TEXT, "hi"),
                         *DATA(FLOW_BYTES, ""),
                         *DATA(FLOW_CBOR, "\x9F\x01\xFF")};
    flow_reader *reader = read_from(flow_array(items, LENGTH_OF(items)), NULL, FLOW_READ_AHEAD);
    expect_sequence(reader,
                    BYTES("\x39\x01\xF3\xF5\xFB\x3F\xF8\0\0\0\0\0\0\x62hi\x40\x9F\x01\xFF"));
    expect_completion(reader);
}

TEST(time_becomes_text) {
    expect_text(BYTES("\xD8\x64\x20"), "1969-12-31");
    expect_text(BYTES("\xDA\x66lo\x01\xA1\x01\x19\x0E\x11"), "01:00:01");
    expect_text(BYTES("\xDA\x66lo\x02\xA3\x01\x20\x28\x01\x64\x66old\x01"),
                "1969-12-31T23:59:59.000000001");
    expect_text(BYTES("\xD9\x03\xEA\xA1\x01\x21"), "-PT2S");
    expect_text(BYTES("\xD9\x03\xEA\xA2\x01\x21\x28\x1A\x1D\xCD\x65\x00"), "-PT1.500S");
    expect_plain(DATA(FLOW_CBOR, "\x82\xD9\x03\xE9\xA1\x01\x01\x02"),
                 BYTES("\x82\xC0\x74"
                       "1970-01-01T00:00:01Z\x02"));
}

TEST(decimals_and_uuids_become_text) {
    expect_text(BYTES("\xC4\x82\x21\x19\x07\xC6"), "19.90");
    expect_text(BYTES("\xC4\x82\x22\x20"), "-0.001");
    expect_text(BYTES("\xC4\x82\x00\x00"), "0");
    expect_text(BYTES("\xC4\x82\x03\x0C"), "12E+3");
    expect_text(BYTES("\xC4\x82\x38\xC7\x0C"), "12E-200");
    expect_text(BYTES("\xC4\x82\x20\xC3\x49\x01\0\0\0\0\0\0\0\0"), "-1844674407370955161.7");
    expect_text(BYTES("\xD8\x25\x50\0\1\2\3\4\5\6\7\x08\x09\x0A\x0B\x0C\x0D\x0E\xFF"),
                "00010203-0405-0607-0809-0a0b0c0d0eff");
}

TEST(a_tag_with_no_text_form_is_left_as_it_is) {
    struct bytes kept[] = {BYTES("\xC2\x41\x01"), BYTES("\xD8\x64\x1A\x7F\0\0\0"),
                           BYTES("\xD9\x03\xE9\xA2\x01\x01\x22\x05"), BYTES("\xD8\x25\x41\x00")};
    for (size_t i = 0; i < LENGTH_OF(kept); i++)
        expect_plain((flow_item[]){cbor(kept[i])}, kept[i]);
}

TEST(a_tensor_becomes_nested_lists) {
    flow_object *tensors[] = {
        tensor_of(FLOW_DTYPE_INT16, (int16_t[]){1, -2, 3, 4}, 8, (int64_t[]){2, 2}, 2),
        tensor_of(FLOW_DTYPE_FLOAT32, (float[]){1}, 4, NULL, 0),
        tensor_of(FLOW_DTYPE_BOOL, NULL, 0, (int64_t[]){2, 0, 3}, 3)};
    expect_plain(OBJECT(tensors[0]), BYTES("\x82\x82\x01\x21\x82\x03\x04"));
    flow_item pair = cbor(BYTES("\x82\xDA\x66lo\0\x02\xDA\x66lo\0\x01"));
    pair.objects = tensors;
    pair.object_count = 3;
    expect_plain(&pair, BYTES("\x82\x82\x80\x80\xFA\x3F\x80\0\0"));
    for (size_t i = 0; i < LENGTH_OF(tensors); i++)
        flow_object_release(tensors[i]);
}

static void expect_refused_after_one(const flow_item *item, const char *part) {
    flow_item items[] = {*INT(1), *item, *INT(2)};
    flow_reader *reader = read_from(flow_array(items, 3), NULL, FLOW_READ_AHEAD);
    expect_sequence(reader, BYTES("\x01"));
    const void *data;
    size_t size;
    assert_int_equal(flow_reader_take_cbor(reader, &data, &size, PATIENCE), FLOW_FAILED);
    assert_int_equal(size, 0);
    expect_failure(reader, FLOW_EINVAL, part);
}

TEST(what_has_no_plain_form_fails_the_stream_after_the_items_before_it) {
    flow_object *opaque = tracked_object(0);
    flow_object *vast = tensor_of(FLOW_DTYPE_INT8, NULL, 0, (int64_t[]){INT64_C(1) << 40, 0}, 2);
    expect_refused_after_one(OBJECT(opaque), "has no plain form");
    expect_refused_after_one(OBJECT(vast), "send it in parts");
    expect_refused_after_one(DATA(FLOW_CBOR, "\x82\x01"), "malformed");
    flow_object_release(opaque);
    flow_object_release(vast);
}

TEST(the_plain_form_of_a_time_with_an_offset_is_in_utc) {
    expect_text(BYTES("\xDA\x66lo\x01\xA2\x01\x00\x66offset\x19\x0E\x10"), "23:00:00");
    expect_plain(DATA(FLOW_CBOR, "\xD9\x03\xE9\xA3\x01\x01\x66offset\x19\x0E\x10\x29\x63\x41/B"),
                 BYTES("\xC0\x74"
                       "1970-01-01T00:00:01Z"));
}

/* The item's labelled form starts with `expected`, and the stream then completes. */
static void expect_labelled_start(const flow_item *item, struct bytes expected) {
    flow_reader *reader = read_from(flow_array(item, 1), NULL, FLOW_READ_AHEAD);
    const void *data;
    size_t size;
    assert_int_equal(flow_reader_take_labelled(reader, &data, &size, PATIENCE), FLOW_OK);
    assert_true(size >= expected.size);
    assert_memory_equal(data, expected.data, expected.size);
    expect_completion(reader);
}

static void expect_labelled(struct bytes tagged, const char *label, const char *text) {
    char expected[128] = "\xD8\x1B\x82";
    char *end = put_text(put_text(expected + 3, label), text);
    expect_labelled_start((flow_item[]){cbor(tagged)},
                          (struct bytes){expected, (size_t)(end - expected)});
}

TEST(a_labelled_time_keeps_its_offset_and_zone) {
    expect_labelled(BYTES("\xD9\x03\xE9\xA3\x01\x01\x66offset\x19\x0E\x10\x29\x63\x41/B"),
                    "instant", "1970-01-01T01:00:01+01:00[A/B]");
    expect_labelled(BYTES("\xD9\x03\xE9\xA2\x01\x00\x66offset\x38\x3C"), "instant",
                    "1969-12-31T23:58:59-00:01:01");
    expect_labelled(BYTES("\xDA\x66lo\x01\xA2\x01\x00\x66offset\x00"), "time", "00:00:00+00:00");
}

TEST(every_form_of_a_time_that_libflow_reads_is_labelled) {
    expect_labelled(BYTES("\xD9\x03\xE9\xA2\x01\x01\x22\x05"), "instant",
                    "1970-01-01T00:00:01.005Z");
    expect_labelled(BYTES("\xD9\x03\xEA\xA2\x01\x01\x2B\x19\x07\xD0"), "duration",
                    "PT1.000000002S");
    expect_labelled(BYTES("\xC1\x01"), "instant", "1970-01-01T00:00:01Z");
    expect_labelled(BYTES("\xC1\xF9\xBE\x00"), "instant", "1969-12-31T23:59:58.500Z");
    expect_labelled(BYTES("\xD9\x03\xEC\x6A"
                          "2020-02-29"),
                    "date", "2020-02-29");
}

TEST(a_labelled_tensor_keeps_its_dtype_and_shape) {
    flow_object *pair = tensor_of(FLOW_DTYPE_INT16, (int16_t[]){1, -2}, 4, (int64_t[]){1, 2}, 2);
    flow_object *flag = tensor_of(FLOW_DTYPE_BOOL, (bool[]){true}, 1, NULL, 0);
    expect_labelled_start(OBJECT(pair),
                          BYTES("\xD8\x28\x82\x82\x01\x02\xD8\x4D\x44\x01\0\xFE\xFF"));
    expect_labelled_start(OBJECT(flag), BYTES("\xD8\x28\x82\x80\xD8\x29\x81\xF5"));
    flow_object_release(pair);
    flow_object_release(flag);
}

TEST(what_cannot_be_copied_is_labelled_as_refused_and_the_stream_goes_on) {
    const struct bytes refused = BYTES("\xD8\x1B\x83\x67refused");
    flow_object *opaque = tracked_object(0);
    expect_labelled_start(OBJECT(opaque), refused);
    expect_labelled_start(DATA(FLOW_CBOR, "\xD8\x64\x1A\x7F\0\0\0"), refused);
    expect_labelled_start(DATA(FLOW_CBOR, "\xD8\x1B\x82\x64\x64\x61te\x60"), refused);
    expect_labelled_start(DATA(FLOW_CBOR, "\xF7"), refused);
    expect_labelled_start(DATA(FLOW_CBOR, "\xF3"), refused);
    expect_labelled_start(DATA(FLOW_CBOR, "\xF8\x16"), refused);
    flow_object_release(opaque);
}

TEST(a_null_in_place_of_an_item_fails_a_labelled_take) {
    flow_reader *reader = read_from(flow_array(DATA(FLOW_CBOR, "\xF6"), 1), NULL, FLOW_READ_AHEAD);
    const void *data;
    size_t size;
    assert_int_equal(flow_reader_take_labelled(reader, &data, &size, PATIENCE), FLOW_FAILED);
    expect_failure(reader, FLOW_EPROTOCOL, "cannot be null");
}

enum { LARGE = 64 << 10 };

/* LARGE bytes between two pieces of CBOR. The result lasts until the next call. */
static struct bytes around_large(struct bytes before, struct bytes after) {
    static char whole[LARGE + 64];
    memcpy(whole, before.data, before.size);
    for (size_t i = 0; i < LARGE; i++)
        whole[before.size + i] = (char)(i % 251);
    memcpy(whole + before.size + LARGE, after.data, after.size);
    return (struct bytes){whole, before.size + LARGE + after.size};
}

static struct bytes large_content(void) { return around_large(BYTES(""), BYTES("")); }

static void expect_attached(const flow_item *item, struct bytes expected, bool has_attachment) {
    flow_reader *reader = read_from(flow_array(item, 1), NULL, FLOW_READ_AHEAD);
    const void *data;
    size_t size;
    assert_int_equal(flow_reader_take_labelled(reader, &data, &size, PATIENCE), FLOW_OK);
    assert_int_equal(size, expected.size);
    assert_memory_equal(data, expected.data, size);
    if (has_attachment) {
        data = flow_reader_attachment(reader, 0, &size);
        assert_int_equal(size, LARGE);
        assert_memory_equal(data, large_content().data, LARGE);
    }
    assert_null(flow_reader_attachment(reader, has_attachment, &size));
    expect_completion(reader);
}

#define LARGE_HEAD "\x5A\0\1\0\0"
#define FIRST_ATTACHMENT "\xDA\x66\x6C\x6F\0\0"
#define LARGE_FLOATS "\xD8\x28\x82\x81\x19\x40\0\xD8\x55"

TEST(large_bytes_are_attached_to_labelled_cbor_unless_they_are_a_chunk) {
    flow_item item = flow_item_bytes(large_content().data, LARGE);
    expect_attached(&item, BYTES(FIRST_ATTACHMENT), true);

    item = cbor(around_large(BYTES("\x83\1" LARGE_HEAD), BYTES("\2")));
    expect_attached(&item, BYTES("\x83\1" FIRST_ATTACHMENT "\2"), true);

    struct bytes chunked = around_large(BYTES("\x5F" LARGE_HEAD), BYTES("\xFF"));
    expect_attached((flow_item[]){cbor(chunked)}, chunked, false);

    flow_object *tensor = tensor_of(FLOW_DTYPE_FLOAT32, (void *)large_content().data, LARGE,
                                    (int64_t[]){LARGE / 4}, 1);
    item = (flow_item){FLOW_OBJECT, 1, .objects = &tensor};
    expect_attached(&item, BYTES(LARGE_FLOATS FIRST_ATTACHMENT), true);
    flow_object_release(tensor);
}

/* Writes a value, and takes it as `item`. */
static flow_reader *write_and_take(struct bytes value, flow_item *item) {
    flow_writer *writer;
    flow_publisher *publisher;
    assert_int_equal(flow_pipe_new("values", &writer, &publisher), FLOW_OK);
    flow_reader *reader = read_from(publisher, NULL, FLOW_READ_AHEAD);
    assert_int_equal(flow_writer_wait(writer, PATIENCE), FLOW_OK);
    assert_int_equal(flow_writer_write_value(writer, value.data, value.size), FLOW_OK);
    flow_writer_finish(writer, NULL);
    flow_writer_close(writer);
    assert_int_equal(flow_reader_take(reader, item, 1, NULL, PATIENCE), FLOW_OK);
    return reader;
}

TEST(a_large_tensor_in_a_written_value_becomes_an_object_unless_it_is_malformed) {
    flow_item item;
    flow_reader *reader = write_and_take(
        around_large(BYTES("\x83\x9F\xFF" LARGE_FLOATS LARGE_HEAD), BYTES("\2")), &item);
    struct bytes expected = BYTES("\x83\x9F\xFF" FIRST_ATTACHMENT "\2");
    assert_int_equal(item.size, expected.size);
    assert_memory_equal(item.data, expected.data, item.size);
    const flow_tensor *tensor = flow_object_data(item.objects[0], "flow:tensor");
    assert_true(tensor->dtype == FLOW_DTYPE_FLOAT32 && tensor->shape[0] == LARGE / 4);
    assert_memory_equal(tensor->data, large_content().data, LARGE);
    expect_completion(reader);

    struct bytes misshapen =
        around_large(BYTES("\xD8\x28\x82\x81\7\xD8\x55" LARGE_HEAD), BYTES(""));
    reader = write_and_take(misshapen, &item);
    assert_true(item.kind == FLOW_CBOR && item.size == misshapen.size && !item.object_count);
    expect_completion(reader);
}

TEST(a_doorbell_rings_once_for_each_run_of_events) {
    flow_port *port = flow_port_new();
    flow_object_release(flow_object_lend(port, 1, "test:early"));
    int ear = flow_port_doorbell(port);
    assert_int_equal(flow_port_doorbell(port), -1);
    for (int run = 0; run < 2; run++) {
        char bytes[2];
        flow_event event;
        flow_object_release(flow_object_lend(port, 2, "test:later"));
        assert_int_equal(read(ear, bytes, sizeof bytes), 1);
        while (flow_port_take(port, &event, 0) == FLOW_OK) {
        }
    }
    close(ear);
    flow_object_release(flow_object_lend(port, 3, "test:unheard"));
    flow_port_close(port);
}

static void *guard_two_writers_and_dismiss_one(void *argument) {
    flow_writer **writers = argument;
    flow_guard *first = flow_guard_new(FLOW_GUARD_WRITER, writers[0]);
    flow_guard_new(FLOW_GUARD_WRITER, writers[1]);
    flow_guard_new(FLOW_GUARD_OBJECT, tracked_object(0));
    flow_guard_dismiss(first);
    return NULL;
}

TEST(the_end_of_a_thread_closes_what_it_still_guards) {
    flow_writer *writers[2];
    flow_reader *readers[2];
    for (size_t i = 0; i < 2; i++) {
        flow_publisher *publisher;
        assert_int_equal(flow_pipe_new("guarded", &writers[i], &publisher), FLOW_OK);
        readers[i] = read_from(publisher, NULL, FLOW_READ_AHEAD);
    }
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, guard_two_writers_and_dismiss_one, writers), 0);
    pthread_join(thread, NULL);

    flow_writer_finish(writers[0], NULL);
    flow_writer_close(writers[0]);
    expect_completion(readers[0]);
    expect_failure(readers[1], FLOW_CANCELLED, "thread");
}

static void *guard_a_port(void *port) { return flow_guard_new(FLOW_GUARD_PORT, port); }

TEST(the_end_of_a_thread_cancels_the_sources_that_it_has_not_started) {
    flow_port *port = flow_port_new();
    flow_object *source = flow_object_lend(port, 1, "test:source");
    flow_reader *early =
        read_from(flow_port_publisher("early", source, NULL), NULL, FLOW_READ_AHEAD);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, guard_a_port, port), 0);
    pthread_join(thread, NULL);

    expect_failure(early, FLOW_CANCELLED, "thread");
    expect_refusal(flow_port_publisher("late", source, NULL), FLOW_CANCELLED, "thread");
    flow_object_release(source);
}

TEST(a_written_value_has_the_simplest_kind_and_null_is_refused) {
    const struct {
        struct bytes written;
        flow_item read;
    } cases[] = {{BYTES("\x38\x63"), *INT(-100)},
                 {BYTES("\xF4"), {.kind = FLOW_BOOL}},
                 {BYTES("\xF9\xC4\x00"), {.kind = FLOW_FLOAT, .real = -4}},
                 {BYTES("\xF9\x00\x01"), {.kind = FLOW_FLOAT, .real = 0x1p-24}},
                 {BYTES("\xFA\x3F\xC0\0\0"), {.kind = FLOW_FLOAT, .real = 1.5}},
                 {BYTES("\x62hi"), *DATA(FLOW_TEXT, "hi")},
                 {BYTES("\x41!"), *DATA(FLOW_BYTES, "!")},
                 {BYTES("\x1B\x80\0\0\0\0\0\0\0"), *DATA(FLOW_CBOR, "\x1B\x80\0\0\0\0\0\0\0")},
                 {BYTES("\x81\xF6"), *DATA(FLOW_CBOR, "\x81\xF6")}};
    flow_writer *writer;
    flow_publisher *publisher;
    assert_int_equal(flow_pipe_new("values", &writer, &publisher), FLOW_OK);
    flow_probe *probe = probe_of(publisher, INT64_MAX);
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        assert_int_equal(flow_writer_wait(writer, PATIENCE), FLOW_OK);
        assert_int_equal(
            flow_writer_write_cbor(writer, cases[i].written.data, cases[i].written.size), FLOW_OK);
        assert_met(flow_probe_expect_item(probe, &cases[i].read));
    }
    assert_int_equal(flow_writer_write_cbor(writer, "\xF6", 1), FLOW_EPROTOCOL);
    assert_met(flow_probe_expect_end(probe, FLOW_EPROTOCOL));
    flow_writer_close(writer);
    flow_probe_close(probe);
}

/* Answers the port's next subscription, which must be `call`. */
static void answer(flow_port *port, struct bytes call, struct bytes result) {
    flow_event event;
    assert_int_equal(flow_port_take(port, &event, PATIENCE), FLOW_OK);
    assert_int_equal(event.call->size, call.size);
    assert_memory_equal(event.call->data, call.data, call.size);
    assert_int_equal(flow_writer_wait(event.writer, PATIENCE), FLOW_OK);
    flow_writer_write_cbor(event.writer, result.data, result.size);
    flow_writer_finish(event.writer, NULL);
    flow_writer_close(event.writer);
}

TEST(a_call_gives_its_result_or_nothing) {
    flow_port *port = flow_port_new();
    flow_object *root = flow_object_lend(port, 1, "test:root");
    flow_item arguments[] = {*INT(1), *OBJECT(root)};
    flow_reader *reader =
        read_from(flow_invoke(root, FLOW_CALL, "f", arguments, 2, DATA(FLOW_CBOR, "\xA1\x61k\x02")),
                  NULL, FLOW_READ_AHEAD);
    answer(port, BYTES("\x84\x64\x63\x61ll\x61\x66\x82\x01\xDA\x66lo\0\0\xA1\x61k\x02"),
           BYTES("\x81\x07"));
    expect_integers(reader, 7, 1);
    expect_completion(reader);

    reader = read_from(flow_invoke(root, FLOW_CALL, "f", NULL, 0, NULL), NULL, FLOW_READ_AHEAD);
    answer(port, BYTES("\x84\x64\x63\x61ll\x61\x66\x80\xA0"), BYTES("\x81\xF6"));
    expect_completion(reader);

    expect_refusal(flow_invoke(root, FLOW_CALL, "f", DATA(FLOW_CBOR, "\x81"), 1, NULL), FLOW_EINVAL,
                   "malformed");
    expect_refusal(flow_invoke(NULL, FLOW_PUBLISH, "f", NULL, 0, NULL), FLOW_EINVAL, "receiver");
    flow_object_release(root);
    flow_port_close(port);
}

static void expect_error(flow_error *error, flow_status code, const char *part) {
    assert_non_null(error);
    assert_int_equal(flow_error_get(error)->code, code);
    assert_contains(flow_error_get(error)->message, part);
    flow_error_release(error);
}

TEST(a_runtime_that_cannot_start_names_the_remedy) {
    flow_error *error;
    flow_runtime_options options = {sizeof options, .path = (const char *[]){"/no/such", NULL}};
    assert_null(flow_python_start(&options, &error));
    expect_error(error, FLOW_EINVAL, "/no/such: No such file");
    assert_null(flow_jvm_start(&(flow_runtime_options){sizeof options, .count = -1}, &error));
    expect_error(error, FLOW_EINVAL, "1 to 1024 workers");

    flow_object *pool = flow_jvm_start(&(flow_runtime_options){sizeof options, "false"}, &error);
    expect_error(flow_await(flow_workers_ready(pool)), FLOW_ELOST, "libflow's jar");
    assert_null(flow_await(flow_workers_shutdown(pool, 0)));
    flow_object_release(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(simple_items_become_a_sequence),
        CASE(time_becomes_text),
        CASE(decimals_and_uuids_become_text),
        CASE(a_tag_with_no_text_form_is_left_as_it_is),
        CASE(a_tensor_becomes_nested_lists),
        CASE(what_has_no_plain_form_fails_the_stream_after_the_items_before_it),
        CASE(the_plain_form_of_a_time_with_an_offset_is_in_utc),
        CASE(a_labelled_time_keeps_its_offset_and_zone),
        CASE(every_form_of_a_time_that_libflow_reads_is_labelled),
        CASE(a_labelled_tensor_keeps_its_dtype_and_shape),
        CASE(what_cannot_be_copied_is_labelled_as_refused_and_the_stream_goes_on),
        CASE(a_null_in_place_of_an_item_fails_a_labelled_take),
        CASE(large_bytes_are_attached_to_labelled_cbor_unless_they_are_a_chunk),
        CASE(a_large_tensor_in_a_written_value_becomes_an_object_unless_it_is_malformed),
        CASE(a_doorbell_rings_once_for_each_run_of_events),
        CASE(the_end_of_a_thread_closes_what_it_still_guards),
        CASE(the_end_of_a_thread_cancels_the_sources_that_it_has_not_started),
        CASE(a_written_value_has_the_simplest_kind_and_null_is_refused),
        CASE(a_call_gives_its_result_or_nothing),
        CASE(a_runtime_that_cannot_start_names_the_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
