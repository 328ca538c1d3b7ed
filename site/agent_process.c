/* The agent's operations that run programs. */
#include "common/error.h"
#include "common/process.h"
#include "site/agent_private.h"
#include "site/user.h"

typedef struct {
    json_t *args;
    char *log;
    gboolean running;
} Service;

static GSList *services;
static json_t *extra_env;

/* A ProcessSpec, and the strings that it points to. */
typedef struct {
    ProcessSpec spec;
    char **argv, **env;
} Launch;

static void launch_clear(Launch *launch) {
    g_strfreev(launch->argv);
    g_strfreev(launch->env);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

static Launch launch_from(json_t *args) {
    gboolean privileged = json_is_true(json_at(args, "privileged"));
    g_autoptr(json_t) env = json_array();
    if (!privileged)
        json_array_extend(env, extra_env);
    json_array_extend(env, json_at(args, "env"));
    Launch launch = {.argv = json_to_strv(json_at(args, "argv")), .env = json_to_strv(env)};
    launch.spec = (ProcessSpec){.argv = (const char *const *)launch.argv,
                                .env = (const char *const *)launch.env,
                                .directory = "/",
                                .input = json_text_at(args, "input"),
                                .in_child = privileged ? NULL : user_drop,
                                .in_child_data = GINT_TO_POINTER(user_is_alone())};
    return launch;
}

typedef struct {
    Request *request;
    char *program;
} Exec;

static void on_exec_end(ProcessResult *result, gpointer data) {
    g_autofree Exec *exec = data;
    g_autofree char *program = exec->program;
    GError *error = NULL;
    if (process_check(program, result, &error))
        agent_reply(exec->request, json_pack("{so}", "out", json_text(result->out)));
    else
        agent_fail(exec->request, error);
}

static void op_exec(Request *request, json_t *args) {
    g_auto(Launch) launch = launch_from(args);
    Exec *exec = g_new(Exec, 1);
    *exec = (Exec){request, g_path_get_basename(launch.argv[0])};
    GError *error = NULL;
    if (!process_start(&launch.spec, json_integer_value(json_at(args, "timeout")), on_exec_end,
                       exec, &error)) {
        g_free(exec->program);
        g_free(exec);
        agent_fail(request, error);
    }
}

static void log_line(const Service *service, const char *line) {
    g_autoptr(GString) stamped = g_string_new(NULL);
    clock_append(stamped, clock_now());
    g_string_append_printf(stamped, " %s", line);
    agent_append(service->log, stamped->str, stamped->len);
}

/* It may outlive the service, whose children hold the pipe. */
typedef struct {
    const Service *service;
    Wire *wire;
} Output;

static void on_output(char *line, size_t length G_GNUC_UNUSED, gpointer data) {
    Output *output = data;
    if (line) {
        log_line(output->service, line);
    } else {
        wire_close(output->wire);
        g_free(output);
    }
}

static void on_service_end(GObject *process, GAsyncResult *result G_GNUC_UNUSED, gpointer data) {
    Service *service = data;
    service->running = FALSE;
    log_line(service, g_subprocess_get_successful(G_SUBPROCESS(process))
                          ? "pglab: the program ended"
                          : "pglab: the program failed or was killed");
}

static gboolean start(Service *service, GError **error) {
    g_auto(Launch) launch = launch_from(service->args);
    g_autoptr(GSubprocess) process = process_spawn(
        &launch.spec, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, error);
    if (!process)
        return FALSE;
    Output *output = g_new(Output, 1);
    *output = (Output){service, wire_new(protocol_dup(g_subprocess_get_stdout_pipe(process)), -1,
                                         TRUE, on_output, output)};
    service->running = TRUE;
    g_subprocess_wait_async(process, NULL, on_service_end, service);
    return TRUE;
}

static void op_start_service(Request *request, json_t *args) {
    g_autofree char *log =
        g_strdup_printf("stack/%s-%s.log", agent_node_name(), json_text_at(args, "name"));
    /* A service of the same name gives way: it is no longer revived. */
    for (GSList *item = services; item; item = item->next)
        if (g_str_equal(((Service *)item->data)->log, log))
            json_object_del(((Service *)item->data)->args, "part");
    Service *service = g_new(Service, 1);
    *service = (Service){json_incref(args), g_steal_pointer(&log), FALSE};
    services = g_slist_append(services, service);
    GError *error = NULL;
    start(service, &error);
    agent_finish(request, error);
}

static void op_revive(Request *request, json_t *args) {
    const char *wanted = json_text_at(args, "part");
    GError *error = NULL;
    for (GSList *item = services; item && !error; item = item->next) {
        Service *service = item->data;
        const char *part = json_text_at(service->args, "part");
        if (part && !service->running && (!wanted || g_str_equal(wanted, part)))
            start(service, &error);
    }
    agent_finish(request, error);
}

static void op_set_env(Request *request, json_t *args) {
    if (!extra_env)
        extra_env = json_array();
    json_array_append(extra_env, json_at(args, "entry"));
    agent_reply(request, NULL);
}

const AgentOp agent_process_ops[] = {
    {"exec", op_exec},
    {"start_service", op_start_service},
    {"revive", op_revive},
    {"set_env", op_set_env},
    {0},
};
