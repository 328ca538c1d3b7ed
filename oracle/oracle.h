/* pglab oracle: puts the same questions to a target and to a real PostgreSQL, and scores the
 * target. The oracle is asked before and after the target, each time in a fresh database, and an
 * item on which it disagrees with itself is dropped. */
#pragma once

#include "oracle/side.h"
#include "suite/results.h"

/* NULL and 0 are the defaults. */
typedef struct {
    char *url, *target_bindir; /* with neither, the target is a second oracle */
    char *oracle_url, *bindir;
    int major;
    Micros timeout; /* for one answer */
    char *schema;   /* "gate" or a file, loaded into each fresh database */
    char *icu_locale, *time_zone;
    char *lists;
    char *corpus;
    char *format; /* diff */
    char *out;    /* record, gen, reduce and reference */
    int port;     /* record */
    char *judge;  /* gen */
    int seed, queries;
    char **parts;   /* client */
    gboolean check; /* reference */
    gboolean all;   /* also what runs only when it is asked for */
    char *ratchet;
    Restarter restart;   /* of the target */
    gboolean disposable; /* nothing matters on the servers that were given */
} OracleOptions;

typedef struct {
    const OracleOptions *options;
    Results *results;
    Side *target, *real; /* once oracle_connect has succeeded */
    gboolean lending;    /* oracle_open has succeeded too */
    gboolean refusing;   /* the target gave no database for its last turn */
    Postgres *programs;  /* see oracle_programs */
    Script *schema;
    const Answers *model;          /* for the next Turn */
    gboolean unreachable;          /* the target could not be started or connected to */
    int exclusions[EXCLUSION_END]; /* how many items each was used in */
    int unstable, diffs, same_errors;
    GHashTable *kinds;  /* of difference, that have had a diff made */
    GHashTable *extras; /* items that only the target had, and that have been judged */
    json_t *efforts;    /* see oracle_effort */
    json_t *digests; /* if not NULL, gets the SHA-256 of the oracle's answer to each scored item */
    int ratchet;     /* once it has been applied: 1 if it held, -1 if a number fell */
} Oracle;

Oracle *oracle_new(const OracleOptions *options, Results *results);

/* Stops what was started, and leaves the other servers as they were found. */
void oracle_free(Oracle *oracle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Oracle, oracle_free)

/* Starts or reaches both servers, unless that is done. Verbs read their input first. */
gboolean oracle_connect(Oracle *oracle, GError **error);

/* The same, and settles what database they lend. */
gboolean oracle_open(Oracle *oracle, GError **error);

/* The target alone, for the caller to free. */
Side *oracle_reach_target(Oracle *oracle, GError **error);

/* Starts the oracle alone, likewise. With a `target`, it has that one's major and role. */
Side *oracle_start_real(Oracle *oracle, const Side *target, GError **error);

/* psql, pg_dump and the rest, of the oracle's major. Borrowed. */
const Postgres *oracle_programs(Oracle *oracle, GError **error);

/* "gate" or a file. */
Script *oracle_read_schema(const char *name, GError **error);

/* One server's turn. `only`, if not NULL, holds the names of the answers that are wanted. */
typedef struct {
    Oracle *oracle;
    Side *side;
    GHashTable *only;
    Answers *answers;
    const Answers *model; /* in the target's turn of a comparison, the oracle's; else NULL */
} Turn;

/* What the server does wrong goes into its answers; an error is pglab's own trouble. */
typedef gboolean (*Asker)(Turn *turn, gpointer data, GError **error);

typedef struct {
    const char *level, *name;
    Asker ask;
    gpointer data;
    const Script *schema; /* in place of the oracle's */
    const char *folder;   /* of the client whose lists apply, and then: */
    const char *client;
    gboolean whole_server; /* all that is new on a disposable server after a turn is the suite's */
} Suite;

/* Takes a turn in a fresh database. A target that cannot give one is a finding, and an error. One
 * that stops answering is restarted if that can be done, and takes the turn again without the
 * statement at fault. */
Answers *oracle_ask(Oracle *oracle, const Suite *suite, Side *side, GHashTable *only,
                    GError **error);

/* Such a turn with every item, which counts as the side's usage. */
Answers *oracle_ask_all(Oracle *oracle, const Suite *suite, Side *side, GError **error);

/* Refuses a suite that acts on the whole server, unless both servers are disposable. */
gboolean oracle_check_disposable(const Oracle *oracle, GError **error);

/* Asks, judges, and adds to the results. */
gboolean oracle_compare(Oracle *oracle, const Suite *suite, GError **error);

/* The same for tests that judge themselves, whose answer is ANSWER_PASSED or else says what went
 * wrong. Only those that the target does not pass are put to the oracle. */
gboolean oracle_confirm(Oracle *oracle, const Suite *suite, GError **error);

/* Records a fault of the target's that ended its turn before it began. */
void oracle_blame(Oracle *oracle, const Suite *suite, const char *item, const GError *fault);

/* What the suite has cost so far: "seconds", and the usage of "target" and "oracle". Borrowed. */
json_t *oracle_effort(Oracle *oracle, const char *level, const char *name);

/* Counts the time since `start` as spent on the suite. */
void oracle_spent(Oracle *oracle, const Suite *suite, Micros start);
