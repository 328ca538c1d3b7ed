/* The verbs of pglab oracle. Each adds to the oracle's results; given no arguments it runs what is
 * shipped. An ERROR_INPUT is the caller's to put right; any other means it could not run. */
#pragma once

#include "oracle/oracle.h"
#include "suite/upstream/corpus.h"

typedef gboolean Verb(Oracle *oracle, const char *const *arguments, GError **error);

Verb verb_diff, verb_record, verb_replay, verb_catalog, verb_dump, verb_pipeline, verb_gate,
    verb_client, verb_hermitage, verb_contrib, verb_regress, verb_isolation, verb_sqllogictest,
    verb_gen, verb_reduce, verb_tap, verb_report, verb_up, verb_build, verb_reference, verb_pins,
    verb_levels;

/* For the verbs themselves. */

/* Opens the oracle, finds its programs, and gives the source of their release. */
Corpus *find_source(Oracle *oracle, GError **error);

/* Whether `name` matches one of the patterns; any does if there are none. */
gboolean is_chosen(const char *const *patterns, const char *name);

/* Refuses patterns of which one matches nothing in `names`. */
gboolean check_chosen(const char *const *patterns, const char *what, const char *const *names,
                      GError **error);
