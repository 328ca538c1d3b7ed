/* pglab oracle: scores a server against a real PostgreSQL. */
#include <stdio.h>

#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/command.h"
#include "oracle/generator.h"
#include "oracle/verbs/table.h"
#include "suite/causes.h"

enum { BISECT_SKIP = 125, BISECT_ABORT = 128, DIFFS_SHOWN = 5, DIFF_LINES = 40 };

typedef struct {
    OracleOptions options;
    char *timeout, *report, *restart_command;
    char **restart_argv;
    gboolean json, verbose, bisect;
} OracleArguments;

static void call_clear(OracleArguments *call) {
    OracleOptions *o = &call->options;
    char *texts[] = {o->url,       o->target_bindir, o->oracle_url, o->bindir,
                     o->schema,    o->lists,         o->corpus,     o->format,
                     o->out,       o->judge,         o->ratchet,    o->icu_locale,
                     o->time_zone, call->timeout,    call->report,  call->restart_command};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(o->parts);
    g_strfreev(call->restart_argv);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OracleArguments, call_clear)

static char *describe_verbs(const Command *self) {
    GString *text = g_string_new("Verbs; without arguments each runs what is shipped:\n");
    for (const VerbRow *verb = verb_table; verb->name; verb++)
        g_string_append_printf(text, "  %-12s %-14s %s\n", verb->name, verb->arguments,
                               verb->summary);
    g_string_append_printf(text, "\n%s", self->details);
    return g_string_free(text, FALSE);
}

#define TEXT(name, place, help, value) \
    { name, 0, 0, G_OPTION_ARG_FILENAME, place, help, value }
#define NUMBER(name, place, help) \
    { name, 0, 0, G_OPTION_ARG_INT, place, help, "N" }
#define FLAG(name, place, help) \
    { name, 0, 0, G_OPTION_ARG_NONE, place, help, NULL }

static gboolean parse(const Command *self, OracleArguments *call, int *argc, char ***argv,
                      GError **error) {
    OracleOptions *o = &call->options;
    const GOptionEntry entries[] = {
        TEXT("url", &o->url, "The server under test (default: $PGURL)", "URL"),
        TEXT("target-bindir", &o->target_bindir, "Or start it from these programs", "DIR"),
        TEXT("oracle", &o->oracle_url, "The real PostgreSQL (default: start one)", "URL"),
        NUMBER("compat-version", &o->major, "Its major (default: the target's)"),
        TEXT("pg-bindir", &o->bindir, "Where its programs are", "DIR"),
        TEXT("corpus", &o->corpus, "Its source: debian, postgresql.org, a tree or a tarball",
             "FROM"),
        TEXT("icu-locale", &o->icu_locale, "Of both servers' databases, such as en-US (default: C)",
             "NAME"),
        TEXT("time-zone", &o->time_zone, "Of both servers' sessions (default: UTC)", "NAME"),
        TEXT("timeout", &call->timeout,
             "Of one answer (default: 30s); a program gets 4 times that, a driver's suite 60",
             "TIME"),
        TEXT("restart-command", &call->restart_command,
             "Restarts the target when it stops answering", "COMMAND"),
        TEXT("schema", &o->schema, "Load this first: gate, or a script", "FILE"),
        TEXT("format", &o->format, "Only text, or only binary", "FORMAT"),
        TEXT("lists", &o->lists,
             "Has NAME/oracle-fail.txt, NAME/expected-fail.txt and MAJOR/divergences.txt", "DIR"),
        NUMBER("seed", &o->seed, "Of gen (default: 0)"),
        NUMBER("queries", &o->queries, "How many gen makes (default: 2000)"),
        TEXT("judge", &o->judge, "Only differential, tlp, norec, pqs or layout", "NAME"),
        TEXT("out", &o->out,
             "record's trace, reduce's script, or the folder of gen (default: results/oracle) or "
             "reference (default: shim)",
             "PATH"),
        NUMBER("port", &o->port, "Where record listens (default: any)"),
        {"part", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &o->parts,
         "Only this file, package or label of a driver's suite; may be repeated", "NAME"},
        FLAG("all", &o->all,
             "Also tap, the layout judge, and the clients that are fetched on request"),
        FLAG("check", &o->check, "Compare the oracle with its reference, and write nothing"),
        TEXT("ratchet", &o->ratchet, "Fail only if a number falls below this file's", "FILE"),
        TEXT("report", &call->report, "Write the report as YAML, JSON, JUnit and HTML", "FILE"),
        FLAG("disposable", &o->disposable,
             "Nothing on the given servers matters: run tests that may harm them"),
        FLAG("json", &call->json, "Print the report as JSON"),
        FLAG("verbose", &call->verbose, "Say each result as it comes"),
        FLAG("bisect", &call->bisect, "Exit with 125 if it cannot tell, and 128 for a bad call"),
        {0},
    };
    g_autofree char *details = describe_verbs(self);
    Command described = *self;
    described.details = details;
    return command_parse(&described, entries, 1, G_MAXINT, argc, argv, error);
}

