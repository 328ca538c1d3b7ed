/* The transaction checker against brute force, on thousands of tiny random histories, and against
 * Elle's verdicts on the reference histories. */
#include "checker/txn/check.h"
#include "tests/support/testing.h"
#include "tests/support/witnesses.h"

enum { MOST_TXNS = 6, MOST_OPS = 3, KEYS = 3 };

/* A list is a number whose digits in base 32 are its elements; a register is a list of one. */
typedef guint64 List;

typedef struct {
    int key, value; /* no value for a read */
    List seen;
} Op;

typedef struct {
    Op ops[MOST_OPS];
    int count, process, called, ended;
    const char *outcome;
} Tiny;

typedef struct {
    gboolean registers;
    int count;
    Tiny txns[MOST_TXNS];
} World;

typedef struct {
    List keys[KEYS];
} State;

static gboolean is_ok(const Tiny *txn) {
    return g_str_equal(txn->outcome, "ok");
}

static void apply(const World *world, State *state, const Op *op) {
    if (op->value)
        state->keys[op->key] = (world->registers ? 0 : state->keys[op->key] << 5) | (List)op->value;
}

/* Now and then: an element is dropped, repeated or made up, or two are swapped. */
static List distort(const World *world, List list, GRand *rand) {
    switch (g_rand_int_range(rand, world->registers ? 2 : 0, 150)) {
    case 0:
        return list ? list << 5 | (list & 31) : list;
    case 1:
        return list >> 5 ? (list >> 10 << 10) | (list & 31) << 5 | (list >> 5 & 31) : list;
    case 2:
        return list >> 5;
    case 3:
    case 4:
        return (world->registers ? 0 : list << 5) | (List)g_rand_int_range(rand, 1, 8);
    default:
        return list;
    }
}

static void draw_operations(World *world, GRand *rand) {
    int values[KEYS] = {0};
    int keys = g_rand_int_range(rand, 1, KEYS + 1);
    for (Tiny *txn = world->txns; txn < world->txns + world->count; txn++) {
        int luck = g_rand_int_range(rand, 0, 12);
        txn->outcome = luck == 0 ? "fail" : luck == 1 ? "info" : "ok";
        txn->count = g_rand_int_range(rand, 1, MOST_OPS + 1);
        for (Op *op = txn->ops; op < txn->ops + txn->count; op++) {
            op->key = g_rand_int_range(rand, 0, keys);
            op->value = g_rand_boolean(rand) && values[op->key] < 9 ? ++values[op->key] : 0;
        }
    }
}

/* A careless database: snapshots are stale, and writes land before, during or after a commit. */
static void draw_reads(World *world, GRand *rand) {
    State states[MOST_TXNS + 1] = {0};
    int care = g_rand_int_range(rand, 2, 12);
    for (int i = 0; i < world->count; i++) {
        Tiny *txn = &world->txns[i];
        gboolean lands = is_ok(txn) ? g_rand_int_range(rand, 0, 20) : g_rand_boolean(rand);
        states[i + 1] = states[i];
        for (int j = 0; lands && j < txn->count; j++)
            apply(world, &states[i + 1], &txn->ops[j]);
    }
    for (int i = 0; i < world->count; i++) {
        Tiny *txn = &world->txns[i];
        State view = states[i];
        for (Op *op = txn->ops; op < txn->ops + txn->count; op++) {
            if (!g_rand_int_range(rand, 0, care))
                view = states[g_rand_int_range(
                    rand, 0, g_rand_int_range(rand, 0, 4) ? i + 1 : world->count + 1)];
            apply(world, &view, op);
            op->seen = distort(world, view.keys[op->key], rand);
        }
    }
}

static void append_list(GString *out, List list) {
    if (list >> 5) {
        append_list(out, list >> 5);
        g_string_append_c(out, ',');
    }
    g_string_append_printf(out, "%d", (int)(list & 31));
}

