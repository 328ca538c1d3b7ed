/* The defects that can be planted in the failover manager, one at a time. */
#pragma once

#include "common/yaml.h"

/* Where the manager goes wrong. keeper.c and monitor.c ask for each where it applies. */
typedef enum {
    FLAW_NONE,

    /* In a failover. */
    FLAW_STALE_STANDBY,
    FLAW_PROMOTES_TWO,
    FLAW_NEVER_PROMOTES,
    FLAW_HANGS,       /* for `lasts`, before it promotes */
    FLAW_FENCES_LATE, /* by `lasts` */
    FLAW_DROPS_SYNC,  /* once it has been cut off for `after` */
    FLAW_CRASHES,

    /* When the old primary is back. */
    FLAW_NEVER_REJOINS,
    FLAW_SKIPS_REWIND,
    FLAW_RETURNS_AS_PRIMARY, /* for `lasts` */
    FLAW_FAILS_BACK,         /* no sooner than `after` its loss */

    /* In a relapse, which begins `after` any lost node is heard again, and `lasts` so long. */
    FLAW_NEEDLESS_FAILOVER,
    FLAW_DEMOTES,
    FLAW_READ_ONLY,
    FLAW_PRIMARY_SQL,
    FLAW_STANDBY_SQL,
} Flaw;

typedef struct {
    const char *name;
    Flaw flaw;
    const char *begin_sql, *end_sql; /* of a relapse */
} DefectKind;

typedef struct {
    const DefectKind *kind;
    Micros after, lasts;
} Defect;

#define DEFECT_KEYS "defect", "after", "lasts"

/* Reads those keys. Without `lasts`, a defect lasts for good. */
gboolean defect_read(const Yaml *map, Defect *defect, GError **error);
