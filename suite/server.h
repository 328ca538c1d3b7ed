/* What a target says of itself, and whether it keeps a session's state. */
#pragma once

#include "suite/target.h"

#define SERVER_TIMEOUT SECONDS(60)

typedef struct {
    char *version; /* as it is shown: "15.18 (Debian 15.18-0+deb12u1)" */
    char *release; /* "15.18" or "19beta2" */
    int version_num, major;
    char *user, *database;
    gboolean superuser, read_only, session_checked;
    int free_connections, max_prepared;
    char *odd_settings;  /* those that bear on test output and are not at their defaults; or NULL */
    char *session_fault; /* how it failed to keep session state; or NULL */
} Server;

/* Fails only if it cannot connect. What the server will not tell is left at zero. */
Server *server_inspect(const Target *target, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

/* Replaces a connection that the server has ended, if it gives another. Poolers end them at will,
 * and some servers do for a statement that they do not know. */
void server_reconnect(Pq **pq, const Target *target);

/* A query's first value; NULL if there is none or it fails. */
char *server_value(Pq *pq, const char *sql, const char *const *params);

/* Runs `format` with each %s replaced by the next of `names` as a quoted identifier. */
gboolean server_run(Pq *pq, const char *format, const char *const *names, GError **error);

/* `text` between two of `quote`, with those inside doubled. */
char *server_quote(const char *text, char quote);
