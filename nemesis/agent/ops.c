#include "nemesis/agent/ops.h"

#include "common/loop.h"

gboolean agent_owns_node(void) {
    return getpid() == 2 && getppid() == 1;
}

gint64 arg_int(const json_t *args, const char *key) {
    return json_integer_value(json_object_get(args, key));
}

json_t *agent_result_struck(json_t *result, Micros began, Micros ended) {
    json_put(result, "began", json_integer(began));
    json_put(result, "ended", json_integer(ended));
    return result;
}

typedef struct {
    Request *request;
    json_t *args;
    BlockingWork work;
    GError *error;
} Job;

static gboolean answer(gpointer data) {
    g_autofree Job *job = data;
    agent_finish(job->request, job->error);
    json_decref(job->args);
    return G_SOURCE_REMOVE;
}

static gpointer run(gpointer data) {
    Job *job = data;
    job->work(job->args, &job->error);
    loop_after(0, answer, job);
    return NULL;
}

void agent_in_thread(Request *request, json_t *args, BlockingWork work) {
    Job job = {request, json_deep_copy(args), work, NULL};
    g_thread_unref(g_thread_new("fault", run, g_memdup2(&job, sizeof job)));
}
