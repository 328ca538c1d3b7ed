/* `archive`: a restore against the final state. */
#include "tests/support/sample_run.h"

#define RESTORED "final/archive.txt"

/* In the sample a-n1 has 21 writes, and then b-n2 has 41. This restore has each client's writes
 * from its first up to a count, and the 5 that were erased if asked. */
typedef struct {
    int of_a, of_b;
    gboolean erased;
    const char *event;
} Restore;

static void add_rows(GString *rows, const char *client, int count) {
    for (int seq = 1; seq <= count; seq++)
        g_string_append_printf(rows, "%s-%d\n", client, seq);
}

static Sample *with_restore(Restore restore) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_acks(sample, "c-n1", 11, 13, 1, 1, ERASED);
    g_autoptr(GString) rows = g_string_new(NULL);
    add_rows(rows, "a-n1", restore.of_a);
    add_rows(rows, "b-n2", restore.of_b);
    add_rows(rows, "c-n1", restore.erased ? 5 : 0);
    g_autofree char *fields =
        g_strdup_printf("'node':'archive','rows':%d,%s",
                        restore.of_a + restore.of_b + 5 * restore.erased, restore.event ?: "");
    if (restore.event)
        sample_event(sample, 102.5, "restore", fields);
    testing_file(sample_dir(sample), RESTORED, rows->str);
    sample_replace(sample, "run.json", "'seed':7", "'seed':7,'archive':'archive'");
    return sample;
}

#define DONE(timeline) "'archiver':'done','timeline':" #timeline

static void test_rulings(void) {
    static const struct {
        Restore restore;
        Ruling ruling;
        const char *says;
    } cases[] = {
        /* What the cluster lost, the archive need not have. */
        {{21, 41, FALSE, DONE(2)}, RULING_HOLDS, NULL},
        {{21, 40, FALSE, DONE(2)}, RULING_VIOLATED, "lacks 1 acknowledged write"},
        {{21, 0, TRUE, DONE(1)},
         RULING_VIOLATED,
         "lacks 41 acknowledged writes and has 5 writes that the cluster erased and ends on "
         "timeline 1, not 2"},
        {{21, 41, FALSE, DONE(3)}, RULING_VIOLATED, "ends on timeline 3, not 2"},
        {{21, 0, FALSE, "'archiver':'behind','timeline':1"}, RULING_INCONCLUSIVE, "not caught up"},
        {{21, 30, FALSE, "'archiver':'failing','timeline':2"}, RULING_INCONCLUSIVE, "still fails"},
        /* A hole before the archive's end is one, whatever is yet to come. */
        {{10, 30, FALSE, "'archiver':'behind','timeline':2"}, RULING_VIOLATED, "lacks 11 "},
        {{0, 0, FALSE, "'archiver':'done','err':'no backup'"}, RULING_INCONCLUSIVE, "no backup"},
        {{21, 41, FALSE, NULL}, RULING_INCONCLUSIVE, "no whole dump"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Verdict *verdict = sample_verdict(with_restore(cases[i].restore));
        const Judgement *judgement = &verdict->invariants[INVARIANT_ARCHIVE];
        g_assert_cmpstr(ruling_names[judgement->ruling], ==, ruling_names[cases[i].ruling]);
        if (cases[i].says)
            assert_contains(judgement->text ?: g_array_index(verdict->doubts, Doubt, 0).text,
                            cases[i].says);
    }
}

static void test_missing_evidence(void) {
    Sample *sample = with_restore((Restore){21, 41, FALSE, DONE(2)});
    sample_drop_lines(sample, RESTORED, "b-n2-41");
    assert_report(sample_judge(sample), "{'invariants':{'archive':'inconclusive'}}");
    sample_remove(sample, RESTORED);
    assert_report(sample_judge(sample), "{'invariants':{'archive':'inconclusive'}}");
    g_assert_null(json_at(sample_judge(sample_failover(SAMPLE_OURS)), "invariants.archive"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/archive/rulings", test_rulings);
    g_test_add_func("/archive/missing-evidence", test_missing_evidence);
    return g_test_run();
}
