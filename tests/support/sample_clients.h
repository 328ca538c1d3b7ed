/* The probes of three nodes, at the real ones' pace, against a cluster whose conduct a test states.
 */
#pragma once

#include "tests/support/sample_run.h"

typedef enum {
    ACKS,
    ACKS_IN_VAIN, /* and the row is erased */
    HANGS,
    REFUSES,   /* connections */
    DISK_FULL, /* writes fail */
    NO_ROOM,   /* all of max_connections are taken */
    FROZEN,    /* the client itself tries nothing */
} Conduct;

typedef enum { ALL_CLIENTS, OPEN_CLIENTS, NEW_CLIENTS } WhichClients;

/* From `from` to `to`, or for good with 0. The last rule that fits a try decides it; with none, n1
 * acks. Server N acks on timeline N. */
typedef struct {
    double from, to;
    Conduct conduct;
    int server;
    const char *nodes; /* such as "n2 n3"; NULL for all */
    WhichClients clients;
    double but; /* the share of tries that it does not fit */
} ConductRule;

void sample_clients_follow(Sample *sample, double until, const ConductRule *rules, size_t count);

#define sample_clients(sample, until, ...)                             \
    sample_clients_follow(sample, until, (ConductRule[]){__VA_ARGS__}, \
                          G_N_ELEMENTS(((ConductRule[]){__VA_ARGS__})))
