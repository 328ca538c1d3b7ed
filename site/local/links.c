/* The bridge, and each node's link to it. */
#include <fcntl.h>
#include <net/if.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/route.h>
#include <unistd.h>

#include "common/error.h"
#include "common/skip.h"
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

/* A setting that this kernel lacks is for a timer that it lacks too. */
static gboolean set_tcp(const char *name, const char *value, GError **error) {
    g_autofree char *path = g_strconcat("/proc/sys/net/ipv4/tcp_", name, NULL);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_from_errno(error, "cannot open %s", path);
    gboolean ok =
        write(fd, value, strlen(value)) > 0 || error_from_errno(error, "cannot set %s", path);
    close(fd);
    return ok;
}

static gboolean acknowledge_at_once(struct nl_sock *netlink, GError **error) {
    struct nl_cache *routes = NULL;
    if (!check(rtnl_route_alloc_cache(netlink, AF_INET, 0, &routes), "list the routes", error))
        return FALSE;
    int status = 0;
    for (struct nl_object *one = nl_cache_get_first(routes); one && status >= 0;
         one = nl_cache_get_next(one)) {
        struct rtnl_route *route = (struct rtnl_route *)one;
        if (rtnl_route_get_type(route) == RTN_BROADCAST)
            continue;
        /* A link that has just come up may still be marked as down, which a request may not say. */
        rtnl_route_unset_flags(route, RTNH_F_LINKDOWN);
        rtnl_route_nh_unset_flags(rtnl_route_nexthop_n(route, 0), RTNH_F_LINKDOWN);
        rtnl_route_set_metric(route, RTAX_QUICKACK, 1);
        status = rtnl_route_add(netlink, route, NLM_F_REPLACE);
    }
    nl_cache_free(routes);
    return check(status, "turn off delayed ACKs", error);
}

/* Milliseconds of the kernel's would be seconds on the clock of a lab that skips. */
static gboolean avoid_real_timers(struct nl_sock *netlink, GError **error) {
    static const char *const settings[][2] = {
        {"congestion_control", "reno"}, /* which does not pace */
        {"comp_sack_nr", "0"},
        {"invalid_ratelimit", "0"}, /* on the answers to keepalive probes */
        {"timestamps", "0"},        /* by which a held segment would be refused as old */
        {"max_tw_buckets", "4096"}, /* TIME_WAIT must not use up the ports */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (!set_tcp(settings[i][0], settings[i][1], error))
            return FALSE;
    return acknowledge_at_once(netlink, error);
}

gboolean local_plug_in(struct nl_sock *at_switch, const char *address, GError **error) {
    struct nl_sock *here = local_open_netlink(error);
    gboolean ok = here && add_cable(at_switch, address, error) && bring_up(here, "lo", error) &&
                  bring_up(here, "eth0", error) && add_address(here, address, error) &&
                  (!skip_has_keeper() || avoid_real_timers(here, error));
    nl_socket_free(here);
    return ok;
}
