
#include "checker/txn/run.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/loop.h"
#include "history/txn/merge.h"
#include "lab/check_history.h"
#include "lab/command.h"
#include "lab/standalone.h"

typedef struct {
    char *url, *standby_url, *isolation, *duration, *results;
    char **settings;
    int seed;
    gboolean json;
} Flags;

static void flags_clear(Flags *flags) {
    g_free(flags->url);
    g_free(flags->standby_url);
    g_free(flags->isolation);
    g_free(flags->duration);
    g_free(flags->results);
    g_strfreev(flags->settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static gboolean parse_flags(const Command *self, Flags *flags, int *argc, char ***argv,
                            GError **error) {
    const GOptionEntry options[] = {
        {"url", 0, 0, G_OPTION_ARG_FILENAME, &flags->url, "The server", "URL"},
        {"standby-url", 0, 0, G_OPTION_ARG_FILENAME, &flags->standby_url,
         "Also read from this standby of it", "URL"},
        {"isolation", 0, 0, G_OPTION_ARG_FILENAME, &flags->isolation,
         "read-committed, repeatable-read or serializable (the default)", "LEVEL"},
        {"workload-set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->settings,
         "An option of the workload; may be repeated", "KEY=VALUE"},
        {"duration", 0, 0, G_OPTION_ARG_FILENAME, &flags->duration, "How long to run (10s)",
         "TIME"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &flags->seed, "What the transactions are drawn from", "N"},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &flags->results,
         "Where the history goes (results)", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print the report as JSON", NULL},
        {0},
    };
    target_hide_arguments(*argc, *argv);
    if (!command_parse(self, options, 1, 1, argc, argv, error))
        return FALSE;
    return flags->url || error_set(error, ERROR_INPUT, "workload needs --url, the server to test");
}

static gboolean set_option(const Workload *workload, json_t *options, const char *setting,
                           GError **error) {
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    if (g_strv_length(parts) != 2)
        return error_set(error, ERROR_INPUT, "--workload-set takes KEY=VALUE, not '%s'", setting);
    if (!g_strv_contains(workload->option_keys, parts[0]))
        return error_unknown(error, "workload option", parts[0], workload->option_keys);
    json_object_set_new(options, parts[0], json_text(parts[1]));
    return TRUE;
}

static json_t *read_options(const Workload *workload, const Flags *flags, GError **error) {
    /* Busier than in a lab, where every node has clients and the stack must not be starved. */
    g_autoptr(json_t) options = json_pack("{ss si si sb}", "name", workload->name, "clients", 8,
                                          "rate", 200, "standby_reads", flags->standby_url != NULL);
    for (char **setting = flags->settings; setting && *setting; setting++) {
        if (!set_option(workload, options, *setting, error))
            return NULL;
    }
    if (flags->isolation)
        json_object_set_new(options, "isolation", json_text(flags->isolation));
    return workload->check(options, error) ? g_steal_pointer(&options) : NULL;
}

static const Workload *find_transactional(const char *name, GError **error) {
    const Workload *workload = workload_find(name, error);
    if (workload != &workload_ledger)
        return workload;
    error_set(error, ERROR_INPUT,
              "the ledger measures faults, so it runs only in a lab or a watch");
    error_hint(error, "use 'pglab run' or 'pglab watch', or the workload list-append");
    return NULL;
}

static char *make_folder(const char *results, const char *name, GError **error) {
    g_autoptr(GDateTime) now = clock_date();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *dir = g_strdup_printf("%s/%s-%s-XXXXXX", results, stamp, name);
    if (!file_make_dir(results, error))
        return NULL;
    if (!g_mkdtemp_full(dir, 0777)) {
        error_from_errno(error, "cannot make a folder in %s", results);
        return NULL;
    }
    return g_steal_pointer(&dir);
}

static ExitStatus run_and_judge(const StandaloneSpec *spec, const Flags *flags, GError **error) {
    g_autofree char *dir =
        make_folder(flags->results ? flags->results : "results", spec->workload->name, error);
    if (!dir)
        return STATUS_BAD_INPUT;
    loop_catch_interrupts();
    if (!standalone_run(spec, dir, error)) {
        file_remove_tree(dir);
        return STATUS_BAD_INPUT;
    }
    g_autoptr(json_t) report = txn_merge(dir, error) ? txn_judge_run(dir, error) : NULL;
    if (!report)
        return STATUS_BAD_INPUT;
    g_autofree char *parts = g_build_filename(dir, TXN_FOLDER, NULL);
    g_autofree char *history = g_build_filename(dir, TXN_MERGED_FILE, NULL);
    file_remove_tree(parts);
    json_object_set_new(report, "history", json_text(history));
    json_object_set_new(report, "seed", json_integer(flags->seed));
    return check_history_print(report, flags->json);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(Flags) flags = {.seed = g_random_int_range(0, G_MAXINT32)};
    StandaloneSpec spec = {0};
    if (!parse_flags(self, &flags, &argc, &argv, error) ||
        !duration_parse(flags.duration ? flags.duration : "10s", &spec.duration, error) ||
        !(spec.workload = find_transactional(argv[1], error)))
        return STATUS_BAD_INPUT;
    g_autoptr(json_t) options = read_options(spec.workload, &flags, error);
    g_autoptr(Target) target = options ? target_parse(flags.url, error) : NULL;
    g_autoptr(Target) standby =
        target && flags.standby_url ? target_parse(flags.standby_url, error) : NULL;
    if (!target || (flags.standby_url && !standby))
        return STATUS_BAD_INPUT;
    spec = (StandaloneSpec){spec.workload, options,       target,
                            standby,       spec.duration, (guint32)flags.seed};
    return run_and_judge(&spec, &flags, error);
}

const Command command_workload = {
    .name = "workload",
    .arguments = "NAME --url URL",
    .summary = "Check a server's isolation levels, with no faults",
    .details = "NAME is list-append, rw-register or bank. It runs in a schema of its own, which is "
               "removed.\n"
               "\n"
               "  pglab workload list-append --url postgres://me@localhost/test --isolation "
               "repeatable-read\n"
               "\n"
               "Exit status: 0 the level holds, 1 it is violated, 2 bad call, 3 inconclusive.\n",
    .run = run,
};
