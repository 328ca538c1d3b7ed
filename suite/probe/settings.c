#include "suite/probe/settings.h"

#include "common/text.h"
#include "suite/probe/probe.h"

#define PRELOAD "shared_preload_libraries"
#define NEEDS_PRELOAD "pg_stat_statements"

struct Settings {
    const SuiteRun *run;
    GHashTable *saved; /* name to value, or to NULL if the file did not have it */
    gboolean wants_library, restarted;
};

static char *stored_value(Pq *pq, const char *name) {
    return server_value(pq,
                        "SELECT setting FROM pg_file_settings WHERE lower(name) = lower($1)"
                        " AND sourcefile LIKE '%/postgresql.auto.conf' ORDER BY seqno DESC",
                        STRV(name));
}

static void save_named_in(Settings *settings, Pq *pq, char **statements) {
    g_autoptr(GRegex) alter = g_regex_new("alter\\s+system\\s+(?:re)?set\\s+\"?([\\w.]+)",
                                          G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (; *statements; statements++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(alter, *statements, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            char *name = g_match_info_fetch(match, 1);
            g_hash_table_insert(settings->saved, name, stored_value(pq, name));
        }
    }
}

Settings *settings_save(const SuiteRun *run, const GPtrArray *probes) {
    Settings *settings = g_new(Settings, 1);
    *settings = (Settings){.run = run,
                           .saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(Pq) pq = target_open(run->writer, NULL);
    for (guint i = 0; pq && i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        settings->wants_library |= g_strcmp0(probe->extension, NEEDS_PRELOAD) == 0;
        save_named_in(settings, pq, probe->setup);
        save_named_in(settings, pq, probe->probe);
        save_named_in(settings, pq, probe->validate_setup);
        save_named_in(settings, pq, probe->teardown);
    }
    /* What was not read for certain must not be "restored". */
    if (!pq || !server_run(pq, "SELECT 1", NULL, NULL))
        g_hash_table_remove_all(settings->saved);
    return settings;
}

void settings_free(Settings *settings) {
    g_hash_table_unref(settings->saved);
    g_free(settings);
}

/* ALTER SYSTEM quotes each element of these lists, so each has to be a value of its own. */
static gboolean store(Pq *pq, const char *name, const char *value, GError **error) {
    if (!value)
        return server_run(pq, "ALTER SYSTEM RESET %s", STRV(name), error);
    gboolean is_list = g_regex_match_simple(
        "_libraries$|^search_path$|^temp_tablespaces$|_directories$", name, G_REGEX_CASELESS, 0);
    g_auto(GStrv) parts = g_strsplit(value, ",", is_list ? -1 : 1);
    g_autofree char *quoted_name = server_quote(name, '"');
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "ALTER SYSTEM SET %s = %s", quoted_name, *parts ? "" : "''");
    for (char **part = parts; *part; part++) {
        char *element = is_list ? g_strstrip(g_strdelimit(*part, "\"", ' ')) : *part;
        char *literal = PQescapeLiteral(pq_raw(pq), element, strlen(element));
        g_string_append_printf(sql, "%s%s", part == parts ? "" : ", ", literal);
        PQfreemem(literal);
    }
    return pq_query(pq, sql->str, NULL, SERVER_TIMEOUT, error) != NULL;
}

gboolean settings_preload(Settings *settings, GError **error) {
    const SuiteRun *run = settings->run;
    if (!settings->wants_library || !run->restart.run)
        return TRUE;
    g_autoptr(Pq) pq = target_open(run->writer, error);
    if (!pq)
        return FALSE;
    /* A server that is told to load what it lacks does not start. */
    g_autofree char *wanted =
        server_value(pq,
                     "SELECT concat_ws(', ', nullif(loaded, ''), name)"
                     " FROM pg_available_extensions, current_setting('" PRELOAD "') loaded"
                     " WHERE name = $1 AND strpos(loaded, name) = 0",
                     STRV(NEEDS_PRELOAD));
    if (!wanted)
        return TRUE;
    g_hash_table_insert(settings->saved, g_strdup(PRELOAD), stored_value(pq, PRELOAD));
    settings->restarted = store(pq, PRELOAD, wanted, error);
    g_clear_pointer(&pq, pq_close);
    return settings->restarted &&
           restart_now(&run->restart, run->writer, "to load " NEEDS_PRELOAD, error);
}

gboolean settings_restore(Settings *settings, GError **error) {
    if (!g_hash_table_size(settings->saved))
        return TRUE;
    g_autoptr(Pq) pq = target_wait(settings->run->writer, SERVER_TIMEOUT, error)
                           ? target_open(settings->run->writer, error)
                           : NULL;
    gboolean ok = pq != NULL;
    GHashTableIter iter;
    gpointer name = NULL;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, settings->saved);
         ok && g_hash_table_iter_next(&iter, &name, &value);) {
        g_autofree char *now = stored_value(pq, name);
        ok = g_strcmp0(now, value) == 0 || (store(pq, name, value, error) &&
                                            server_run(pq, "SELECT pg_reload_conf()", NULL, error));
    }
    g_clear_pointer(&pq, pq_close);
    return ok && (!settings->restarted ||
                  restart_now(&settings->run->restart, settings->run->writer, "as it was", error));
}
