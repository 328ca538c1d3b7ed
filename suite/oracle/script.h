/* Lists of statements, read from SQL scripts and from sqllogictest files. */
#pragma once

#include <glib.h>

enum { SCRIPT_MAX_BYTES = 64 << 20 };

typedef struct {
    char *sql;
    char *input; /* the rows of a COPY FROM STDIN, or NULL */
    int line;
    gboolean unordered; /* its rows may come in any order, whatever it says */
} Statement;

typedef struct {
    char *name;
    GPtrArray *statements;
} Script;

Script *script_new(const char *name);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

/* Takes `sql`. */
Statement *script_add(Script *script, char *sql, int line);

/* As psql reads it, with COPY's rows in line; but backslash commands are refused. */
Script *script_parse(const char *name, const char *text, GError **error);

/* Keeps the SQL of the records that apply to PostgreSQL. The answers in the file are ignored. */
Script *script_parse_sqllogictest(const char *name, const char *text, GError **error);

/* The text that script_parse reads back. */
char *script_print(const Script *script);
