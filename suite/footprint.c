#include "suite/footprint.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "common/yaml.h"
#include "suite/server.h"

#define RUN_PREFIX "pgcompat_"
#define UPSTREAM_PREFIX "regress_"
enum { MOST_NAMED = 5, PASSES = 3 };

/* One entry of suite/data/objects.yaml. */
typedef struct {
    char *query;
    gboolean shared, data, blocks;
    GHashTable *at_first; /* key to name; NULL if the server could not list them */
} Kind;

struct Footprint {
    Target *target;
    char *id;
    GArray *kinds;
    GPtrArray *databases; /* Target: those made */
    GHashTable *expected; /* names */
    gboolean owns_database, owns_upstream;
};

static char *catalog_query(const Yaml *entry) {
    const Yaml *drop = yaml_get(entry, "drop");
    const Yaml *where = yaml_get(entry, "where");
    g_autofree char *word = drop ? server_quote(drop->text, '\'') : g_strdup("o.type");
    return g_strdup_printf(
        "SELECT c.oid, o.identity, 'DROP ' || %s || ' IF EXISTS ' || o.identity || ' CASCADE'"
        " FROM %s c, pg_identify_object(c.tableoid, c.oid, 0) o"
        " WHERE c.oid >= 16384 AND coalesce(o.schema, '') !~ '^pg_(toast_)?temp' AND %s"
        " AND NOT EXISTS (SELECT FROM pg_depend d"
        "  WHERE d.classid = c.tableoid AND d.objid = c.oid AND deptype = 'e')",
        word, yaml_get(entry, "catalog")->text, where ? where->text : "true");
}

static void clear_kind(gpointer data) {
    Kind *kind = data;
    g_free(kind->query);
    g_clear_pointer(&kind->at_first, g_hash_table_unref);
}

static Kind list_kind(Pq *pq, const Yaml *entry) {
    const Yaml *query = yaml_get(entry, "query");
    Kind kind = {query ? g_strdup(query->text) : catalog_query(entry),
                 yaml_get(entry, "shared") != NULL, yaml_get(entry, "data") != NULL,
                 yaml_get(entry, "blocks") != NULL, NULL};
    const PGresult *rows = pq_query(pq, kind.query, NULL, SERVER_TIMEOUT, NULL);
    if (!rows || PQnfields(rows) < 2)
        return kind;
    kind.at_first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int i = 0; i < PQntuples(rows); i++)
        g_hash_table_insert(kind.at_first, g_strdup(PQgetvalue(rows, i, 0)),
                            g_strdup(PQgetvalue(rows, i, 1)));
    return kind;
}

Footprint *footprint_new(const Target *target, GError **error) {
    g_autoptr(Yaml) entries = yaml_load_named("list", "suite/data", "objects", error);
    g_autoptr(Pq) pq = entries ? target_open(target, error) : NULL;
    if (!pq)
        return NULL;
    g_autoptr(Footprint) footprint = g_new(Footprint, 1);
    *footprint =
        (Footprint){.target = target_with(target, "dbname", target_get(target, "dbname")),
                    .id = g_strdup_printf(RUN_PREFIX "%" G_GINT64_FORMAT "_%04x",
                                          clock_now() / SECONDS(1), g_random_int_range(0, 1 << 16)),
                    .kinds = g_array_new(FALSE, FALSE, sizeof(Kind)),
                    .expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    .databases = g_ptr_array_new_with_free_func((GDestroyNotify)target_free)};
    g_array_set_clear_func(footprint->kinds, clear_kind);
    for (guint i = 0; i < entries->count; i++) {
        Kind kind = list_kind(pq, entries->items[i]);
        g_array_append_val(footprint->kinds, kind);
    }
    return loop_sleep(0, error) ? g_steal_pointer(&footprint) : NULL;
}

void footprint_free(Footprint *footprint) {
    target_free(footprint->target);
    g_free(footprint->id);
    g_hash_table_unref(footprint->expected);
    g_array_unref(footprint->kinds);
    g_ptr_array_unref(footprint->databases);
    g_free(footprint);
}

const char *footprint_id(const Footprint *footprint) {
    return footprint->id;
}

static char *name_some(GPtrArray *names) {
    g_ptr_array_sort(names, text_compare);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MOST_NAMED)
        g_string_append_printf(out, " and %u more", names->len - MOST_NAMED);
    return g_string_free(out, FALSE);
}

static gboolean is_user_data(const Kind *kind, const char *name) {
    return kind->data && !g_str_has_prefix(name, RUN_PREFIX);
}

static gboolean is_upstreams(const Kind *kind, const char *name) {
    return kind->shared &&
           (g_str_has_prefix(name, UPSTREAM_PREFIX) || g_str_has_prefix(name, "regression_"));
}

static char *found_at_first(const Footprint *footprint,
                            gboolean (*matches)(const Kind *, const char *)) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < footprint->kinds->len; i++) {
        const Kind *kind = &g_array_index(footprint->kinds, Kind, i);
        g_autoptr(GList) all = kind->at_first ? g_hash_table_get_values(kind->at_first) : NULL;
        for (const GList *name = all; name; name = name->next)
            if (matches(kind, name->data))
                g_ptr_array_add(names, name->data);
    }
    return names->len ? name_some(names) : NULL;
}

