#include "common/loop.h"

#include <glib-unix.h>

#include "common/error.h"

static gboolean interrupted;

static gboolean raise_flag(gpointer flag) {
    *(gboolean *)flag = TRUE;
    return G_SOURCE_CONTINUE;
}

void loop_catch_interrupts(void) {
    g_unix_signal_add(SIGINT, raise_flag, &interrupted);
    g_unix_signal_add(SIGTERM, raise_flag, &interrupted);
    g_unix_signal_add(SIGHUP, raise_flag, &interrupted);
}

gboolean loop_interrupted(void) {
    return interrupted;
}

void loop_clear_interrupt(void) {
    interrupted = FALSE;
}

/* Returns FALSE only when interrupted. */
static gboolean iterate(const gboolean *done, Micros timeout, GError **error) {
    gboolean late = FALSE;
    guint timer = g_timeout_add((guint)((MAX(timeout, 0) + 999) / 1000), raise_flag, &late);
    while (!*done && !late && !interrupted)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    return *done || !interrupted || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

gboolean loop_wait(const gboolean *done, Micros timeout, GError **error) {
    return iterate(done, timeout, error) &&
           (*done || error_set(error, ERROR_TIMEOUT, "no answer in %g s", IN_SECONDS(timeout)));
}

gboolean loop_sleep(Micros duration, GError **error) {
    const gboolean never = FALSE;
    return iterate(&never, duration, error);
}

gboolean loop_until(const char *what, LoopCondition condition, gpointer data, Micros interval,
                    Micros timeout, GError **error) {
    Micros deadline = clock_now() + timeout;
    for (;;) {
        g_autoptr(GError) why_not = NULL;
        if (condition(data, &why_not))
            return TRUE;
        if (!interrupted && clock_now() >= deadline)
            return error_set(error, ERROR_TIMEOUT, "waited %g s for %s%s%s", IN_SECONDS(timeout),
                             what, why_not ? ": " : "", why_not ? why_not->message : "");
        if (!loop_sleep(MIN(interval, deadline - clock_now()), error))
            return FALSE;
    }
}
