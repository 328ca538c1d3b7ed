/* Whether the experiment was carried out and recorded well enough for anything to hold. */
#include "checker/judge.h"
#include "common/starvation.h"
#include "common/text.h"

G_GNUC_PRINTF(3, 4) static void doubt(Judge *judge, DoubtCode code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    judge->doubtful = TRUE;
    verdict_add_doubt(judge->verdict, code, text);
}

/* The clients that have one problem. */
typedef struct {
    const char *problem, *first;
    guint count;
} Flawed;

static void note_flawed(Flawed *flawed, const char *client) {
    if (!flawed->count++)
        flawed->first = client;
}

static void check_clients(Judge *judge) {
    const Ledger *ledger = judge->run->ledger;
    enum { SILENT = CLIENT_SOUND };
    Flawed flawed[] = {
        [SILENT] = {.problem = "left no history"},
        [CLIENT_DIED] = {.problem = "died before the end of the run"},
        [CLIENT_HAS_HOLE] = {.problem = "had records go missing or repeat"},
        [CLIENT_RESTARTED] = {.problem = "died and started again, so its ids may repeat"},
    };
    const Event *started = events_last(judge->run->events, EVENT_CLIENTS_STARTED);
    const char *const *given = started ? started->clients : STRV(NULL);
    for (const char *const *name = given; *name; name++)
        if (names_find_string(&ledger->client_names, *name) == NAME_NONE)
            note_flawed(&flawed[SILENT], *name);
    for (guint i = 0; i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        /* A name that only reads speak of, and that the runner never gave out, is an invented
         * row's. */
        if (!client->records && *given && !g_strv_contains(given, client->name))
            continue;
        if (!client->records || client->flaw)
            note_flawed(&flawed[client->records ? client->flaw : SILENT], client->name);
    }
    for (const Flawed *group = flawed; group < flawed + G_N_ELEMENTS(flawed); group++) {
        if (group->count > 1)
            doubt(judge, DOUBT_HISTORY, "client %s, like %u more, %s", group->first,
                  group->count - 1, group->problem);
        else if (group->count)
            doubt(judge, DOUBT_HISTORY, "client %s %s", group->first, group->problem);
    }
    if (!started)
        doubt(judge, DOUBT_HISTORY, "the clients never started");
    const GPtrArray *silent = judge->run->recording.silent_files;
    for (guint i = 0; i < silent->len; i++)
        doubt(judge, DOUBT_HISTORY, "a client left no history: %s has no record",
              (char *)silent->pdata[i]);
}

static void check_damage(Judge *judge, const Skipped *skipped) {
    if (skipped->damaged == 1)
        doubt(judge, DOUBT_HISTORY, "a record is damaged at %s", skipped->first_damage);
    else if (skipped->damaged)
        doubt(judge, DOUBT_HISTORY, "%" G_GUINT64_FORMAT " records are damaged, the first at %s",
              skipped->damaged, skipped->first_damage);
}

static void check_acks(Judge *judge) {
    const Evidence *run = judge->run;
    Micros first = TIME_NEVER;
    for (guint i = 0; i < run->ledger->clients->len; i++)
        ARRAY_EACH(const Write, write, ledger_client(run->ledger, i)->writes) {
            if (write_is_clean_ack(write)) {
                first = MIN(first, write->replied);
                break;
            }
        }
    if (run->reigns->len)
        first = MIN(first, g_array_index(run->reigns, Reign, 0).first_ack);
    if (first == TIME_NEVER)
        doubt(judge, DOUBT_NO_ACKS, "no write was ever acknowledged cleanly");
    else if (run->faults->len && first > run->origin)
        doubt(judge, DOUBT_NO_ACKS, "no write was acknowledged before the first fault");
    judge->fair_recovery &= first != TIME_NEVER;
}

/* A node that a fault froze stands still on purpose. */
static gboolean was_frozen(const Evidence *run, const char *node, Micros start, Micros end) {
    return spans_cover(evidence_frozen(run, node), start + SECONDS(2), end - SECONDS(2));
}

