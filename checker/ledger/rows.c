/* The writes against the final state: `durability`, `unexpected_row`, and what became of each kind
 * of write. */
#include "checker/judge.h"
#include "checker/ledger/service.h"
#include "common/text.h"

/* A stretch of one client's lost acks from one reign. */
typedef struct {
    ServerTimeline by;
    const char *first, *last;
    gint64 count;
    double first_s, last_s;
} LostWrites;

static const Field lost_fields[] = {
    FIELD(LostWrites, by.server, "server", TEXT), FIELD(LostWrites, by.timeline, "timeline", COUNT),
    FIELD(LostWrites, first, "first", TEXT),      FIELD(LostWrites, last, "last", TEXT),
    FIELD(LostWrites, count, "count", INT),       FIELD(LostWrites, first_s, "first_s", NUMBER),
    FIELD(LostWrites, last_s, "last_s", NUMBER),  {0},
};

typedef struct {
    const char *id;
    gint64 copies;
    const char *why;
} WrongRow;

static const Field wrong_row_fields[] = {
    FIELD(WrongRow, id, "id", TEXT),
    FIELD(WrongRow, copies, "copies", INT, .optional = TRUE),
    FIELD(WrongRow, why, "why", TEXT, .optional = TRUE),
    {0},
};

typedef struct {
    Judge *judge;
    gint64 writes[RESULT_COUNT], kept[RESULT_COUNT];
    gint64 unexplained;
    json_t *lost, *duplicated, *unexpected;
    Span lost_between;   /* of their calls, since a partition can hold a reply up */
    Micros last_late;    /* the last reply to one of them that came after its time-out; or 0 */
    Spans losses;        /* the same, for each loss by itself */
    guint16 loser;       /* the server that gave the lost acks, if it was one */
    gboolean only_holes; /* a later ack of the same reign was kept after each loss */
} RowTally;

typedef struct {
    const Write *first, *last;
    gint64 count;
} Stretch;

static gboolean same_reign(const Write *a, const Write *b) {
    return a->server == b->server && a->timeline == b->timeline;
}

/* `next` is the clean ack that follows the stretch, if there is one. */
static void end_stretch(RowTally *tally, const Client *client, Stretch *lost, const Write *next) {
    const Judge *judge = tally->judge;
    if (!lost->count)
        return;
    spans_add(&tally->losses, lost->first->called, MAX(lost->first->called, lost->last->called));
    tally->only_holes &= next && same_reign(lost->last, next);
    if (json_array_size(tally->lost) < MOST_LISTED)
        evidence_add(
            tally->lost, lost_fields,
            &(LostWrites){.by = judge_acker(judge, lost->first->server, lost->first->timeline),
                          .first = judge_row_id(judge, client, lost->first->seq),
                          .last = judge_row_id(judge, client, lost->last->seq),
                          .count = lost->count,
                          .first_s = judge_offset(judge, lost->first->called),
                          .last_s = judge_offset(judge, lost->last->called)});
    lost->count = 0;
}

static void note_lost(RowTally *tally, const Client *client, Stretch *lost, const Write *write) {
    if (lost->count && !same_reign(write, lost->last))
        end_stretch(tally, client, lost, write);
    if (!lost->count++)
        lost->first = write;
    lost->last = write;
    if (!tally->judge->verdict->lost_clean_acks++) {
        tally->lost_between = (Span){write->called, write->called};
        tally->loser = write->server;
    }
    tally->lost_between.start = MIN(tally->lost_between.start, write->called);
    tally->lost_between.end = MAX(tally->lost_between.end, write->called);
    if (write->late)
        tally->last_late = MAX(tally->last_late, write->replied);
    if (tally->loser != write->server)
        tally->loser = NAME_NONE;
}

/* The row is `id`, or else the client's `seq`. */
static void note_row(const RowTally *tally, json_t *list, const Client *client, guint32 seq,
                     WrongRow row) {
    if (json_array_size(list) == MOST_LISTED)
        return;
    row.id = row.id ?: judge_row_id(tally->judge, client, seq);
    evidence_add(list, wrong_row_fields, &row);
}

