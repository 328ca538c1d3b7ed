/* Whether a standby has left the primary's history. */
#include "stacks/postgres/timeline.h"
#include "tests/support/testing.h"

static void test_past_fork(void) {
    const char *history = "1\t0/5000A00\tno recovery target specified\n\n"
                          "3\t1/28\tno recovery target specified\n";
    g_assert_true(timeline_is_past_fork(history, 1, "0/5000A01"));
    g_assert_true(timeline_is_past_fork(history, 3, "1/30"));
    g_assert_false(timeline_is_past_fork(history, 1, "0/5000A00"));
    g_assert_false(timeline_is_past_fork(history, 3, "0/FFFFFFFF"));
    g_assert_false(timeline_is_past_fork(history, 4, "9/0"));
    g_assert_false(timeline_is_past_fork(history, 0, "9/0"));
    g_assert_false(timeline_is_past_fork("", 1, "9/0"));
    g_assert_false(timeline_is_past_fork(history, 1, ""));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/past-fork", test_past_fork);
    return g_test_run();
}
