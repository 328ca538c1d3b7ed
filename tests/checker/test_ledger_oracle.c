/* Random histories, judged by the checker and by the definitions written out naively. */
#include <math.h>

#include "tests/support/sample_run.h"

enum { CLIENTS = 3, MOST_WRITES = 40, ROUNDS = 120 };

typedef enum { OK, WARNING, FAIL, INFO, LATE_OK, LATE_WARNING, LATE_ERR, KINDS } Kind;

/* Times are in milliseconds. */
typedef struct {
    int client, seq, called, replied, server, timeline, copies, reign;
    Kind kind;
} Op;

typedef struct {
    GRand *random;
    Sample *sample;
    gboolean ours;
    Op ops[CLIENTS * MOST_WRITES];
    int count, counts[CLIENTS];
    int first, last;
    int erased_reads, stale_reads;
} Trial;

#define EACH_OP(op, trial) for (Op *op = (trial)->ops; op < (trial)->ops + (trial)->count; op++)

static int draw(const Trial *trial, int below) {
    return g_rand_int_range(trial->random, 0, below);
}

static gboolean is_clean(const Op *op) {
    return op->kind == OK || op->kind == LATE_OK;
}

/* The clients' work ends with the last commit, or the last call that led to none. */
static void note_time(Trial *trial, int time, int worked_until) {
    trial->first = MIN(trial->first, time);
    trial->last = MAX(trial->last, worked_until);
}

static void record_op(Trial *trial, const Op *op) {
    static const char *const results[] = {
        "ok", "ok_warning", "fail", "info", "late_ok", "late_ok','warning':'w", "late_err"};
    g_autofree char *client = g_strdup_printf("c%d-n1", op->client);
    g_autofree char *id = g_strdup_printf("%s-%d", client, op->seq);
    if (op->kind >= LATE_OK) {
        g_autofree char *info = g_strdup_printf("'op':'write','seq':%d,'result':'info'", op->seq);
        sample_record(trial->sample, client, op->called / 1e3, info);
        note_time(trial, op->called, op->called);
    }
    g_autofree char *fields = g_strdup_printf(
        "'op':'write','seq':%d,'result':'%s','server':'10.0.0.%d','timeline':%d,'ms':%d", op->seq,
        results[op->kind], op->server, op->timeline, op->replied - op->called);
    sample_record(trial->sample, client, op->replied / 1e3, fields);
    gboolean committed = op->kind != FAIL && op->kind != INFO && op->kind != LATE_ERR;
    note_time(trial, op->replied, committed ? op->replied : op->called);
    for (int i = 0; i < op->copies; i++)
        sample_row(trial->sample, id);
}

static void make_writes(Trial *trial) {
    int flaws = draw(trial, 2) ? 0 : 1 + draw(trial, 3); /* in a hundred */
    int term = 5000 + draw(trial, 30000);
    for (int client = 0; client < CLIENTS; client++) {
        trial->counts[client] = 1 + draw(trial, MOST_WRITES);
        int time = draw(trial, 1000);
        for (int seq = 1; seq <= trial->counts[client]; seq++) {
            Op op = {.client = client, .seq = seq, .called = time};
            op.kind = draw(trial, 3) ? OK : (Kind)draw(trial, KINDS);
            op.replied = time + draw(trial, op.kind >= LATE_OK ? 9000 : 300);
            int reign = draw(trial, 100) < flaws ? draw(trial, 3) : time / term;
            op.server = 1 + reign % 2;
            op.timeline = trial->ours ? 1 + reign : 0;
            op.copies = is_clean(&op) ? 1 : op.kind == FAIL ? 0 : draw(trial, 2);
            if (draw(trial, 100) < flaws)
                op.copies = draw(trial, 3);
            record_op(trial, &op);
            trial->ops[trial->count++] = op;
            time += 300 + draw(trial, draw(trial, 30) ? 1500 : 12000);
            time = MIN(time, 90000);
        }
    }
}

static void make_read(Trial *trial, gboolean everything) {
    int time = draw(trial, 60000), seen[CLIENTS];
    for (int client = 0; client < CLIENTS; client++)
        seen[client] = everything || draw(trial, 3) ? trial->counts[client]
                                                    : 1 + draw(trial, trial->counts[client]);
    g_autofree char *fields =
        g_strdup_printf("'op':'read','result':'ok','observed':{'c0-n1':%d,'c1-n1':%d,'c2-n1':%d}",
                        seen[0], seen[1], seen[2]);
    sample_record(trial->sample, "r-n1", time / 1e3, fields);
    note_time(trial, time, time);
    gboolean erased = FALSE, stale = FALSE;
    EACH_OP(op, trial) {
        erased |= op->seq == seen[op->client] && !op->copies;
        stale |= op->seq > seen[op->client] && is_clean(op) && op->copies && op->replied < time;
    }
    trial->erased_reads += erased;
    trial->stale_reads += stale;
}

