/* What a site starts on each node. It is not for people to call. */
#include "common/text.h"
#include "kind/site.h"
#include "lab/agent/clients.h"
#include "lab/agent/consumer.h"
#include "lab/agent/programs.h"
#include "lab/agent/restore.h"
#include "lab/command.h"
#include "nemesis/nemesis.h"
#include "site/local/local.h"

static ExitStatus serve(void) {
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    const AgentOp *const own[] = {agent_process_ops, agent_io_ops,      agent_probe_ops,
                                  client_agent_ops,  program_agent_ops, consumer_agent_ops,
                                  restore_agent_ops, kind_agent_ops};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        g_ptr_array_add(tables, (gpointer)own[i]);
    for (const AgentOp *const *table = nemesis_agent_ops; *table; table++)
        g_ptr_array_add(tables, (gpointer)*table);
    g_ptr_array_add(tables, NULL);
    return agent_serve((const AgentOp *const *)tables->pdata);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    gboolean be_switch = FALSE, sealed = FALSE;
    int switch_pid = 0;
    g_autofree char *name = NULL;
    g_autofree char *address = NULL;
    g_auto(GStrv) exposed = NULL;
    const GOptionEntry options[] = {
        {"switch", 0, 0, G_OPTION_ARG_NONE, &be_switch, "Be a local site's switch", NULL},
        {"join", 0, 0, G_OPTION_ARG_INT, &switch_pid, "Be a node on this switch", "PID"},
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &name, "The node's name", "NAME"},
        {"address", 0, 0, G_OPTION_ARG_FILENAME, &address, "The node's address", "IP"},
        {"expose", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &exposed, "A folder that it must see", "DIR"},
        {"sealed", 0, 0, G_OPTION_ARG_NONE, &sealed, "Hide all others but the system's", NULL},
        {0},
    };
    if (!command_parse(self, options, 0, 0, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    if (be_switch)
        return local_run_switch(error) ? STATUS_OK : STATUS_BAD_INPUT;
    if (switch_pid && !(name && address))
        return error_set(error, ERROR_INPUT, "--join needs --name and --address");
    const char *const *folders = exposed ? (const char *const *)exposed : STRV(NULL);
    if (switch_pid && !local_enter_node(switch_pid, name, address, folders, sealed, error))
        return STATUS_BAD_INPUT;
    return serve();
}

const Command command_agent = {.name = "agent", .arguments = "", .run = run};
