/* Lists of statements, and reading them from SQL scripts. */
#pragma once

#include <glib.h>

enum { SCRIPT_MAX_BYTES = 64 << 20 };

typedef enum { EXPECT_EITHER, EXPECT_SUCCESS, EXPECT_ERROR } Expectation;

typedef struct {
    char *sql;
    char *input; /* the rows of a COPY FROM STDIN, or NULL */
    int line;
    gboolean unordered; /* its rows may come in any order, whatever it says */
    /* From a sqllogictest file: */
    char *id;             /* in place of the script's name and the line; or NULL */
    const char *unusable; /* why it cannot be asked; or NULL */
    Expectation expected;
    guint connection;
    gboolean reconnects; /* all connections are closed before it */
} Statement;

typedef struct {
    char *name;
    GPtrArray *statements;
    guint last_connection;
    guint foreign; /* records that say that they are not for PostgreSQL */
} Script;

Script *script_new(const char *name);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

/* Takes `sql`. */
Statement *script_add(Script *script, char *sql, int line);

/* As psql reads it, with COPY's rows in line; but backslash commands are refused, other than the
 * two that pg_dump writes. */
Script *script_parse(const char *name, const char *text, GError **error);

/* As the reports name it. */
char *script_item_name(const Script *script, const Statement *statement, gboolean binary);

/* The text that script_parse reads back. */
char *script_print(const Script *script);
