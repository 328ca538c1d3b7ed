/* The network as the active faults want it. Each change gives every agent all of its rules anew,
 * which is what lets faults overlap and be healed alone. */
#pragma once

#include "nemesis/fault.h"
#include "nemesis/impairment.h"
#include "nemesis/shapes.h"

enum { NET_MAX_PORTS = 16 };

/* Each peer of a pod takes two more of a node's queues. */
enum { NET_MAX_NODES_AROUND_POD = SHAPE_MAX_NODES / 3 };

typedef enum { NET_DROP, NET_REJECT, NET_NETEM, NET_NFQUEUE } NetMethod;

/* Which links carry a port's traffic. Two parts on different nodes may have the same number. */
typedef enum { ON_ANY_LINK, BETWEEN_DATABASES, WITH_A_DATABASE, WITH_THE_STORE } PortLinks;

typedef struct {
    int number;
    PortLinks links;
} NetPort;

struct NetEffect {
    Links links;
    NetMethod method;

    /* If it hits only one instance's pod, and not the rest of its node. */
    Node *pod_host;
    char pod[48]; /* its address */

    /* A cut. */
    NetPort ports[NET_MAX_PORTS + 1]; /* ended by 0; none means everything */
    Micros flap_cut, flap_whole;
    Micros flap_start; /* 0 while it holds steadily */

    /* A degraded link. */
    Impairment impairment;
};

/* What all active faults do to packets of one port on one link. */
typedef struct {
    gboolean cut, flapping, degraded;
    Impairment impairment;
} LinkState;

/* `pod` is the address of the pod at one end, or "" for the nodes themselves. */
LinkState network_link_state(const Nemesis *nemesis, guint from, guint to, int port,
                             const char *pod);

/* Whether the link between these nodes carries the port. */
gboolean network_carries(const Nemesis *nemesis, const NetPort *port, guint from, guint to);

/* Reads whichever one of the NULL-ended `shapes` the step has into the fault's links, nodes, `cuts`
 * and text. If the fault has ports, links that carry none of them are left out. */
gboolean network_read_shape(Fault *fault, Roles *roles, const char *const *shapes, GError **error);

/* Makes the fault cut its node off, and lists that among its `cuts`. */
void network_cut_off(Fault *fault);

/* Whether network_prepare has succeeded for this method. */
gboolean network_can(const Nemesis *nemesis, NetMethod method);

/* Fails unless every node's kernel takes this fault's kind of rule. */
gboolean network_prepare(Fault *fault, GError **error);

/* Puts the latency between the zones, which no heal lifts. */
gboolean network_begin(const Nemesis *nemesis, GError **error);

/* Brings all nodes' rules into line with the active faults: both `apply` and `heal`. */
gboolean network_update(Fault *fault, GError **error);