/* For a server whose catalogs are too poor for the usual queries. */
static char *find_tables(const Footprint *footprint, GError **error) {
    g_autoptr(Pq) pq = target_open(footprint->target, error);
    const PGresult *rows =
        !pq ? NULL
            : pq_query(pq,
                       "SELECT table_name FROM information_schema.tables WHERE lower(table_schema)"
                       " NOT IN ('pg_catalog', 'information_schema')",
                       NULL, SERVER_TIMEOUT, error);
    if (!rows)
        return NULL;
    return g_strdup(PQntuples(rows) && PQnfields(rows) ? PQgetvalue(rows, 0, 0) : "");
}

gboolean footprint_check_fresh(Footprint *footprint, GError **error) {
    g_autofree char *found = found_at_first(footprint, is_user_data);
    for (guint i = 0; !found && i < footprint->kinds->len; i++) {
        const Kind *kind = &g_array_index(footprint->kinds, Kind, i);
        g_autoptr(GError) cause = NULL;
        if (kind->data && !kind->at_first)
            found = find_tables(footprint, &cause);
        if (cause)
            return error_set(error, ERROR_INPUT, "cannot tell whether the database is empty: %s",
                             cause->message);
    }
    footprint->owns_database = !found || !*found;
    return footprint->owns_database ||
           error_set(error, ERROR_INPUT, "the database %s is not fresh: it has %s",
                     target_get(footprint->target, "dbname"), found);
}

void footprint_share_database(Footprint *footprint) {
    footprint->owns_database = FALSE;
}

