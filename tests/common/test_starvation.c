/* A crowded processor is noticed. */
#include <sched.h>

#include "common/starvation.h"

enum { CROWD = 40 };

static gint spinning, stop;

static gpointer spin(gpointer unused G_GNUC_UNUSED) {
    g_atomic_int_inc(&spinning);
    while (!g_atomic_int_get(&stop))
        continue;
    return NULL;
}

static void test_crowded(void) {
    Starvation starvation = {0};
    g_assert_cmpint(starvation_percent(&starvation), ==, 0);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    g_assert_cmpint(sched_setaffinity(0, sizeof one, &one), ==, 0);
    GThread *threads[CROWD];
    for (int i = 0; i < CROWD; i++)
        threads[i] = g_thread_new("spin", spin, NULL);
    while (g_atomic_int_get(&spinning) < CROWD)
        g_thread_yield();
    starvation_sample(&starvation);
    g_atomic_int_set(&stop, 1);
    for (int i = 0; i < CROWD; i++)
        g_thread_join(threads[i]);
    g_assert_cmpint(starvation_percent(&starvation), >, 0);
    g_assert_cmpint(starvation_percent(&starvation), <=, STARVED_PERCENT);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/starvation/crowded", test_crowded);
    return g_test_run();
}
