/* A server under test: how to reach it, with its password kept out of argv and out of reports. */
#pragma once

#include "common/pq.h"

typedef struct Target Target;

/* From a URL or a key=value string, with libpq's defaults and environment filled in. An error never
 * quotes the text. */
Target *target_parse(const char *url, GError **error);

/* A copy with one libpq keyword ("dbname", "port") changed, or removed if `value` is NULL. */
Target *target_with(const Target *target, const char *keyword, const char *value);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* A keyword's value, or NULL. "user", "dbname" and "port" are always there. */
const char *target_get(const Target *target, const char *keyword);

/* For pq_connect. It holds the password. */
const char *target_conninfo(const Target *target);

/* "user@host:port/dbname", for people. */
const char *target_label(const Target *target);

/* PG* variables for a ProcessSpec's env, which set or unset all that libpq reads. */
char **target_env(const Target *target);

Pq *target_open(const Target *target, GError **error);

/* Waits until the server answers a query. */
gboolean target_wait(const Target *target, Micros timeout, GError **error);

/* The same, and gives the session in which it answered. */
Pq *target_await(const Target *target, Micros timeout, GError **error);

/* `text` without passwords, as suite/password.h finds them; those of the targets parsed so far are
 * known. Reports pass all text through it. */
char *target_redact(const char *text);

/* Blanks, in the process list, each argument that holds a password. argv gets copies. */
void target_hide_arguments(int argc, char **argv);
