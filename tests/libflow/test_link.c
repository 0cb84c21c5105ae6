/* What a link carries, and what it makes of a peer that goes wrong. */
#include "arrow_sample.h"
#include "ends.h"
#include "links.h"
#include "peer.h"
#include "scarcity.h"

#include <sys/socket.h>

TEST(demand_is_exact_and_cancel_cleans_up) {
    flow_reader *reader = open_call("count", NULL, FLOW_ON_REQUEST);
    for (int64_t total = 0; total < 9; total += 3) {
        flow_reader_request(reader, 3);
        expect_integers(reader, total, 3);
        settle();
        assert_int_equal(service_steps, total + 3);
    }
    assert_int_equal(first_stream().worker, 4321);
    flow_reader_close(reader);
    assert_true(flow_wait_idle(PATIENCE));
    assert_int_equal(service_cleanups, 1);
}

TEST(one_window_spans_both_ends) {
    flow_reader *numbers = open_call("count", WINDOW(10), FLOW_READ_AHEAD);
    AWAIT(service_steps == 10);
    flow_reader *blocks = open_call("blocks", WINDOW(.bytes = 3 * MEBIBYTE), FLOW_READ_AHEAD);
    AWAIT(service_steps >= 13);
    settle();
    assert_int_equal(service_steps, 13);
    expect_integers(numbers, 0, 10000);
    for (int i = 0; i < 20; i++)
        assert_int_equal(take_item(blocks).size, MEBIBYTE);
    flow_reader_close(numbers);
    flow_reader_close(blocks);
}

TEST(a_publisher_crosses_back_with_its_window_and_its_error) {
    flow_object *box = flow_publisher_box(flow_hop(call_of(root, "count", NULL, 0), WINDOW(1)));
    flow_reader *reader = read_from(call_of(root, "relay", &box, 1), NULL, FLOW_READ_AHEAD);
    expect_integers(reader, 0, 5);
    settle();
    assert_in_range(service_steps, 5, 7);
    flow_reader_close(reader);
    flow_object_release(box);

    box = flow_publisher_box(flow_failed(boom()));
    expect_refusal(call_of(root, "relay", &box, 1), FLOW_FAILED, "boom");
    flow_object_release(box);
}

/* Returns once the far end has read the first item of its argument. */
static flow_reader *start_upload(flow_writer **upload, bool has_stage) {
    flow_publisher *items;
    assert_int_equal(flow_pipe_new("upload", upload, &items), FLOW_OK);
    flow_object *box = flow_publisher_box(items);
    flow_publisher *drain = call_of(root, "drain", &box, 1);
    flow_reader *call =
        read_from(has_stage ? flow_timeout(drain, PATIENCE) : drain, NULL, FLOW_READ_AHEAD);
    flow_object_release(box);
    int64_t before = service_steps;
    write_integers(*upload, 0, 1);
    AWAIT(service_steps > before);
    return call;
}

TEST(a_cancel_of_a_call_reaches_both_ends_of_its_stalled_argument) {
    flow_writer *upload;
    flow_reader_close(start_upload(&upload, false));
    AWAIT(service_failed_inputs == 1);
    assert_int_equal(flow_writer_wait(upload, 0), FLOW_CANCELLED);
    flow_writer_close(upload);
}

struct upload {
    flow_writer *writer;
    flow_reader *call;
    atomic_bool is_cut;
};

static void cut_short(void *argument) {
    struct upload *upload = argument;
    flow_reader_cancel(upload->call);
    flow_writer_finish(upload->writer, NULL);
    upload->is_cut = true;
}

/* The link releases the tensor between two takes, so it finds the end before the cancel's event. */
static void cut_short_while_the_link_reads(struct upload *upload) {
    flow_object *owner = flow_object_new("test:owner", upload, 0, cut_short), *tensor;
    flow_tensor_new(&(flow_tensor){"a", 1, (int64_t[]){1}, 1, FLOW_DTYPE_UINT8}, owner, &tensor);
    flow_object_release(owner);
    assert_int_equal(flow_writer_write(upload->writer, OBJECT(tensor)), FLOW_OK);
    flow_object_release(tensor);
}

