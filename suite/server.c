#include "suite/server.h"

void server_reconnect(Pq **pq, const Target *target) {
    gboolean ended = !pq_idle(*pq) && PQtransactionStatus(pq_raw(*pq)) != PQTRANS_ACTIVE;
    Pq *again = ended ? target_open(target, NULL) : NULL;
    if (again) {
        pq_close(*pq);
        *pq = again;
    }
}

char *server_value(Pq *pq, const char *sql, const char *const *params) {
    const PGresult *rows = pq_query(pq, sql, params, SERVER_TIMEOUT, NULL);
    return rows && PQntuples(rows) && PQnfields(rows) && !PQgetisnull(rows, 0, 0)
               ? g_strdup(PQgetvalue(rows, 0, 0))
               : NULL;
}

char *server_quote(const char *text, char quote) {
    GString *out = g_string_append_c(g_string_new(NULL), quote);
    for (; *text; text++) {
        if (*text == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *text);
    }
    return g_string_free(g_string_append_c(out, quote), FALSE);
}

gboolean server_run(Pq *pq, const char *format, const char *const *names, GError **error) {
    g_auto(GStrv) parts = g_strsplit(format, "%s", -1);
    g_autoptr(GString) sql = g_string_new(parts[0]);
    for (guint i = 1; parts[i]; i++) {
        g_autofree char *name = server_quote(names[i - 1], '"');
        g_string_append_printf(sql, "%s%s", name, parts[i]);
    }
    return pq_query(pq, sql->str, NULL, SERVER_TIMEOUT, error) != NULL;
}
