/* Everything that a run directory says, loaded, with how far each part can be trusted. */
#pragma once

#include "checker/ledger/faults.h"
#include "checker/ledger/reigns.h"
#include "checker/ledger/spans.h"
#include "history/ledger/dump.h"

/* A database node of a run of ours. */
typedef struct {
    const char *name;
    const RawEvent *dumped, *failed; /* its `dump` and `dump_failed` events, if any */
    const Dump *dump;
    gboolean dump_whole;
} Instance;

typedef struct {
    char *dir;
    json_t *meta;  /* run.json; NULL in pg-ha-lab's directories */
    gboolean ours; /* of format 1, even if run.json is lost */
    Events events;
    Ledger *ledger;
    GArray *faults, *reigns;
    GArray *instances;
    GPtrArray *dumps;
    const Dump *final;
    char *final_doubt; /* why a row's absence from `final` proves nothing, or NULL */
    gboolean waited;   /* the wait after the last heal ran to its end */
    const char **server_nodes;

    const Fault *first_fault; /* NULL if there is none */
    Micros start, end;        /* of the clients' work */
    Micros origin;            /* the first fault, or else the start */
    Micros last_heal;         /* TIME_NEVER if there is no fault, or one stayed */
    Spans faulty;             /* when any fault was in force */
} Evidence;

Evidence *evidence_load(const char *run_dir, GError **error);
void evidence_free(Evidence *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* A server's node if it is known, or else its address. */
const char *evidence_server_name(const Evidence *run, guint16 server);

/* Whether the final state has the write, or cannot show that it has not. */
SCAN_INLINE gboolean evidence_kept(const Evidence *run, const Client *client, const Write *write) {
    size_t index = write - (const Write *)(void *)client->writes->data;
    return run->final_doubt || run->final->copies[client->first_write + index];
}
