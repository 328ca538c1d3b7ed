#include "oracle/verbs/table.h"

#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "oracle/divergences.h"
#include "oracle/score.h"

enum { ANY = G_MAXINT };

const VerbRow verb_table[] = {
    {"diff", "[SQL|FILE...]", "statements, in text and in binary", 0, ANY, verb_diff,
     VERB_REPORTED},
    {"record", "[-- COMMAND]", "write a trace of any client", 0, ANY, verb_record, VERB_APART},
    {"replay", "[TRACE...]", "play traces to both servers", 0, ANY, verb_replay, VERB_REPORTED},
    {"pipeline", "[TEST...]", "libpq_pipeline and its traces", 0, ANY, verb_pipeline,
     VERB_REPORTED},
    {"catalog", "[RELATION...]", "catalogs, system views and information_schema", 0, ANY,
     verb_catalog, VERB_REPORTED},
    {"dump", "[SCRIPT]", "pg_dump, and restores both ways", 0, 1, verb_dump, VERB_REPORTED},
    {"gate", "[CLIENT...]", "drivers and tools describe a schema", 0, ANY, verb_gate,
     VERB_REPORTED},
    {"sqllogictest", "[FILE...]", "its records, with the oracle's answers", 0, ANY,
     verb_sqllogictest, VERB_REPORTED},
    {"gen", "", "generated queries", 0, 0, verb_gen, VERB_REPORTED},
    {"reduce", "FILE", "shrink a script that shows a difference", 1, 1, verb_reduce, VERB_APART},
    {"hermitage", "[CASE...]", "interleaved transactions at three levels", 0, ANY, verb_hermitage,
     VERB_REPORTED},
    {"contrib", "[MODULE...]", "the extensions' regression tests", 0, ANY, verb_contrib,
     VERB_REPORTED},
    {"regress", "[TEST...]", "PostgreSQL's regression tests", 0, ANY, verb_regress, VERB_REPORTED},
    {"isolation", "[SPEC...]", "PostgreSQL's isolation specs", 0, ANY, verb_isolation,
     VERB_REPORTED},
    {"tap", "[FILE...]", "PostgreSQL's TAP tests of its client programs", 0, ANY, verb_tap,
     VERB_ON_REQUEST},
    {"client", "[CLIENT...]", "a driver's own test suite", 0, ANY, verb_client, VERB_REPORTED},
    {"report", "[VERB...]", "all of those that judge, as levels L1 to L5", 0, ANY, verb_report,
     VERB_APART},
    {"up", "", "start the oracle, and keep it until Ctrl-C", 0, 0, verb_up, VERB_NO_TARGET},
    {"build", "[RELEASE]", "build an oracle from source: 19, or 17.6", 0, 1, verb_build,
     VERB_NO_TARGET},
    {"reference", "[VERB...]", "the oracle against itself; keeps or --checks its answers", 0, ANY,
     verb_reference, VERB_NO_TARGET},
    {"pins", "", "the releases that are fetched", 0, 0, verb_pins, VERB_NO_TARGET},
    {"levels", "", "what L1 to L5 count", 0, 0, verb_levels, VERB_NO_TARGET},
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

gboolean verb_report(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const VerbRow *verb = verb_table; verb->name; verb++)
        if (verb->kind == VERB_REPORTED || verb->kind == VERB_ON_REQUEST)
            g_ptr_array_add(known, (char *)verb->name);
    if (!check_chosen(arguments, "verb", (const char *const *)text_strv(known), error) ||
        !oracle_open(oracle, error))
        return FALSE;
    for (const VerbRow *verb = verb_table; verb->name && !loop_interrupted(); verb++) {
        gboolean asked = verb->kind == VERB_REPORTED ||
                         (verb->kind == VERB_ON_REQUEST && (*arguments || oracle->options->all));
        if (!asked || !is_chosen(arguments, verb->name))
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
    g_autoptr(json_t) divergences =
        options->ratchet && !ratchet ? NULL : divergences_read(options->lists, error);
    if (!divergences || !attempt(verb, oracle, arguments, error))
        return FALSE;
    divergences_apply(oracle, divergences);
    score_summarise(oracle);
    return !ratchet || score_apply_ratchet(oracle, ratchet, options->ratchet, error);
}
