/* The writes against the final state: `durability`, `unexpected_row`, and what became of each kind
 * of write. */
#include "checker/ledger/judge.h"
#include "common/text.h"

typedef struct {
    Judge *judge;
    guint64 writes[RESULT_COUNT], kept[RESULT_COUNT];
    guint64 lost, duplicated, unexpected, unexplained;
    json_t *lost_list, *duplicated_list, *unexpected_list;
    Span lost_between;
    guint16 loser; /* the server that gave the lost acks, if it was one */
} Tally;

/* A stretch of one client's lost acks from one reign. */
typedef struct {
    const Write *first, *last;
    guint64 count;
} Loss;

static void flush_loss(Tally *tally, const Client *client, Loss *loss) {
    if (loss->count && json_array_size(tally->lost_list) < MOST_LISTED) {
        const Judge *judge = tally->judge;
        json_t *item = judge_acker(judge, loss->first->server, loss->first->timeline);
        json_object_update_new(item, json_pack("{so so sI so so}", "first",
                                               json_row_id(client, loss->first->seq), "last",
                                               json_row_id(client, loss->last->seq), "count",
                                               (json_int_t)loss->count, "first_s",
                                               judge_offset(judge, loss->first->replied), "last_s",
                                               judge_offset(judge, loss->last->replied)));
        list_add(tally->lost_list, item);
    }
    loss->count = 0;
}

static void note_lost(Tally *tally, const Client *client, Loss *loss, const Write *write) {
    if (loss->count &&
        (write->server != loss->last->server || write->timeline != loss->last->timeline))
        flush_loss(tally, client, loss);
    if (!loss->count++)
        loss->first = write;
    loss->last = write;
    if (!tally->lost++) {
        tally->lost_between = (Span){write->replied, write->replied};
        tally->loser = write->server;
    }
    tally->lost_between.start = MIN(tally->lost_between.start, write->replied);
    tally->lost_between.end = MAX(tally->lost_between.end, write->replied);
    if (tally->loser != write->server)
        tally->loser = NAME_NONE;
}

static void note_duplicate(Tally *tally, json_t *id, guint copies) {
    tally->duplicated++;
    list_add(tally->duplicated_list, json_pack("{so si}", "id", id, "copies", copies));
}

static void note_unexpected(Tally *tally, json_t *id, const char *why) {
    tally->unexpected++;
    list_add(tally->unexpected_list, json_pack("{so ss}", "id", id, "why", why));
}

static void tally_client(Tally *tally, const Client *client) {
    const Evidence *run = tally->judge->run;
    const guint8 *copies = run->final->copies + client->first_write;
    Loss loss = {0};
    ARRAY_EACH(const Write, write, client->writes) {
        guint count = *copies++;
        tally->writes[write->result]++;
        tally->kept[write->result] += count > 0;
        if (write_is_clean_ack(write) && !count && !run->final_doubt)
            note_lost(tally, client, &loss, write);
        else if (write_is_clean_ack(write) && loss.count)
            flush_loss(tally, client, &loss);
        if (count > 1 && count > write->attempts)
            note_duplicate(tally, json_row_id(client, write->seq), count);
        /* A restarted client may have written the row in a life whose records are gone. */
        if (count && write->result == RESULT_FAIL && !client->restarted)
            note_unexpected(tally, json_row_id(client, write->seq), "its write failed");
    }
    flush_loss(tally, client, &loss);
}

/* A row that no record names was in flight, or lost its record, or was made by nobody. */
static void tally_stray(Tally *tally, const char *id, guint copies) {
    const Judge *judge = tally->judge;
    const Ledger *ledger = judge->run->ledger;
    if (copies > 1)
        note_duplicate(tally, json_text(id), copies);
    ScanText name = {0};
    guint32 seq = 0;
    dump_split_id((ScanText){id, strlen(id)}, &name, &seq);
    guint16 number = names_find(&ledger->client_names, name);
    const Client *client = number == NAME_NONE ? NULL : ledger_client(ledger, number);
    if (client && client->records && client_writes_below(client, seq) == client->writes->len)
        return;
    if (judge->history_whole && ledger->records)
        note_unexpected(tally, json_text(id), "nobody wrote it");
    else
        tally->unexplained++;
}

