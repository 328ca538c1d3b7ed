/* The verbs by name, and running one from its arguments to its finished results. */
#pragma once

#include "oracle/verbs/verbs.h"

typedef enum {
    VERB_APART, /* `report` does not run it */
    VERB_REPORTED,
    VERB_ON_REQUEST, /* `report` runs it by name, or with --all */
    VERB_NO_TARGET,  /* it is about the oracle, and needs no server under test */
} VerbKind;

typedef struct {
    const char *name, *arguments, *summary;
    int least, most;
    Verb *run;
    VerbKind kind;
} VerbRow;

/* Ends with a row of zeros. */
extern const VerbRow verb_table[];

const VerbRow *verb_find(const char *name, GError **error);

/* Fails only for bad input. All other trouble is recorded as something that could not run. */
gboolean verb_run(const VerbRow *verb, Oracle *oracle, const char *const *arguments,
                  GError **error);