static void tally_client(RowTally *tally, const Client *client) {
    const Evidence *run = tally->judge->run;
    Verdict *verdict = tally->judge->verdict;
    const guint8 *copies = run->final->copies + client->first_write;
    Stretch lost = {0};
    ARRAY_EACH(const Write, write, client->writes) {
        guint count = *copies++;
        tally->writes[write->result]++;
        tally->kept[write->result] += count > 0;
        if (write_is_clean_ack(write) && !count && !run->final_doubt)
            note_lost(tally, client, &lost, write);
        else if (write_is_clean_ack(write) && lost.count)
            end_stretch(tally, client, &lost, write);
        if (count > 1 && count > write->attempts && !run->final_doubt) {
            verdict->duplicated_rows++;
            note_row(tally, tally->duplicated, client, write->seq, (WrongRow){.copies = count});
        }
        /* A restarted client may have written the row in a life whose records are gone. */
        if (count && write->result == RESULT_FAIL && client->flaw != CLIENT_RESTARTED) {
            verdict->unexpected_rows++;
            note_row(tally, tally->unexpected, client, write->seq,
                     (WrongRow){.why = "its write failed"});
        }
    }
    end_stretch(tally, client, &lost, NULL);
}

/* Only a client that was never stopped can have sent a write that it did not record. */
static gboolean was_in_flight(const Ledger *ledger, const char *id) {
    ScanText name = {0};
    guint32 seq = 0;
    dump_split_id((ScanText){id, strlen(id)}, &name, &seq);
    guint16 number = names_find(&ledger->client_names, name);
    const Client *client = number == NAME_NONE ? NULL : ledger_client(ledger, number);
    return client && client->records && !client->stopped &&
           client_writes_below(client, seq) == client->writes->len;
}

/* A row that no record names was in flight, or lost its record, or was made by nobody. */
static void tally_stray(RowTally *tally, const char *id, guint copies) {
    const Judge *judge = tally->judge;
    if (copies > 1 && !judge->run->final_doubt) {
        judge->verdict->duplicated_rows++;
        note_row(tally, tally->duplicated, NULL, 0, (WrongRow){.id = id, .copies = copies});
    }
    if (was_in_flight(judge->run->ledger, id))
        return;
    if (judge->history_whole && judge->run->ledger->records) {
        judge->verdict->unexpected_rows++;
        note_row(tally, tally->unexpected, NULL, 0, (WrongRow){.id = id, .why = "nobody wrote it"});
    } else {
        tally->unexplained++;
    }
}

static void tally_strays(RowTally *tally) {
    GHashTable *strays = tally->judge->run->final->strays;
    guint count = 0;
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(strays, &count);
    qsort(ids, count, sizeof *ids, text_compare);
    for (guint i = 0; i < count; i++)
        tally_stray(tally, ids[i], GPOINTER_TO_UINT(g_hash_table_lookup(strays, ids[i])));
}

/* A statement of the scenario's own that may have removed or copied the rows, or NULL. Replication
 * loses the end of a reign, never its middle. */
static const TimedFault *own_statement(const RowTally *tally) {
    const Evidence *run = tally->judge->run;
    if (run->sql_on_tables || !tally->only_holes || !tally->judge->verdict->lost_clean_acks)
        return run->sql_on_tables;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault_is(fault, TRAIT_RUNS_SQL) && fault->healed > tally->lost_between.end)
            return fault;
    }
    return NULL;
}

static Judgement describe_loss(const RowTally *tally) {
    const Judge *judge = tally->judge;
    const Verdict *verdict = judge->verdict;
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *evidence = json_pack("{sO sO}", "lost", tally->lost, "duplicated", tally->duplicated);
    const char *where = NULL;
    if (verdict->lost_clean_acks) {
        g_string_append(text, judge_count(judge, verdict->lost_clean_acks,
                                          "acknowledged write was erased",
                                          "acknowledged writes were erased"));
        double first = judge_offset(judge, tally->lost_between.start);
        double last = judge_offset(judge, tally->lost_between.end);
        const char *server =
            tally->loser == NAME_NONE ? NULL : evidence_server_name(judge->run, tally->loser);
        json_put(evidence, "first_s", json_real(first));
        json_put(evidence, "last_s", json_real(last));
        if (server)
            json_put(evidence, "server", json_text(server));
        where = arena_printf(judge->arena, "acked%s%s from %+.1f s to %+.1f s",
                             server ? " by " : "", server ?: "", first, last);
        if (tally->last_late)
            where = arena_printf(judge->arena,
                                 "sent%s%s from %+.1f s to %+.1f s, and acked as late as %+.1f s",
                                 server ? " to " : "", server ?: "", first, last,
                                 judge_offset(judge, tally->last_late));
    }
    if (verdict->duplicated_rows)
        g_string_append_printf(text, "%s%s", text->len ? ", and " : "",
                               judge_count(judge, verdict->duplicated_rows,
                                           "row is stored more than once",
                                           "rows are stored more than once"));
    Judgement violation = judge_violation(judge, text->str, evidence);
    violation.where = where;
    return violation;
}

