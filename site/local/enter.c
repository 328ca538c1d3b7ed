/* How a new process becomes the switch or a node. */
#include <fcntl.h>
#include <netlink/socket.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "site/local/local.h"
#include "site/user.h"

gboolean local_run_switch(GError **error) {
    if (geteuid() != 0 && !user_become_root(error))
        return FALSE;
    if (unshare(CLONE_NEWNET) != 0)
        return error_from_errno(error, "cannot make a network namespace");
    struct nl_sock *netlink = local_open_netlink(error);
    gboolean ok = netlink && local_make_bridge(netlink, error);
    nl_socket_free(netlink);
    if (ok) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    return ok;
}

static gboolean join(int pid, const char *kind, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", pid, kind);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    gboolean ok = setns(fd, 0) == 0 || error_from_errno(error, "cannot join %s", path);
    close(fd);
    return ok;
}

/* The parent stays behind to reap, and ends with the child. The child ends with the parent. */
static gboolean continue_in_child(GError **error) {
    pid_t child = fork();
    if (child < 0)
        return error_from_errno(error, "cannot fork");
    if (child == 0)
        return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    int status = 0;
    while (wait(&status) != child)
        continue;
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_INCONCLUSIVE);
}

gboolean local_enter_node(int switch_pid, const char *name, const char *address,
                          const char *const *exposed, gboolean sealed, GError **error) {
    if ((geteuid() != 0 && !join(switch_pid, "user", error)) || !join(switch_pid, "net", error))
        return FALSE;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct nl_sock *at_switch = local_open_netlink(error);
    if (!at_switch)
        return FALSE;
    gboolean ok =
        (unshare(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC) == 0 &&
         sethostname(name, strlen(name)) == 0) ||
        error_from_errno(error, "cannot make the node's namespaces");
    ok = ok && local_plug_in(at_switch, address, error);
    nl_socket_free(at_switch);
    /* The first child is the namespace's init: when it ends, the kernel kills the whole node. */
    return ok && continue_in_child(error) && local_make_mounts(exposed, sealed, error) &&
           continue_in_child(error);
}