static gboolean check_options(OracleArguments *call, const VerbRow *verb, GError **error) {
    OracleOptions *o = &call->options;
    /* As rupg-compat spells it: gen --oracle tlp. */
    if (o->oracle_url && !o->judge && g_strv_contains(judge_names, o->oracle_url))
        o->judge = g_steal_pointer(&o->oracle_url);
    gboolean needs_target = verb->kind != VERB_NO_TARGET;
    if (!o->url && !o->target_bindir && needs_target)
        o->url = g_strdup(g_getenv("PGURL"));
    if (o->url ? o->target_bindir || !*o->url : !o->target_bindir && needs_target)
        return error_set(error, ERROR_INPUT,
                         "name the server under test with either --url or "
                         "--target-bindir");
    if (o->format && !g_strv_contains(STRV("text", "binary"), o->format))
        return error_unknown(error, "format", o->format, STRV("text", "binary"));
    if (o->check && verb->run != verb_reference)
        return error_set(error, ERROR_INPUT, "--check is for reference");
    if (o->parts && verb->run != verb_client)
        return error_set(error, ERROR_INPUT, "--part is for client");
    if (o->oracle_url && verb->run == verb_up)
        return error_set(error, ERROR_INPUT, "up starts the oracle, so it takes no --oracle");
    if (o->time_zone && !g_regex_match_simple("^[\\w/+:-]+\\z", o->time_zone, G_REGEX_RAW, 0))
        return error_set(error, ERROR_INPUT, "--time-zone is a name such as Asia/Kathmandu");
    if (o->icu_locale && !text_is_name(o->icu_locale))
        return error_set(error, ERROR_INPUT, "--icu-locale is a name such as en-US");
    if (o->lists && !g_file_test(o->lists, G_FILE_TEST_IS_DIR))
        return error_set(error, ERROR_INPUT, "--lists: %s is not a folder", o->lists);
    if (o->queries < 0 || o->major < 0 || o->port < 0 || o->port > G_MAXUINT16)
        return error_set(error, ERROR_INPUT,
                         "--queries, --compat-version or --port is out of range");
    if (call->restart_command && !o->url)
        return error_set(error, ERROR_INPUT, "--restart-command is for a target given by --url");
    if (!restart_parse(NULL, call->restart_command, &call->restart_argv, &o->restart, error))
        return FALSE;
    return !call->timeout || duration_parse(call->timeout, &o->timeout, error) ||
           error_context(error, "--timeout");
}

static void print_diff(const TestResult *test) {
    g_auto(GStrv) lines = g_strsplit(test->diff, "\n", DIFF_LINES + 1);
    printf("%s/%s (- oracle, + target)\n", test->topic, test->id);
    for (int i = 0; lines[i]; i++)
        printf("%.300s\n", i < DIFF_LINES ? lines[i] : "[cut short: --report has more]\n");
}

static void print_results(const OracleArguments *call, const Results *results) {
    progress_clear();
    if (call->json) {
        g_autoptr(json_t) report = results_json(results);
        g_autofree char *text = json_pretty(report);
        puts(text);
        return;
    }
    g_autoptr(GArray) causes = causes_find(results, TEST_FAILED);
    for (guint i = 0, shown = 0; i < causes->len && shown < DIFFS_SHOWN; i++) {
        const TestResult *test = g_array_index(causes, Cause, i).example;
        if (!test->optional && test->diff && ++shown)
            print_diff(test);
    }
    g_autofree char *text = results_text(results);
    fputs(text, stdout);
}

