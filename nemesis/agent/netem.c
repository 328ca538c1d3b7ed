/* The messages are put together here because libnl's own netem has no rate. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "nemesis/agent/degrade.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/rules.h"
#include "nemesis/impairment.h"

#define ROOT_HANDLE TC_H_MAKE(RULES_QDISC << 16, 0)

/* The interface that has our root qdisc; 0 if none has. */
static int interface;

static int find_interface(const char *address) {
    struct ifaddrs *all = NULL;
    int index = 0;
    if (getifaddrs(&all) != 0)
        return 0;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
            ((struct sockaddr_in *)one->ifa_addr)->sin_addr.s_addr == inet_addr(address))
            index = (int)if_nametoindex(one->ifa_name);
    freeifaddrs(all);
    return index;
}

/* A NULL `kind` deletes. */
static struct nl_msg *qdisc_message(int index, guint32 parent, guint32 handle, const char *kind) {
    struct nl_msg *message = kind ? nlmsg_alloc_simple(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE)
                                  : nlmsg_alloc_simple(RTM_DELQDISC, 0);
    struct tcmsg head = {.tcm_ifindex = index, .tcm_parent = parent, .tcm_handle = handle};
    nlmsg_append(message, &head, sizeof head, NLMSG_ALIGNTO);
    if (kind)
        nla_put_string(message, TCA_KIND, kind);
    return message;
}

/* Takes `message`. */
static gboolean transact(struct nl_msg *message, const char *what, GError **error) {
    struct nl_sock *netlink = nl_socket_alloc();
    int status = nl_connect(netlink, NETLINK_ROUTE);
    if (status == 0)
        status = nl_send_sync(netlink, message);
    else
        nlmsg_free(message);
    nl_socket_free(netlink);
    return status >= 0 || error_set(error, ERROR_UNSUPPORTED, "the kernel refuses a %s qdisc: %s",
                                    what, nl_geterror(status));
}

static void remove_root(void) {
    if (interface)
        transact(qdisc_message(interface, TC_H_ROOT, ROOT_HANDLE, NULL), "prio", NULL);
    interface = 0;
}

/* Its map sends whatever the firewall has not classified to the first band. */
static gboolean add_root(const char *address, GError **error) {
    int index = find_interface(address);
    struct nl_msg *message = qdisc_message(index, TC_H_ROOT, ROOT_HANDLE, "prio");
    struct tc_prio_qopt options = {.bands = TCQ_PRIO_BANDS};
    nla_put(message, TCA_OPTIONS, sizeof options, &options);
    if (!transact(message, "prio", error))
        return FALSE;
    interface = index;
    agent_at_exit(remove_root);
    return TRUE;
}

static guint32 chance(double fraction) {
    return (guint32)(fraction * G_MAXUINT32);
}

/* Every option is always sent, since a change keeps those that it leaves out. */
static gboolean set_netem(guint32 peer, const Impairment *impairment, GError **error) {
    guint32 class = RULES_FIRST_CLASS + peer;
    struct nl_msg *message = qdisc_message(interface, TC_H_MAKE(ROOT_HANDLE, class),
                                           ROOT_HANDLE + (class << 16), "netem");
    struct tc_netem_qopt options = {.limit = IMPAIRMENT_MAX_HELD,
                                    .loss = chance(impairment->loss),
                                    .gap = impairment->reorder > 0};
    struct tc_netem_reorder reorder = {.probability = chance(impairment->reorder)};
    struct tc_netem_rate rate = {.rate = (guint32)MIN(impairment->rate / 8, G_MAXUINT32)};
    struct nlattr *nest = nla_reserve(message, TCA_OPTIONS, 0);
    nlmsg_append(message, &options, sizeof options, NLMSG_ALIGNTO);
    nla_put_s64(message, TCA_NETEM_LATENCY64, impairment->delay * 1000);
    nla_put_s64(message, TCA_NETEM_JITTER64, impairment->jitter * 1000);
    nla_put(message, TCA_NETEM_REORDER, sizeof reorder, &reorder);
    nla_put(message, TCA_NETEM_RATE, sizeof rate, &rate);
    nla_nest_end(message, nest);
    return transact(message, "netem", error);
}

gboolean netem_update(json_t *links, const char *address, GError **error) {
    gboolean first = !interface;
    if (json_array_size(links) && first && !add_root(address, error))
        return FALSE;
    for (size_t i = 0; i < json_array_size(links); i++) {
        json_t *link = json_array_get(links, i);
        Impairment impairment = impairment_from_json(link);
        if (!set_netem((guint32)arg_int(link, "peer"), &impairment, error)) {
            if (first)
                remove_root();
            return FALSE;
        }
    }
    return TRUE;
}
