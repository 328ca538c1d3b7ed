#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/command.h"
#include "lab/run/options.h"
#include "lab/run/runner.h"
#include "suite/release.h"
#include "suite/scratch.h"
#include "suite/suite.h"

enum { MOST_AT_ONCE = 1000 };

typedef struct {
    char *url, *primary_url, *out, *timeout, *category, *log_level, *container, *restart_command;
    char *bindir, *corpus, *probes, *stack, *site, *cluster;
    char **only, **sets;
    gboolean version, json;
    SuiteOptions options;
    json_t *stack_options;
    char **restart_argv;
    Results *results;
} Invocation;

static void invocation_clear(Invocation *call) {
    char *texts[] = {call->url,      call->primary_url, call->out,       call->timeout,
                     call->category, call->log_level,   call->container, call->restart_command,
                     call->bindir,   call->corpus,      call->probes,    call->stack,
                     call->site,     call->cluster};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(call->only);
    g_strfreev(call->sets);
    g_strfreev(call->restart_argv);
    json_decref(call->stack_options);
    results_free(call->results);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Go's flags, which postgres-compat has, take one dash, and "=true" or "=false" on a switch. */
static char **from_go_style(int argc, char **argv, const GOptionEntry *entries) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0; i < argc; i++) {
        size_t dashes = strspn(argv[i], "-");
        g_auto(GStrv) pair = g_strsplit(argv[i] + dashes, "=", 2);
        const GOptionEntry *entry = entries;
        while (entry->long_name && g_strcmp0(entry->long_name, pair[0]))
            entry++;
        gboolean is_flag = dashes && (entry->long_name || !g_strcmp0(pair[0], "help"));
        const char *truth = is_flag && entry->arg == G_OPTION_ARG_NONE ? pair[1] : NULL;
        g_autofree char *dashed =
            g_strconcat("--", g_strcmp0(truth, "true") ? argv[i] + dashes : pair[0], NULL);
        /* The refusal of an unknown option quotes it, and its value may be a URL. */
        if (dashes && !is_flag && pair[0] && pair[1]) {
            g_autofree char *name = g_strndup(argv[i], strcspn(argv[i], "="));
            g_strv_builder_add(builder, name);
        } else if (g_strcmp0(truth, "false"))
            g_strv_builder_add(builder, is_flag ? dashed : argv[i]);
    }
    return g_strv_builder_end(builder);
}

#define TEXT(name, field, help, value) \
    { name, 0, 0, G_OPTION_ARG_FILENAME, &call->field, help, value }
#define LIST(name, field, help, value) \
    { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &call->field, help, value }
#define NUMBER(name, field, help) \
    { name, 0, 0, G_OPTION_ARG_INT, &call->options.field, help, "N" }
#define SWITCH(name, field, help) \
    { name, 0, 0, G_OPTION_ARG_NONE, &call->field, help, NULL }

