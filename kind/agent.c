/* The agent's operations for the kind site. */
#include <signal.h>

#include "common/file.h"
#include "common/loop.h"
#include "kind/run_queue.h"
#include "kind/site.h"

static char *pid_namespace(const char *process) {
    g_autofree char *link = g_build_filename("/proc", process, "ns/pid", NULL);
    return g_file_read_link(link, NULL);
}

/* The agent sees only its node's processes. Those in a PID namespace below its own are the pods'.
 * All are stopped first, so that none reacts to the death of another. */
static void op_kill_pods(Request *request, json_t *args G_GNUC_UNUSED) {
    g_autofree char *own = pid_namespace("self");
    g_auto(GStrv) names = file_list("/proc");
    g_autoptr(GArray) victims = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (char **name = names; own && *name; name++) {
        pid_t pid = (pid_t)g_ascii_strtoll(*name, NULL, 10);
        g_autofree char *theirs = pid > 1 ? pid_namespace(*name) : NULL;
        if (theirs && !g_str_equal(theirs, own) && kill(pid, SIGSTOP) == 0)
            g_array_append_val(victims, pid);
    }
    for (guint i = 0; i < victims->len; i++)
        kill(g_array_index(victims, pid_t, i), SIGKILL);
    agent_reply(request, NULL);
}

/* To the stack's timers, that is the same as a stall of the whole machine. */
static gboolean note_starvation(gpointer queue) {
    Micros waited = run_queue_starved(queue, "/proc");
    if (waited > RUN_QUEUE_PERIOD / 2)
        agent_record(&(Event){.kind = EVENT_STALL, .stalled = waited});
    return G_SOURCE_CONTINUE;
}

static void op_watch_run_queue(Request *request, json_t *args G_GNUC_UNUSED) {
    static RunQueue queue;
    if (!queue.threads)
        loop_every(RUN_QUEUE_PERIOD, note_starvation, &queue);
    run_queue_starved(&queue, "/proc");
    agent_reply(request, NULL);
}

const AgentOp kind_agent_ops[] = {
    {"watch_run_queue", op_watch_run_queue},
    {"kill_pods", op_kill_pods},
    {0},
};
