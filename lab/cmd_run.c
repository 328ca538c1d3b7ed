#include "common/debug_trace.h"
#include "common/progress.h"
#include "lab/command.h"
#include "lab/runner.h"
#include "report/run.h"

static gboolean read_seed(const char *text, guint32 *seed, GError **error) {
    guint64 number = g_random_int_range(1, 1000000);
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &number, NULL))
        return error_set(error, ERROR_INPUT,
                         "--seed takes a whole number from 0 to %u, not '%.40s'", G_MAXUINT32,
                         text);
    *seed = (guint32)number;
    return TRUE;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_autofree char *stack = NULL, *site = NULL, *cluster = NULL, *route = NULL, *workload = NULL;
    g_autofree char *isolation = NULL, *hold = NULL, *seed = NULL, *results = NULL;
    g_auto(GStrv) sets = NULL;
    g_auto(GStrv) workload_sets = NULL;
    gboolean keep = FALSE;
    gboolean trace = FALSE;
    gboolean as_json = FALSE;
    const GOptionEntry own[] = {
        {"stack", 0, 0, G_OPTION_ARG_FILENAME, &stack, "The system under test (default: patroni)",
         "NAME|FILE"},
        {"site", 0, 0, G_OPTION_ARG_FILENAME, &site, "Where its nodes live", "local|kind"},
        {"cluster", 0, 0, G_OPTION_ARG_FILENAME, &cluster, "A shipped configuration, or your own",
         "NAME|FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sets, "Change one of its settings",
         "KEY=VALUE"},
        {"route", 0, 0, G_OPTION_ARG_FILENAME, &route,
         "How clients find the primary (default: service)", "NAME"},
        {"workload", 0, 0, G_OPTION_ARG_FILENAME, &workload, "A workload to run beside the ledger",
         "NAME"},
        {"workload-set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &workload_sets,
         "Change one of its options", "KEY=VALUE"},
        {"isolation", 0, 0, G_OPTION_ARG_FILENAME, &isolation, "Its isolation level", "LEVEL"},
        {"hold", 0, 0, G_OPTION_ARG_FILENAME, &hold,
         "Wait this long in place of the stack's horizon", "DURATION"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &seed, "Decides the fault's phase (default: random)",
         "N"},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &results,
         "Where run directories go (default: results)", "DIR"},
        {"keep", 0, 0, G_OPTION_ARG_NONE, &keep, "Leave the cluster up afterwards, to look at",
         NULL},
        {"trace", 0, 0, G_OPTION_ARG_NONE, &trace, "Write what the runner does to trace.log", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the report as JSON", NULL},
        {0},
    };
    g_autoptr(json_t) values = json_object();
    g_autofree GOptionEntry *options = plan_option_entries(own, values);
    if (!command_parse(self, options, 1, 1, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    if (trace)
        g_setenv(DEBUG_TRACE_VARIABLE, "1", TRUE);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *level = isolation ? g_strconcat("isolation=", isolation, NULL) : NULL;
    g_strv_builder_add_many(builder, level, NULL);
    if (workload_sets)
        g_strv_builder_addv(builder, (const char **)workload_sets);
    g_auto(GStrv) workload_pairs = g_strv_builder_end(builder);
    PlanRequest request = {.scenario = argv[1],
                           .stack = stack,
                           .site = site,
                           .cluster = cluster,
                           .route = route,
                           .sets = (const char *const *)sets,
                           .workload = workload,
                           .workload_sets = (const char *const *)workload_pairs,
                           .hold = hold,
                           .options = values,
                           .results = results,
                           .keep = keep};
    g_autoptr(Plan) plan =
        read_seed(seed, &request.seed, error) ? plan_create(&request, error) : NULL;
    g_autoptr(Verdict) verdict = plan ? runner_run(plan, error) : NULL;
    progress_clear();
    if (!verdict)
        return STATUS_BAD_INPUT;
    report_print(verdict, verdict->status, as_json);
    return verdict->status;
}

const Command command_run = {
    .name = "run",
    .arguments = "SCENARIO",
    .summary = "Deploy a cluster, load it, break it, heal it, and judge the history",
    .details =
        "SCENARIO is a name from 'pglab list', or a YAML file.\n\n"
        "  pglab run async01-baseline\n"
        "  pglab run isolate-primary --cluster patroni.yml --set synchronous_mode=quorum\n\n"
        "Exit status: 0 as the scenario expects, 1 not as expected, 2 bad input, 3 inconclusive.",
    .run = run,
};