static gboolean parse(const Command *self, int argc, char **argv, Invocation *call,
                      GError **error) {
    const GOptionEntry own[] = {
        TEXT("url", url, "The target (default: $PGURL, or else a scratch server)", "URL"),
        TEXT("primary-url", primary_url,
             "Where to write, if the target is a replica (default: $PG_PRIMARY_URL)", "URL"),
        TEXT("out", out, "The report (default: report.yaml); .json, .xml and .html go beside it",
             "FILE"),
        NUMBER("pg-version", major, "The major to be compatible with (default: the target's)"),
        TEXT("category", category, "Only domains and topics whose name has this", "TEXT"),
        LIST("only", only, "Only tests with this id, in which * matches anything", "ID"),
        SWITCH("core-only", options.core_only, "Leave out the Optional tests"),
        SWITCH("no-pg-regress", options.no_regress, "Leave out upstream's regression tests"),
        SWITCH("no-isolation-regress", options.no_isolation,
               "Leave out upstream's isolation specs"),
        SWITCH("no-probes", options.no_probes, "Leave out the probes"),
        TEXT("probes", probes, "Your own probes, in place of the shipped ones", "DIR|FILE"),
        TEXT("corpus", corpus, "debian, postgresql.org, or a source tree or tarball", "SOURCE"),
        TEXT("pg-bindir", bindir, "The folder of that major's programs", "DIR"),
        NUMBER("parallel", parallel, "Tests at once (default: 50 probes, 20 regression tests)"),
        NUMBER("shards", shards, "Databases for the isolation specs (default: 8)"),
        TEXT("timeout", timeout, "For each test (default: 30s a probe, 5m an upstream test)",
             "DURATION"),
        SWITCH("allow-dirty", options.allow_dirty, "Run in a database that has user objects"),
        SWITCH("disposable", options.disposable,
               "Nothing on the server matters: run tests that may harm it"),
        SWITCH("force", options.force, "Run upstream's tests though session state is not kept"),
        TEXT("docker-container", container,
             "Restart this container when a test breaks it, and to preload libraries", "NAME"),
        TEXT("restart-command", restart_command, "Or restart the server with this", "COMMAND"),
        TEXT("log-level", log_level, "debug names each test as it ends", "debug|info|warn|error"),
        SWITCH("json", json, "Print the report as JSON"),
        SWITCH("version", version, "Print pglab's version"),
        TEXT("stack", stack, "Test the primary of a lab cluster of this stack", "NAME|FILE"),
        TEXT("site", site, "Where the cluster's nodes live", "local|kind"),
        TEXT("cluster", cluster, "The cluster's configuration", "NAME|FILE"),
        LIST("set", sets, "Change one of its settings", "KEY=VALUE"),
        {0},
    };
    target_hide_arguments(argc, argv);
    g_autofree GOptionEntry *entries = run_option_entries(own, call->stack_options);
    g_auto(GStrv) words = from_go_style(argc, argv, entries);
    int count = (int)g_strv_length(words);
    g_autofree char **borrowed = g_memdup2(words, (count + 1) * sizeof *words);
    if (!command_parse_into(self, entries, call->stack_options, 0, G_MAXINT, &count, &borrowed,
                            error))
        return FALSE;
    /* Not quoted: it is likely a URL, with its password. */
    if (count > 1)
        return error_set(error, ERROR_INPUT,
                         "suite takes only options; give the target with --url");
    return TRUE;
}

static gboolean restart_scratch(gpointer scratch, GError **error) {
    return scratch_restart(scratch, error);
}

static gboolean read_options(Invocation *call, GError **error) {
    SuiteOptions *options = &call->options;
    options->bindir = call->bindir;
    options->corpus = call->corpus;
    options->probes = call->probes;
    options->category = call->category;
    options->only = (const char *const *)call->only;
    const char *const *levels = STRV("debug", "info", "warn", "error");
    g_autofree char *level = g_ascii_strdown(call->log_level ? call->log_level : "info", -1);
    call->results->verbose = g_str_equal(level, "debug");
    call->out = call->out ? call->out : g_strdup("report.yaml");
    if (!g_strv_contains(levels, level))
        return error_unknown(error, "log level", level, levels);
    if (MIN(options->parallel, options->shards) < 0 ||
        MAX(options->parallel, options->shards) > MOST_AT_ONCE)
        return error_set(error, ERROR_INPUT, "--parallel and --shards take 1 to %d", MOST_AT_ONCE);
    if (call->timeout && !duration_parse(call->timeout, &options->timeout, error))
        return error_context(error, "--timeout");
    if (call->stack && (call->url || call->primary_url))
        return error_set(error, ERROR_INPUT, "--stack and --url each give a target; choose one");
    if (!call->stack && (call->site || call->cluster || call->sets))
        return error_set(error, ERROR_INPUT, "--site, --cluster and --set need --stack");
    return restart_parse(call->container, call->restart_command, &call->restart_argv,
                         &options->restart, error) &&
           suite_check(options, error) && results_check_path(call->out, error);
}

