/* record and replay. */
#include <fcntl.h>

#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "oracle/input.h"
#include "oracle/player.h"
#include "oracle/proxy.h"
#include "oracle/verbs/verbs.h"

static gboolean ask_traces(Turn *turn, gpointer data, GError **error G_GNUC_UNUSED) {
    const GPtrArray *traces = data;
    for (guint i = 0; i < traces->len; i++)
        player_play(&turn->side->access, traces->pdata[i], turn->answers);
    return TRUE;
}

/* They leave nothing behind that another would trip over, so they share a database. */
static gboolean replay_shipped(Oracle *oracle, GPtrArray *traces, GError **error) {
    g_auto(GStrv) names = shipped_list(ORACLE_DATA "traces", ".trace");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strdup_printf("traces/%s.trace", *name);
        g_autofree char *text = input_shipped(path);
        g_ptr_array_add(traces, trace_parse(*name, text, NULL));
    }
    g_autoptr(Script) gate = oracle_read_schema("gate", NULL);
    return oracle_compare(
        oracle, &(Suite){.level = "L1", .name = "replay", ask_traces, traces, gate}, error);
}

gboolean verb_replay(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func((GDestroyNotify)trace_free);
    if (!*arguments)
        return replay_shipped(oracle, traces, error);
    g_auto(GStrv) files = input_expand(arguments, STRV(".trace"), error);
    for (char **file = files; file && *file; file++) {
        g_autofree char *text = input_text(*file, error);
        Trace *trace = text ? trace_parse(*file, text, error) : NULL;
        if (!trace)
            return FALSE;
        g_ptr_array_add(traces, trace);
    }
    for (guint i = 0; i < traces->len; i++) {
        GPtrArray one = {traces->pdata + i, 1};
        if (!oracle_compare(oracle, &(Suite){.level = "L1", .name = "replay", ask_traces, &one},
                            error))
            return FALSE;
    }
    return files != NULL;
}

static void on_exit_of_client(GObject *process, GAsyncResult *result, gpointer proxy) {
    if (g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL))
        proxy_stop(proxy);
}

static GSubprocess *start_client(const Side *side, const char *port, const char *const *argv,
                                 GError **error) {
    g_autoptr(Target) proxied = target_with(side->home, "port", port);
    const char *const changes[][2] = {
        {"host", "127.0.0.1"},  {"hostaddr", NULL},
        {"sslmode", "disable"}, {"channel_binding", NULL},
        {"service", NULL},      {"password", endpoint_password(side->access.endpoint)}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(Target) before = proxied;
        proxied = target_with(before, changes[i][0], changes[i][1]);
    }
    g_auto(GStrv) env = target_env(proxied);
    /* Outside the terminal's foreground group, reading the terminal would stop it. */
    return process_spawn(
        &(ProcessSpec){.argv = argv, .env = (const char *const *)env},
        isatty(STDIN_FILENO) ? G_SUBPROCESS_FLAGS_NONE : G_SUBPROCESS_FLAGS_STDIN_INHERIT, error);
}

static gboolean serve(Oracle *oracle, const Side *side, FILE *trace, const char *const *argv,
                      GError **error) {
    /* To blank out a password that is also the role's name would tell it, and spoil the trace. */
    const char *password = endpoint_password(side->access.endpoint);
    if (g_strcmp0(password, target_get(side->home, "user")) == 0 ||
        g_strcmp0(password, target_get(side->home, "dbname")) == 0)
        password = NULL;
    g_autoptr(Proxy) proxy =
        proxy_new(side->access.endpoint, password, oracle->options->port, trace, error);
    if (!proxy)
        return FALSE;
    g_autofree char *port = g_strdup_printf("%d", proxy_port(proxy));
    g_autoptr(GSubprocess) client = *argv ? start_client(side, port, argv, error) : NULL;
    g_autoptr(GCancellable) waiting = g_cancellable_new();
    if (*argv && !client)
        return FALSE;
    if (client)
        g_subprocess_wait_async(client, waiting, on_exit_of_client, proxy);
    else
        progress_say("Recording on 127.0.0.1:%s. Connect there without TLS; Ctrl-C ends it.", port);
    int connections = proxy_serve(proxy, side->access.timeout);
    g_cancellable_cancel(waiting);
    gboolean failed = client && (loop_interrupted() || !g_subprocess_get_successful(client));
    loop_clear_interrupt();
    json_put(oracle->results->facts, "connections", json_integer(connections));
    if (!connections)
        return error_set(error, ERROR_FAILED, "no client logged in through the proxy");
    progress_say("Recorded %d connection%s.", connections, connections == 1 ? "" : "s");
    return !failed ||
           error_set(error, ERROR_FAILED, "%s did not succeed; its trace is kept", *argv);
}

gboolean verb_record(Oracle *oracle, const char *const *arguments, GError **error) {
    const char *path = oracle->options->out;
    if (!path)
        return error_set(error, ERROR_INPUT, "record needs --out FILE, the trace to write");
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set(error, ERROR_INPUT, "cannot make the new file %s: %s", path,
                         g_strerror(errno));
    FILE *trace = fdopen(fd, "w");
    g_autoptr(Side) side = oracle_reach_target(oracle, error);
    gboolean served = side && serve(oracle, side, trace, arguments, error);
    if (ftell(trace) == 0)
        unlink(path);
    gboolean written = !ferror(trace);
    written &= fclose(trace) == 0;
    return served && (written || error_from_errno(error, "cannot write %s", path));
}
