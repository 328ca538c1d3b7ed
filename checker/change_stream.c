/* The consumer's rows against the final state: `change_stream`. */
#include "checker/loads.h"

typedef struct {
    const LoadLog *log;
    const LoadRecord *start, *stop;
    guint8 *delivered; /* how often, up to twice, by the write's number among all */
    json_t *missed;
    Span missed_between;
} Stream;

/* A stretch of one client's rows. */
typedef struct {
    const char *first, *last;
    gint64 count;
    double first_s, last_s;
} MissedRows;

static const Field missed_fields[] = {
    FIELD(MissedRows, first, "first", TEXT),     FIELD(MissedRows, last, "last", TEXT),
    FIELD(MissedRows, count, "count", INT),      FIELD(MissedRows, first_s, "first_s", NUMBER),
    FIELD(MissedRows, last_s, "last_s", NUMBER), {0},
};

static Stream find_stream(const Evidence *run) {
    ARRAY_EACH(const LoadLog, log, run->loads) {
        if (g_str_equal(log->name, LOAD_CDC) && log->whole)
            return (Stream){.log = log,
                            .start = &g_array_index(log->records, LoadRecord, 0),
                            .stop =
                                &g_array_index(log->records, LoadRecord, log->records->len - 1)};
    }
    return (Stream){0};
}

static gssize find_write(const Ledger *ledger, const char *row) {
    ScanText name;
    guint32 seq = 0;
    if (!row || !dump_split_id((ScanText){row, strlen(row)}, &name, &seq))
        return -1;
    guint16 client = names_find(&ledger->client_names, name);
    return client == NAME_NONE ? -1 : client_find_write(ledger_client(ledger, client), seq);
}

static void count_deliveries(const Judge *judge, Stream *stream) {
    ARRAY_EACH(const LoadRecord, record, stream->log->records) {
        gssize write = record->kind == LOAD_OK ? find_write(judge->run->ledger, record->row) : -1;
        if (write >= 0 && stream->delivered[write] < 2)
            stream->delivered[write]++;
    }
}

static void list_missed(const Judge *judge, Stream *stream, const Client *client,
                        const Write *first, const Write *last, gint64 count) {
    if (!count)
        return;
    stream->missed_between.start = MIN(stream->missed_between.start, first->called);
    stream->missed_between.end = MAX(stream->missed_between.end, last->called);
    evidence_add(stream->missed, missed_fields,
                 &(MissedRows){judge_row_id(judge, client, first->seq),
                               judge_row_id(judge, client, last->seq), count,
                               judge_offset(judge, first->called),
                               judge_offset(judge, last->called)});
}

static void compare_client(const Judge *judge, Stream *stream, const Client *client) {
    ChangeStream *figures = &judge->verdict->change_stream;
    const Write *first = NULL, *last = NULL;
    gint64 count = 0;
    size_t number = client->first_write;
    ARRAY_EACH(const Write, write, client->writes) {
        gboolean kept = judge->run->final->copies[number] > 0;
        guint times = stream->delivered[number++];
        figures->delivered += times > 0;
        figures->repeated += times > 1;
        figures->erased += times && !kept && !judge->run->sql_on_tables;
        figures->missed += !times && kept;
        if (!times && kept) {
            first = count++ ? first : write;
            last = write;
        } else if (kept) {
            list_missed(judge, stream, client, first, last, count);
            count = 0;
        }
    }
    list_missed(judge, stream, client, first, last, count);
}

static Judgement describe_miss(const Judge *judge, const Stream *stream) {
    const ChangeStream *figures = &judge->verdict->change_stream;
    Judgement violation = judge_violation(
        judge,
        arena_printf(judge->arena, "the consumer of the slot %s never got %s", figures->slot,
                     judge_count(judge, figures->missed, "surviving write", "surviving writes")),
        json_pack("{sO}", "missed", stream->missed));
    violation.where = arena_printf(judge->arena, "written from %+.1f s to %+.1f s",
                                   judge_offset(judge, stream->missed_between.start),
                                   judge_offset(judge, stream->missed_between.end));
    return violation;
}

gboolean judge_change_stream(Judge *judge, GError **error G_GNUC_UNUSED) {
    const Evidence *run = judge->run;
    const InvariantId id = INVARIANT_CHANGE_STREAM;
    Stream stream = find_stream(run);
    if (run->final_doubt)
        return judge_rule(judge, id, RULING_INCONCLUSIVE);
    if (!stream.log)
        return judge_doubt(judge, id, DOUBT_HISTORY,
                           "the record of the change stream is missing, damaged or cut short");
    if (stream.stop->end == STREAM_UNFINISHED)
        return judge_doubt(judge, id, DOUBT_INCOMPLETE,
                           "the consumer did not reach the end of the change stream%s%.200s",
                           stream.stop->text ? "; its last error: " : "", stream.stop->text ?: "");
    ChangeStream *figures = &judge->verdict->change_stream;
    *figures = (ChangeStream){.known = TRUE,
                              .slot = judge_text(judge, stream.start->slot ?: "?"),
                              .kind = stream.start->slot_kind,
                              .keeps_offset = stream.start->keeps_offset,
                              .end = stream.stop->end};
    G_GNUC_UNUSED g_autofree guint8 *delivered = stream.delivered =
        g_malloc0(run->ledger->writes + 1);
    stream.missed = arena_json(judge->arena, json_array());
    stream.missed_between = (Span){TIME_NEVER, 0};
    count_deliveries(judge, &stream);
    for (guint i = 0; i < run->ledger->clients->len; i++)
        compare_client(judge, &stream, ledger_client(run->ledger, i));
    if (figures->missed)
        return judge_adopt(judge, id, describe_miss(judge, &stream));
    if (stream.stop->end != STREAM_DRAINED)
        return judge_doubt(judge, id, DOUBT_INCOMPLETE,
                           "the slot %s is lost, but no write came after that", figures->slot);
    /* A row whose own record is lost could not be looked for. */
    return judge_rule(judge, id, judge->history_whole ? RULING_HOLDS : RULING_INCONCLUSIVE);
}

const char *caveat_erased_changes(const Judge *judge) {
    const Verdict *verdict = judge->verdict;
    if (!verdict->change_stream.erased)
        return NULL;
    gboolean untested = !verdict->change_stream.keeps_offset &&
                        verdict->invariants[INVARIANT_CHANGE_STREAM].ruling == RULING_HOLDS;
    return arena_printf(
        judge->arena,
        "The consumer got %s then erased, so its copy has rows that the database lacks%s",
        judge_count(judge, verdict->change_stream.erased, "change that was", "changes that were"),
        untested ? ". One that resumes from an offset of its own may also miss writes: try "
                   "--workload-set resume=offset"
                 : "");
}
