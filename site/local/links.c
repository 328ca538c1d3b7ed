/* The bridge, and each node's link to it. */
#include <net/if.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/veth.h>
#include <unistd.h>

#include "common/error.h"
#include "site/local/local.h"

typedef struct rtnl_link Link;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, rtnl_link_put)

static gboolean check(int status, const char *what, GError **error) {
    return status >= 0 ||
           error_set(error, ERROR_UNSUPPORTED, "cannot %s: %s", what, nl_geterror(status));
}

struct nl_sock *local_open_netlink(GError **error) {
    struct nl_sock *netlink = nl_socket_alloc();
    if (!check(nl_connect(netlink, NETLINK_ROUTE), "open a netlink socket", error))
        g_clear_pointer(&netlink, nl_socket_free);
    return netlink;
}

gboolean local_make_bridge(struct nl_sock *netlink, GError **error) {
    g_autoptr(Link) bridge = rtnl_link_alloc();
    rtnl_link_set_type(bridge, "bridge");
    rtnl_link_set_name(bridge, "lab");
    rtnl_link_set_flags(bridge, IFF_UP);
    return check(rtnl_link_add(netlink, bridge, NLM_F_CREATE), "make a bridge", error);
}

static gboolean bring_up(struct nl_sock *netlink, const char *name, GError **error) {
    g_autoptr(Link) link = NULL;
    g_autoptr(Link) change = rtnl_link_alloc();
    rtnl_link_set_flags(change, IFF_UP);
    return check(rtnl_link_get_kernel(netlink, 0, name, &link), "find a link", error) &&
           check(rtnl_link_change(netlink, link, change, 0), "bring a link up", error);
}

static gboolean add_address(struct nl_sock *netlink, const char *address, GError **error) {
    struct nl_addr *local = NULL;
    if (!check(nl_addr_parse(address, AF_INET, &local), "read the node's address", error))
        return FALSE;
    struct rtnl_addr *entry = rtnl_addr_alloc();
    rtnl_addr_set_ifindex(entry, (int)if_nametoindex("eth0"));
    rtnl_addr_set_local(entry, local);
    rtnl_addr_set_prefixlen(entry, 24);
    int status = rtnl_addr_add(netlink, entry, 0);
    rtnl_addr_put(entry);
    nl_addr_put(local);
    return check(status, "give the node its address", error);
}

static gboolean add_cable(struct nl_sock *at_switch, const char *name, GError **error) {
    g_autoptr(Link) bridge = NULL;
    if (!check(rtnl_link_get_kernel(at_switch, 0, "lab", &bridge), "find the bridge", error))
        return FALSE;
    g_autoptr(Link) port = rtnl_link_veth_alloc();
    g_autoptr(Link) peer = rtnl_link_veth_get_peer(port);
    rtnl_link_set_name(port, name);
    rtnl_link_set_master(port, rtnl_link_get_ifindex(bridge));
    rtnl_link_set_flags(port, IFF_UP);
    rtnl_link_set_name(peer, "eth0");
    rtnl_link_set_ns_pid(peer, getpid());
    return check(rtnl_link_add(at_switch, port, NLM_F_CREATE | NLM_F_EXCL), "make a veth pair",
                 error);
}

gboolean local_plug_in(struct nl_sock *at_switch, const char *address, GError **error) {
    struct nl_sock *here = local_open_netlink(error);
    gboolean ok = here && add_cable(at_switch, address, error) && bring_up(here, "lo", error) &&
                  bring_up(here, "eth0", error) && add_address(here, address, error);
    nl_socket_free(here);
    return ok;
}
