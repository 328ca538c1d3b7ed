#include "nemesis/agent/listeners.h"

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

static int on_listener(struct nl_msg *message, void *full) {
    const struct inet_diag_msg *listener = nlmsg_data(nlmsg_hdr(message));
    *(gboolean *)full |= listener->idiag_rqueue > listener->idiag_wqueue;
    return NL_OK;
}

gboolean listener_is_full(guint16 port) {
    gboolean full = FALSE;
    struct nl_sock *netlink = nl_socket_alloc();
    nl_socket_disable_auto_ack(netlink);
    nl_socket_modify_cb(netlink, NL_CB_VALID, NL_CB_CUSTOM, on_listener, &full);
    /* This older form of the request covers both families. */
    struct inet_diag_req request = {.idiag_states = 1 << TCP_LISTEN, .id.idiag_sport = htons(port)};
    if (nl_connect(netlink, NETLINK_SOCK_DIAG) == 0 &&
        nl_send_simple(netlink, TCPDIAG_GETSOCK, NLM_F_DUMP, &request, sizeof request) > 0)
        nl_recvmsgs_default(netlink);
    nl_socket_free(netlink);
    return full;
}
