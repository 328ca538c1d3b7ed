#include "oracle/pacing.h"

/* Where a connection stands, in one pass over the steps. */
typedef struct {
    guint next_event; /* the index of its next step that waits for the server, or 0 */
    gboolean in_txn;  /* by the nearest ReadyForQuery that the pass has met */
    gboolean has_ready, ending;
} Track;

static const TraceStep *step_at(const Trace *trace, guint index) {
    return &g_array_index(trace->steps, TraceStep, index);
}

static gboolean is_request(const TraceStep *step) {
    return step->kind == STEP_SEND && !message_is(step->message, "Startup") &&
           !message_is(step->message, "Terminate");
}

static void note_ready(Track *track, const TraceStep *step) {
    if (step->kind == STEP_RECEIVE && message_is(step->message, "ReadyForQuery")) {
        track->has_ready = TRUE;
        track->in_txn = !g_str_equal(message_text(step->message, 1), "I");
    }
}

static Track *tracks_new(const Trace *trace) {
    int last = 0;
    for (guint i = 0; i < trace->steps->len; i++)
        last = MAX(last, step_at(trace, i)->connection);
    return g_new0(Track, last + 1);
}

/* Sets `release` to the answer's place, and `ends_txn` if that leaves no transaction open. */
static void look_ahead(const Trace *trace, Pace *paces) {
    g_autofree Track *tracks = tracks_new(trace);
    for (guint i = trace->steps->len; i-- > 0;) {
        const TraceStep *step = step_at(trace, i);
        Track *track = &tracks[step->connection];
        paces[i].release = is_request(step) && track->next_event ? track->next_event : i;
        paces[i].ends_txn = is_request(step) && track->has_ready && !track->in_txn;
        if (!is_request(step) && step->kind != STEP_PAUSE)
            track->next_event = i;
        note_ready(track, step);
    }
}

/* Keeps `ends_txn` only where a transaction was open. Gives, for each step, the last pause before
 * it and the last step at which a transaction's end began to be sent; 0 for none. */
static void look_back(const Trace *trace, Pace *paces, guint *pauses, guint *ends) {
    g_autofree Track *tracks = tracks_new(trace);
    for (guint i = 0; i < trace->steps->len; i++) {
        const TraceStep *step = step_at(trace, i);
        Track *track = &tracks[step->connection];
        paces[i].ends_txn &= track->in_txn;
        pauses[i + 1] = step->kind == STEP_PAUSE ? i : pauses[i];
        ends[i + 1] = paces[i].ends_txn && !track->ending ? i : ends[i];
        if (step->kind != STEP_PAUSE)
            track->ending = paces[i].ends_txn;
        note_ready(track, step);
    }
}

Pace *pacing_plan(const Trace *trace) {
    guint count = trace->steps->len;
    Pace *paces = g_new0(Pace, count);
    g_autofree guint *pauses = g_new0(guint, count + 1);
    g_autofree guint *ends = g_new0(guint, count + 1);
    look_ahead(trace, paces);
    look_back(trace, paces, pauses, ends);
    for (guint i = 0; i < count; i++) {
        guint answer = paces[i].release;
        paces[i].waits = !paces[i].ends_txn && pauses[answer] > i && ends[answer] > i;
        if (paces[i].waits)
            paces[i].release = ends[answer];
        else if (paces[i].ends_txn || pauses[answer] > i)
            paces[i].release = i;
    }
    return paces;
}
