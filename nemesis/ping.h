/* Measuring links with datagrams between agents, one direction at a time. */
#pragma once

#include "nemesis/network.h"

/* What came of the datagrams to one address of one receiver. */
typedef struct {
    guint from, to;
    const char *pod; /* the address of the pod at one end; or "" */
    int sent, heard; /* `heard` counts each once */
    int duplicated, overtaken;
    Micros least, median, most; /* of their times on the way */
    Micros span;                /* from the first one's sending to the last one's coming */
} Echo;

typedef struct {
    Links links;
    int count;            /* for each link and address; they leave a millisecond apart */
    int bytes;            /* the size of each, if they are to be padded and to leave at once */
    int port;             /* their source port; 0 for any */
    Micros patience;      /* how long to wait after the last has left, unless all have come */
    const NetEffect *pod; /* if not NULL, its pod takes the place of its node */
} Ping;

/* An Echo for each address of each link. */
GArray *ping_links(Nemesis *nemesis, const Ping *ping, GError **error);

/* Whether the pod that a fault hit is still there. */
gboolean ping_finds_pod(const NetEffect *net);

/* "n1 -> n2" */
char *echo_link_name(const Nemesis *nemesis, const Echo *echo);
