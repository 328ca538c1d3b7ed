/* A workload: its tables, its clients, and its read of the final state. A run has a list of them,
 * of which the first is the ledger. */
#pragma once

#include "history/event.h"

/* The schema that holds every table of a lab's workloads. */
#define WORKLOAD_SCHEMA "pglab"

/* Appends a line, given without its newline, to a file of the run directory: "FOLDER/NAME". */
typedef void (*WorkloadSink)(const char *file, const char *line, size_t length);

/* How a try to connect and write ended. */
typedef enum {
    TRY_FAILED,
    TRY_ACKED,
    TRY_NO_SLOT, /* too many connections, which are the lab's own */
} TryResult;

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

    /* How the ledger keeps the runner informed: of each clean ack, and of each try of the probe
     * that writes on new connections. Either may be NULL. */
    void (*acked)(const char *server, gint64 timeline, Micros called);
    void (*tried)(TryResult result, Micros called);
} WorkloadPlace;

/* Gets who answered a final read and with how many rows, or else why it failed. A workload that
 * says this in its own files gives NULL for both. */
typedef void (*FinalReadDone)(const InstanceState *found, const char *failure, gpointer data);

typedef struct {
    const char *name;
    const char *summary;
    const char *const *option_keys; /* NULL-ended */

    /* Refuses bad options, before deployment. */
    gboolean (*check)(json_t *options, GError **error);

    /* The statements that make its tables in `schema`, which exists. */
    char *(*setup_sql)(const char *schema, json_t *options);

    /* Optional: a query that instances answer alike once they have caught up with each other. */
    char *(*digest_sql)(const char *schema);

    /* Starts clients on the main loop, and adds their names to the array `clients`. */
    gpointer (*start)(const WorkloadPlace *place, json_t *clients);

    /* Starts nothing new, records what is still unanswered after a short grace as unknown, frees
     * the clients, and calls `done`. */
    void (*stop)(gpointer running, void (*done)(gpointer data), gpointer data);

    /* Once every node has stopped, reads the final state through place->conninfo. The first
     * workload of a run reads every instance, into WORKLOAD_DUMP_FILE, and its answers decide
     * which is the final primary. The others read that one. */
    void (*final_read)(const WorkloadPlace *place, FinalReadDone done, gpointer data);

    /* Optional: at the very end, in the runner, joins what the nodes wrote. */
    gboolean (*gather)(const char *run_dir, GError **error);
} Workload;

/* With a node's name. */
#define WORKLOAD_DUMP_FILE "final/%s.txt"

/* NULL-ended; the first is the ledger. */
extern const Workload *const workload_table[];
extern const Workload workload_ledger;

const Workload *workload_find(const char *name, GError **error);

/* The workload that checked options name. */
const Workload *workload_of(const json_t *options);
