#include "checker/ledger/reads.h"

#include "checker/judge.h"

/* What is known at one place in a writer's sequence. */
typedef struct {
    Micros next_ack; /* the earliest lasting clean ack from here on */
    guint32 rows;    /* of the final state before here */
    guint32 acked;   /* lasting clean acks before here that came before the next call */
} Mark;

typedef struct {
    const Client *client;
    Mark *marks;                     /* one more than its writes */
    const guint8 *copies;            /* of each write in the final state */
    guint32 first_seq, dense_writes; /* if its seqs have no hole; else 0 */
    gboolean has_strays;             /* then `rows` is too low */
    guint32 seq, seq_before;         /* as this read and the one before saw it */
} SeenWriter;

static void mark_writer(const Evidence *run, SeenWriter *writer) {
    const Client *client = writer->client;
    const Write *writes = (const Write *)(void *)client->writes->data;
    const guint8 *copies = writer->copies = run->final->copies + client->first_write;
    guint count = client->writes->len;
    Mark *marks = writer->marks = g_new(Mark, count + 1);
    marks[0].rows = marks[0].acked = 0;
    for (guint i = 0; i < count; i++) {
        marks[i + 1].rows = marks[i].rows + copies[i];
        marks[i + 1].acked = marks[i].acked + (writes[i].result == RESULT_OK && copies[i]);
    }
    marks[count].next_ack = TIME_NEVER;
    for (guint i = count; i--;) {
        gboolean lasting = write_is_clean_ack(&writes[i]) && evidence_kept(run, client, &writes[i]);
        marks[i].next_ack = MIN(marks[i + 1].next_ack, lasting ? writes[i].replied : TIME_NEVER);
    }
    writer->has_strays = !client->dense || writes[0].seq > 1;
    writer->first_seq = writes[0].seq;
    writer->dense_writes = client->dense ? count : 0;
}

/* The place of this seq among the writer's writes, or -1. */
static inline gssize find_write(const SeenWriter *writer, guint32 seq) {
    if (G_LIKELY(seq - writer->first_seq < writer->dense_writes))
        return seq - writer->first_seq;
    gssize write = client_find_write(writer->client, seq);
    return write < 0 ? write : write - (gssize)writer->client->first_write;
}

static inline guint writes_up_to(const SeenWriter *writer, guint32 seq) {
    if (G_LIKELY(seq - writer->first_seq < writer->dense_writes))
        return seq - writer->first_seq + 1;
    return client_writes_below(writer->client, (guint64)seq + 1);
}

static inline void check_seen(const Evidence *run, const SeenWriter *writer, const Seen *seen,
                              ReadFlaws *flaws) {
    if (run->final_doubt || !seen->seq)
        return;
    gssize write = find_write(writer, seen->seq);
    if (G_UNLIKELY(write < 0)) {
        flaws->saw_erased |= !dump_has_row(run->final, writer->client, seen->seq);
        return;
    }
    flaws->saw_erased |= !writer->copies[write];
    if (seen->count == COUNT_UNKNOWN)
        return;
    const Mark *mark = &writer->marks[write];
    flaws->saw_erased |= !writer->has_strays && seen->count > mark[1].rows;
    flaws->holed |= seen->count <= mark->acked;
}

static ReadFlaws check_read(const Evidence *run, SeenWriter *writers, const GPtrArray *active,
                            const Read *read) {
    ReadFlaws flaws = {0};
    for (guint i = 0; i < read->seen; i++) {
        const Seen *seen = &g_array_index(run->ledger->seen, Seen, read->first_seen + i);
        writers[seen->writer].seq = seen->seq;
        check_seen(run, &writers[seen->writer], seen, &flaws);
    }
    Micros missed = TIME_NEVER;
    for (guint i = 0; i < active->len; i++) {
        SeenWriter *writer = active->pdata[i];
        missed = MIN(missed, writer->marks[writes_up_to(writer, writer->seq)].next_ack);
        flaws.backwards |= writer->seq < writer->seq_before;
        writer->seq_before = writer->seq;
        writer->seq = 0;
    }
    if (missed <= read->called - run->ledger->resolution)
        flaws.staleness = read->called - missed;
    return flaws;
}

void reads_visit(const Evidence *run, ReadVisit visit, gpointer data) {
    const Ledger *ledger = run->ledger;
    guint count = ledger->clients->len;
    g_autofree SeenWriter *writers = g_new0(SeenWriter, count + 1);
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        writers[i].client = ledger_client(ledger, i);
    /* A writer that no read ever saw may be outside what the readers ask for. */
    ARRAY_EACH(const Seen, seen, ledger->seen) {
        SeenWriter *writer = &writers[seen->writer];
        if (!writer->marks && writer->client->writes->len) {
            mark_writer(run, writer);
            g_ptr_array_add(active, writer);
        }
    }
    for (guint i = 0; i < count; i++) {
        const GArray *reads = writers[i].client->reads;
        for (guint k = 0; reads->len && k < active->len; k++)
            ((SeenWriter *)active->pdata[k])->seq_before = 0;
        ARRAY_EACH(const Read, read, reads) {
            ReadFlaws flaws = check_read(run, writers, active, read);
            visit(read, &flaws, data);
        }
    }
    for (guint i = 0; i < count; i++)
        g_free(writers[i].marks);
}

typedef struct {
    Verdict *verdict;
    Micros worst[2]; /* on primaries, on standbys */
} ReadTally;

static void count_read(const Read *read, const ReadFlaws *flaws, gpointer data) {
    ReadTally *tally = data;
    Verdict *verdict = tally->verdict;
    verdict->reads++;
    verdict->reads_of_erased_writes += flaws->saw_erased;
    verdict->reads_going_backwards += flaws->backwards;
    verdict->reads_with_holes += flaws->holed;
    Staleness *staleness =
        read->in_recovery ? &verdict->stale_on_standby : &verdict->stale_on_primary;
    staleness->reads++;
    staleness->stale += flaws->staleness > 0;
    Micros *worst = &tally->worst[read->in_recovery != 0];
    *worst = MAX(*worst, flaws->staleness);
}

void measure_reads(Judge *judge) {
    ReadTally tally = {.verdict = judge->verdict};
    reads_visit(judge->run, count_read, &tally);
    judge->verdict->stale_on_primary.worst_s = tenths(tally.worst[0]);
    judge->verdict->stale_on_standby.worst_s = tenths(tally.worst[1]);
}
