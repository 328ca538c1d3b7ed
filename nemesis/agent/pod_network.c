#include "nemesis/agent/pod_network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <sched.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"

static int own_network = -1;

static gboolean has_address(const char *address) {
    struct ifaddrs *all = NULL;
    gboolean found = FALSE;
    if (getifaddrs(&all) != 0)
        return FALSE;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        found |= one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
                 ((struct sockaddr_in *)one->ifa_addr)->sin_addr.s_addr == inet_addr(address);
    freeifaddrs(all);
    return found;
}

static gboolean enter(const char *path) {
    int network = open(path, O_RDONLY | O_CLOEXEC);
    if (network < 0)
        return FALSE;
    gboolean entered = setns(network, CLONE_NEWNET) == 0;
    close(network);
    return entered;
}

gboolean pod_network_enter(const char *address, GError **error) {
    if (own_network < 0 && (own_network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC)) < 0)
        return error_from_errno(error, "cannot open the node's network");
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) names = file_list("/proc");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename("/proc", *name, "ns/net", NULL);
        char *identity = g_file_read_link(path, NULL);
        if (!identity || !g_hash_table_add(tried, identity) || !enter(path))
            continue;
        if (has_address(address))
            return TRUE;
        pod_network_leave();
    }
    return error_set(error, ERROR_FAILED, "no pod there has the address %s", address);
}

void pod_network_leave(void) {
    if (setns(own_network, CLONE_NEWNET) != 0)
        g_error("cannot return to the node's network");
}
