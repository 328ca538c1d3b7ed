/* The local site: each node is a set of namespaces, on a bridge that has a namespace of its own
 * and no way out. Nothing of it exists outside its processes, so nothing can be left behind. */
#pragma once

#include <glib.h>

#define LOCAL_NODE_DIR "/run/pglab"

/* These run in new pglab processes, before any thread has started. */

/* Makes the bridge, says so on standard output, and holds it until standard input ends. */
gboolean local_run_switch(GError **error);

/* Becomes a node on the switch of that process. It returns only in the process that is to be the
 * agent; `exposed` are the folders that must stay readable, also if it is `sealed`. */
gboolean local_enter_node(int switch_pid, const char *name, const char *address,
                          const char *const *exposed, gboolean sealed, GError **error);

/* Their parts. */
struct nl_sock;
struct nl_sock *local_open_netlink(GError **error);
gboolean local_make_bridge(struct nl_sock *netlink, GError **error);
gboolean local_plug_in(struct nl_sock *at_switch, const char *address, GError **error);
gboolean local_make_mounts(const char *const *exposed, gboolean sealed, GError **error);
