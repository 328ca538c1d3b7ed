#include "suite/footprint.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "suite/hazard.h"
#include "suite/pool.h"
#include "suite/server.h"

#define REGEX_FLAGS (G_REGEX_CASELESS | G_REGEX_RAW)
#define UPSTREAM_PREFIX "regress"
enum { PASSES = 3 };

/* Gives the kind's word and the name. IF NOT EXISTS and OR REPLACE succeed without making a thing,
 * so they prove nothing. */
static const char creation[] =
    "(?|\\bcreate\\s+(?:(?:unlogged|materialized|recursive|foreign|unique)\\s+)?"
    "(table|view|sequence|index|function|procedure|aggregate|type|domain|collation|schema|"
    "extension|publication|subscription|server|event trigger|role|user|group|database|tablespace)"
    "\\s+(?!if\\s|mapping\\s)"
    "|\\balter\\s+(role|user|group|database|tablespace)\\s+\\S+\\s+rename\\s+to\\s+"
    "|\\bpg_create_\\w+_(slot)\\s*\\(\\s*'|\\bpg_replication_(origin)_create\\s*\\(\\s*'"
    "|\\bprepare\\s+(transaction)\\s+')"
    "((?:\"[^\"]+\"|[\\w.])+)";

#define CREATE_DATABASE \
    "CREATE DATABASE %s TEMPLATE template0 ENCODING 'UTF8' LC_COLLATE 'C' LC_CTYPE 'C'"

struct Footprint {
    Inventory *inventory;
    const Target *target; /* the inventory's */
    char *id;
    char *other_data;
    GRegex *creation;
    GPtrArray *databases;      /* Target: those made */
    GHashTable *claims;        /* a name to the words for its kinds */
    GHashTable *shared_claims; /* the same from other databases, so only for what is shared */
    const char *icu_locale;
    gboolean disposable, owns_database, owns_server, uses_public;
};

static GHashTable *claims_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

Footprint *footprint_new(const Target *target, gboolean disposable, GError **error) {
    Inventory *inventory = inventory_take(target, error);
    if (!inventory)
        return NULL;
    g_autoptr(Footprint) footprint = g_new(Footprint, 1);
    *footprint =
        (Footprint){.inventory = inventory,
                    .target = inventory->target,
                    .id = g_strdup_printf(RUN_PREFIX "%" G_GINT64_FORMAT "_%08x",
                                          clock_now() / SECONDS(1), g_random_int()),
                    .other_data = disposable ? NULL : inventory_other_data(inventory),
                    .creation = g_regex_new(creation, REGEX_FLAGS, 0, NULL),
                    .databases = g_ptr_array_new_with_free_func((GDestroyNotify)target_free),
                    .claims = claims_new(),
                    .shared_claims = claims_new(),
                    .disposable = disposable};
    return loop_sleep(0, error) ? g_steal_pointer(&footprint) : NULL;
}

void footprint_free(Footprint *footprint) {
    inventory_free(footprint->inventory);
    g_free(footprint->id);
    g_free(footprint->other_data);
    g_regex_unref(footprint->creation);
    g_hash_table_unref(footprint->claims);
    g_hash_table_unref(footprint->shared_claims);
    g_ptr_array_unref(footprint->databases);
    g_free(footprint);
}

const char *footprint_id(const Footprint *footprint) {
    return footprint->id;
}

const Inventory *footprint_inventory(const Footprint *footprint) {
    return footprint->inventory;
}

const char *footprint_other_data(const Footprint *footprint) {
    return footprint->other_data;
}

/* As the server spells it, but with no quotes. */
static char *fold_name(const char *name) {
    GString *folded = g_string_new(NULL);
    for (gboolean quoted = FALSE; *name; name++) {
        if (*name == '"')
            quoted = !quoted;
        else
            g_string_append_c(folded, quoted ? *name : g_ascii_tolower(*name));
    }
    return g_string_free(folded, FALSE);
}

static void add_claims(const Footprint *footprint, const char *sql, const char *prefix,
                       GHashTable *claims) {
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(footprint->creation, sql, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *name = fold_name(parts[2]);
        if (!g_str_has_prefix(name, prefix))
            continue;
        char *words = g_strjoin(" ", parts[1], g_hash_table_lookup(claims, name), NULL);
        g_hash_table_insert(claims, g_steal_pointer(&name), words);
    }
}

void footprint_made(Footprint *footprint, const char *sql) {
    add_claims(footprint, sql, "", footprint->claims);
}

void footprint_made_elsewhere(Footprint *footprint, const char *sql) {
    add_claims(footprint, sql, "", footprint->shared_claims);
}

