/* The two ways in which a node degrades links. Each is given a list of impairments, with the `peer`
 * that each is for. The firewall steers packets to them, so a peer that is no longer listed needs
 * nothing done, and what is held for it still arrives. */
#pragma once

#include "common/json.h"

/* A netem for each receiver, under a prio qdisc on the interface that has `address`. */
gboolean netem_update(json_t *links, const char *address, GError **error);

/* A thread that holds each sender's packets in an NFQUEUE queue until they are due. In a lab that
 * skips, it also times the retransmissions (retransmit.h) of the TCP that `cuts` and `links` lose.
 */
gboolean nfqueue_update(json_t *links, const json_t *cuts, guint32 seed, GError **error);

/* For rules that need the thread although no link does. */
gboolean nfqueue_start(GError **error);

/* Whether no retransmission is to come. If one is, the loop calls `when_idle` once none is. */
gboolean nfqueue_is_idle(GSourceFunc when_idle);

/* In a lab that skips, once started: see retransmit_expect_cut. */
void nfqueue_expect_cut(void);
