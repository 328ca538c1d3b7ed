/* A run's recording, with what follows from it at once and how far each part can be trusted. */
#pragma once

#include "checker/faults.h"
#include "checker/ledger/reigns.h"
#include "checker/spans.h"
#include "history/load.h"
#include "history/recording.h"

typedef struct {
    Arena *arena;
    Recording recording;
    /* The parts of it that everything needs. */
    const RunInfo *info;
    const Events *events;
    const Ledger *ledger;
    const Dump *final;
    const GArray *instances; /* DumpedNode */
    const GArray *loads;     /* LoadLog */
    gboolean outside; /* `pglab watch` made it, which does not know when a fault came or went */

    GArray *faults, *reigns;
    const char **server_nodes; /* each server's node, or NULL */
    const char *final_doubt;   /* why a row's absence from `final` proves nothing, or NULL */
    const RecoveryWait *wait;  /* the wait after the last heal, if it ran to its end */

    /* The first of the scenario's own statements that names the clients' tables, or NULL. */
    const TimedFault *sql_on_tables;
    gboolean absence_proves_nothing; /* against the stack: for that, or for `final_doubt` */

    const TimedFault *first_fault; /* NULL if there is none */
    Micros start, end;             /* of the clients' work */
    Micros origin;                 /* the first fault, or else the start */
    Micros last_heal;              /* TIME_NEVER if there is no fault, or one stayed */
    GHashTable *frozen;            /* see evidence_frozen */
    Spans faulty;                  /* when any fault was in force */
} Evidence;

Evidence *evidence_load(const char *run_dir, GError **error);
void evidence_free(Evidence *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* A server's node if it is known, or else its address. */
const char *evidence_server_name(const Evidence *run, guint16 server);

/* Whether two servers are on one node: a pod that is replaced gets a new address. */
gboolean evidence_same_node(const Evidence *run, guint16 a, guint16 b);

/* The event of the dump that is the final state, or NULL. */
const Event *evidence_final_dump(const Evidence *run);

/* Whether the file has as many rows as the event says were dumped. */
gboolean evidence_dump_is_whole(const Dump *dump, const Event *dumped);

/* What the node's instance last said of itself up to `time`; NULL if nothing. */
const InstanceState *evidence_state_at(const Evidence *run, const char *node, Micros time);

/* The same for what the stack said. */
const ClaimEvent *evidence_claim_at(const Evidence *run, Micros time);

/* Whether the fault lasted until every timer of the stack had run. */
gboolean evidence_outlasts_timers(const Evidence *run, const TimedFault *fault);

/* The last fault that began before `time` and did more than set the stage, or NULL. */
const TimedFault *evidence_last_struck(const Evidence *run, Micros time);

/* Whether commits waited for a standby before the first fault. */
gboolean evidence_began_synchronous(const Evidence *run);

/* Whether they never did: a step can make a cluster synchronous. */
gboolean evidence_stayed_asynchronous(const Evidence *run);

/* Whether the error says that the server is full, where the lab's clients are its only ones. */
gboolean evidence_is_own_crowding(const Evidence *run, const char *error);

/* When faults had frozen all of the node: on kind, its clients and the lab's agent too. */
const Spans *evidence_frozen(const Evidence *run, const char *node);

/* Whether the final state has the write, or cannot show that the stack lost it. */
SCAN_INLINE gboolean evidence_kept(const Evidence *run, const Client *client, const Write *write) {
    size_t index = write - (const Write *)(void *)client->writes->data;
    return run->absence_proves_nothing || run->final->copies[client->first_write + index];
}
