#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "common/text.h"
#include "lab/assess/assess.h"
#include "lab/command.h"
#include "lab/matrix/arguments.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/execute.h"
#include "lab/matrix/store.h"

typedef struct {
    char *max_loss, *max_downtime, *limits;
    char **cases;
    gboolean no_advice;
} GateArguments;

static void gate_arguments_clear(GateArguments *arguments) {
    g_free(arguments->max_loss);
    g_free(arguments->max_downtime);
    g_free(arguments->limits);
    g_strfreev(arguments->cases);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GateArguments, gate_arguments_clear)

static gboolean read_limit(const char *flag, const char *text, double *seconds, GError **error) {
    Micros length = 0;
    if (text && !duration_parse(text, &length, error))
        return error_context(error, "%s", flag);
    *seconds = text ? IN_SECONDS(length) : NAN;
    return TRUE;
}

static gboolean name_cluster(RunSpec *spec, char **files, GError **error) {
    if (spec->cluster)
        return error_set(error, ERROR_INPUT, "give the cluster's files without --cluster");
    /* A shorter fault would make a cluster that never fails over look like a quick one. */
    if (spec->hold)
        return error_set(error, ERROR_INPUT,
                         "assess waits out the stack's own timers; leave out --hold");
    spec->cluster = files[0];
    spec->more_clusters = files[1] ? (const char *const *)files + 1 : NULL;
    return TRUE;
}

static gboolean parse(const Command *self, MatrixArguments *given, GateArguments *gate,
                      AssessRequest *request, int argc, char **argv, GError **error) {
    const GOptionEntry own[] = {
        {"max-loss", 0, 0, G_OPTION_ARG_FILENAME, &gate->max_loss,
         "Fail if a run loses more acknowledged writes than this", "DURATION"},
        {"max-downtime", 0, 0, G_OPTION_ARG_FILENAME, &gate->max_downtime,
         "Fail if writes are down for longer in a run", "DURATION"},
        {"limits", 0, 0, G_OPTION_ARG_FILENAME, &gate->limits, "Such limits, case by case", "FILE"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &given->baseline,
         "Fail on a regression against this other cluster, or earlier assessment", "PATH"},
        {"case", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &gate->cases,
         "Cases, or scenario files of your own (all)", "A,B"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &given->repeat,
         "Runs of each case (5; 3 with advice on under four cores; 2 on kind)", "N"},
        {"no-advice", 0, 0, G_OPTION_ARG_NONE, &gate->no_advice, "Try no changes", NULL},
        {0},
    };
    if (!matrix_arguments_parse(self, own, given, &request->spec, 1, G_MAXINT, &argc, &argv, error))
        return FALSE;
    request->cases = matrix_arguments_split(&gate->cases);
    request->limits_file = gate->limits;
    request->baseline = given->baseline;
    request->repeat = given->repeat;
    request->seed = given->seed;
    request->no_advice = gate->no_advice;
    return name_cluster(&request->spec, argv + 1, error) &&
           read_limit("--max-loss", gate->max_loss, &request->limits.loss_s, error) &&
           read_limit("--max-downtime", gate->max_downtime, &request->limits.downtime_s, error);
}

static ExitStatus carry_out(const MatrixArguments *given, Assessment *assessment,
                            const AssessRequest *request, GError **error) {
    g_autofree char *folder =
        matrix_arguments_folder(given, "assess", assessment->matrix, MATRIX_GROWS, error);
    int lock = folder ? store_lock(folder, error) : -1;
    if (lock < 0)
        return STATUS_BAD_INPUT;
    gboolean ran = assess_run(assessment, request, folder, &given->limits, error);
    close(lock);
    if (!ran)
        return STATUS_INCONCLUSIVE;
    g_autofree char *text = given->json ? assessment_json(assessment) : assessment_text(assessment);
    g_autofree char *shown = text_printable(folder);
    puts(text);
    if (!given->json)
        printf("%s/assessment.html; also .md, .json and .xml\n", shown);
    return assessment->status;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(MatrixArguments) given = matrix_arguments_default();
    g_auto(GateArguments) gate = {0};
    g_autoptr(Arena) arena = arena_new();
    AssessRequest request = {.spec.arena = arena};
    g_autoptr(Assessment) assessment = parse(self, &given, &gate, &request, argc, argv, error)
                                           ? assess_plan(&request, error)
                                           : NULL;
    if (!assessment || (!given.dry_run && !cell_examine_all(assessment->matrix, error)))
        return STATUS_BAD_INPUT;
    if (!given.dry_run)
        return carry_out(&given, assessment, &request, error);
    matrix_preview(assessment->matrix, given.json);
    return STATUS_OK;
}

const Command command_assess = {
    .name = "assess",
    .arguments = "FILE...",
    .summary = "Tell what a cluster loses, how long it is down, and what to change",
    .details = "FILE is a patroni.yml, or one for each node; a CloudNativePG Cluster; or a shipped "
               "cluster.\nIdle time is skipped where the site can.\n\n"
               "  pglab assess patroni.yml\n"
               "  pglab assess patroni.yml --max-loss 0s --no-advice\n"
               "  pglab assess patroni.yml --baseline before/patroni.yml\n\n"
               "Exit status: 0 ASSESSED or PASSED; 1 FAILED, over a limit or worse than the "
               "baseline;\n2 bad input; 3 INCONCLUSIVE.",
    .run = run,
};
