/* Whether the experiment was carried out and recorded well enough for anything to hold. */
#include "checker/ledger/judge.h"

/* Shorter stalls are small beside any stack's failure detection. */
#define LONGEST_HARMLESS_STALL_S 3.0

G_GNUC_PRINTF(2, 3) static void doubt(Judge *judge, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *reason = g_strdup_vprintf(format, args);
    va_end(args);
    judge->doubtful = TRUE;
    judge_reason(judge, reason);
}

static const char *client_problem(const Evidence *run, const Client *client) {
    if (!client || !client->records)
        return "left no history";
    if (client->restarted)
        return "died and started again, so its ids may repeat";
    guint64 last = client->highest_n;
    if (client->numbered || run->ours) {
        if (client->records != last + 1 || client->sum_of_n != last * (last + 1) / 2)
            return "had records go missing or repeat";
        return client->stopped ? NULL : "died before the end of the run";
    }
    const GArray *writes = client->writes;
    if (writes->len && (!client->dense || g_array_index(writes, Write, 0).seq > 1))
        return "had records go missing: its seq has a hole";
    return NULL;
}

/* `problems` maps each problem to the names of the clients that have it. */
static void note_client(json_t *problems, const char *name, const char *problem) {
    if (!problem)
        return;
    if (!json_object_get(problems, problem))
        json_object_set_new(problems, problem, json_array());
    json_array_append_new(json_object_get(problems, problem), json_text(name));
}

static void check_clients(Judge *judge) {
    const Evidence *run = judge->run;
    const Ledger *ledger = run->ledger;
    g_autoptr(json_t) problems = json_object();
    const RawEvent *started = events_last(&run->events, "clients_started");
    g_auto(GStrv) expected = json_to_strv(started ? json_at(started->fields, "clients") : NULL);
    for (char **name = expected; *name; name++)
        if (names_find_string(&ledger->client_names, *name) == NAME_NONE)
            note_client(problems, *name, client_problem(run, NULL));
    for (guint i = 0; i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        note_client(problems, client->name, client_problem(run, client));
    }
    const char *problem;
    json_t *names;
    json_object_foreach (problems, problem, names) {
        const char *first = json_string_value(json_array_get(names, 0));
        size_t others = json_array_size(names) - 1;
        if (others)
            doubt(judge, "client %s, like %zu more, %s", first, others, problem);
        else
            doubt(judge, "client %s %s", first, problem);
    }
    if (run->ours && !started)
        doubt(judge, "the clients never started");
    for (guint i = 0; !run->ours && i < ledger->empty_files->len; i++)
        if (!strstr(ledger->empty_files->pdata[i], ".previous."))
            doubt(judge, "a client left no history: %s has no record",
                  (char *)ledger->empty_files->pdata[i]);
}

static void check_damage(Judge *judge, const Skipped *skipped) {
    if (skipped->damaged == 1)
        doubt(judge, "a record is damaged at %s", skipped->first_damage);
    else if (skipped->damaged)
        doubt(judge, "%" G_GUINT64_FORMAT " records are damaged, the first at %s", skipped->damaged,
              skipped->first_damage);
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
        doubt(judge, "no write was ever acknowledged cleanly");
    else if (run->faults->len && first > run->origin)
        doubt(judge, "no write was acknowledged before the first fault");
    judge->fair_recovery &= first != TIME_NEVER;
}

static void check_probe(Judge *judge, const RawEvent *probe) {
    if (json_is_true(json_at(probe->fields, "ok")))
        return;
    gboolean healing = strcmp(event_text(probe, "phase"), "heal") == 0;
    const char *detail = event_text(probe, "detail");
    doubt(judge, "a fault did not %s%s%s", healing ? "lift" : "take effect", *detail ? ": " : "",
          detail);
    judge->fair_recovery &= !healing;
}

/* A node that a fault froze stands still on purpose. */
static gboolean was_frozen(const Evidence *run, const char *node, Micros start, Micros end) {
    ARRAY_EACH(const Fault, fault, run->faults) {
        if (fault->whole && strcmp(fault->kind, "pause") == 0 && fault_names(fault, node) &&
            start > fault->began - SECONDS(2) && end - SECONDS(2) < fault->healed)
            return TRUE;
    }
    return FALSE;
}

static void check_stalls(Judge *judge) {
    const Evidence *run = judge->run;
    const RawEvent *wait = events_last(&run->events, "recovery_wait");
    Micros end = wait ? MAX(wait->time, run->end) : run->end;
    double most = LONGEST_HARMLESS_STALL_S;
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        double seconds = json_number_value(json_at(event->fields, "seconds"));
        if (!event_is(event, "stall") || seconds <= LONGEST_HARMLESS_STALL_S)
            continue;
        Micros start = event->time - SECONDS(MIN(seconds, 1e9));
        if (event->time < run->start || start > end ||
            was_frozen(run, event_text(event, "node"), start, event->time))
            continue;
        judge->fair_recovery &= run->faults->len && event->time < run->last_heal;
        most = MAX(most, seconds);
    }
    if (most > LONGEST_HARMLESS_STALL_S)
        doubt(judge, "the machine stalled for %.1f s, long enough to trip the stack's timers",
              most);
}

static void check_fault_probes(Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GHashTable) probed = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        if (!event_is(event, "fault_probe"))
            continue;
        check_probe(judge, event);
        if (strcmp(event_text(event, "phase"), "heal") != 0)
            g_hash_table_add(probed,
                             GINT_TO_POINTER(json_integer_value(json_at(event->fields, "fault"))));
    }
    ARRAY_EACH(const Fault, fault, run->faults) {
        if (fault->number >= 0 && !fault->operation &&
            !g_hash_table_contains(probed, GINT_TO_POINTER(fault->number)))
            doubt(judge, "nothing shows that a fault took effect: %s", fault->text);
    }
}

static void check_ending(Judge *judge) {
    const Evidence *run = judge->run;
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        if (event_is(event, "harness_error"))
            doubt(judge, "the lab could not finish: %s", event_text(event, "reason"));
    }
    if (!run->events.present)
        doubt(judge, "events.jsonl is missing, so the faults are unknown");
    else if (run->ours && !events_last(&run->events, "scenario_end"))
        doubt(judge, "the run was cut short");
    if (run->ours && !run->meta)
        doubt(judge, "run.json is missing");
}

static void count_lines(Judge *judge) {
    const Skipped *history = &judge->run->ledger->skipped;
    const Skipped *events = &judge->run->events.skipped;
    judge_count(judge, "records", judge->run->ledger->records);
    judge_count(judge, "skipped_lines.noise", history->noise + events->noise);
    judge_count(judge, "skipped_lines.torn", history->torn + events->torn);
    judge_count(judge, "skipped_lines.damaged", history->damaged + events->damaged);
}

void judge_completeness(Judge *judge) {
    const Evidence *run = judge->run;
    check_ending(judge);
    gboolean ending_doubtful = judge->doubtful;

    judge->doubtful = FALSE;
    check_damage(judge, &run->ledger->skipped);
    check_clients(judge);
    judge->history_whole = !judge->doubtful;
    judge->doubtful |= ending_doubtful;

    judge->fair_recovery = run->waited && !run->events.skipped.damaged;
    check_damage(judge, &run->events.skipped);
    check_acks(judge);
    check_fault_probes(judge);
    check_stalls(judge);
    count_lines(judge);
}
