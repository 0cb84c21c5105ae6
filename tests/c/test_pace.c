/* When a reader next looks at a busy writer. This is arithmetic, and reads no clock. */
#include "pipe/pace.h"
#include "support/harness.h"

static int64_t interval_after(int64_t found, int64_t interval, int64_t stride) {
    return pace_interval(&(struct pace){.interval = interval, .seen = 1000}, 1000 + found, stride);
}

TEST(a_look_is_due_when_a_stride_should_be_there) {
    assert_int_equal(interval_after(32, 1600, 64), 3200);
    assert_int_equal(interval_after(128, 1600, 64), 800);
}

TEST(a_writer_that_waits_for_answers_is_hardly_kept_waiting) {
    assert_int_equal(interval_after(0, MAX_INTERVAL, 64), 0);
    assert_int_equal(interval_after(1, MAX_INTERVAL, 64), INTERVAL_PER_ITEM);
    assert_int_equal(interval_after(2, MAX_INTERVAL, 64), 2 * INTERVAL_PER_ITEM);
}

TEST(no_window_or_pause_puts_a_look_off_for_long) {
    assert_int_equal(interval_after(100, INT64_MAX, 64), MAX_INTERVAL);
    assert_int_equal(interval_after(100, 1000, INT64_MAX), MAX_INTERVAL);
    assert_int_equal(interval_after(INT64_MAX / 2, INT64_MAX, INT64_MAX), MAX_INTERVAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_look_is_due_when_a_stride_should_be_there),
        CASE(a_writer_that_waits_for_answers_is_hardly_kept_waiting),
        CASE(no_window_or_pause_puts_a_look_off_for_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
