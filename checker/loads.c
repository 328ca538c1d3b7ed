/* When each load got nothing done, and what it was told. */
#include "checker/loads.h"

#include "checker/ledger/service.h"

/* A pause is a gap only if it is this many times the load's usual one. */
enum { USUAL_PAUSES = 3 };

static int by_length(gconstpointer a, gconstpointer b) {
    return ORDER(*(const Micros *)a, *(const Micros *)b);
}

static int by_count(gconstpointer a, gconstpointer b) {
    return ORDER(((const ErrorCount *)b)->count, ((const ErrorCount *)a)->count);
}

/* An array of Span: the times between its successes, while the ledger's clients worked. */
static GArray *find_pauses(const Evidence *run, const LoadLog *log) {
    GArray *pauses = g_array_new(FALSE, FALSE, sizeof(Span));
    Micros last = run->start, end = run->end;
    ARRAY_EACH(const LoadRecord, record, log->records) {
        if (record->kind == LOAD_STOP)
            end = MIN(end, record->time);
        if (record->kind != LOAD_OK || record->time <= last || last >= end)
            continue;
        ARRAY_ADD(Span, pauses, last, CLAMP(record->since ?: record->time, last, end));
        last = record->time;
    }
    if (last < end)
        ARRAY_ADD(Span, pauses, last, end);
    return pauses;
}

/* The usual pause is the median one, but for a last that the end of the run cut short. */
static Micros shortest_gap(const Evidence *run, const GArray *pauses) {
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(Micros));
    ARRAY_EACH(const Span, pause, pauses) {
        if (pause->end < run->end)
            g_array_append_vals(lengths, &(Micros){pause->end - pause->start}, 1);
    }
    g_array_sort(lengths, by_length);
    Micros usual = lengths->len > 2 ? g_array_index(lengths, Micros, (lengths->len - 1) / 2) : 0;
    return MAX(SHORTEST_OUTAGE, USUAL_PAUSES * usual);
}

static void measure_gaps(const Judge *judge, const LoadLog *log, LoadSummary *summary) {
    g_autoptr(GArray) pauses = find_pauses(judge->run, log);
    Micros shortest = shortest_gap(judge->run, pauses);
    Micros worked = 0;
    ARRAY_EACH(const LoadRecord, record, log->records) {
        worked = record->kind == LOAD_OK && record->time <= judge->run->end ? record->time : worked;
    }
    ARRAY_EACH(const Span, pause, pauses) {
        double seconds = tenths(pause->end - pause->start);
        if (pause->end - pause->start <= shortest)
            continue;
        summary->longest_gap_s = MAX(summary->longest_gap_s, seconds);
        summary->stuck = pause->start >= worked;
        if (summary->gaps->len < MOST_LISTED)
            ARRAY_ADD(Period, summary->gaps, judge_offset(judge, pause->start), seconds);
    }
}

/* Errors that differ only in their numbers, such as times and addresses, count as one. */
static char *kind_of_error(const char *text) {
    GString *kind = g_string_new(NULL);
    for (; *text; text++)
        if (!g_ascii_isdigit(*text))
            g_string_append_c(kind, *text);
    return g_string_free(kind, FALSE);
}

static void count_errors(const Judge *judge, const LoadLog *log, GArray *errors) {
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_EACH(const LoadRecord, record, log->records) {
        if (record->kind != LOAD_ERROR || !record->text || record->time < judge->run->start)
            continue;
        double at = judge_offset(judge, record->time);
        char *kind = kind_of_error(record->text);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, kind));
        if (!place)
            place = ARRAY_ADD(ErrorCount, errors, judge_text(judge, record->sqlstate),
                              judge_text(judge, record->text), 0, at, at)
                        ->len;
        g_hash_table_replace(places, kind, GUINT_TO_POINTER(place));
        ErrorCount *error = &g_array_index(errors, ErrorCount, place - 1);
        error->count += CLAMP(record->count, 1, G_MAXINT);
        error->last_s = at;
    }
    g_array_sort(errors, by_count);
    g_array_set_size(errors, MIN(errors->len, MOST_LISTED));
}

static LoadSummary summarize(const Judge *judge, const LoadLog *log) {
    LoadSummary summary = {.name = judge_text(judge, log->name),
                           .node = judge_text(judge, log->node),
                           .gaps = arena_array(judge->arena, sizeof(Period)),
                           .errors = arena_array(judge->arena, sizeof(ErrorCount))};
    ARRAY_EACH(const LoadRecord, record, log->records) {
        summary.successes += record->kind == LOAD_OK ? CLAMP(record->count, 1, G_MAXINT) : 0;
        summary.restarts += record->kind == LOAD_RESTART;
    }
    measure_gaps(judge, log, &summary);
    count_errors(judge, log, summary.errors);
    return summary;
}

void measure_loads(Judge *judge) {
    const GArray *logs = judge->run->loads;
    if (logs->len)
        judge->verdict->loads = arena_array(judge->arena, sizeof(LoadSummary));
    ARRAY_EACH(const LoadLog, log, logs) {
        LoadSummary summary = summarize(judge, log);
        g_array_append_val(judge->verdict->loads, summary);
    }
}

/* Where the cluster itself did not recover, or the stream is broken, that is said already. */
const char *caveat_load_stuck(const Judge *judge) {
    const Verdict *verdict = judge->verdict;
    if (verdict->invariants[INVARIANT_RECOVERY].ruling != RULING_HOLDS)
        return NULL;
    ARRAY_EACH(const LoadSummary, load, verdict->loads) {
        if (load->stuck && !g_str_equal(load->name, LOAD_CDC))
            return arena_printf(judge->arena,
                                "The load '%s' on %s was not working again when the run ended, "
                                "though the cluster was. It may lack a time-out, or a way to "
                                "connect again",
                                load->name, load->node);
    }
    return NULL;
}
