/* A watch's scenario: waits, and the user's own commands. Any word of a command may be a password,
 * so only its program is ever shown or recorded. */
#include "common/loop.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/run/script.h"
#include "lab/watch/watcher.h"

#define DEFAULT_TIMEOUT SECONDS(300)
#define WARM_UP SECONDS(2)
#define FIRST_ACK_PATIENCE SECONDS(30)

typedef struct {
    const char *const *argv, *const *undo;
    const char *text, *folder;
    Micros timeout;
    gboolean may_fail;
    gint64 number;
} UserCommand;

typedef struct {
    Watcher *watcher;
    int done, total;
    gint64 commands;
    guint takeovers; /* before the latest command */
    Micros began;    /* the present step */
    GArray *to_undo; /* UserCommand */
    ScriptDraws draws;
} WatchProgress;

static gboolean has_taken_over(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const WatchProgress *progress = data;
    return progress->watcher->takeovers > progress->takeovers;
}

static gboolean has_acked(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const WatchProgress *progress = data;
    return progress->watcher->acked_call > progress->began;
}

static gboolean has_converged(gpointer data, GError **why_not) {
    Watcher *watcher = ((WatchProgress *)data)->watcher;
    return watcher_is_steady(watcher, why_not) && watcher_is_whole(watcher, why_not);
}

static const char *const condition_names[] = {"takeover", "ack", "converged", NULL};
static const LoopCondition conditions[] = {has_taken_over, has_acked, has_converged};

static gboolean split_words(const Yaml *node, char ***words, GError **error) {
    if (node->kind != YAML_SCALAR)
        return yaml_strings(node, words, error);
    if (!strpbrk(g_strchomp(node->text), "|&;<>$`\n") &&
        g_shell_parse_argv(node->text, NULL, words, NULL))
        return TRUE;
    yaml_error(node, error, "this is not one program with its arguments, and no shell reads it");
    return error_hint(error, "write it as a list, or as [sh, -c, '...'] if it needs a shell");
}

static gboolean read_argv(const Yaml *node, const char *folder, Arena *arena,
                          const char *const **argv, GError **error) {
    char **words = NULL;
    if (!node || !split_words(node, &words, error))
        return !node;
    *argv = arena_strv(arena, words);
    if (!words || !*words)
        return yaml_error(node, error, "the command is empty");
    g_autofree char *wanted =
        strchr(*words, '/') ? g_canonicalize_filename(*words, folder) : g_strdup(*words);
    g_autofree char *program = g_find_program_in_path(wanted);
    if (program)
        return TRUE;
    yaml_error(node, error, "the command's first word is no program that can be run here");
    return error_hint(error, "it is looked for on PATH, or with a '/' from the scenario's folder; "
                             "set variables with 'env'");
}

static gboolean read_command(const Yaml *args, Arena *arena, UserCommand *command, GError **error) {
    g_autofree char *file = g_canonicalize_filename(args->file, NULL);
    *command = (UserCommand){.folder = arena_take(arena, g_path_get_dirname(file), g_free),
                             .timeout = DEFAULT_TIMEOUT};
    const Yaml *argv = args;
    if (args->kind == YAML_MAP &&
        !(yaml_check_keys(args, STRV("command", "undo", "name", "at_most", "may_fail"), error) &&
          (argv = yaml_require(args, "command", error)) &&
          yaml_text(yaml_get(args, "name"), &command->text, error) &&
          yaml_duration(yaml_get(args, "at_most"), &command->timeout, error) &&
          yaml_bool(yaml_get(args, "may_fail"), &command->may_fail, error)))
        return FALSE;
    if (!read_argv(argv, command->folder, arena, &command->argv, error) ||
        !read_argv(yaml_get(args, "undo"), command->folder, arena, &command->undo, error))
        return FALSE;
    g_autofree char *program = g_path_get_basename(command->argv[0]);
    command->text = command->text ?: arena_printf(arena, "%s (line %d)", program, args->line);
    return TRUE;
}

static gboolean check_step(const char *name, const Yaml *args, gpointer data, GError **error) {
    const Watcher *watcher = data;
    UserCommand command;
    int all = 0;
    if (g_str_equal(name, "heal"))
        return yaml_choice(args, "thing to heal", STRV("all"), &all, error);
    if (!read_command(args, watcher->arena, &command, error))
        return FALSE;
    if (watcher->request->allow_commands)
        return TRUE;
    yaml_error(args, error, "the scenario runs commands on this machine, as you");
    return error_hint(error, "read them, then give --allow-commands");
}

gboolean watcher_check_steps(Watcher *watcher, GError **error) {
    return script_check(watcher->steps,
                        &(ScriptWords){.names = STRV("run", "heal"),
                                       .conditions = condition_names,
                                       .check = check_step,
                                       .data = watcher},
                        error);
}

/* What it printed may hold secrets too, so that goes to the terminal alone. */
static gboolean execute(Watcher *watcher, const UserCommand *command, const char *const *argv,
                        GError **error) {
    g_auto(ProcessResult) result = {0};
    gboolean ran =
        process_run(&(ProcessSpec){.argv = argv, .directory = command->folder, .merge_err = TRUE},
                    command->timeout, &result, error);
    watcher->troubled = clock_now();
    if (ran && !result.status)
        return TRUE;
    if (result.out && *result.out) {
        g_autofree char *said = target_redact(result.out);
        progress_say("%s", g_strchomp(said));
    }
    if (ran)
        error_set(error, ERROR_FAILED, "it exited with status %d", result.status);
    return error_context(error, "%s%s", argv == command->undo ? "undoing " : "", command->text);
}

