#include "suite/restart.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/server.h"

#define COMMAND_TIMEOUT SECONDS(300)
#define PATIENCE SECONDS(10)

static gboolean has_ended(gpointer process, GError **why_not G_GNUC_UNUSED) {
    return !g_subprocess_get_identifier(process);
}

/* With no pipes, which a server that the command starts would hold open. */
static gboolean run_command(gpointer argv, GError **error) {
    g_autoptr(GSubprocess) process =
        process_spawn(&(ProcessSpec){.argv = argv},
                      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, error);
    return process &&
           loop_until("the restart", has_ended, process, MILLIS(50), COMMAND_TIMEOUT, error) &&
           (g_spawn_check_wait_status(g_subprocess_get_status(process), error) ||
            error_context(error, "%s", *(char **)argv));
}

gboolean restart_parse(const char *container, const char *command, char ***argv, Restarter *restart,
                       GError **error) {
    if (container && !text_is_name(container))
        return error_set(error, ERROR_INPUT, "'%s' is not a container's name", container);
    if (container)
        *argv = g_strdupv((char **)STRV("docker", "restart", container));
    else if (!command)
        return TRUE;
    else if (!g_shell_parse_argv(command, NULL, argv, NULL))
        return error_set(error, ERROR_INPUT, "--restart-command is empty, or has an open quote");
    *restart = (Restarter){run_command, *argv};
    g_autofree char *program = g_find_program_in_path(**argv);
    return program || error_set(error, ERROR_INPUT,
                                "%s, which is to restart the server, was not found", **argv);
}

gboolean restart_now(const Restarter *restart, const Target *target, const char *why,
                     GError **error) {
    progress_say("restarting the server %s", why);
    return (restart->run(restart->data, error) && target_wait(target, 2 * SERVER_TIMEOUT, error)) ||
           error_context(error, "restarting the server %s", why);
}

gboolean restart_if_down(const Restarter *restart, const Target *target, const char *after,
                         Micros timeout, gboolean *restarted, GError **error) {
    if (!restart->run)
        return target_wait(target, SERVER_TIMEOUT, error) ||
               error_context(error,
                             "the server did not come back after %s (--restart-command would "
                             "restart it)",
                             after);
    if (target_wait(target, MIN(timeout, PATIENCE), NULL))
        return TRUE;
    g_autofree char *why = g_strconcat("after ", after, NULL);
    if (restarted)
        *restarted = TRUE;
    return loop_sleep(0, error) && restart_now(restart, target, why, error);
}