static void append_record(GString *out, const World *world, const Tiny *txn, const char *type) {
    g_string_append_printf(out, "{\"type\":\"%s\",\"process\":%d,\"value\":[", type, txn->process);
    for (const Op *op = txn->ops; op < txn->ops + txn->count; op++) {
        const char *function = !op->value ? "r" : world->registers ? "w" : "append";
        g_string_append_printf(out, "%s[\"%s\",%d,", op > txn->ops ? "," : "", function, op->key);
        if (op->value) {
            g_string_append_printf(out, "%d]", op->value);
        } else if (!op->seen || !g_str_equal(type, "ok")) {
            g_string_append(out, "null]");
        } else {
            g_string_append(out, world->registers ? "" : "[");
            append_list(out, op->seen);
            g_string_append(out, world->registers ? "]" : "]]");
        }
    }
    g_string_append(out, "]}\n");
}

/* Three clients take the transactions in roughly their order. */
static char *draw_timing(World *world, GRand *rand) {
    GString *out = g_string_new(NULL);
    Tiny *open[3] = {NULL};
    int processes[3] = {0, 1, 2};
    int begun = 0;
    for (int line = 1; line <= 2 * world->count;) {
        int client = g_rand_int_range(rand, 0, 3);
        Tiny *txn = open[client];
        if (txn) {
            txn->ended = line++;
            append_record(out, world, txn, txn->outcome);
            processes[client] += g_str_equal(txn->outcome, "info") ? 3 : 0;
            open[client] = NULL;
        } else if (begun < world->count) {
            txn = open[client] = &world->txns[begun++];
            txn->process = processes[client];
            txn->called = line++;
            append_record(out, world, txn, "invoke");
        }
    }
    return g_string_free(out, FALSE);
}

/* A search for an order of commits that explains every read. */
typedef struct {
    const World *world;
    gboolean
        snapshots; /* a transaction may read an older state, if it wrote nothing that changed */
    Order order;
    const Tiny *placed[MOST_TXNS];
    State states[MOST_TXNS + 1];
} Trial;

static gboolean must_precede(const Trial *trial, const Tiny *first, const Tiny *second) {
    return is_ok(first) && first->ended < second->called &&
           (trial->order == ORDER_REALTIME ||
            (trial->order == ORDER_PROCESS && first->process == second->process));
}

static gboolean conflict(const Tiny *a, const Tiny *b) {
    for (int i = 0; i < a->count * b->count; i++) {
        const Op *x = &a->ops[i / b->count];
        const Op *y = &b->ops[i % b->count];
        if (x->value && y->value && x->key == y->key)
            return TRUE;
    }
    return FALSE;
}

static gboolean reads_fit(const Trial *trial, const Tiny *txn, int snapshot) {
    State view = trial->states[snapshot];
    for (const Op *op = txn->ops; op < txn->ops + txn->count; op++) {
        apply(trial->world, &view, op);
        if (!op->value && is_ok(txn) && op->seen != view.keys[op->key])
            return FALSE;
    }
    return TRUE;
}

static gboolean may_commit(const Trial *trial, const Tiny *txn, int depth) {
    for (int i = 0; i < depth; i++) {
        if (trial->placed[i] == txn || must_precede(trial, txn, trial->placed[i]))
            return FALSE;
    }
    for (int snapshot = depth; !reads_fit(trial, txn, snapshot); snapshot--) {
        if (!trial->snapshots || !snapshot || conflict(txn, trial->placed[snapshot - 1]) ||
            must_precede(trial, trial->placed[snapshot - 1], txn))
            return FALSE;
    }
    return !g_str_equal(txn->outcome, "fail");
}

static gboolean explain(Trial *trial, int depth, int committed_left) {
    const World *world = trial->world;
    for (const Tiny *txn = world->txns; committed_left && txn < world->txns + world->count; txn++) {
        if (!may_commit(trial, txn, depth))
            continue;
        trial->placed[depth] = txn;
        trial->states[depth + 1] = trial->states[depth];
        for (int i = 0; i < txn->count; i++)
            apply(world, &trial->states[depth + 1], &txn->ops[i]);
        if (explain(trial, depth + 1, committed_left - is_ok(txn)))
            return TRUE;
    }
    return !committed_left;
}

