/* What the lab tells a client program, and what it makes of the lines that come back. */
#pragma once

#include <glib.h>

/* The conninfo as DATABASE_URL, JDBC_URL and libpq's own variables, each "NAME=value". */
char **program_environment(const char *conninfo);

typedef enum { SPEAKS_LINES, SPEAKS_PGBENCH } Speech;
extern const char *const speech_names[];

/* What one line says. */
typedef struct {
    gint64 successes, errors;
    const char *error; /* points into the line, or is static */
} Heard;

/* pgbench reports this often, with --progress=1. */
#define PGBENCH_PROGRESS_S 1

Heard program_hear(Speech speech, const char *line, gboolean on_stderr);
