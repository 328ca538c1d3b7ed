#include "lab/run/streak.h"

#include "common/array.h"

#define SILENT "no write on a new connection was acknowledged"
#define FAILING "most writes on new connections failed"

static int by_end(gconstpointer a, gconstpointer b) {
    return ORDER(((const FreshTry *)a)->ended, ((const FreshTry *)b)->ended);
}

/* Turns each refusal for want of a slot into the acks that followed it on open connections. */
static GArray *tries_that_count(const WriteLog *log) {
    GArray *counted = g_array_new(FALSE, FALSE, sizeof(FreshTry));
    g_array_sort(log->tries, by_end);
    guint open = 0;
    ARRAY_EACH(const FreshTry, try, log->tries) {
        if (try->result != TRY_NO_SLOT && try->called >= log->since)
            g_array_append_val(counted, *try);
        for (; try->result == TRY_NO_SLOT && open < log->on_open->len; open++) {
            Micros called = g_array_index(log->on_open, Micros, open);
            if (called > try->ended + log->silence)
                break;
            if (called >= MAX(try->ended, log->since))
                g_array_append_vals(counted, &(FreshTry){TRY_ACKED, called, called}, 1);
        }
    }
    g_array_sort(counted, by_end);
    return counted;
}

WriteStreak streak_of_writes(const WriteLog *log) {
    g_autoptr(GArray) tries = tries_that_count(log);
    WriteStreak streak = {0};
    Micros last_ack = log->since;
    int lead = 0; /* of acks over failures, within the window */
    ARRAY_EACH(const FreshTry, try, tries) {
        if (try->ended > log->known || try->ended - last_ack > log->silence)
            break;
        if (try->result == TRY_ACKED) {
            last_ack = try->ended;
            streak.began = streak.began ?: try->ended;
            streak.called = MAX(streak.called, try->called);
        }
        if (streak.began && try->ended >= log->known - log->window)
            lead += try->result == TRY_ACKED ? 1 : -1;
    }
    if (log->known - last_ack > log->silence)
        streak.broken = SILENT;
    else if (streak.began && log->known - streak.began >= log->window && lead <= 0)
        streak.broken = FAILING;
    return streak;
}