static void print_tables(const OracleArguments *call, const Results *results) {
    g_autofree char *text = call->json ? json_pretty(results->tables) : results_tables(results);
    progress_clear();
    if (json_object_size(results->tables))
        printf("%s\n", g_strstrip(text));
}

static ExitStatus run_verb(const OracleArguments *call, const VerbRow *verb,
                           const char *const *arguments, gboolean *unreachable, GError **error) {
    g_autofree char *title = g_strconcat("pglab oracle ", verb->name, NULL);
    g_autoptr(Results) results = results_new(title);
    results->verbose = call->verbose;
    g_autoptr(Oracle) oracle = oracle_new(&call->options, results);
    loop_catch_interrupts();
    gboolean ran = verb_run(verb, oracle, arguments, error);
    *unreachable = oracle->unreachable;
    gboolean interrupted = loop_interrupted();
    loop_clear_interrupt();
    if (!ran)
        return STATUS_BAD_INPUT;
    if (interrupted && call->bisect)
        error_set(error, ERROR_INTERRUPTED, "interrupted");
    /* These judge nothing, and a recording's standard output is its client's. */
    if ((verb->run == verb_record || verb->kind == VERB_NO_TARGET) && !results->tests->len) {
        print_tables(call, results);
        return results->not_run->len ? STATUS_INCONCLUSIVE : STATUS_OK;
    }
    print_results(call, results);
    if (call->report && !interrupted)
        results_write(results, call->report, error);
    if (!call->options.ratchet)
        return results_status(results);
    return oracle->ratchet < 0                         ? STATUS_FAILED
           : !oracle->ratchet || results->not_run->len ? STATUS_INCONCLUSIVE
                                                       : STATUS_OK;
}

static ExitStatus run_call(const Command *self, OracleArguments *call, int argc, char **argv,
                           gboolean *unreachable, GError **error) {
    target_hide_arguments(argc, argv);
    const VerbRow *verb = parse(self, call, &argc, &argv, error) ? verb_find(argv[1], error) : NULL;
    if (!verb || !check_options(call, verb, error))
        return STATUS_BAD_INPUT;
    int first = 2 + (argc > 2 && g_str_equal(argv[2], "--"));
    if (argc - first < verb->least || argc - first > verb->most) {
        error_set(error, ERROR_INPUT, "usage: pglab oracle %s %s", verb->name, verb->arguments);
        return STATUS_BAD_INPUT;
    }
    g_autofree const char **arguments = g_new0(const char *, argc);
    memcpy(arguments, argv + first, (argc - first) * sizeof *arguments);
    return run_verb(call, verb, arguments, unreachable, error);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(OracleArguments) call = {0};
    gboolean bisect = g_strv_contains((const char *const *)argv, "--bisect"), unreachable = FALSE;
    ExitStatus status = run_call(self, &call, argc, argv, &unreachable, error);
    if (!bisect || !*error)
        return bisect && status == STATUS_INCONCLUSIVE ? (ExitStatus)BISECT_SKIP : status;
    progress_clear();
    error_report(*error);
    g_clear_error(error);
    return (ExitStatus)(unreachable ? BISECT_SKIP : BISECT_ABORT);
}

const Command command_oracle = {
    .name = "oracle",
    .arguments = "VERB [ARGUMENT...]",
    .summary = "Compare a server with a real PostgreSQL",
    .details = "Examples:\n"
               "  pglab oracle diff --url postgres://me@localhost:6432/app 'SELECT 1.0 / 3'\n"
               "  pglab oracle gen --url URL --seed 42 --queries 10000\n"
               "  pglab oracle report --url URL --compat-version 18 --ratchet ratchet.ini\n\n"
               "Exit status: 0 no difference, 1 a difference, 2 a bad call, 3 something could not "
               "run.\n",
    .run = run,
};