static gboolean explainable(const World *world, const TxnModel *model) {
    Trial trial = {world,
                   !txn_model_forbids(model, ANOMALY_G2_ITEM, ORDER_NONE),
                   model->order,
                   {NULL},
                   {{{0}}}};
    int committed = 0;
    for (int i = 0; i < world->count; i++)
        committed += is_ok(&world->txns[i]);
    return explain(&trial, 0, committed);
}

/* Where every append that may have happened was read, the order of versions is known, and the
 * checker must find every violation. */
static gboolean fully_observed(const World *world) {
    guint written[KEYS] = {0};
    guint seen[KEYS] = {0};
    for (const Tiny *txn = world->txns; txn < world->txns + world->count; txn++) {
        for (const Op *op = txn->ops; op < txn->ops + txn->count; op++) {
            if (op->value && !g_str_equal(txn->outcome, "fail"))
                written[op->key] |= 1U << op->value;
            for (List list = op->seen; !op->value && is_ok(txn) && list; list >>= 5)
                seen[op->key] |= 1U << (list & 31);
        }
    }
    return !world->registers && memcmp(written, seen, sizeof seen) == 0;
}

static void compare_with_brute_force(const World *world, const char *path, json_t *types) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TxnHistory) history = txn_history_read(path, &error);
    g_assert_no_error(error);
    g_autoptr(json_t) txns = witnesses_load(path);
    const TxnModel *strictest = txn_model_find("strict-serializable", NULL);
    g_autoptr(json_t) survey =
        txn_check(history, &(TxnQuestion){.model = strictest, .survey = TRUE});
    witnesses_verify(txns, survey);
    for (size_t i = 0; i < json_array_size(json_at(survey, "anomaly_types")); i++)
        json_object_set_new(types,
                            json_string_value(json_array_get(json_at(survey, "anomaly_types"), i)),
                            json_true());
    for (const TxnModel *model = txn_models; model->name; model++) {
        g_autoptr(json_t) report = txn_check(history, &(TxnQuestion){.model = model});
        ExitStatus status = txn_report_status(report);
        witnesses_verify(txns, report);
        g_assert_cmpint(status == STATUS_FAILED, ==, report_lists(survey, "violates", model->name));
        /* The weaker models allow whatever snapshot isolation does, and repeatable read whatever
         * is serial. */
        gboolean exact = txn_model_forbids(model, ANOMALY_INTERNAL, ORDER_NONE);
        if (status == STATUS_FAILED ? explainable(world, model)
                                    : status == STATUS_OK && exact && fully_observed(world) &&
                                          !explainable(world, model))
            g_error("brute force contradicts %s\n%s", json_line(report),
                    file_read_text(path, 1 << 16, NULL));
    }
}

