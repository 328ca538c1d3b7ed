/* The runner's side of the local site. */
#include "site/site.h"

#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "site/local/local.h"
#include "site/protocol.h"

enum {
    PIPES = G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE,
    FIRST_OTHER_HOST = 20
};

/* Tests are programs of their own, and name the pglab that is to be their agents. */
static char *agent_program(void) {
    const char *named = g_getenv("PGLAB_BINARY");
    return g_strdup(named ? named : "/proc/self/exe");
}

static const char *way_to_namespaces(void) {
    if (geteuid() == 0)
        return "in a container, start it with --privileged";
    g_autofree char *restricted =
        file_read_text("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 16, NULL);
    if (restricted && *restricted == '1')
        return "AppArmor keeps them from ordinary users here. Run pglab with sudo, or first: "
               "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0";
    return "run pglab with sudo, or allow user namespaces (the sysctls user.max_user_namespaces "
           "and kernel.unprivileged_userns_clone); a container must be privileged";
}

static gboolean local_check(Site *site G_GNUC_UNUSED, GError **error) {
    g_autofree char *iptables = process_find("iptables-restore");
    if (!iptables) {
        error_set(error, ERROR_INPUT, "iptables is not installed");
        return error_hint(error, "apt-get install iptables");
    }
    g_autofree char *program = agent_program();
    g_auto(ProcessResult) result = {0};
    if (!process_run(&(ProcessSpec){.argv = STRV(program, "agent", "--switch")}, SECONDS(30),
                     &result, error))
        return FALSE;
    if (result.status == 0)
        return TRUE;
    error_set(error, ERROR_INPUT, "the local site needs Linux namespaces: %s",
              g_strchomp(result.err));
    return error_hint(error, "%s", way_to_namespaces());
}

static void on_switch_line(char *line G_GNUC_UNUSED, size_t length G_GNUC_UNUSED, gpointer flag) {
    *(gboolean *)flag = TRUE;
}

static GSubprocess *start_switch(const char *program, GError **error) {
    g_autoptr(GSubprocess) process = process_spawn(
        &(ProcessSpec){.argv = STRV(program, "agent", "--switch")}, (GSubprocessFlags)PIPES, error);
    if (!process)
        return NULL;
    gboolean spoke = FALSE;
    Wire *wire = wire_new(protocol_dup(g_subprocess_get_stdout_pipe(process)), -1, TRUE,
                          on_switch_line, &spoke);
    gboolean ok = loop_wait(&spoke, SECONDS(30), error);
    wire_close(wire);
    return ok ? g_steal_pointer(&process) : NULL;
}

static gboolean start_node(Site *site, Node *node, const char *program, GError **error) {
    const char *switch_pid = g_subprocess_get_identifier(site->state);
    if (!switch_pid)
        return error_set(error, ERROR_FAILED, "the lab's switch has ended");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, "agent", "--join", switch_pid, "--name", node->name,
                            "--address", node->address, NULL);
    if (site->sealed)
        g_strv_builder_add(builder, "--sealed");
    for (guint i = 0; i < site->exposed->len; i++)
        g_strv_builder_add_many(builder, "--expose", site->exposed->pdata[i], NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GSubprocess) agent = process_spawn(&(ProcessSpec){.argv = (const char *const *)argv},
                                                 (GSubprocessFlags)PIPES, error);
    if (!agent)
        return FALSE;
    node->host = g_strdup(g_subprocess_get_identifier(agent));
    return node_attach(node, agent, site->sink, site->sink_data, error);
}

static gboolean local_start(Site *site, GError **error) {
    g_autofree char *program = agent_program();
    site->state = start_switch(program, error);
    gboolean ok = site->state != NULL;
    int database = 1;
    int other = FIRST_OTHER_HOST;
    for (guint i = 0; ok && i < site->nodes->len; i++) {
        Node *node = site->nodes->pdata[i];
        node->address = g_strdup_printf("10.77.0.%d", node->database ? database++ : other++);
        node->networks = g_new0(char *, 2);
        node->networks[0] = g_strconcat(node->address, "/32", NULL);
        node->dir = g_strdup(LOCAL_NODE_DIR);
        ok = start_node(site, node, program, error);
    }
    return ok;
}

static void local_stop(Site *site) {
    for (guint i = 0; i < site->nodes->len; i++)
        node_detach(site->nodes->pdata[i]);
    if (site->state) {
        g_subprocess_force_exit(site->state);
        g_subprocess_wait(site->state, NULL, NULL);
        g_clear_object(&site->state);
    }
}

static char *local_shell_hint(Site *site G_GNUC_UNUSED, const Node *node) {
    return g_strdup_printf("nsenter -t %s %s-n -m -u --pid=/proc/%s/ns/pid_for_children",
                           node->host, geteuid() == 0 ? "" : "-U --preserve-credentials ",
                           node->host);
}

const SiteKind site_local = {
    .name = "local",
    .own_programs = TRUE,
    .side_by_side = TRUE,
    .data_in_memory = TRUE,
    .check = local_check,
    .start = local_start,
    .stop = local_stop,
    .shell_hint = local_shell_hint,
};
