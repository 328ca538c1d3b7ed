#include "common/loop.h"

#include <glib-unix.h>
#include <poll.h>

#include "common/error.h"

typedef enum { ONCE, EVERY, ON_BEAT } TimerKind;

typedef struct {
    GSource source;
    Micros due, period;
    TimerKind kind;
} Timer;

static gboolean interrupted;
static Micros next_due; /* the earliest timer of this turn */

static gboolean timer_check(GSource *source) {
    return ((Timer *)source)->due <= clock_now();
}

static gboolean timer_prepare(GSource *source, int *timeout_ms) {
    const Timer *timer = (Timer *)source;
    Micros left = timer->due - clock_now();
    next_due = MIN(next_due, timer->due);
    *timeout_ms = (int)CLAMP((left + 999) / 1000, 0, G_MAXINT);
    return left <= 0;
}

static Micros next_due_of(const Timer *timer) {
    Micros delay = timer->kind == ON_BEAT ? clock_until_beat(timer->period, 0) : timer->period;
    return clock_now() + delay;
}

static gboolean timer_dispatch(GSource *source, GSourceFunc function, gpointer data) {
    Timer *timer = (Timer *)source;
    timer->due = next_due_of(timer);
    gboolean again = function(data);
    g_assert(timer->kind != ONCE || !again);
    return again;
}

static guint add_timer(Micros delay, TimerKind kind, GSourceFunc function, gpointer data) {
    static GSourceFuncs funcs = {
        .prepare = timer_prepare, .check = timer_check, .dispatch = timer_dispatch};
    g_autoptr(GSource) source = g_source_new(&funcs, sizeof(Timer));
    Timer *timer = (Timer *)source;
    timer->period = delay;
    timer->kind = kind;
    timer->due = next_due_of(timer);
    g_source_set_callback(source, function, data, NULL);
    return g_source_attach(source, NULL);
}

guint loop_after(Micros delay, GSourceFunc function, gpointer data) {
    return add_timer(delay, ONCE, function, data);
}

guint loop_every(Micros period, GSourceFunc function, gpointer data) {
    g_assert(period > 0);
    return add_timer(period, EVERY, function, data);
}

guint loop_on_beat(Micros period, GSourceFunc function, gpointer data) {
    g_assert(period > 0 && (period % CLOCK_BEAT == 0 || CLOCK_BEAT % period == 0));
    return add_timer(period, ON_BEAT, function, data);
}

void loop_cancel(guint *timer) {
    g_clear_handle_id(timer, g_source_remove);
}

/* Timers of one beat are to end at one moment in all processes, so the wait is not rounded to
 * milliseconds. A wait costs a timekeeper more than a look does, and the look is often enough. */
static int poll_exactly(GPollFD *fds, guint count, int timeout_ms) {
    int ready = g_poll(fds, count, 0);
    if (ready != 0 || timeout_ms == 0)
        return ready;
    if (timeout_ms < 0)
        return g_poll(fds, count, -1);
    Micros wait = micros_min(micros_max(next_due - clock_now(), 0), MILLIS(timeout_ms));
    return ppoll((struct pollfd *)fds, count,
                 &(struct timespec){wait / G_USEC_PER_SEC, wait % G_USEC_PER_SEC * 1000}, NULL);
}

void loop_turn(void) {
    if (g_main_context_get_poll_func(NULL) != poll_exactly)
        g_main_context_set_poll_func(NULL, poll_exactly);
    /* A wait inside a callback would hold up the wait that the callback interrupted. */
    g_assert(g_main_depth() == 0);
    next_due = G_MAXINT64;
    if (g_main_context_iteration(NULL, !clock_is_simulated()) || !clock_is_simulated())
        return;
    if (next_due == G_MAXINT64)
        g_main_context_iteration(NULL, TRUE);
    else
        clock_advance(next_due - clock_now());
}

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

void loop_interrupt(void) {
    interrupted = TRUE;
}

void loop_clear_interrupt(void) {
    interrupted = FALSE;
}

/* Returns FALSE only when interrupted. */
static gboolean iterate(const gboolean *done, Micros timeout, GError **error) {
    gboolean late = FALSE;
    guint timer = loop_every(MAX(timeout, 1), raise_flag, &late);
    while (!*done && !late && !interrupted)
        loop_turn();
    loop_cancel(&timer);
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
        if (!loop_sleep(micros_min(interval, deadline - clock_now()), error))
            return FALSE;
    }
}