TEST(an_argument_is_whole_only_if_it_ends_before_its_call_is_cancelled) {
    flow_writer *upload;
    flow_reader *call = start_upload(&upload, true);
    complete_and_close(upload);
    AWAIT(service_whole_inputs == 1);
    flow_reader_close(call);

    for (int64_t round = 1; round <= rounds(50, 5000); round++) {
        struct upload cut = {0};
        cut.call = start_upload(&cut.writer, round % 2);
        cut_short_while_the_link_reads(&cut);
        AWAIT(cut.is_cut && service_whole_inputs + service_failed_inputs > round);
        flow_writer_close(cut.writer);
        flow_reader_close(cut.call);
    }
    assert_int_equal(service_whole_inputs, 1);
}

TEST(objects_come_home_and_buffers_are_copied) {
    flow_object *objects[] = {tracked_object(5), flow_publisher_box(flow_empty()), NULL,
                              sample_batch()};
    flow_tensor_new(&(flow_tensor){"abcd", 4, (int64_t[]){4}, 1, FLOW_DTYPE_UINT8}, objects[0],
                    &objects[2]);
    flow_reader *reader = read_from(call_of(root, "echo", objects, 4), NULL, FLOW_READ_AHEAD);
    flow_item item = take_item(reader);
    assert_ptr_equal(item.objects[0], objects[0]);
    assert_ptr_equal(item.objects[1], objects[1]);
    const flow_tensor *tensor = flow_object_data(item.objects[2], "flow:tensor");
    assert_false(tensor->shared);
    assert_memory_equal(tensor->data, "abcd", 4);
    struct ArrowArray array;
    assert_int_equal(flow_arrow_export(item.objects[3], NULL, &array), FLOW_OK);
    assert_memory_equal(array.children[0]->buffers[1], sample_indexes, sizeof sample_indexes);
    array.release(&array);
    expect_completion(reader);
    for (size_t i = 0; i < LENGTH_OF(objects); i++)
        flow_object_release(objects[i]);
}

TEST(an_error_arrives_whole) {
    flow_reader *reader = open_call("fail", NULL, FLOW_ON_REQUEST);
    assert_int_equal(try_take(reader, PATIENCE), FLOW_FAILED);
    const flow_error_info *info = flow_error_get(flow_reader_error(reader));
    size_t size;
    assert_memory_equal(flow_error_details(flow_reader_error(reader), &size), "\xF6", 1);
    assert_string_equal(info->type, "Outer");
    assert_string_equal(info->trace, "its trace");
    assert_string_equal(flow_object_type(info->origin), "test:object");
    assert_int_equal(flow_error_get(info->cause)->code, FLOW_ETIMEDOUT);
    expect_failure(reader, FLOW_FAILED, "outer");
}

static void expect_copy_of_pickle(const flow_object *copy, const flow_object *pickle) {
    assert_ptr_not_equal(copy, pickle);
    assert_memory_equal(((flow_item *)flow_object_data(copy, "flow:pickle"))->data, "bytes", 5);
}

TEST(a_pickle_is_copied_and_an_error_keeps_its_pickle_and_its_kind_of_rejection) {
    flow_object *pickle = flow_pickle_new("bytes", 5);
    assert_true(flow_object_is_unique(pickle));
    flow_object *objects[] = {
        pickle, flow_error_box(flow_error_with_pickle(&(flow_error_info){FLOW_EOVERLOADED, "busy"},
                                                      NULL, 0, pickle))};
    assert_false(flow_object_is_unique(pickle));
    flow_reader *reader = read_from(call_of(root, "echo", objects, 2), NULL, FLOW_READ_AHEAD);
    flow_item item = take_item(reader);
    const flow_error *error = flow_object_data(item.objects[1], "flow:error");
    expect_copy_of_pickle(item.objects[0], pickle);
    expect_copy_of_pickle(flow_error_pickle(error), pickle);
    assert_int_equal(flow_error_get(error)->code, FLOW_EREJECTED);
    assert_int_equal(flow_error_status(error), FLOW_EOVERLOADED);
    expect_completion(reader);
    flow_object_release(objects[0]);
    flow_object_release(objects[1]);
}

