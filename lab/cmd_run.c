#include <fcntl.h>

#include "common/debug_trace.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/skip.h"
#include "lab/command.h"
#include "lab/options.h"
#include "lab/run/again.h"
#include "lab/run/dry_run.h"
#include "lab/run/runner.h"
#include "lab/run/stage.h"
#include "report/run.h"
#include "site/time/timekeeper.h"

static gboolean check_descriptor(int progress_fd, GError **error) {
    if (!progress_fd || (progress_fd > 2 && fcntl(progress_fd, F_GETFD) >= 0))
        return TRUE;
    return error_set(error, ERROR_INPUT, "--progress-fd takes an open descriptor, from 3 up");
}

static gboolean is_shipped(const char *scenario) {
    g_auto(GStrv) names = plan_scenario_names();
    return g_strv_contains((const char *const *)names, scenario);
}

static gboolean parse(const Command *self, RunSpec *spec, gboolean *as_json, gboolean *dry,
                      int argc, char **argv, GError **error) {
    g_autofree char *isolation = NULL;
    g_autofree char *results = NULL;
    gboolean trace = FALSE;
    int progress_fd = 0;
    const GOptionEntry own[] = {
        {"isolation", 0, 0, G_OPTION_ARG_FILENAME, &isolation, "The workload's isolation level",
         "LEVEL"},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &results,
         "Where run directories go (default: results)", "DIR"},
        {"keep", 0, 0, G_OPTION_ARG_NONE, &spec->keep,
         "Leave the cluster up afterwards, to look at", NULL},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, dry,
         "Print the plan and how the lab differs from your files; deploy nothing", NULL},
        {"trace", 0, 0, G_OPTION_ARG_NONE, &trace, "Write what the runner does to trace.log", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, as_json, "Print the report as JSON", NULL},
        {"progress-fd", 0, 0, G_OPTION_ARG_INT, &progress_fd,
         "Write a JSON line to this descriptor at each stage", "N"},
        {0},
    };
    RunSpec given = {.arena = spec->arena};
    /* In the help, what to run comes before how. */
    g_autofree GOptionEntry *of_spec = run_spec_entries(NULL, &given);
    g_autoptr(GArray) options =
        g_array_append_vals(option_entries_new(of_spec), own, G_N_ELEMENTS(own));
    if (!command_parse_into(self, (gpointer)options->data, &given, 1, 1, &argc, &argv, error) ||
        !check_descriptor(progress_fd, error))
        return FALSE;
    if (trace)
        g_setenv(DEBUG_TRACE_VARIABLE, "1", TRUE);
    spec->scenario = argv[1];
    spec->results = arena_text(spec->arena, results);
    spec->progress_fd = progress_fd;
    if (g_file_test(spec->scenario, G_FILE_TEST_IS_DIR) && !is_shipped(spec->scenario) &&
        !again_read(spec, &given, error))
        return FALSE;
    if (isolation && !run_spec_set(spec, "workload-set",
                                   arena_printf(spec->arena, "isolation=%s", isolation), error))
        return FALSE;
    run_spec_merge(spec, &given);
    return TRUE;
}

static ExitStatus run_here(RunSpec *spec, gboolean as_json, GError **error) {
    /* The nodes' programs must not inherit it: its end tells the reader that the run has ended. */
    if (spec->progress_fd)
        fcntl(spec->progress_fd, F_SETFD, FD_CLOEXEC);
    g_autoptr(Plan) plan = plan_create(spec, error);
    g_autoptr(Verdict) verdict = plan ? runner_run(plan, error) : NULL;
    progress_clear();
    if (g_error_matches(*error, PGLAB_ERROR, ERROR_MIXED_CLOCKS)) {
        /* The timekeeper says so, and makes the run again. */
        g_clear_error(error);
        return STATUS_INCONCLUSIVE;
    }
    if (!verdict) {
        stage_write(spec->progress_fd,
                    &(StageReport){.stage = RUN_STAGE_FAILED, .error = (*error)->message});
        return STATUS_BAD_INPUT;
    }
    report_print(verdict, verdict->status, as_json);
    return verdict->status;
}

/* This process becomes the timekeeper of another with the same command line. */
static ExitStatus run_skipping(RunSpec *spec, gboolean as_json, char **argv, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, arena_take(spec->arena, process_self(), g_free), argv[0],
                            arena_printf(spec->arena, "--seed=%u", spec->seed), NULL);
    g_strv_builder_addv(builder, (const char **)argv + 1);
    g_auto(GStrv) again = g_strv_builder_end(builder);
    g_autoptr(GError) why = NULL;
    int status = timekeeper_run((const char *const *)again, &why);
    if (status >= 0)
        return status;
    if (why->code == ERROR_INTERRUPTED)
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    progress_say("%s; running in real time instead", why->message);
    spec->why_real = why->message;
    return run_here(spec, as_json, error);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_autoptr(Arena) arena = arena_new();
    g_auto(GStrv) as_given = g_strdupv(argv);
    RunSpec spec = {.seed = g_random_int_range(1, 1000000), .thorough = TRUE, .arena = arena};
    gboolean as_json = FALSE, dry = FALSE;
    if (!parse(self, &spec, &as_json, &dry, argc, argv, error))
        return STATUS_BAD_INPUT;
    if (dry) {
        g_autoptr(Plan) plan = plan_create(&spec, error);
        return plan && dry_run_print(plan, as_json, error) ? STATUS_OK : STATUS_BAD_INPUT;
    }
    return run_spec_skips(&spec) && !skip_has_keeper()
               ? run_skipping(&spec, as_json, as_given, error)
               : run_here(&spec, as_json, error);
}

const Command command_run = {
    .name = "run",
    .arguments = "SCENARIO",
    .summary = "Deploy a cluster, load it, break it, heal it, and judge the history",
    .details =
        "SCENARIO is a name from 'pglab list', a YAML file, or a run directory to run again.\n\n"
        "  pglab run async01-baseline\n"
        "  pglab run isolate-primary --cluster patroni.yml --set synchronous_mode=quorum\n\n"
        "Exit status: 0 as the scenario expects, 1 not as expected, 2 bad input, 3 inconclusive.",
    .run = run,
};
