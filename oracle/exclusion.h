/* The closed list of what a server may answer differently from PostgreSQL, numbered as in section
 * 5.3 of rupg's specification. Nothing else is ever left out of a comparison. */
#pragma once

#include <glib.h>

typedef enum {
    EXCLUDE_NOTHING,
    EXCLUDE_PLANS,
    EXCLUDE_OIDS,
    EXCLUDE_COUNTERS,
    EXCLUDE_ROW_IDENTITY,
    EXCLUDE_SIZES,
    EXCLUDE_C_FUNCTIONS,
    EXCLUDE_PHYSICAL_REPLICATION,
    EXCLUDE_DATA_DIRECTORY,
    EXCLUDE_TIME,
    EXCLUDE_PLATFORM,
    EXCLUDE_INTERNALS,
    EXCLUDE_VERSION_SUFFIX,
    EXCLUDE_PROCESS_ID,
    EXCLUDE_LOG,
    EXCLUDE_PATHS,
    EXCLUSION_END,
} Exclusion;

/* A bit for each exclusion. */
typedef guint32 Exclusions;

/* OIDs from here on are given out by initdb and later, so they differ between installations. */
enum { FIRST_VARYING_OID = 12000, FIRST_USER_OID = 16384 };

const char *exclusion_name(Exclusion exclusion);

/* The exclusion that keeps the whole statement from being sent, if any. */
Exclusion exclusion_of_statement(const char *sql);

typedef struct {
    const char *name;
    guint32 table, type;
    int number; /* in its table */
} Column;

typedef struct ColumnRule ColumnRule;

/* The rule for a column of this statement's result, or NULL. */
const ColumnRule *exclusion_rule(const char *sql, const Column *column);

/* Replaces what is excluded in `value` by the exclusion's number in angle brackets. `rule` may be
 * NULL. Returns the exclusions that changed it. */
Exclusions exclusion_mask(const ColumnRule *rule, const char *sql, gboolean binary, GString *value);

/* Whether even a NULL in the column is excluded. */
gboolean exclusion_covers_null(const ColumnRule *rule);
