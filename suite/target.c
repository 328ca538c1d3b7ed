#include "suite/target.h"

#include "common/error.h"
#include "common/loop.h"
#include "suite/password.h"

#define CONNECT_TIMEOUT SECONDS(20)

typedef PQconninfoOption Options;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, PQconninfoFree)

struct Target {
    GHashTable *values;
    char *conninfo, *label;
};

/* Both last as long as the process. */
static GPtrArray *secrets, *hidden_arguments;

static void keep(GPtrArray **list, char *text) {
    if (!*list)
        *list = g_ptr_array_new();
    g_ptr_array_add(*list, text);
}

static Target *target_new(void) {
    Target *target = g_new0(Target, 1);
    target->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return target;
}

void target_free(Target *target) {
    g_hash_table_unref(target->values);
    g_free(target->conninfo);
    g_free(target->label);
    g_free(target);
}

const char *target_get(const Target *target, const char *keyword) {
    return g_hash_table_lookup(target->values, keyword);
}

static void put(gpointer keyword, gpointer value, gpointer data) {
    Target *target = data;
    if (value && *(char *)value)
        g_hash_table_insert(target->values, g_strdup(keyword), g_strdup(value));
    else
        g_hash_table_remove(target->values, keyword);
}

static void append_pair(gpointer keyword, gpointer value, gpointer out) {
    g_string_append_printf(out, "%s='", (char *)keyword);
    for (const char *c = value; *c; c++)
        g_string_append_printf(out, *c == '\'' || *c == '\\' ? "\\%c" : "%c", *c);
    g_string_append(out, "' ");
}

static Target *finish(Target *target) {
    if (!target_get(target, "user"))
        put("user", (char *)g_get_user_name(), target);
    if (!target_get(target, "dbname"))
        put("dbname", (char *)target_get(target, "user"), target);
    if (!target_get(target, "port"))
        put("port", "5432", target);
    GString *conninfo = g_string_new(NULL);
    g_hash_table_foreach(target->values, append_pair, conninfo);
    target->conninfo = g_string_free(conninfo, FALSE);
    const char *host = target_get(target, target_get(target, "host") ? "host" : "hostaddr");
    target->label = g_strdup_printf("%s@%s:%s/%s", target_get(target, "user"), host ? host : "",
                                    target_get(target, "port"), target_get(target, "dbname"));
    return target;
}

/* What a connection would use. The unknown SSL mode stops libpq before it opens a socket. */
static Options *resolve(const char *url) {
    PGconn *conn = PQconnectStartParams((const char *[]){"dbname", "sslmode", NULL},
                                        (const char *[]){url, "?", NULL}, TRUE);
    Options *options = PQconninfo(conn);
    PQfinish(conn);
    return options;
}

/* An '@' or '/' in a URL's password, unescaped, makes part of it the host, port or database. */
static gboolean is_misread(const char *url, const Target *target) {
    const char *host = target_get(target, "host");
    const char *port = target_get(target, "port");
    const char *path = strstr(url, "://");
    path = path ? strchr(path + 3, '/') : NULL;
    return (host && strchr(host + 1, '@')) || (port && port[strspn(port, "0123456789,")]) ||
           (path && memchr(path, '@', strcspn(path, "?")));
}

Target *target_parse(const char *url, GError **error) {
    g_autoptr(Options) given = PQconninfoParse(url, NULL);
    g_autoptr(Options) resolved = given ? resolve(url) : NULL;
    g_autoptr(Target) target = target_new();
    for (Options *option = resolved; option && option->keyword; option++)
        if (!g_str_equal(option->keyword, "sslmode") && g_strcmp0(option->val, option->compiled))
            put(option->keyword, option->val, target);
    for (Options *option = given; option && option->keyword; option++)
        if (option->val)
            put(option->keyword, option->val, target);
    if (!given || is_misread(url, target)) {
        error_set(error, ERROR_INPUT, "the connection URL cannot be read");
        error_hint(error, "write postgres://user:password@host:5432/database, with any of "
                          "@ / ? %% in a part percent-encoded, or libpq's key=value form");
        return NULL;
    }
    if (!target_get(target, "sslmode") && !target_get(target, "service"))
        put("sslmode", (char *)g_getenv("PGSSLMODE"), target);
    if (target_get(target, "password"))
        keep(&secrets, g_strdup(target_get(target, "password")));
    return finish(g_steal_pointer(&target));
}

Target *target_with(const Target *target, const char *keyword, const char *value) {
    Target *copy = target_new();
    g_hash_table_foreach(target->values, put, copy);
    put((char *)keyword, (char *)value, copy);
    return finish(copy);
}

const char *target_conninfo(const Target *target) {
    return target->conninfo;
}

const char *target_label(const Target *target) {
    return target->label;
}

char **target_env(const Target *target) {
    g_autoptr(Options) options = PQconninfoParse("", NULL);
    GPtrArray *env = g_ptr_array_new();
    for (Options *option = options; option->keyword; option++)
        if (option->envvar)
            g_ptr_array_add(
                env, g_strjoin("=", option->envvar, target_get(target, option->keyword), NULL));
    g_ptr_array_add(env, NULL);
    return (char **)g_ptr_array_free(env, FALSE);
}

Pq *target_open(const Target *target, GError **error) {
    Pq *pq = pq_open(target->conninfo, CONNECT_TIMEOUT, error);
    if (!pq)
        error_context(error, "cannot connect to %s", target->label);
    return pq;
}

typedef struct {
    const Target *target;
    Pq *pq; /* the session in which it answered */
} Awaited;

static gboolean answers(gpointer data, GError **why_not) {
    Awaited *awaited = data;
    g_autoptr(Pq) pq = pq_open(awaited->target->conninfo, SECONDS(10), why_not);
    if (pq && pq_query(pq, "SELECT 1", NULL, SECONDS(10), why_not))
        awaited->pq = g_steal_pointer(&pq);
    return awaited->pq != NULL;
}

Pq *target_await(const Target *target, Micros timeout, GError **error) {
    Awaited awaited = {target, NULL};
    if (!loop_until("the server to answer", answers, &awaited, MILLIS(100), timeout, error))
        g_clear_pointer(&awaited.pq, pq_close);
    return awaited.pq;
}

gboolean target_wait(const Target *target, Micros timeout, GError **error) {
    g_autoptr(Pq) pq = target_await(target, timeout, error);
    return pq != NULL;
}

char *target_redact(const char *text) {
    GString *out = g_string_new(text);
    for (guint i = 0; secrets && i < secrets->len; i++)
        password_mask_known(out, secrets->pdata[i], "****");
    password_mask_places(out, "****");
    return g_string_free(out, FALSE);
}

void target_hide_arguments(int argc, char **argv) {
    for (int i = 0; i < argc; i++) {
        if (!g_regex_match_simple("://.*:.*@|password\\s*=", argv[i], G_REGEX_RAW, 0))
            continue;
        char *shown = argv[i];
        argv[i] = g_strdup(shown);
        keep(&hidden_arguments, argv[i]);
        memset(shown, '*', strlen(shown));
    }
}
