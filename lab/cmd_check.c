/* `pglab check`: judges a run directory or a transaction history, offline. */
#include "checker/run.h"
#include "lab/check_history.h"
#include "lab/command.h"
#include "report/run.h"

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_autofree char *model = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &model,
         "For a history: the model to hold it to, such as serializable", "MODEL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the report as JSON", NULL},
        {0},
    };
    if (!command_parse(self, options, 1, 1, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    const char *path = argv[1];
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) && (model || g_file_test(path, G_FILE_TEST_EXISTS)))
        return check_history(path, model, json);
    if (model) {
        error_set(error, ERROR_INPUT, "--model is for a history file, and %s is a directory", path);
        error_hint(error, "leave it out, or give the run's transactions.jsonl");
        return STATUS_BAD_INPUT;
    }
    g_autoptr(Verdict) verdict = checker_judge_run(path, error);
    if (!verdict)
        return STATUS_BAD_INPUT;
    verdict->run_dir = NULL; /* no page was written that the report could lead to */
    report_print(verdict, verdict_check_status(verdict), json);
    return verdict_check_status(verdict);
}

const Command command_check = {
    .name = "check",
    .arguments = "RUN_DIR|HISTORY",
    .summary = "Judge a collected run again, or a transaction history",
    .details = "Examples:\n"
               "  pglab check results/latest\n"
               "  pglab check history.edn --model snapshot-isolation\n"
               "\n"
               "It also reads pg-ha-lab's run directories, and it writes nothing.\n"
               "\n"
               "Exit status: 0 every invariant holds, 1 a violation is proven, 2 bad input,\n"
               "3 inconclusive.\n",
    .run = run,
};