static void test_brute_force(void) {
    const char *dir = testing_dir();
    g_autofree char *path = g_build_filename(dir, "tiny.jsonl", NULL);
    g_autoptr(json_t) types = json_object();
    for (guint32 seed = 0; seed < (g_test_slow() ? 60000 : 3000); seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        World world = {.registers = seed % 3 == 0,
                       .count = g_rand_int_range(rand, 2, MOST_TXNS + 1)};
        draw_operations(&world, rand);
        draw_reads(&world, rand);
        g_autofree char *text = draw_timing(&world, rand);
        file_remove_tree(path);
        g_assert_true(
            g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        compare_with_brute_force(&world, path, types);
    }
    for (Anomaly anomaly = ANOMALY_GARBAGE_READ; anomaly < ANOMALY_COUNT; anomaly++) {
        g_autofree char *name = anomaly_name(anomaly, ORDER_NONE);
        if (anomaly != ANOMALY_WRONG_TOTAL && !json_object_get(types, name))
            g_error("no history had %s", name);
    }
}

/* Where Elle is wrong or gives no answer, for the reasons in docs/transactions.md: the weakest
 * model that the history violates, or NULL. */
static const struct {
    const char *file, *violates;
} DIFFERENCES[] = {
    {"rw-failover.", "strong-session-snapshot-isolation"},
    {"rw-stale-read.jsonl\t", "strong-session-snapshot-isolation"},
    {"info-process-order.", "strong-session-read-committed"},
    {"garbage-read.", "read-uncommitted"},
    {"rw-garbage-read.", "read-uncommitted"},
    {"elle-cli-rw-register.", "read-uncommitted"},
    {"own-appends-swapped.", "read-committed"},
    {"three-appends-swapped.", "read-committed"},
    {"lost-update-null-vs-empty.", "snapshot-isolation"},
    {"elle-paper-example.", "snapshot-isolation"},
    {"null-then-empty-read.", NULL},
    {"open-invoke-read.", NULL},
};

static gboolean judged_apart(const char *row, const TxnModel *model, const json_t *report) {
    for (size_t i = 0; i < G_N_ELEMENTS(DIFFERENCES); i++) {
        if (!g_str_has_prefix(row, DIFFERENCES[i].file))
            continue;
        const TxnModel *weakest =
            DIFFERENCES[i].violates ? txn_model_find(DIFFERENCES[i].violates, NULL) : NULL;
        gboolean violated =
            weakest && !(weakest->forbidden & ~model->forbidden) && weakest->order <= model->order;
        g_assert_cmpstr(json_text_at(report, "verdict"), ==, violated ? "violated" : "holds");
        return TRUE;
    }
    return FALSE;
}

/* A row is file, workload, model, valid and anomaly types. */
static void compare_with_elle(const char *row, char **fields, const TxnHistory *history,
                              const json_t *txns) {
    static const char *const VALID[] = {"true", "false", "error", "unknown"};
    const TxnModel *model = txn_model_find(fields[2], NULL);
    g_autoptr(json_t) report = history ? txn_check(history, &(TxnQuestion){.model = model}) : NULL;
    g_test_message("%s", row);
    if (txns && report)
        witnesses_verify(txns, report);
    if (judged_apart(row, model, report))
        return;
    g_assert_cmpstr(VALID[report ? txn_report_status(report) : STATUS_BAD_INPUT], ==, fields[3]);
    g_auto(GStrv) types = g_strsplit(fields[4], ",", -1);
    for (Anomaly anomaly = 0; anomaly < ANOMALY_G0; anomaly++) {
        g_autofree char *name = anomaly_name(anomaly, ORDER_NONE);
        g_assert_cmpint(report_lists(report, "anomaly_types", name), ==,
                        g_strv_contains((const char *const *)types, name));
    }
}

static void test_elle(gconstpointer folder) {
    const char *dir = testing_reference(folder);
    if (!dir)
        return;
    g_autofree char *table = g_build_filename(dir, "verdicts.tsv", NULL);
    g_autofree char *text = file_read_text(table, 1 << 20, NULL);
    g_auto(GStrv) rows = g_strsplit(text, "\n", -1);
    g_assert_cmpuint(g_strv_length(rows), >, 30);
    g_autofree char *loaded = NULL;
    g_autoptr(json_t) txns = NULL;
    for (char **row = rows + 1; *row && **row; row++) {
        g_auto(GStrv) fields = g_strsplit(*row, "\t", -1);
        g_autofree char *path = g_build_filename(dir, fields[0], NULL);
        g_autoptr(TxnHistory) history = txn_history_read(path, NULL);
        if (g_strcmp0(loaded, path) != 0 && strstr(path, ".jsonl")) {
            json_decref(txns);
            txns = witnesses_load(path);
            g_free(loaded);
            loaded = g_strdup(path);
        }
        compare_with_elle(*row, fields, history, txns);
    }
}

static void test_hard(void) {
    const char *path = testing_reference("data/elle/hard/failover.jsonl.gz");
    if (!path)
        return;
    g_autoptr(json_t) report = testing_pglab_json(STRV("check", path, "--json"), STATUS_FAILED);
    g_autoptr(json_t) txns = witnesses_load(path);
    witnesses_verify(txns, report);
    g_assert_true(report_lists(report, "violates", "serializable"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/txn/brute-force", test_brute_force);
    g_test_add_data_func("/txn/elle/generated", "data/elle/generated", test_elle);
    g_test_add_data_func("/txn/elle/edge", "data/elle/edge", test_elle);
    g_test_add_data_func("/txn/elle/upstream", "data/elle/upstream", test_elle);
    g_test_add_func("/txn/elle/hard", test_hard);
    return g_test_run();
}
