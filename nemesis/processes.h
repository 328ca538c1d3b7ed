/* The kinds of process that a fault can name, and how each is known by its command line. */
#pragma once

#include "common/yaml.h"

typedef enum {
    PROCESS_AGENT = 1 << 0,
    PROCESS_STORE = 1 << 1,
    PROCESS_ROUTER = 1 << 2,
    PROCESS_REPOSITORY = 1 << 3, /* the WAL archive's server */
    PROCESS_POSTMASTER = 1 << 4,
    PROCESS_WALSENDER = 1 << 5,
    PROCESS_WALRECEIVER = 1 << 6,
    PROCESS_STARTUP = 1 << 7,
    PROCESS_CHECKPOINTER = 1 << 8,
    PROCESS_WALWRITER = 1 << 9,
    PROCESS_BGWRITER = 1 << 10,
    PROCESS_ARCHIVER = 1 << 11,
    PROCESS_AUTOVACUUM = 1 << 12,
    PROCESS_BACKEND = 1 << 13, /* a client's */
    PROCESS_WORKER = 1 << 14,  /* any other of PostgreSQL's */
    PROCESS_OTHER = 1 << 15,

    PROCESS_POSTGRES = PROCESS_OTHER - PROCESS_POSTMASTER,
    PROCESS_ALL = 2 * PROCESS_OTHER - 1,
} ProcessKind;

/* One name or a list of names. A NULL node leaves *kinds as it is. */
gboolean process_kinds_read(const Yaml *words, guint *kinds, GError **error);

/* "agent and walsender" */
char *process_kinds_text(guint kinds);

/* The kinds that a command line is of. `agent` and `store` are the stack's patterns, or NULL. */
guint process_classify(const char *command, const GRegex *agent, const GRegex *store);
