/* The agent's operations that run programs. */
#include "common/error.h"
#include "site/agent.h"
#include "site/launch.h"
#include "site/service.h"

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

static void op_start_service(Request *request, json_t *args) {
    GError *error = NULL;
    service_start(args, &error);
    agent_finish(request, error);
}

static void op_expect_end(Request *request, json_t *args) {
    service_expect_end(json_text_at(args, "name"), json_is_true(json_at(args, "expected")));
    agent_reply(request, NULL);
}

static void op_service_runs(Request *request, json_t *args) {
    agent_reply(request, json_pack("{sb}", "runs", service_runs(json_text_at(args, "name"))));
}

static void op_terminate(Request *request, json_t *args) {
    service_terminate(json_text_at(args, "name"));
    agent_reply(request, NULL);
}

static void op_revive(Request *request, json_t *args) {
    services_revive(json_text_at(args, "part"));
    agent_reply(request, NULL);
}

const AgentOp agent_process_ops[] = {
    {"exec", op_exec},
    {"start_service", op_start_service},
    {"expect_end", op_expect_end},
    {"service_runs", op_service_runs},
    {"terminate", op_terminate},
    {"revive", op_revive},
    {0},
};
