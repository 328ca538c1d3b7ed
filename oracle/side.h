/* One of the two servers, and the empty database that it lends for each turn. */
#pragma once

#include "common/process.h"
#include "oracle/session.h"
#include "oracle/usage.h"
#include "suite/footprint.h"
#include "suite/restart.h"
#include "suite/scratch.h"

/* What both servers are set up with. The strings are borrowed. */
typedef struct {
    Micros timeout; /* for one answer */
    const char *time_zone;
    const char *icu_locale; /* of their databases; NULL for C */
} SideSetup;

typedef struct {
    const char *title; /* "target" or "oracle" */
    Scratch *scratch;  /* if pglab started it */
    Target *home;      /* as it was given */
    SideSetup setup;
    char *host; /* that libpq reached */
    Usage *usage;
    char *version;
    int major;
    gboolean superuser, is_rupg;
    gboolean disposable; /* pglab started it, or the user says so */
    char *first_role;    /* the role that initdb made */
    const Target *lent;  /* NULL between turns */
    Access access;
    Restarter restart;
    Footprint *footprint;
    gboolean dirty; /* it has to be cleaned */
    gboolean lost;  /* it could not be */
} Side;

/* In the oracle's fixed configuration. With `like`, its role is like that one's. */
Side *side_start(const char *title, const Postgres *postgres, const Side *like, SideSetup setup,
                 GError **error);
Side *side_reach(const char *title, const Target *target, SideSetup setup, GError **error);
void side_free(Side *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

/* From now on it lends a database of this name: the home database itself if that is its name. */
void side_use(Side *side, const char *database);

/* Makes its footprint, unless that is done. */
gboolean side_survey(Side *side, GError **error);

/* Lends an empty database, in place of the one that it has lent. */
gboolean side_enter(Side *side, GError **error);

/* Between items that need nothing of each other: if the last one got no answer and left the server
 * down, restarts it, where there is a way, and lends a new database. */
gboolean side_recover(Side *side, const Answers *answers, GError **error);

/* Does nothing until an interrupt has been cleared. */
void side_leave(Side *side);

/* Runs a client program with the lent database in its PG* variables, which `spec`'s env adds to.
 * The answer is its standard output; if it fails, a broken one with its last words. */
Answer *side_run(const Side *side, const ProcessSpec *spec, Micros timeout, GError **error);
