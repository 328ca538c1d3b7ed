#include "oracle/verbs/table.h"

#include "common/loop.h"
#include "common/progress.h"
#include "oracle/score.h"

enum { ANY = G_MAXINT };

static Verb verb_report;

const VerbRow verb_table[] = {
    {"diff", "[SQL|FILE...]", "statements, in text and in binary", 0, ANY, verb_diff, TRUE},
    {"record", "[-- COMMAND]", "write a trace of any client", 0, ANY, verb_record, FALSE},
    {"replay", "[TRACE...]", "play traces to both servers", 0, ANY, verb_replay, TRUE},
    {"pipeline", "[TEST...]", "libpq_pipeline and its traces", 0, ANY, verb_pipeline, TRUE},
    {"catalog", "[RELATION...]", "catalogs, system views and information_schema", 0, ANY,
     verb_catalog, TRUE},
    {"dump", "[SCRIPT]", "pg_dump, and restores both ways", 0, 1, verb_dump, TRUE},
    {"gate", "[CLIENT...]", "six drivers describe a schema", 0, ANY, verb_gate, TRUE},
    {"sqllogictest", "[FILE...]", "its records, with the oracle's answers", 0, ANY,
     verb_sqllogictest, TRUE},
    {"gen", "", "generated queries", 0, 0, verb_gen, TRUE},
    {"reduce", "FILE", "shrink a script that shows a difference", 1, 1, verb_reduce, FALSE},
    {"hermitage", "[CASE...]", "interleaved transactions at three levels", 0, ANY, verb_hermitage,
     TRUE},
    {"contrib", "[MODULE...]", "the extensions' regression tests", 0, ANY, verb_contrib, TRUE},
    {"regress", "[TEST...]", "PostgreSQL's regression tests", 0, ANY, verb_regress, TRUE},
    {"isolation", "[SPEC...]", "PostgreSQL's isolation specs", 0, ANY, verb_isolation, TRUE},
    {"client", "[CLIENT...]", "a driver's own test suite", 0, ANY, verb_client, TRUE},
    {"report", "[VERB...]", "all of those that judge, as levels L1 to L5", 0, ANY, verb_report,
     FALSE},
    {0},
};

const VerbRow *verb_find(const char *name, GError **error) {
    const char *known[G_N_ELEMENTS(verb_table)] = {NULL};
    for (const VerbRow *verb = verb_table; verb->name; verb++) {
        if (g_str_equal(verb->name, name))
            return verb;
        known[verb - verb_table] = verb->name;
    }
    error_unknown(error, "verb", name, known);
    return NULL;
}

static gboolean attempt(const VerbRow *verb, Oracle *oracle, const char *const *arguments,
                        GError **error) {
    g_autoptr(GError) cause = NULL;
    if (verb->run(oracle, arguments, &cause))
        return TRUE;
    if (cause->domain == PGLAB_ERROR && cause->code == ERROR_INPUT && !loop_interrupted()) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    results_not_run(oracle->results, verb->name, cause->message);
    return TRUE;
}

static gboolean verb_report(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const VerbRow *verb = verb_table; verb->name; verb++)
        if (verb->in_report)
            g_ptr_array_add(known, (char *)verb->name);
    if (!check_chosen(arguments, "verb", (const char *const *)known->pdata, error) ||
        !oracle_open(oracle, error))
        return FALSE;
    for (const VerbRow *verb = verb_table; verb->name && !loop_interrupted(); verb++) {
        if (!verb->in_report || !is_chosen(arguments, verb->name))
            continue;
        Micros start = clock_now();
        if (!attempt(verb, oracle, (const char *[]){NULL}, error))
            return FALSE;
        progress_say("%s took %.1f s", verb->name, IN_SECONDS(clock_now() - start));
    }
    return TRUE;
}

gboolean verb_run(const VerbRow *verb, Oracle *oracle, const char *const *arguments,
                  GError **error) {
    const OracleOptions *options = oracle->options;
    g_autoptr(GKeyFile) ratchet =
        options->ratchet ? score_read_ratchet(options->ratchet, error) : NULL;
    if ((options->ratchet && !ratchet) || !attempt(verb, oracle, arguments, error))
        return FALSE;
    score_summarise(oracle);
    return !ratchet || score_apply_ratchet(oracle, ratchet, options->ratchet, error);
}