TEST(more_huge_items_than_can_interleave_all_arrive_beside_a_stalled_stream) {
    scarcity_begin(SHARED_MEMORY, 1, true);
    flow_reader *stalled = open_call("blocks", NULL, FLOW_READ_AHEAD);
    flow_reader *huge = open_call("huge", NULL, FLOW_READ_AHEAD), *many[40];
    for (size_t i = 0; i < LENGTH_OF(many); i++)
        many[i] = open_call("blocks", WINDOW(1), FLOW_ON_REQUEST);
    for (size_t i = 0; i < LENGTH_OF(many); i++)
        flow_reader_request(many[i], 1);
    for (size_t i = 0; i < LENGTH_OF(many); i++) {
        assert_int_equal(take_item(many[i]).size, MEBIBYTE);
        flow_reader_close(many[i]);
    }
    assert_int_equal(take_item(huge).size, 48 * MEBIBYTE);
    expect_completion(huge);
    flow_reader_close(stalled);
    scarcity_end();
}

/* Single-stepped, so that the order is the link's doing and not the scheduler's. */
TEST(a_small_item_overtakes_a_huge_one) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    flow_object *served = service_start();
    struct link *near = link_new(ends[0], NULL, 1), *far = link_new(ends[1], served, 0);
    flow_object_release(served);
#define STEP_UNTIL(condition) AWAIT(link_step(near, 0) && link_step(far, 0) && (condition))
    STEP_UNTIL(link_root(near));
    scarcity_begin(SHARED_MEMORY, 1, true);
    flow_reader *huge = read_from(call_of(link_root(near), "huge", NULL, 0), NULL, FLOW_READ_AHEAD);
    flow_reader *small =
        read_from(call_of(link_root(near), "count", NULL, 0), NULL, FLOW_ON_REQUEST);
    flow_stream_info streams[4];
    STEP_UNTIL(flow_streams(streams, 4, sizeof *streams) == 4 && streams[2].delivered);
    flow_reader_request(small, 1);
    STEP_UNTIL(try_take(small, 0) == FLOW_OK);
    assert_int_equal(try_take(huge, 0), FLOW_TIMEOUT);
    scarcity_end();
    flow_reader_close(huge);
    flow_reader_close(small);
    close_link(near, (int[]){ends[0], -1});
    close_link(far, (int[]){ends[1], -1});
    assert_true(flow_wait_idle(PATIENCE));
    service_stop();
}

static uint8_t recording[MAX_RECORDING];

TEST(a_link_that_closes_at_any_byte_delivers_what_had_arrived) {
    size_t size = record_worker(recording);
    int64_t items = 0;
    for (size_t cut = 0; cut < size; cut++) {
        struct outcome outcome = replay(recording, cut, 4);
        assert_string_equal(outcome.complaint, "");
        assert_in_range(outcome.items, items, 4);
        assert_true(outcome.ending == 0 || outcome.ending == FLOW_ELOST || outcome.items == 4);
        items = outcome.items;
    }
    assert_int_equal(replay(recording, size, 4).ending, FLOW_ETIMEDOUT);
}

TEST(more_than_was_asked_for_ends_the_link) {
    struct outcome outcome = replay(recording, record_worker(recording), 2);
    assert_contains(outcome.complaint, "more than was asked for");
    assert_int_equal(outcome.items, 2);
    assert_int_equal(outcome.ending, FLOW_ELOST);
}

TEST(another_release_is_refused_and_both_are_named) {
    size_t size = record_worker(recording);
    *(char *)memmem(recording, size, FLOW_RELEASE_VERSION, sizeof FLOW_RELEASE_VERSION) = '9';
    struct outcome outcome = replay(recording, size, 4);
    assert_contains(outcome.complaint, "has libflow 9.");
    assert_contains(outcome.complaint,
                    "talk to libflow " FLOW_RELEASE_VERSION "; install the same");
}