static void find_reigns(Trial *trial) {
    EACH_OP(op, trial) {
        op->reign = (int)(op - trial->ops);
    }
    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        EACH_OP(a, trial) EACH_OP(b, trial) {
            if (is_clean(a) && is_clean(b) && a->server == b->server &&
                a->timeline == b->timeline &&
                (a->timeline || abs(a->replied - b->replied) <= 10000) && a->reign < b->reign) {
                b->reign = a->reign;
                changed = TRUE;
            }
        }
    }
}

/* Some reign acked a write that was called after another had acked, and the other way round. */
static gboolean has_two_ackers(Trial *trial) {
    find_reigns(trial);
    g_autofree gboolean *after = g_new0(gboolean, trial->count * trial->count);
    EACH_OP(a, trial) EACH_OP(b, trial) {
        if (is_clean(a) && is_clean(b) && a->called > b->replied &&
            (a->server != b->server || a->timeline != b->timeline))
            after[a->reign * trial->count + b->reign] = TRUE;
    }
    for (int a = 0; a < trial->count; a++)
        for (int b = 0; b < a; b++)
            if (after[a * trial->count + b] && after[b * trial->count + a])
                return TRUE;
    return FALSE;
}

static double outage_seconds(Trial *trial) {
    int total = 0;
    for (int time = trial->first; time < trial->last;) {
        int next = trial->last;
        EACH_OP(op, trial) {
            if (is_clean(op) && op->replied > time)
                next = MIN(next, op->replied);
        }
        total += next - time > 1000 ? next - time : 0;
        time = next;
    }
    return round(total / 100.0) / 10;
}

/* The order of lines must not matter, nor which file has them. */
static void shuffle(const Trial *trial) {
    const char *dir = sample_dir(trial->sample);
    g_autofree char *path = g_build_filename(dir, "history/all.jsonl", NULL);
    g_autofree char *text = file_read_text(path, 1 << 20, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) one = g_string_new(NULL);
    g_autoptr(GString) other = g_string_new(NULL);
    for (int left = (int)g_strv_length(lines); left; left--) {
        int i = draw(trial, left);
        char *line = lines[i];
        lines[i] = lines[left - 1];
        lines[left - 1] = line;
        g_string_append_printf(left % 2 ? one : other, "%s\n", line);
    }
    testing_file(dir, "history/all.jsonl", one->str);
    testing_file(dir, "history/more.jsonl", other->str);
}

/* Says whether nothing was violated. */
static gboolean run_trial(guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Trial trial = {.random = random, .ours = seed % 2 == 0, .first = G_MAXINT};
    trial.sample = sample_new(trial.ours ? SAMPLE_OURS : SAMPLE_LEGACY);
    make_writes(&trial);
    for (int i = 0; i < 8; i++)
        make_read(&trial, i == 0);
    if (draw(&trial, 2))
        shuffle(&trial);

    int kinds[KINDS] = {0}, lost = 0, duplicated = 0, unexpected = 0, warned_kept = 0;
    EACH_OP(op, &trial) {
        kinds[op->kind]++;
        lost += is_clean(op) && !op->copies;
        duplicated += op->copies > 1;
        unexpected += op->kind == FAIL && op->copies;
        warned_kept += (op->kind == WARNING || op->kind == LATE_WARNING) && op->copies;
    }
    gboolean two = has_two_ackers(&trial);
    g_autofree char *expected = g_strdup_printf(
        "{'invariants':{'durability':'%s','unexpected_row':'%s','single_acker':'%s'},"
        "'lost_clean_acks':%d,'duplicated_rows':%d,"
        "'unexpected_rows':%d,'cancelled_sync.kept':%d,'writes':{'ok':%d,'late_ok':%d,"
        "'ok_warning':%d,'info':%d,'fail':%d},'reads_of_erased_writes':%d,"
        "'stale_reads.primary.stale':%d,'availability.any.outage_s':%.1f}",
        lost || duplicated ? "violated" : "holds", unexpected ? "violated" : "holds",
        two ? "violated" : "holds", lost, duplicated, unexpected, warned_kept, kinds[OK],
        kinds[LATE_OK], kinds[WARNING] + kinds[LATE_WARNING], kinds[INFO] + kinds[LATE_ERR],
        kinds[FAIL], trial.erased_reads, trial.stale_reads, outage_seconds(&trial));
    g_autofree char *place = g_strdup_printf("seed %u", seed);
    sample_assert(place, sample_judge(trial.sample), expected);
    return !two && !lost && !duplicated && !unexpected;
}

static void test_agrees_with_the_definitions(void) {
    guint32 rounds = g_test_slow() ? 10 * ROUNDS : ROUNDS, held = 0;
    for (guint32 seed = 0; seed < rounds; seed++)
        held += run_trial(seed);
    g_assert_cmpuint(held, >, rounds / 5);
    g_assert_cmpuint(held, <, rounds * 4 / 5);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ledger-oracle/agrees-with-the-definitions", test_agrees_with_the_definitions);
    return g_test_run();
}
