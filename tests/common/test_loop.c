/* Timers and waits, on simulated time. */
#include "common/error.h"
#include "common/loop.h"

static gboolean note(gpointer time) {
    *(Micros *)time = clock_now();
    return G_SOURCE_REMOVE;
}

static gboolean count(gpointer calls) {
    ++*(int *)calls;
    return G_SOURCE_CONTINUE;
}

static void test_timers_come_when_due(void) {
    Micros start = clock_now(), early = 0, late = 0, cancelled = 0;
    int calls = 0;
    loop_after(SECONDS(3000), note, &late);
    loop_after(MILLIS(1), note, &early);
    guint unwanted = loop_after(SECONDS(1), note, &cancelled);
    guint repeated = loop_every(SECONDS(7), count, &calls);
    loop_cancel(&unwanted);
    g_assert_true(loop_sleep(SECONDS(3600), NULL));
    loop_cancel(&repeated);
    g_assert_cmpint(early - start, ==, MILLIS(1));
    g_assert_cmpint(late - start, ==, SECONDS(3000));
    g_assert_cmpint(cancelled, ==, 0);
    g_assert_cmpint(calls, ==, 3600 / 7);
    g_assert_cmpint(clock_now() - start, ==, SECONDS(3600));
}

static void test_missed_calls_are_not_made_up_for(void) {
    int calls = 0;
    guint repeated = loop_every(SECONDS(1), count, &calls);
    clock_advance(SECONDS(60));
    g_assert_true(loop_sleep(MILLIS(500), NULL));
    loop_cancel(&repeated);
    g_assert_cmpint(calls, ==, 1);
}

static void test_beat(void) {
    int calls = 0;
    clock_advance(clock_until_beat(MILLIS(200), MILLIS(170)));
    g_assert_cmpint(clock_until_beat(MILLIS(200), MILLIS(170)), ==, MILLIS(200));
    guint beat = loop_on_beat(MILLIS(200), count, &calls);
    g_assert_true(loop_sleep(MILLIS(31), NULL));
    g_assert_cmpint(calls, ==, 1);
    /* A late call does not move the next one. */
    clock_advance(MILLIS(350));
    g_assert_true(loop_sleep(MILLIS(50), NULL));
    g_assert_cmpint(calls, ==, 3);
    loop_cancel(&beat);
}

static void test_a_wait_times_out(void) {
    g_autoptr(GError) error = NULL;
    const gboolean never = FALSE;
    g_assert_false(loop_wait(&never, SECONDS(600), &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_TIMEOUT);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    clock_simulate();
    g_test_add_func("/loop/timers-come-when-due", test_timers_come_when_due);
    g_test_add_func("/loop/missed-calls", test_missed_calls_are_not_made_up_for);
    g_test_add_func("/loop/beat", test_beat);
    g_test_add_func("/loop/time-out", test_a_wait_times_out);
    return g_test_run();
}