TEST(any_corrupt_byte_is_survived) {
    static const uint8_t changes[] = {0x01, 0x02, 0x10, 0x80, 0xFF};
    size_t size = record_worker(recording);
    int64_t complaints = 0;
    for (size_t at = 0; at < size; at++)
        for (size_t i = 0; i < LENGTH_OF(changes); i++) {
            recording[at] ^= changes[i];
            struct outcome outcome = replay(recording, size, 4);
            recording[at] ^= changes[i];
            assert_in_range(outcome.items, 0, 4);
            assert_int_not_equal(outcome.ending, FLOW_TIMEOUT);
            complaints += *outcome.complaint != '\0';
        }
    assert_true(complaints > (int64_t)size);
    reports = 0; /* an END may have become a REPORT */
}

/* Takes `publisher`. Returns whether it gave `count` items and then `ending`. */
static bool goes_well(flow_publisher *publisher, int64_t count, flow_status ending) {
    flow_reader *reader;
    flow_status status = flow_reader_open(publisher, NULL, FLOW_READ_AHEAD, &reader);
    flow_publisher_release(publisher);
    while (status == FLOW_OK && (status = try_take(reader, PATIENCE)) == FLOW_OK)
        count--;
    assert_int_not_equal(status, FLOW_TIMEOUT);
    assert_true(status != FLOW_END || !count);
    status = status == FLOW_FAILED ? flow_error_get(flow_reader_error(reader))->code : status;
    flow_reader_close(reader);
    return status == ending;
}

static const char large[100000] = "pid";

static bool use_everything(flow_object **objects) {
    static const flow_item large_call = {FLOW_CBOR, .data = large, sizeof large};
    return goes_well(call_of(root, "echo", objects, 6), 1, FLOW_END) &&
           goes_well(flow_port_publisher("pid", root, &large_call), 1, FLOW_END) &&
           goes_well(call_of(root, "relay", objects, 1), 3, FLOW_END) &&
           goes_well(call_of(root, "fail", NULL, 0), 0, FLOW_FAILED);
}

TEST(each_allocation_may_fail) {
    for (int lasting = 0; lasting < 2; lasting++) {
        int64_t failures = 0;
        for (int64_t nth = 1, refused = true; refused; nth++) {
            connect_ends();
            flow_object *objects[] = {flow_publisher_box(flow_range(0, 3)),
                                      tracked_object(1),
                                      sample_batch(),
                                      large_batch(),
                                      flow_pickle_new(large, sizeof large),
                                      NULL};
            flow_tensor_new(&(flow_tensor){(void *)large, 100000, (int64_t[]){100000}, 1}, NULL,
                            &objects[5]);
            scarcity_begin(MEMORY, nth, lasting);
            bool went_well = use_everything(objects);
            refused = scarcity_end();
            assert_true(went_well || refused);
            failures += !went_well;
            for (size_t i = 0; i < LENGTH_OF(objects); i++)
                flow_object_release(objects[i]);
            disconnect_ends();
            AWAIT((segments_trim(), live_blocks <= 1)); /* the pool's port */
        }
        assert_true(failures > 50);
    }
    reports = 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        LINKED(demand_is_exact_and_cancel_cleans_up),
        LINKED(one_window_spans_both_ends),
        LINKED(a_publisher_crosses_back_with_its_window_and_its_error),
        LINKED(a_cancel_of_a_call_reaches_both_ends_of_its_stalled_argument),
        LINKED(an_argument_is_whole_only_if_it_ends_before_its_call_is_cancelled),
        LINKED(objects_come_home_and_buffers_are_copied),
        LINKED(an_error_arrives_whole),
        LINKED(a_pickle_is_copied_and_an_error_keeps_its_pickle_and_its_kind_of_rejection),
        LINKED(more_huge_items_than_can_interleave_all_arrive_beside_a_stalled_stream),
        CASE(a_small_item_overtakes_a_huge_one),
        CASE(a_link_that_closes_at_any_byte_delivers_what_had_arrived),
        CASE(more_than_was_asked_for_ends_the_link),
        CASE(another_release_is_refused_and_both_are_named),
        CASE(any_corrupt_byte_is_survived),
        CASE(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