void footprint_expect(Footprint *footprint, const char *sql) {
    g_autoptr(GRegex) create = g_regex_new(
        "\\bcreate\\s+(?:\\w+\\s+){0,4}?(?:table|view|sequence|function|procedure|aggregate|type|"
        "domain|schema|role|user|extension|publication|subscription|server|trigger|collation|"
        "database|tablespace)\\s+(?:if\\s+not\\s+exists\\s+)?(?:\\w+\\.)?(\\w+)",
        G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(create, sql, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_hash_table_add(footprint->expected, g_ascii_strdown(name, -1));
    }
}

/* `identity` is such as "public.f(integer)". */
static gboolean is_expected(const Footprint *footprint, const char *identity) {
    g_autofree char *name = g_strndup(identity, strcspn(identity, "("));
    return g_hash_table_contains(footprint->expected,
                                 strchr(name, '.') ? strchr(name, '.') + 1 : name);
}

gboolean footprint_claim_upstream(Footprint *footprint, GError **error) {
    g_autofree char *found = found_at_first(footprint, is_upstreams);
    footprint->owns_upstream = !found;
    return !found || error_set(error, ERROR_FAILED,
                               "the server has %s, names that upstream's tests take; if a run "
                               "that was killed left them, drop them",
                               found);
}

/* First upstream's own settings for its database, then those of the user's. */
static void copy_settings(Pq *pq, const char *name) {
    for (const char *const *setting = STRV("lc_messages", "lc_monetary", "lc_numeric", "lc_time");
         *setting; setting++)
        server_run(pq, "ALTER DATABASE %s SET %s = 'C'", STRV(name, *setting), NULL);
    g_autofree char *listed = server_value(pq,
                                           "SELECT string_agg(name, ' ') FROM pg_settings"
                                           " WHERE source LIKE 'database%' AND name !~ '^lc_'",
                                           NULL);
    g_auto(GStrv) settings = g_strsplit(listed ? listed : "", " ", -1);
    for (char **setting = settings; *setting; setting++)
        server_run(pq, "ALTER DATABASE %s SET %s FROM CURRENT", STRV(name, *setting), NULL);
}

static const Target *make_database(Footprint *footprint, const char *name) {
    g_autoptr(Pq) pq = target_open(footprint->target, NULL);
    g_autofree char *taken =
        pq ? server_value(pq, "SELECT count(*) FROM pg_database WHERE datname = $1", STRV(name))
           : NULL;
    if (g_strcmp0(taken, "0") != 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    server_run(pq,
               "CREATE DATABASE %s TEMPLATE template0 ENCODING 'UTF8' LC_COLLATE 'C' LC_CTYPE 'C'",
               STRV(name), &error);
    /* Unless it was refused, it may come to exist even if the wait was cut short. */
    if (g_error_matches(error, PGLAB_ERROR, ERROR_FAILED))
        return NULL;
    Target *made = target_with(footprint->target, "dbname", name);
    g_ptr_array_add(footprint->databases, made);
    copy_settings(pq, name);
    /* A pooler may not know the new name, and some servers ignore it. */
    g_autoptr(Pq) inside = target_open(made, NULL);
    g_autofree char *reached =
        inside ? server_value(inside, "SELECT current_database()", NULL) : NULL;
    return g_strcmp0(reached, name) == 0 ? made : NULL;
}

const Target *footprint_database(Footprint *footprint, const char *name, gboolean or_given) {
    const Target *made = make_database(footprint, name);
    if (made || !or_given || loop_interrupted())
        return made;
    footprint->owns_database = TRUE;
    return footprint->target;
}

static gboolean is_ours(const Footprint *footprint, const Kind *kind, const char *name) {
    for (guint i = 0; kind->shared && i < footprint->databases->len; i++)
        if (g_str_equal(name, target_get(footprint->databases->pdata[i], "dbname")))
            return TRUE;
    if (strstr(name, RUN_PREFIX))
        return strstr(name, footprint->id) != NULL;
    if (is_expected(footprint, name))
        return TRUE;
    return kind->shared ? footprint->owns_upstream && is_upstreams(kind, name)
                        : footprint->owns_database;
}

/* Removes what is ours, or with a NULL footprint everything. `seen` gets the names. */
static void sweep(Pq *pq, const Kind *kind, const Footprint *footprint, gboolean remove,
                  GPtrArray *seen) {
    const PGresult *listed = pq_query(pq, kind->query, NULL, SERVER_TIMEOUT, NULL);
    g_autoptr(PGresult) rows = PQcopyResult(listed, PG_COPYRES_ATTRS | PG_COPYRES_TUPLES);
    for (int i = 0; PQnfields(rows) > 2 && i < PQntuples(rows); i++) {
        if (footprint && (g_hash_table_contains(kind->at_first, PQgetvalue(rows, i, 0)) ||
                          !is_ours(footprint, kind, PQgetvalue(rows, i, 1))))
            continue;
        if (seen)
            g_ptr_array_add(seen, g_strdup(PQgetvalue(rows, i, 1)));
        for (int j = 2; remove && j < PQnfields(rows); j++)
            pq_query(pq, PQgetvalue(rows, i, j), NULL, 5 * SERVER_TIMEOUT, NULL);
    }
}

static void unblock(const Footprint *footprint, const Target *database) {
    g_autoptr(Pq) pq = target_open(database, NULL);
    g_autofree char *reached = pq ? server_value(pq, "SELECT current_database()", NULL) : NULL;
    if (g_strcmp0(reached, target_get(database, "dbname")) != 0)
        return;
    for (guint i = 0; i < footprint->kinds->len; i++)
        if (g_array_index(footprint->kinds, Kind, i).blocks)
            sweep(pq, &g_array_index(footprint->kinds, Kind, i), NULL, TRUE, NULL);
}

static gboolean all_answered(gpointer pending, GError **why_not G_GNUC_UNUSED) {
    return *(guint *)pending == 0;
}

static void count_answer(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer pending) {
    *(guint *)pending -= reply->status != PQ_LATE;
}

/* All at once: each drop forces a checkpoint, which would write out the databases still to go. */
static void drop_databases(const Footprint *footprint) {
    g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func((GDestroyNotify)pq_close);
    for (guint i = 0; i < footprint->databases->len; i++) {
        unblock(footprint, footprint->databases->pdata[i]);
        Pq *pq = target_open(footprint->target, NULL);
        if (pq)
            g_ptr_array_add(sessions, pq);
    }
    guint pending = sessions->len;
    for (guint i = 0; i < sessions->len; i++) {
        g_autofree char *name =
            server_quote(target_get(footprint->databases->pdata[i], "dbname"), '"');
        g_autofree char *sql = g_strdup_printf("DROP DATABASE IF EXISTS %s WITH (FORCE)", name);
        pq_send(sessions->pdata[i], sql, NULL, 5 * SERVER_TIMEOUT, count_answer, &pending);
    }
    loop_until("DROP DATABASE", all_answered, &pending, MILLIS(2), 5 * SERVER_TIMEOUT, NULL);
}

/* Sessions that outlived their clients hold locks, and go on making things. */
static void end_sessions(Pq *pq, const Footprint *footprint) {
    pq_query(pq,
             "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
             " AND (application_name = $1 OR $2 AND datname = current_database()"
             "  AND application_name ~ '^(pg_regress|isolation)/')",
             STRV(footprint->id, footprint->owns_upstream ? "t" : "f"), SERVER_TIMEOUT, NULL);
}

gboolean footprint_clean(Footprint *footprint, GError **error) {
    g_autoptr(Pq) pq = target_wait(footprint->target, SECONDS(10), error)
                           ? target_open(footprint->target, error)
                           : NULL;
    if (!pq)
        return FALSE;
    end_sessions(pq, footprint);
    drop_databases(footprint);
    g_autoptr(GPtrArray) left = g_ptr_array_new_with_free_func(g_free);
    for (int pass = 0; pass <= PASSES && (pass == 0 || left->len); pass++) {
        g_ptr_array_set_size(left, 0);
        for (guint i = 0; i < footprint->kinds->len; i++)
            if (g_array_index(footprint->kinds, Kind, i).at_first)
                sweep(pq, &g_array_index(footprint->kinds, Kind, i), footprint, pass < PASSES,
                      left);
    }
    g_ptr_array_set_size(footprint->databases, 0);
    g_autofree char *names = name_some(left);
    return server_run(pq, "SELECT 1", NULL, error) &&
           (!left->len || error_set(error, ERROR_FAILED, "the server still has %s", names));
}
