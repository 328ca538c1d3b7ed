/* `pglab watch`: the ledger against a cluster that pglab did not deploy. */
#include "lab/command.h"
#include "lab/watch/watcher.h"
#include "report/run.h"

/* At fewer, the pause between two writes would look like an outage. */
enum { LEAST_RATE = 2, MOST_RATE = 10000, DEFAULT_RATE = 5 };

static gboolean read_time(const char *flag, const char *text, Micros *time, GError **error) {
    return !text || duration_parse(text, time, error) || error_context(error, "%s", flag);
}

static gboolean check_flags(const WatchRequest *request, gboolean has_duration, int rate,
                            GError **error) {
    if (!request->urls)
        return error_set(error, ERROR_INPUT,
                         "watch needs --url, the one that your applications write through");
    if (request->scenario && has_duration)
        return error_set(error, ERROR_INPUT,
                         "a scenario ends with its steps; leave --duration out, or add a wait");
    if (request->scenario &&
        (strstr(request->scenario, "://") || strstr(request->scenario, "password=")))
        return error_set(error, ERROR_INPUT, "each URL needs its own --url");
    return (rate >= LEAST_RATE && rate <= MOST_RATE) ||
           error_set(error, ERROR_INPUT, "--rate must be from %d to %d", LEAST_RATE, MOST_RATE);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(GStrv) urls = NULL;
    g_autofree char *duration = NULL;
    g_autofree char *recovery = NULL;
    g_autofree char *schema = NULL;
    g_autofree char *results = NULL;
    int rate = DEFAULT_RATE;
    gboolean json = FALSE;
    WatchRequest request = {.duration = SECONDS(600), .recovery_timeout = SECONDS(60)};
    const GOptionEntry options[] = {
        {"url", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &urls,
         "What applications write through; then once more for each instance", "URL"},
        {"duration", 0, 0, G_OPTION_ARG_FILENAME, &duration, "How long to watch (10m)", "TIME"},
        {"recovery-timeout", 0, 0, G_OPTION_ARG_FILENAME, &recovery,
         "How long to wait at the end for a broken cluster (60s)", "TIME"},
        {"rate", 0, 0, G_OPTION_ARG_INT, &rate,
         "Writes a second on the open connection, at most (5)", "N"},
        {"schema", 0, 0, G_OPTION_ARG_FILENAME, &schema,
         "Make the table in this schema, not in a new one", "NAME"},
        {"allow-commands", 0, 0, G_OPTION_ARG_NONE, &request.allow_commands,
         "Run the scenario's commands", NULL},
        {"allow-published", 0, 0, G_OPTION_ARG_NONE, &request.allow_published,
         "Go on although a publication takes the table in", NULL},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &results, "Where the run directory goes (results)",
         "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the report as JSON", NULL},
        {0},
    };
    target_hide_arguments(argc, argv);
    g_auto(GStrv) typed = g_strdupv(argv);
    /* A stray argument may be a URL with its password, so it is not quoted. */
    if (!command_parse(self, options, 0, G_MAXINT, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    if (argc > 2) {
        error_set(error, ERROR_INPUT,
                  "watch takes one scenario at most, and each URL needs its own --url");
        return STATUS_BAD_INPUT;
    }
    request.urls = (const char *const *)urls;
    request.scenario = argc > 1 ? argv[1] : NULL;
    request.schema = schema;
    request.results = results ?: "results";
    request.argv = (const char *const *)typed;
    if (!check_flags(&request, duration != NULL, rate, error) ||
        !read_time("--duration", duration, &request.duration, error) ||
        !read_time("--recovery-timeout", recovery, &request.recovery_timeout, error))
        return STATUS_BAD_INPUT;
    request.pause = SECONDS(1) / rate;
    g_autoptr(Verdict) verdict = watcher_run(&request, error);
    if (!verdict)
        return STATUS_BAD_INPUT;
    report_print(verdict, verdict->status, json);
    return verdict->status;
}

const Command command_watch = {
    .name = "watch",
    .arguments = "--url URL [SCENARIO]",
    .summary = "Measure a failover of a cluster that you run",
    .details =
        "It writes a few rows a second to a table of its own, which it removes. You cause the\n"
        "failover, or a scenario's commands do. Ctrl-C judges what was seen.\n"
        "\n"
        "Examples:\n"
        "  pglab watch --url postgres://app@db.staging/app --duration 10m\n"
        "  pglab watch --url $ROUTER --url $PG1 --url $PG2 delete-pod.yaml --allow-commands\n"
        "\n"
        "Exit status: 0 all that can be known holds, 1 a violation is proven, 2 bad input,\n"
        "3 inconclusive.\n",
    .run = run,
};
