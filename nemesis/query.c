#include "nemesis/query.h"

#include "common/pq.h"
#include "nemesis/operation.h"
#include "nemesis/quantity.h"
#include "nemesis/roles.h"

enum { LONGEST_SHOWN = 200 };

/* A value stands for a list of one. */
static guint count_of(const Yaml *node) {
    return node->kind == YAML_LIST ? node->count : 1;
}

static const Yaml *item_of(const Yaml *node, guint i) {
    return node->kind == YAML_LIST ? node->items[i] : node;
}

static gboolean check_expect(const Yaml *expect, GError **error) {
    for (guint r = 0; expect && r < count_of(expect); r++)
        for (guint c = 0; c < count_of(item_of(expect, r)); c++)
            if (!yaml_expect(item_of(item_of(expect, r), c), YAML_SCALAR, error))
                return error_hint(error,
                                  "'expect' takes a value, or rows such as [[n2, 1], [n3, 0]]");
    return TRUE;
}

static gboolean allow_superuser(Site *site, const Yaml *place, GError **error) {
    if (site->kind->own_programs)
        return site->sealed = TRUE;
    error_set(error, ERROR_UNSUPPORTED,
              "on the %s site a superuser could reach outside the lab; use --site local",
              site->kind->name);
    return yaml_locate(place, error);
}

gboolean query_read(Deployment *deployment, const Yaml *args, Query *query, GError **error) {
    *query = (Query){.expect = yaml_get(args, "expect"), .timeout = SECONDS(10)};
    const Yaml *run = yaml_require(args, "run", error);
    if (!run || !yaml_text(run, &query->statement, error) ||
        !yaml_text(yaml_get(args, "database"), &query->database, error) ||
        !yaml_choice(yaml_get(args, "as"), "user", STRV("client", "superuser"), &query->superuser,
                     error) ||
        !quantity_duration(yaml_get(args, "timeout"), MILLIS(100), SECONDS(3600), &query->timeout,
                           error) ||
        !check_expect(query->expect, error))
        return FALSE;
    if (!query->statement[strspn(query->statement, " \t\r\n")])
        return yaml_error(run, error, "'run' needs a statement");
    return !query->superuser || allow_superuser(deployment->site, yaml_get(args, "as"), error);
}

char *query_account(const Deployment *deployment, const Query *query) {
    const char *account = query->superuser ? deployment->admin : deployment->login;
    return query->database ? pq_conninfo_with(account, "dbname", query->database)
                           : g_strdup(account);
}

char *query_read_only(const Query *query) {
    return g_strconcat("SET TRANSACTION READ ONLY; ", query->statement, NULL);
}

json_t *query_run(Deployment *deployment, const Query *query, Node *node, GError **error) {
    g_autofree char *conninfo = query_account(deployment, query);
    return operation_sql(deployment, node, conninfo, query->statement, query->timeout, error);
}

/* `found` is NULL for SQL's null. PostgreSQL writes its booleans as t and f. */
static gboolean is_value(const Yaml *wanted, const char *found) {
    g_autoptr(json_t) typed = yaml_to_json(wanted);
    if (!found || json_is_null(typed))
        return !found && json_is_null(typed);
    return g_str_equal(wanted->text, found) ||
           (json_is_boolean(typed) && g_str_equal(found, json_is_true(typed) ? "t" : "f"));
}

static gboolean is_row(const Yaml *wanted, json_t *row) {
    gboolean same = count_of(wanted) == json_object_size(row);
    guint column = 0;
    for (void *at = json_object_iter(row); same && at; at = json_object_iter_next(row, at))
        same = is_value(item_of(wanted, column++), json_string_value(json_object_iter_value(at)));
    return same;
}

/* Takes `table`, an array of arrays. */
static char *show(json_t *table) {
    g_autoptr(json_t) rows = table;
    if (!json_array_size(rows))
        return g_strdup("no rows");
    const json_t *first = json_array_get(rows, 0);
    gboolean single = json_array_size(rows) == 1 && json_array_size(first) == 1;
    g_autofree char *text = json_line(single ? json_array_get(first, 0) : rows);
    return g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_SHOWN));
}

static json_t *table_of_rows(const json_t *rows) {
    json_t *table = json_array();
    for (size_t r = 0; r < json_array_size(rows); r++) {
        json_t *row = json_array_get(rows, r), *values = json_array();
        for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at))
            json_array_append(values, json_object_iter_value(at));
        json_array_append_new(table, values);
    }
    return table;
}

static json_t *table_of_expect(const Yaml *expect) {
    json_t *table = json_array();
    for (guint r = 0; r < count_of(expect); r++) {
        json_t *values = json_array();
        for (guint c = 0; c < count_of(item_of(expect, r)); c++)
            json_array_append_new(values, json_text(item_of(item_of(expect, r), c)->text));
        json_array_append_new(table, values);
    }
    return table;
}

char *query_mismatch(const Yaml *expect, const json_t *rows) {
    gboolean same = count_of(expect) == json_array_size(rows);
    for (guint r = 0; same && r < count_of(expect); r++)
        same = is_row(item_of(expect, r), json_array_get(rows, r));
    if (same)
        return NULL;
    g_autofree char *found = show(table_of_rows(rows));
    g_autofree char *wanted = show(table_of_expect(expect));
    return g_strdup_printf("gave %s; expected %s", found, wanted);
}

static GPtrArray *read_condition(Roles *roles, const Yaml *args, Query *query, GError **error) {
    if (!yaml_check_keys(args, STRV("node", QUERY_KEYS), error) ||
        !query_read(roles->nemesis->deployment, args, query, error))
        return NULL;
    const Yaml *words = yaml_require(args, "node", error);
    return words ? operation_instances(roles, words, error) : NULL;
}

gboolean query_check_condition(Nemesis *nemesis, const Yaml *args, GError **error) {
    Query query;
    g_autoptr(GPtrArray) nodes =
        read_condition(&(Roles){.nemesis = nemesis, .checking = TRUE}, args, &query, error);
    return nodes != NULL;
}

gboolean query_condition_holds(Nemesis *nemesis, const Yaml *args, GError **why_not) {
    static const Yaml truth = {.kind = YAML_SCALAR, .text = "true", .plain = TRUE};
    Query query;
    g_autoptr(GPtrArray) nodes =
        read_condition(&(Roles){.nemesis = nemesis}, args, &query, why_not);
    if (!nodes)
        return FALSE;
    g_autofree char *reading = query_read_only(&query);
    query.statement = reading;
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        g_autoptr(json_t) rows = query_run(nemesis->deployment, &query, node, why_not);
        if (!rows)
            return error_context(why_not, "on %s", node->name);
        g_autofree char *mismatch = query_mismatch(query.expect ?: &truth, rows);
        if (mismatch)
            return error_set(why_not, ERROR_FAILED, "on %s it %s", node->name, mismatch);
    }
    return TRUE;
}