static Event event_of(EventKind kind, const UserCommand *command) {
    return (Event){
        .kind = kind,
        .fault = {
            .number = command->number, .kind = "run", .text = command->text, .began = clock_now()}};
}

static gboolean run_command(WatchProgress *progress, UserCommand *command, GError **error) {
    Watcher *watcher = progress->watcher;
    command->number = ++progress->commands;
    progress->takeovers = watcher->takeovers;
    /* One that fails may have done half of its work. */
    if (command->undo)
        g_array_append_vals(progress->to_undo, command, 1);
    Event event = event_of(command->undo ? EVENT_FAULT_APPLY : EVENT_OPERATION, command);
    g_autoptr(GError) failure = NULL;
    gboolean ok = execute(watcher, command, command->argv, &failure);
    gboolean excused = !ok && command->may_fail && failure->code != ERROR_INTERRUPTED;
    event.fault.error = excused ? failure->message : NULL;
    rundir_record(watcher->dir, &event);
    if (!ok && !excused)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ok || excused;
}

/* The latest first. One that fails does not keep the others from being tried. One that Ctrl-C ends
 * stays on the list. */
static gboolean undo_all(WatchProgress *progress, GError **error) {
    gboolean ok = TRUE;
    for (guint i = progress->to_undo->len; i-- > 0 && !loop_interrupted();) {
        const UserCommand *command = &g_array_index(progress->to_undo, UserCommand, i);
        Event event = event_of(EVENT_FAULT_HEAL, command);
        g_autoptr(GError) failure = NULL;
        progress_say("    undoing %s", command->text);
        if (execute(progress->watcher, command, command->undo, &failure))
            rundir_record(progress->watcher->dir, &event);
        else
            progress_say("    not undone: %s", failure->message);
        if (!failure || failure->code != ERROR_INTERRUPTED)
            g_array_set_size(progress->to_undo, i);
        if (failure && ok)
            g_propagate_error(error, g_error_copy(failure));
        ok &= !failure;
    }
    return ok && (!progress->to_undo->len || error_set(error, ERROR_INTERRUPTED, "interrupted"));
}

static gboolean run_wait(WatchProgress *progress, const Yaml *args, GError **error) {
    Watcher *watcher = progress->watcher;
    ScriptWait wait =
        script_wait(args, condition_names, watcher->info.timers.horizon, &progress->draws);
    if (wait.condition < 0)
        return loop_sleep(wait.length, error);
    const char *until = condition_names[wait.condition];
    g_autoptr(GError) why = NULL;
    if (loop_until(until, conditions[wait.condition], progress, CLOCK_BEAT, wait.length, &why))
        return TRUE;
    if (why->code == ERROR_TIMEOUT)
        rundir_record(watcher->dir, &(Event){.kind = EVENT_WAIT_MISSED,
                                             .missed = {until, clock_now() - progress->began}});
    if (why->code == ERROR_TIMEOUT && wait.optional) {
        progress_say("    no %s in that time; going on", until);
        return TRUE;
    }
    g_propagate_error(error, g_steal_pointer(&why));
    return FALSE;
}

static gboolean run_step(const char *name, const Yaml *args, gpointer data, GError **error) {
    WatchProgress *progress = data;
    Watcher *watcher = progress->watcher;
    UserCommand command = {0};
    gboolean runs = g_str_equal(name, "run");
    if (!loop_sleep(0, error) || (runs && !read_command(args, watcher->arena, &command, error)))
        return FALSE;
    g_autofree char *text =
        runs ? g_strconcat("run: ", command.text, NULL) : script_step_text(name, args);
    rundir_record(watcher->dir, &(Event){.kind = EVENT_STEP, .text = text});
    progress_say("[%d/%d] %s", ++progress->done, progress->total, text);
    progress->began = clock_now();
    if (runs)
        return run_command(progress, &command, error);
    return g_str_equal(name, "heal") ? undo_all(progress, error) : run_wait(progress, args, error);
}

gboolean watcher_run_steps(Watcher *watcher, GError **error) {
    g_autoptr(GArray) to_undo = g_array_new(FALSE, FALSE, sizeof(UserCommand));
    WatchProgress progress = {.watcher = watcher,
                              .total = script_count(watcher->steps),
                              .to_undo = to_undo,
                              .draws = {.seed = g_random_int()}};
    gboolean ok = loop_sleep(WARM_UP, error) &&
                  loop_until("a sound cluster, before the first step", has_converged, &progress,
                             CLOCK_BEAT, FIRST_ACK_PATIENCE, error) &&
                  script_walk(watcher->steps, run_step, &progress, error) &&
                  undo_all(&progress, error);
    watcher->hurried = loop_interrupted();
    loop_clear_interrupt();
    /* From here on a full disk raises no interrupt. */
    watcher->deadline = clock_now();
    undo_all(&progress, NULL);
    ARRAY_EACH(const UserCommand, command, to_undo) {
        progress_say("    still to be undone by you: %s", command->text);
    }
    return ok;
}
