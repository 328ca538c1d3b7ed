#include "common/clock.h"
#include "tests/support/testing.h"

static void test_durations(void) {
    static const struct {
        const char *text;
        Micros value;
    } cases[] = {{"200ms", 200000},   {"1.5s", 1500000},  {"2m", 120000000}, {"5 s", 5000000},
                 {"1m30s", 90000000}, {"1h", 3600000000}, {"0s", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Micros value = -1;
        g_assert_true(duration_parse(cases[i].text, &value, NULL));
        g_assert_cmpint(value, ==, cases[i].value);
    }
}

static void test_bad_durations(void) {
    const char *const *bad =
        STRV("", "5", "s", "-5s", "1e9s", "nans", "0x10s", "5sx", "999h", "1,5s");
    for (; *bad; bad++) {
        g_autoptr(GError) error = NULL;
        Micros value = 0;
        g_assert_false(duration_parse(*bad, &value, &error));
        assert_contains(error->message, "is not a duration");
    }
}

static void test_stamps_read_back(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int i = 0; i < 1000; i++) {
        Micros time = (Micros)g_rand_double_range(rand, 0, 4e15);
        g_autoptr(GString) text = g_string_new(NULL);
        clock_append(text, time);
        g_autoptr(GDateTime) read = g_date_time_new_from_iso8601(text->str, NULL);
        Micros back =
            g_date_time_to_unix(read) * G_USEC_PER_SEC + g_date_time_get_microsecond(read);
        g_assert_cmpint(ABS(back - time), <=, 1);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clock/durations", test_durations);
    g_test_add_func("/clock/bad-durations", test_bad_durations);
    g_test_add_func("/clock/stamps-read-back", test_stamps_read_back);
    return g_test_run();
}