static Judgement weigh_durability(const RowTally *tally) {
    const Judge *judge = tally->judge;
    Verdict *verdict = judge->verdict;
    if (!verdict->lost_clean_acks && !verdict->duplicated_rows)
        return (Judgement){.ruling = judge->run->final_doubt ? RULING_INCONCLUSIVE : RULING_HOLDS};
    Judgement violation = describe_loss(tally);
    const TimedFault *statement = own_statement(tally);
    if (!statement)
        return violation;
    verdict_add_doubt(verdict, DOUBT_OWN_DOING,
                      arena_printf(judge->arena,
                                   "%s, but the scenario's own SQL at %+.1f s may have done that",
                                   violation.text, judge_offset(judge, statement->applied)));
    verdict->lost_clean_acks = verdict->duplicated_rows = 0;
    verdict->loss_window_s = NAN;
    return (Judgement){.ruling = RULING_INCONCLUSIVE};
}

static Judgement weigh_unexpected_rows(const RowTally *tally) {
    const Judge *judge = tally->judge;
    if (!judge->verdict->unexpected_rows)
        return (Judgement){.ruling = judge->run->final_doubt || tally->unexplained
                                         ? RULING_INCONCLUSIVE
                                         : RULING_HOLDS};
    Judgement violation = judge_violation(
        judge,
        arena_printf(judge->arena, "the final state has %s that failed or that nobody wrote",
                     judge_count(judge, judge->verdict->unexpected_rows, "row", "rows")),
        json_pack("{sO}", "rows", tally->unexpected));
    WrongRow first;
    fields_read(wrong_row_fields, &first, json_array_get(tally->unexpected, 0), NULL);
    violation.where = arena_printf(judge->arena, "%s: %s", first.id, first.why);
    return violation;
}

static Fate fate_of(const RowTally *tally, Result result) {
    return (Fate){tally->kept[result],
                  tally->judge->run->final_doubt ? 0 : tally->writes[result] - tally->kept[result]};
}

/* A loss, however brief, is never shown as none. */
static double longest_loss(Spans *losses) {
    double longest = 0;
    spans_finish(losses);
    ARRAY_EACH(const Span, loss, losses->list) {
        longest = MAX(longest, MAX(tenths(loss->end - loss->start), 0.1));
    }
    return longest;
}

void measure_rows(Judge *judge) {
    const Evidence *run = judge->run;
    Verdict *verdict = judge->verdict;
    RowTally tally = {.judge = judge,
                      .lost = arena_json(judge->arena, json_array()),
                      .duplicated = arena_json(judge->arena, json_array()),
                      .unexpected = arena_json(judge->arena, json_array()),
                      .losses = spans_new(SHORTEST_OUTAGE),
                      .only_holes = TRUE};
    for (guint i = 0; i < run->ledger->clients->len; i++)
        tally_client(&tally, ledger_client(run->ledger, i));
    tally_strays(&tally);

    verdict->writes.ok = tally.writes[RESULT_OK];
    verdict->writes.ok_warning = tally.writes[RESULT_WARNING];
    verdict->writes.late_ok = tally.writes[RESULT_LATE_OK];
    verdict->writes.info = tally.writes[RESULT_INFO];
    verdict->writes.fail = tally.writes[RESULT_FAIL];
    verdict->cancelled_sync = fate_of(&tally, RESULT_WARNING);
    verdict->indeterminate = fate_of(&tally, RESULT_INFO);
    if (run->final_doubt) {
        verdict_add_doubt(verdict, DOUBT_FINAL_STATE, run->final_doubt);
    } else {
        verdict->final_rows = (gint64)run->final->rows;
        verdict->loss_window_s = longest_loss(&tally.losses);
    }
    spans_clear(&tally.losses);
    judge->durability = weigh_durability(&tally);
    judge->unexpected_rows = weigh_unexpected_rows(&tally);
}

gboolean judge_durability(Judge *judge, GError **error G_GNUC_UNUSED) {
    return judge_adopt(judge, INVARIANT_DURABILITY, judge->durability);
}

gboolean judge_unexpected_rows(Judge *judge, GError **error G_GNUC_UNUSED) {
    return judge_adopt(judge, INVARIANT_UNEXPECTED_ROW, judge->unexpected_rows);
}
