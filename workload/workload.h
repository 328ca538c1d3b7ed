/* Clients that write histories. The ledger runs in every lab; another workload runs beside it. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

/* The schema that holds every table of a lab's workloads. */
#define WORKLOAD_SCHEMA "pglab"

/* Appends a line, given without its newline, to a file of the run directory. */
typedef void (*WorkloadSink)(const char *file, const char *line, size_t length);

/* One node's share of a workload. Its strings last until `stop` has finished. */
typedef struct {
    const char *node;
    int index, count;     /* which of how many nodes this is */
    const char *conninfo; /* reaches the primary, by the run's route; sets no startup options */
    const char *schema;   /* a plain lower-case identifier */
    const char *server_sql, *timeline_sql; /* expressions that say who answered */
    guint32 seed;
    json_t *options; /* the scenario's `workload` map, with the command line's flags applied */
    WorkloadSink sink;

    /* The conninfo of this node's own instance at present, or NULL. */
    const char *(*local_conninfo)(void);
} WorkloadPlace;

typedef struct {
    const char *name;
    const char *summary;
    const char *const *option_keys; /* NULL-ended */

    /* Refuses bad options, before deployment. */
    gboolean (*check)(json_t *options, GError **error);

    /* The statements that make its tables in `schema`, which exists. */
    char *(*setup_sql)(const char *schema, json_t *options);

    /* Starts clients on the main loop, and adds their names to the array `clients`. */
    gpointer (*start)(const WorkloadPlace *place, json_t *clients);

    /* Starts nothing new, records what is still unanswered after a short grace as unknown, frees
     * the clients, and calls `done`. */
    void (*stop)(gpointer running, void (*done)(gpointer data), gpointer data);

    /* Optional: once every node has stopped, reads the final state through place->conninfo, which
     * then names the final primary, and calls `done`. A failure shows in the history. */
    void (*final_read)(const WorkloadPlace *place, void (*done)(gpointer data), gpointer data);
} Workload;

/* NULL-ended; the first is the ledger. */
extern const Workload *const workload_table[];
extern const Workload workload_ledger;

const Workload *workload_find(const char *name, GError **error);
