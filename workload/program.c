#include "workload/program.h"

#include <math.h>

#include "common/pq.h"
#include "common/text.h"

const char *const speech_names[] = {"lines", "pgbench", NULL};

/* "HOST:PORT,HOST:PORT/DATABASE". A lab's servers share one port. */
static char *place_of(const PQconninfoOption *options) {
    GString *place = g_string_new(NULL);
    g_auto(GStrv) hosts = g_strsplit(pq_option(options, "host"), ",", -1);
    for (char **host = hosts; *host; host++)
        g_string_append_printf(place, "%s%s:%s", place->len ? "," : "", *host,
                               pq_option(options, "port"));
    g_string_append_c(place, '/');
    g_string_append_uri_escaped(place, pq_option(options, "dbname"), NULL, FALSE);
    return g_string_free(place, FALSE);
}

static void add_parameter(GString *url, const char *name, const char *value) {
    if (!*value)
        return;
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, NULL, FALSE);
}

char **program_environment(const char *conninfo) {
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    char **env = g_new0(char *, 1);
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val && option->envvar)
            env = g_environ_setenv(env, option->envvar, option->val, TRUE);

    g_autofree char *place = place_of(options);
    g_autoptr(GString) url = g_string_new("postgresql://");
    g_string_append_uri_escaped(url, pq_option(options, "user"), NULL, FALSE);
    g_string_append_printf(url, "@%s", place);
    /* Only those that other drivers than libpq know too. */
    for (const char *const *key =
             STRV("password", "sslmode", "target_session_attrs", "connect_timeout");
         *key; key++)
        add_parameter(url, *key, pq_option(options, *key));

    g_autoptr(GString) jdbc = g_string_append(g_string_new("jdbc:postgresql://"), place);
    for (const char *const *key = STRV("user", "password", "sslmode"); *key; key++)
        add_parameter(jdbc, *key, pq_option(options, *key));
    add_parameter(jdbc, "targetServerType",
                  *pq_option(options, "target_session_attrs") ? "primary" : "");
    add_parameter(jdbc, "connectTimeout", pq_option(options, "connect_timeout"));
    PQconninfoFree(options);
    return g_environ_setenv(g_environ_setenv(env, "DATABASE_URL", url->str, TRUE), "JDBC_URL",
                            jdbc->str, TRUE);
}

/* The number before `unit`, which follows ", "; or 0. */
static double number_before(const char *line, const char *unit) {
    const char *end = strstr(line, unit);
    const char *comma = end ? g_strrstr_len(line, end - line, ", ") : NULL;
    double number = comma ? g_ascii_strtod(comma + 2, NULL) : 0;
    return number > 0 && number < G_MAXINT ? number : 0;
}

static Heard hear_pgbench(const char *line) {
    static const char prefix[] = "pgbench: error: ";
    if (g_str_has_prefix(line, "progress: "))
        return (Heard){(gint64)ceil(number_before(line, " tps,") * PGBENCH_PROGRESS_S - 0.5),
                       (gint64)number_before(line, " failed"),
                       "a serialization failure or a deadlock"};
    /* These only follow the error that says why. */
    if (!g_str_has_prefix(line, prefix) || strstr(line, "Run was aborted") ||
        strstr(line, "could not create connection"))
        return (Heard){0};
    const char *server = strstr(line, ": ERROR:  ") ?: strstr(line, ": FATAL:  ");
    return (Heard){0, 1, server ? server + strlen(": ") : line + strlen(prefix)};
}

Heard program_hear(Speech speech, const char *line, gboolean on_stderr) {
    if (speech == SPEAKS_PGBENCH)
        return hear_pgbench(line);
    /* What is indented goes on with the line before, as a stack trace does. */
    if (!*line || g_ascii_isspace(*line) || g_str_has_prefix(line, "Traceback (most recent") ||
        g_str_has_prefix(line, "Caused by: "))
        return (Heard){0};
    return on_stderr ? (Heard){0, 1, line} : (Heard){1, 0, NULL};
}