char *footprint_refusal(const Footprint *footprint, const char *script) {
    const char *hazard = footprint->other_data ? hazard_to_server(script, NULL) : NULL;
    if (hazard)
        return g_strdup(hazard);
    g_autoptr(GHashTable) claims = claims_new();
    add_claims(footprint, script, UPSTREAM_PREFIX, claims);
    g_autoptr(GList) names = g_hash_table_get_keys(claims);
    for (const GList *name = names; name; name = name->next)
        if (inventory_shares(footprint->inventory, name->data))
            return g_strdup_printf("it takes the name %s, which the server has; if a run that was "
                                   "killed left that, drop it",
                                   (char *)name->data);
    return NULL;
}

void footprint_starts(Footprint *footprint, const char *script) {
    add_claims(footprint, script, UPSTREAM_PREFIX, footprint->shared_claims);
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

const Target *footprint_database(Footprint *footprint, const char *name) {
    g_autoptr(Pq) pq = target_open(footprint->target, NULL);
    /* After a query with parameters, Pgpool-II leaves the session where CREATE DATABASE fails. */
    g_autofree char *literal = server_quote(name, '\'');
    g_autofree char *count =
        g_strconcat("SELECT count(*) FROM pg_database WHERE datname = ", literal, NULL);
    g_autofree char *taken = pq ? server_value(pq, count, NULL) : NULL;
    if (g_strcmp0(taken, "0") != 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    server_run(pq,
               footprint->icu_locale ? CREATE_DATABASE " LOCALE_PROVIDER icu ICU_LOCALE %s"
                                     : CREATE_DATABASE,
               STRV(name, footprint->icu_locale), &error);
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

const Target *footprint_take_database(Footprint *footprint, GError **error) {
    if (!loop_sleep(0, error))
        return NULL;
    footprint->owns_database = footprint->disposable;
    if (footprint->owns_database)
        return footprint->target;
    error_set(error, ERROR_FAILED,
              "no new database could be made and reached, and in %s the tests' objects could not "
              "be told from other clients'; give a role with CREATEDB, or pass --disposable",
              target_get(footprint->target, "dbname"));
    return NULL;
}

void footprint_take_server(Footprint *footprint) {
    footprint->owns_server = footprint->disposable;
}

void footprint_use_icu(Footprint *footprint, const char *locale) {
    footprint->icu_locale = locale;
}

void footprint_use_public(Footprint *footprint) {
    footprint->uses_public = TRUE;
    footprint->owns_database = footprint->disposable;
}

/* `identity` is such as "public.f(integer)". */
static gboolean is_claimed(GHashTable *claims, const Kind *kind, const char *identity) {
    g_autoptr(GString) name = g_string_new_len(identity, (gssize)strcspn(identity, "("));
    g_string_replace(name, "\"", "", 0);
    const char *words = g_hash_table_lookup(claims, name->str);
    return words && kind->word && g_regex_match(kind->word, words, 0, NULL);
}

static gboolean is_ours(const Footprint *footprint, const Kind *kind, const char *name) {
    for (guint i = 0; kind->shared && i < footprint->databases->len; i++)
        if (g_str_equal(name, target_get(footprint->databases->pdata[i], "dbname")))
            return g_regex_match(kind->word, "database", 0, NULL);
    if (strstr(name, RUN_PREFIX))
        return strstr(name, footprint->id) != NULL;
    if (is_claimed(footprint->claims, kind, name))
        return TRUE;
    if (footprint->uses_public && g_str_has_prefix(name, "public.") &&
        is_claimed(footprint->claims, kind, name + strlen("public.")))
        return TRUE;
    if (!kind->shared)
        return footprint->owns_database;
    return footprint->owns_server || is_claimed(footprint->shared_claims, kind, name) ||
           (footprint->disposable && g_str_has_prefix(name, UPSTREAM_PREFIX "_"));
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
    const Inventory *inventory = footprint->inventory;
    for (guint i = 0; i < inventory->count; i++)
        if (inventory->kinds[i].blocks)
            sweep(pq, &inventory->kinds[i], NULL, TRUE, NULL);
}

typedef struct {
    guint pending;
    gboolean refused;
} Drops;

static gboolean all_answered(gpointer drops, GError **why_not G_GNUC_UNUSED) {
    return ((Drops *)drops)->pending == 0;
}

static void count_answer(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer data) {
    Drops *drops = data;
    drops->pending -= reply->status != PQ_LATE;
    drops->refused |= reply->status != PQ_LATE && reply->status != PQ_OK;
}

/* All at once: each drop forces a checkpoint, which would write out the databases still to go.
 * FALSE if one was refused. */
static gboolean try_drops(const Footprint *footprint) {
    Drops drops = {0};
    g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func((GDestroyNotify)pq_close);
    for (guint i = 0; i < footprint->databases->len; i++) {
        Pq *pq = target_open(footprint->target, NULL);
        if (pq)
            g_ptr_array_add(sessions, pq);
    }
    drops.pending = sessions->len;
    for (guint i = 0; i < sessions->len; i++) {
        g_autofree char *name =
            server_quote(target_get(footprint->databases->pdata[i], "dbname"), '"');
        g_autofree char *sql = g_strdup_printf("DROP DATABASE IF EXISTS %s WITH (FORCE)", name);
        pq_send(sessions->pdata[i], sql, NULL, 5 * SERVER_TIMEOUT, count_answer, &drops);
    }
    loop_until("DROP DATABASE", all_answered, &drops, MILLIS(1), 5 * SERVER_TIMEOUT, NULL);
    return !drops.refused && sessions->len == footprint->databases->len;
}

static void drop_databases(const Footprint *footprint) {
    if (try_drops(footprint))
        return;
    for (guint i = 0; i < footprint->databases->len; i++)
        unblock(footprint, footprint->databases->pdata[i]);
    try_drops(footprint);
}

/* Sessions that outlived their clients hold locks, and go on making things. */
static void end_sessions(Pq *pq, const Footprint *footprint) {
    pq_query(pq,
             "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
             " AND (application_name = $1 OR $2 AND datname = current_database()"
             "  AND (application_name ~ '^(pg_regress|isolation)/'"
             "   OR application_name = 'pglab' AND state <> 'idle'))",
             STRV(footprint->id, footprint->owns_database ? "t" : "f"), SERVER_TIMEOUT, NULL);
}

static void forget(Footprint *footprint) {
    g_ptr_array_set_size(footprint->databases, 0);
    g_hash_table_remove_all(footprint->claims);
    g_hash_table_remove_all(footprint->shared_claims);
    footprint->owns_database = footprint->owns_server = footprint->uses_public = FALSE;
}

/* For a server that cannot list its tables. Views go first, since not every server has CASCADE. */
static void drop_unlisted(Pq **pq, const Footprint *footprint, GHashTable *claims) {
    g_autoptr(GList) names = g_hash_table_get_keys(claims);
    for (const char *const *word = STRV("view", "table", "table", "sequence"); *word; word++) {
        for (const GList *name = names; name; name = name->next) {
            if (!strcasestr(g_hash_table_lookup(claims, name->data), *word))
                continue;
            g_autofree char *format = g_strdup_printf("DROP %s %%s", *word);
            server_reconnect(pq, footprint->target);
            server_run(*pq, format, STRV(name->data), NULL);
        }
    }
}

/* Tests that had databases of their own leave nothing but shared things in the target's. */
static gboolean kept_to_own_databases(const Footprint *footprint) {
    return footprint->databases->len && !footprint->owns_database && !footprint->uses_public &&
           !g_hash_table_size(footprint->claims);
}

gboolean footprint_clean(Footprint *footprint, GError **error) {
    g_autoptr(Pq) pq = target_await(footprint->target, SECONDS(10), error);
    if (!pq)
        return FALSE;
    if (footprint->owns_database)
        pool_reset(footprint->target);
    end_sessions(pq, footprint);
    drop_databases(footprint);
    const Inventory *inventory = footprint->inventory;
    g_autoptr(GPtrArray) left = g_ptr_array_new_with_free_func(g_free);
    if (footprint->owns_database && !inventory->lists_tables) {
        drop_unlisted(&pq, footprint, footprint->claims);
        drop_unlisted(&pq, footprint, footprint->shared_claims);
    }
    gboolean only_shared = kept_to_own_databases(footprint);
    for (int pass = 0; pass <= PASSES && (pass == 0 || left->len || !pq_idle(pq)); pass++) {
        server_reconnect(&pq, footprint->target);
        g_ptr_array_set_size(left, 0);
        for (guint i = 0; i < inventory->count; i++)
            if (inventory->kinds[i].at_first && (inventory->kinds[i].shared || !only_shared))
                sweep(pq, &inventory->kinds[i], footprint, pass < PASSES, left);
    }
    /* From here on, another client may take the same names. */
    if (!loop_interrupted())
        forget(footprint);
    g_autofree char *names = inventory_name_some(left);
    return server_run(pq, "SELECT 1", NULL, error) &&
           (!left->len || error_set(error, ERROR_FAILED, "the server still has %s", names));
}
