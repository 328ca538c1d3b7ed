/* Queries of pglab's own to a server under test, which may refuse any. */
#pragma once

#include "suite/target.h"

#define SERVER_TIMEOUT SECONDS(60)

/* Replaces a connection that the server has ended, if it gives another. Poolers end them at will,
 * and some servers do for a statement that they do not know. */
void server_reconnect(Pq **pq, const Target *target);

/* A query's first value; NULL if there is none or it fails. */
char *server_value(Pq *pq, const char *sql, const char *const *params);

/* Runs `format` with each %s replaced by the next of `names` as a quoted identifier. */
gboolean server_run(Pq *pq, const char *format, const char *const *names, GError **error);

/* `text` between two of `quote`, with those inside doubled. */
char *server_quote(const char *text, char quote);
