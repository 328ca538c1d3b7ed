/* `pglab report`: one run's page, or the comparison of many runs. */
#include <stdio.h>

#include "checker/run.h"
#include "common/file.h"
#include "common/text.h"
#include "lab/command.h"
#include "lab/matrix/compare.h"
#include "report/run.h"

static gboolean report_one(const char *run_dir, const char *out, gboolean json, GError **error) {
    g_autoptr(Verdict) verdict = checker_judge_run(run_dir, error);
    if (!verdict)
        return FALSE;
    const char *folder = out ? out : run_dir;
    if (!file_make_dir(folder, error) || !report_write(verdict, folder, error))
        return error_hint(error, "--out DIR writes the report somewhere else");
    if (json) {
        report_print(verdict, verdict->status, TRUE);
        return TRUE;
    }
    g_autofree char *page = g_build_filename(folder, "report.html", NULL);
    g_autofree char *shown = text_printable(page);
    puts(shown);
    return TRUE;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_autofree char *out = NULL;
    g_autofree char *baseline = NULL;
    gboolean json = FALSE, published = FALSE;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "The folder to write into", "DIR"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline,
         "Compare with an earlier matrix, and fail on a regression", "PATH"},
        {"published", 0, 0, G_OPTION_ARG_NONE, &published,
         "Add pg-ha-lab's published figures to the comparison", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the report as JSON", NULL},
        {0},
    };
    if (!command_parse(self, options, 1, G_MAXINT, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    const char *const *paths = (const char *const *)argv + 1;
    if (baseline || published || compare_wanted(paths)) {
        CompareOptions how = {
            .out = out, .baseline = baseline, .json = json, .published = published};
        return compare_paths(paths, &how, error);
    }
    return report_one(paths[0], out, json, error) ? STATUS_OK : STATUS_BAD_INPUT;
}

const Command command_report = {
    .name = "report",
    .arguments = "RUN_DIR...",
    .summary = "Write the HTML page of one run, or compare many",
    .details = "One run is judged again, its report.html, report.json and report.txt are written,\n"
               "and the page's path is printed. The exit status is then 0, whatever the verdict.\n"
               "\n"
               "Several runs, matrices, shards or folders of them are merged into one comparison,\n"
               "with the exit status of 'pglab matrix'.\n"
               "\n"
               "Examples:\n"
               "  pglab report results/latest\n"
               "  pglab report shard-1 shard-2 --out merged\n",
    .run = run,
};