static gboolean use_cluster(const char *conninfo, gpointer data, GError **error) {
    Invocation *call = data;
    return suite_run_in_lab(&call->options, conninfo, call->results, error);
}

static gboolean run_on_cluster(Invocation *call, GError **error) {
    if (call->bindir)
        json_put(call->stack_options, "pg-bindir", json_text(call->bindir));
    RunSpec request = {.stack = call->stack,
                       .site = call->site,
                       .cluster = call->cluster,
                       .sets = (const char *const *)call->sets,
                       .options = call->stack_options};
    return runner_with_cluster(&request, use_cluster, call, error);
}

static gboolean run_on_scratch(Invocation *call, GError **error) {
    g_autoptr(Postgres) postgres = release_find(call->bindir, call->options.major, TRUE, error);
    if (!postgres)
        return FALSE;
    progress_say("no --url or $PGURL, so starting a scratch PostgreSQL %s", postgres->version);
    g_autoptr(Scratch) scratch = scratch_start(
        &(ScratchSpec){.postgres = postgres,
                       .settings = STRV("wal_level=logical", "max_prepared_transactions=2")},
        error);
    call->options.disposable = TRUE;
    call->options.restart = (Restarter){restart_scratch, scratch};
    return scratch && suite_run(&call->options, scratch_target(scratch), call->results, error);
}

static const char *given_or(const char *given, const char *variable) {
    const char *value = g_getenv(variable);
    return given ? given : value && *value ? value : NULL;
}

static gboolean run_on_url(Invocation *call, const char *url, GError **error) {
    /* As from an unset shell variable; libpq would take it for the default server. */
    if (!*url)
        return error_set(error, ERROR_INPUT, "--url is empty");
    const char *primary_url = given_or(call->primary_url, "PG_PRIMARY_URL");
    g_autoptr(Target) target = target_parse(url, error);
    g_autoptr(Target) primary = NULL;
    if (target && primary_url && *primary_url && !(primary = target_parse(primary_url, error)))
        return error_context(error, "--primary-url");
    call->options.primary = primary;
    return target && suite_run(&call->options, target, call->results, error);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(Invocation) call = {.stack_options = json_object(),
                               .results = results_new("pglab suite")};
    if (!parse(self, argc, argv, &call, error))
        return STATUS_BAD_INPUT;
    if (call.version) {
        puts("pglab " PGLAB_VERSION);
        return STATUS_OK;
    }
    if (!read_options(&call, error))
        return STATUS_BAD_INPUT;
    loop_catch_interrupts();
    const char *url = given_or(call.url, "PGURL");
    if (!(call.stack ? run_on_cluster(&call, error)
          : url      ? run_on_url(&call, url, error)
                     : run_on_scratch(&call, error)))
        return STATUS_BAD_INPUT;
    g_autoptr(json_t) report = results_json(call.results);
    g_autofree char *text = call.json ? json_pretty(report) : results_text(call.results);
    progress_clear();
    puts(g_strchomp(text));
    fflush(stdout);
    if (results_write(call.results, call.out, error))
        progress_say("the report is in %s", call.out);
    return results_status(call.results);
}

const Command command_suite = {
    .name = "suite",
    .arguments = "",
    .summary = "Score a server with PostgreSQL's regression and isolation tests, and with probes",
    .details =
        "Options take one dash or two, as postgres-compat's do. 'make suite' passes on PGURL and "
        "ARGS.\n\n"
        "  pglab suite\n"
        "  pglab suite --url postgres://me@db.example.com/empty --pg-version 18\n"
        "  pglab suite --stack patroni --category indexing\n\n"
        "Exit status: 0 no Core failure, 1 a Core failure, 2 bad input, 3 a suite could not run.",
    .run = run,
};
