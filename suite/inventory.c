#include "suite/inventory.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "common/yaml.h"
#include "suite/server.h"

#define DEFAULT_DATABASE "postgres"
enum { MOST_NAMED = 5 };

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

static GRegex *compile_word(const Yaml *word) {
    g_autofree char *pattern = word ? g_strdup_printf("\\b(%s)\\b", word->text) : NULL;
    return word ? g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL) : NULL;
}

static Kind list_kind(Pq *pq, const Yaml *entry, gboolean wanted) {
    const Yaml *query = yaml_get(entry, "query");
    Kind kind = {query ? g_strdup(query->text) : catalog_query(entry),
                 compile_word(yaml_get(entry, "word")),
                 yaml_get(entry, "shared") != NULL,
                 yaml_get(entry, "data") != NULL,
                 yaml_get(entry, "blocks") != NULL,
                 NULL};
    const PGresult *rows = wanted ? pq_query(pq, kind.query, NULL, SERVER_TIMEOUT, NULL) : NULL;
    if (!rows || PQnfields(rows) < 2)
        return kind;
    kind.at_first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int i = 0; i < PQntuples(rows); i++)
        g_hash_table_insert(kind.at_first, g_strdup(PQgetvalue(rows, i, 0)),
                            g_strdup(PQgetvalue(rows, i, 1)));
    return kind;
}

Inventory *inventory_take(const Target *target, GError **error) {
    g_autoptr(Yaml) entries = yaml_load_named("list", "suite/data", "objects", error);
    g_autoptr(Pq) pq = entries ? target_open(target, error) : NULL;
    if (!pq)
        return NULL;
    g_autoptr(Inventory) inventory = g_new(Inventory, 1);
    *inventory = (Inventory){target_with(target, "dbname", target_get(target, "dbname")),
                             g_new(Kind, entries->count), entries->count, FALSE};
    gboolean listed = FALSE;
    for (guint i = 0; i < entries->count; i++) {
        Kind *kind = &inventory->kinds[i];
        gboolean instead = yaml_get(entries->items[i], "instead") != NULL;
        server_reconnect(&pq, target);
        *kind = list_kind(pq, entries->items[i], !instead || !listed);
        listed = instead ? listed : kind->at_first != NULL;
        inventory->lists_tables |=
            kind->at_first && kind->data && g_regex_match(kind->word, "table", 0, NULL);
    }
    return loop_sleep(0, error) ? g_steal_pointer(&inventory) : NULL;
}

void inventory_free(Inventory *inventory) {
    for (Kind *kind = inventory->kinds; kind < inventory->kinds + inventory->count; kind++) {
        g_free(kind->query);
        g_clear_pointer(&kind->word, g_regex_unref);
        g_clear_pointer(&kind->at_first, g_hash_table_unref);
    }
    g_free(inventory->kinds);
    target_free(inventory->target);
    g_free(inventory);
}

char *inventory_name_some(GPtrArray *names) {
    g_ptr_array_sort(names, text_compare);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MOST_NAMED)
        g_string_append_printf(out, " and %u more", names->len - MOST_NAMED);
    return g_string_free(out, FALSE);
}

typedef gboolean (*Matches)(const Kind *kind, const char *name, gconstpointer data);

/* The names are borrowed. */
static GPtrArray *find(const Inventory *inventory, Matches matches, gconstpointer data) {
    GPtrArray *names = g_ptr_array_new();
    for (const Kind *kind = inventory->kinds; kind < inventory->kinds + inventory->count; kind++) {
        g_autoptr(GList) all = kind->at_first ? g_hash_table_get_values(kind->at_first) : NULL;
        for (const GList *name = all; name; name = name->next)
            if (matches(kind, name->data, data))
                g_ptr_array_add(names, name->data);
    }
    return names;
}

static gboolean is_user_data(const Kind *kind, const char *name,
                             gconstpointer unused G_GNUC_UNUSED) {
    return kind->data && !g_str_has_prefix(name, RUN_PREFIX);
}

