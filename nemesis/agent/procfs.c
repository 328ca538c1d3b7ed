#include "nemesis/agent/procfs.h"

#include "common/file.h"
#include "nemesis/agent/ops.h"
#include "nemesis/processes.h"

/* FALSE if it has ended, or is a firewall change of the lab's own. */
static gboolean read_process(pid_t pid, Process *process) {
    g_autofree char *stat = procfs_read(pid, "stat", NULL);
    const char *born = procfs_stat_field(stat, STAT_BORN);
    if (!born)
        return FALSE;
    *process =
        (Process){.pid = pid,
                  .parent = (pid_t)g_ascii_strtoll(procfs_stat_field(stat, STAT_PARENT), NULL, 10),
                  .born = g_ascii_strtoull(born, NULL, 10),
                  .state = *procfs_stat_field(stat, STAT_STATE)};
    if (process->parent != getpid())
        return !strchr("ZX", process->state);
    /* The agent's own child counts until it is reaped: only then can it be started again. */
    return !(strstr(stat, "(iptables") || strstr(stat, "(ip6tables"));
}

gboolean procfs_refresh(Process *process) {
    Process now;
    if (!read_process(process->pid, &now) || now.born != process->born)
        return FALSE;
    process->state = now.state;
    return TRUE;
}

static GRegex *pattern_of(const json_t *args, const char *key) {
    const char *pattern = json_text_at(args, key);
    return pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
}

GArray *procfs_find(const json_t *args) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GRegex) agent = pattern_of(args, "agent");
    g_autoptr(GRegex) store = pattern_of(args, "store");
    g_auto(GStrv) names = file_list("/proc");
    for (char **name = names; *name; name++) {
        pid_t pid = (pid_t)g_ascii_strtoll(*name, NULL, 10);
        Process process;
        gsize length = 0;
        if (pid <= 1 || pid == getpid() || agent_spares_group(getpgid(pid)) ||
            !read_process(pid, &process))
            continue;
        g_autofree char *command = procfs_read(pid, "cmdline", &length);
        if (!command)
            continue;
        for (gsize i = 0; i < length; i++)
            command[i] = command[i] ? command[i] : ' ';
        process.kinds = process_classify(g_strchomp(command), agent, store);
        if (process.kinds & arg_int(args, "kinds"))
            g_array_append_val(found, process);
    }
    return found;
}
