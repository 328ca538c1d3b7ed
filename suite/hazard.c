#include "suite/hazard.h"

#include "common/text.h"
#include "common/yaml.h"

#define FLAGS (G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_MULTILINE)

typedef enum { SCOPE_SERVER, SCOPE_DATABASE, SCOPE_PATH, SCOPES } Scope;

typedef struct {
    GRegex *regex;
    char *reason;
    gboolean named;
} Hazard;

/* It lasts as long as the process. */
static GArray *load(const char *scope) {
    g_autoptr(Yaml) file = yaml_load_named("list", "suite/data", "hazards", NULL);
    const Yaml *entries = yaml_get(file, scope);
    GArray *hazards = g_array_new(FALSE, FALSE, sizeof(Hazard));
    for (guint i = 0; i < entries->count; i++) {
        const Yaml *entry = entries->items[i];
        g_autoptr(GString) pattern = g_string_new(yaml_get(entry, "match")->text);
        g_string_replace(pattern, " ", "\\s+", 0);
        Hazard hazard = {g_regex_new(pattern->str, FLAGS, 0, NULL),
                         g_strdup(yaml_get(entry, "reason")->text),
                         yaml_get(entry, "named") != NULL};
        g_assert(hazard.regex);
        g_array_append_val(hazards, hazard);
    }
    return hazards;
}

/* Each name of a list such as "a, b" must have it. */
static gboolean names_own(const char *names, const char *own) {
    size_t length = strcspn(names, " \t\r\n,;)");
    if (!own || !g_strstr_len(names, (gssize)length, own))
        return FALSE;
    const char *next = names + length + strspn(names + length, " \t\r\n");
    /* In a call, the name is quoted and other arguments follow. */
    return *next != ',' || *names == '\'' || names_own(next + 1 + strspn(next + 1, " \t\r\n"), own);
}

static gboolean occurs(const Hazard *hazard, const char *sql, const char *own) {
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(hazard->regex, sql, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int end = 0;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        if (!hazard->named || !names_own(sql + end, own))
            return TRUE;
    }
    return FALSE;
}

/* Only whole lines go: a "--" further on may be inside a string. */
static char *without_comments(const char *sql) {
    g_autoptr(GRegex) comment = g_regex_new("^[ \\t]*(--|#).*", FLAGS, 0, NULL);
    return g_regex_replace_literal(comment, sql, -1, 0, "", 0, NULL);
}

static const char *find(Scope scope, const char *sql, const char *own) {
    static const char *const keys[] = {"server", "database", "path"};
    static GArray *loaded[SCOPES];
    const GArray *hazards = loaded[scope] = loaded[scope] ? loaded[scope] : load(keys[scope]);
    g_autofree char *code = without_comments(sql);
    for (guint i = 0; i < hazards->len; i++)
        if (occurs(&g_array_index(hazards, Hazard, i), code, own))
            return g_array_index(hazards, Hazard, i).reason;
    return NULL;
}

const char *hazard_to_server(const char *sql, const char *own) {
    return find(SCOPE_SERVER, sql, own);
}

const char *hazard_to_database(const char *sql) {
    return find(SCOPE_DATABASE, sql, NULL);
}

const char *hazard_to_path(const char *sql) {
    return find(SCOPE_PATH, sql, NULL);
}