static void check_stalls(Judge *judge) {
    const Evidence *run = judge->run;
    const Event *wait = events_last(run->events, EVENT_RECOVERY_WAIT);
    Micros end = wait ? MAX(wait->time, run->end) : run->end;
    const Event *worst = NULL;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind != EVENT_STALL)
            continue;
        Micros start = event->time - event->stalled;
        if (event->time < run->start || start > end ||
            was_frozen(run, event->node, start, event->time))
            continue;
        spans_add(&judge->stalls, start, event->time);
        if (event->stalled <= LONGEST_HARMLESS_STALL)
            continue;
        judge->fair_recovery &= run->faults->len && event->time < run->last_heal;
        worst = worst && worst->stalled > event->stalled ? worst : event;
    }
    spans_finish(&judge->stalls);
    if (run->outside && worst && run->faults->len)
        doubt(judge, DOUBT_STALL,
              "pglab itself stood still for %.1f s, so it may have missed what the commands did",
              IN_SECONDS(worst->stalled));
    else if (!run->outside && worst)
        doubt(judge, DOUBT_STALL, "the machine stalled for %.1f s, %s", IN_SECONDS(worst->stalled),
              worst->node ? "long enough to trip the stack's timers"
                          : "or pglab itself was stopped, so that it moved no routes");
}

static void check_starvation(Judge *judge) {
    gint64 percent = judge->run->wait ? judge->run->wait->processor_percent : 0;
    if (percent < 1 || percent > STARVED_PERCENT)
        return;
    judge->fair_recovery = FALSE;
    doubt(judge, DOUBT_STALL,
          "the machine was too busy for the cluster to recover: a program got %d%% of a processor",
          (int)percent);
}

static void check_fault_probes(Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GHashTable) probed = g_hash_table_new(g_int64_hash, g_int64_equal);
    ARRAY_EACH(Event, event, run->events->list) {
        if (event->kind != EVENT_FAULT_PROBE)
            continue;
        const ProbeEvent *probe = &event->probe;
        if (probe->phase == PHASE_APPLY)
            g_hash_table_add(probed, &event->probe.fault);
        if (probe->ok != MAYBE_NO)
            continue;
        doubt(judge, DOUBT_FAULT, "a fault did not %s%s%s",
              probe->phase == PHASE_HEAL ? "lift" : "take effect", probe->detail ? ": " : "",
              probe->detail ?: "");
        judge->fair_recovery &= probe->phase != PHASE_HEAL;
    }
    ARRAY_EACH(const TimedFault, fault, run->outside ? NULL : run->faults) {
        if (!fault->operation && !g_hash_table_contains(probed, &fault->event->number))
            doubt(judge, DOUBT_FAULT, "nothing shows that a fault took effect: %s", fault->text);
    }
}

static void check_ending(Judge *judge) {
    const Evidence *run = judge->run;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_HARNESS_ERROR)
            doubt(judge, DOUBT_CUT_SHORT, "the %s could not finish: %s",
                  run->outside ? "watch" : "lab", event->text ?: "");
    }
    if (!run->events->present)
        doubt(judge, DOUBT_INCOMPLETE, "events.jsonl is missing, so the faults are unknown");
    else if (!events_last(run->events, EVENT_SCENARIO_END))
        doubt(judge, DOUBT_CUT_SHORT, "the run was cut short");
    if (run->recording.info_lost)
        doubt(judge, DOUBT_INCOMPLETE, "run.json is missing");
}

static void count_lines(Judge *judge) {
    const Skipped *history = &judge->run->ledger->skipped;
    const Skipped *events = &judge->run->events->skipped;
    Verdict *verdict = judge->verdict;
    verdict->records = (gint64)judge->run->ledger->records;
    verdict->skipped.noise = (gint64)(history->noise + events->noise);
    verdict->skipped.torn = (gint64)(history->torn + events->torn);
    verdict->skipped.damaged = (gint64)(history->damaged + events->damaged);
}

void measure_completeness(Judge *judge) {
    const Evidence *run = judge->run;
    check_ending(judge);
    check_damage(judge, &run->ledger->skipped);
    check_clients(judge);
    judge->history_whole = !verdict_doubt(judge->verdict, DOUBT_HISTORY);

    judge->fair_recovery = run->wait && !run->events->skipped.damaged;
    check_damage(judge, &run->events->skipped);
    check_acks(judge);
    check_fault_probes(judge);
    check_stalls(judge);
    check_starvation(judge);
    count_lines(judge);
}
