/* A scenario's own SQL, and the answer that it expects: what `sql` and `wait: {until: ...}` share.
 */
#pragma once

#include "nemesis/roles.h"

#define QUERY_KEYS "run", "as", "database", "expect", "timeout"

/* It borrows from its step. */
typedef struct {
    const char *statement, *database;
    gboolean superuser;
    const Yaml *expect; /* or NULL */
    Micros timeout;
} Query;

/* Reads QUERY_KEYS. For the superuser it seals the site. */
gboolean query_read(Deployment *deployment, const Yaml *args, Query *query, GError **error);

/* Its conninfo, without a host. */
char *query_account(const Deployment *deployment, const Query *query);

/* Its statement, for a condition. The checker learns of none of those, and would blame the stack
 * for what one changed. */
char *query_read_only(const Query *query);

/* The rows, as node_sql gives them. */
json_t *query_run(Deployment *deployment, const Query *query, Node *node, GError **error);

/* NULL if the rows are the expected ones; else "gave ..., not ...". `expect` is a value, or a list
 * of rows of which each is a value or a list of them. */
char *query_mismatch(const Yaml *expect, const json_t *rows);

/* The `until` of a wait, which has `node` besides. Its statement can change nothing. */
gboolean query_check_condition(Nemesis *nemesis, const Yaml *args, GError **error);
gboolean query_condition_holds(Nemesis *nemesis, const Yaml *args, GError **why_not);
