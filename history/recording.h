/* All that a run directory holds, in today's terms: pg-ha-lab's directories and those of earlier
 * releases are converted as they are loaded, so that nothing after this knows of them. */
#pragma once

#include "history/events.h"
#include "history/ledger/dump.h"
#include "history/run_info.h"

enum { MOST_INSTANCES = 64 };

/* A database node, at the end. */
typedef struct {
    const char *name;
    const Event *dumped, *failed; /* its `dump` and `dump_failed` events, if any */
    const Dump *dump;
} DumpedNode;

typedef struct {
    Arena *arena; /* owns all of it */
    const char *dir;
    RunInfo info;
    gboolean info_lost;  /* there should be a run.json */
    gboolean final_only; /* only the final state was dumped, and not each instance */
    Events events;
    Ledger *ledger;
    GPtrArray *silent_files; /* histories that should have a record, and have none */
    const Dump *final;
    const Dump *restored; /* from the WAL archive, if there was one */
    GArray *instances;    /* DumpedNode */
} Recording;

/* Fails only if `run_dir` is no run directory or cannot be read. Damage is counted. */
gboolean recording_read(Recording *recording, const char *run_dir, Arena *arena, GError **error);

/* The two conversions, of a recording whose dumps have been read. */
void recording_from_pg_ha_lab(Recording *recording);
void recording_from_first_release(Recording *recording);

/* Of `pglab watch`: gives its servers the names of their nodes. See history/postmasters.h. */
void recording_from_outside(Recording *recording);