static gboolean is_shared(const Kind *kind, const char *name, gconstpointer wanted) {
    return kind->shared && (!wanted || g_str_equal(name, wanted));
}

gboolean inventory_check_fresh(const Inventory *inventory, gboolean disposable, GError **error) {
    g_autoptr(GPtrArray) names = find(inventory, is_user_data, NULL);
    g_autofree char *found = inventory_name_some(names);
    if (names->len)
        return error_set(error, ERROR_INPUT, "the database %s is not fresh: it has %s",
                         target_get(inventory->target, "dbname"), found);
    return inventory->lists_tables || disposable ||
           error_set(error, ERROR_INPUT,
                     "cannot tell whether the database is empty: neither pg_class nor "
                     "information_schema.tables can be read (--disposable says that it does not "
                     "matter)");
}

/* Every new server has it, so only what is in it tells. */
static gboolean check_default_database(const Inventory *inventory, GError **error) {
    g_autoptr(Pq) pq = target_open(inventory->target, error);
    const PGresult *rows =
        !pq ? NULL
            : pq_query(pq,
                       "SELECT 1 FROM pg_database WHERE datname = '" DEFAULT_DATABASE
                       "' AND datname <> current_database()",
                       NULL, SERVER_TIMEOUT, error);
    if (!rows)
        return error_context(error, "its databases cannot be listed");
    if (!PQntuples(rows))
        return TRUE;
    g_autoptr(Target) target = target_with(inventory->target, "dbname", DEFAULT_DATABASE);
    g_autoptr(Inventory) inside = inventory_take(target, error);
    return inside && inventory_check_fresh(inside, FALSE, error);
}

char *inventory_other_data(const Inventory *inventory) {
    g_autoptr(GPtrArray) shared = find(inventory, is_shared, NULL);
    g_autofree char *names = inventory_name_some(shared);
    if (shared->len)
        return g_strconcat("it has ", names, NULL);
    g_autoptr(GError) cause = NULL;
    if (inventory_check_fresh(inventory, FALSE, &cause))
        check_default_database(inventory, &cause);
    return cause ? g_strdup(cause->message) : NULL;
}

gboolean inventory_shares(const Inventory *inventory, const char *name) {
    g_autoptr(GPtrArray) found = find(inventory, is_shared, name);
    return found->len > 0;
}

/* In lower case, up to the first of `end`. */
static char **words_of(const char *text, const char *end) {
    g_autofree char *lower = g_ascii_strdown(text, (gssize)strcspn(text, end));
    for (char *c = lower; *c; c++)
        if (!g_ascii_isalnum(*c) && *c != '_' && !(*c & 0x80))
            *c = ' ';
    g_auto(GStrv) parts = g_strsplit(lower, " ", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

typedef struct {
    const char *sql;
    const char *const *words;
    gboolean *in_public;
} Mentions;

/* `name` is such as "public.f(integer)", "hstore" or "large object 77". A word that is only spelt
 * the same counts too: the mistake is on the safe side. */
static gboolean is_named(const Kind *kind, const char *name, gconstpointer data) {
    const Mentions *mentions = data;
    if (kind->shared)
        return FALSE;
    g_auto(GStrv) words = words_of(name, "(");
    guint count = g_strv_length(words);
    if (!count || !g_strv_contains(mentions->words, words[count - 1]))
        return FALSE;
    if (!strchr(name, '.'))
        return kind->word && g_regex_match(kind->word, mentions->sql, 0, NULL);
    /* An operator's name has no word but its schema's. */
    *mentions->in_public |= count > 1 && g_str_has_prefix(name, "public.");
    return count > 1 && g_strv_contains(mentions->words, words[0]);
}

const char *inventory_named(const Inventory *inventory, const char *sql, gboolean *in_public) {
    g_auto(GStrv) words = words_of(sql, "");
    g_autoptr(GPtrArray) found =
        find(inventory, is_named, &(Mentions){sql, (const char *const *)words, in_public});
    return found->len ? found->pdata[0] : NULL;
}