static void tally_strays(Tally *tally) {
    GHashTable *strays = tally->judge->run->final->strays;
    guint count = 0;
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(strays, &count);
    qsort(ids, count, sizeof *ids, text_compare);
    for (guint i = 0; i < count; i++)
        tally_stray(tally, ids[i], GPOINTER_TO_UINT(g_hash_table_lookup(strays, ids[i])));
}

static void judge_durability(Judge *judge, const Tally *tally) {
    const Evidence *run = judge->run;
    if (!tally->lost && !tally->duplicated) {
        if (run->final_doubt)
            judge_inconclusive(judge, "durability", NULL);
        else
            judge_holds(judge, "durability");
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *evidence =
        json_pack("{sO sO}", "lost", tally->lost_list, "duplicated", tally->duplicated_list);
    if (tally->lost) {
        append_count(text, tally->lost, "acknowledged write was erased",
                     "acknowledged writes were erased");
        json_put(evidence, "first_s", judge_offset(judge, tally->lost_between.start));
        json_put(evidence, "last_s", judge_offset(judge, tally->lost_between.end));
        if (tally->loser != NAME_NONE)
            json_put(evidence, "server", json_text(evidence_server_name(run, tally->loser)));
    }
    if (tally->duplicated) {
        g_string_append(text, tally->lost ? ", and " : "");
        append_count(text, tally->duplicated, "row is stored more than once",
                     "rows are stored more than once");
    }
    judge_violated(judge, "durability", evidence, text->str);
}

static void judge_unexpected(Judge *judge, const Tally *tally) {
    if (tally->unexpected) {
        g_autoptr(GString) text = g_string_new("the final state has ");
        append_count(text, tally->unexpected, "row", "rows");
        g_string_append(text, " that failed or that nobody wrote");
        judge_violated(judge, "unexpected_row", json_pack("{sO}", "rows", tally->unexpected_list),
                       text->str);
    } else if (judge->run->final_doubt || tally->unexplained) {
        judge_inconclusive(judge, "unexpected_row", NULL);
    } else {
        judge_holds(judge, "unexpected_row");
    }
}

static void put_fate(Judge *judge, const Tally *tally, const char *name, Result result) {
    json_int_t kept = (json_int_t)tally->kept[result];
    json_int_t erased = judge->run->final_doubt ? 0 : (json_int_t)tally->writes[result] - kept;
    json_put(judge->report, name, json_pack("{sI sI}", "kept", kept, "erased", erased));
}

void judge_rows(Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(json_t) lost = json_array();
    g_autoptr(json_t) duplicated = json_array();
    g_autoptr(json_t) unexpected = json_array();
    Tally tally = {.judge = judge,
                   .lost_list = lost,
                   .duplicated_list = duplicated,
                   .unexpected_list = unexpected};
    for (guint i = 0; i < run->ledger->clients->len; i++)
        tally_client(&tally, ledger_client(run->ledger, i));
    tally_strays(&tally);

    if (run->final_doubt)
        judge_reason(judge, run->final_doubt);
    judge_durability(judge, &tally);
    judge_unexpected(judge, &tally);
    judge_count(judge, "writes.ok", tally.writes[RESULT_OK]);
    judge_count(judge, "writes.ok_warning", tally.writes[RESULT_WARNING]);
    judge_count(judge, "writes.late_ok", tally.writes[RESULT_LATE_OK]);
    judge_count(judge, "writes.info", tally.writes[RESULT_INFO]);
    judge_count(judge, "writes.fail", tally.writes[RESULT_FAIL]);
    json_put(judge->report, "final_rows",
             run->final_doubt ? json_null() : json_integer((json_int_t)run->final->rows));
    judge_count(judge, "lost_clean_acks", tally.lost);
    judge_count(judge, "duplicated_rows", tally.duplicated);
    judge_count(judge, "unexpected_rows", tally.unexpected);
    put_fate(judge, &tally, "cancelled_sync", RESULT_WARNING);
    put_fate(judge, &tally, "indeterminate", RESULT_INFO);
}
