#include "stacks/described/description.h"

#include <libpq-fe.h>

#include "common/error.h"
#include "common/text.h"
#include "site/node.h"

static const char *const keys[] = {
    "name",   "summary",       "install",  "image",         "version",      "port",
    "files",  "init",          "join",     "start",         "start_joined", "setting",
    "enrol",  "login",         "admin",    "setup",         "ready",        "primary",
    "server", "cluster_check", "timeline", "any_node_acks", "horizon",      "recovery",
    "settle", "restart",       NULL};

static const char *const node_placeholders[] = {"dir",  "node",  "number",    "address",
                                                "port", "first", "addresses", NULL};
static const char *const setting_placeholders[] = {"name", "value", NULL};

/* A shell's ${word} and a template's {{word}} are left alone. */
static GRegex *placeholder(void) {
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new("(?<![${])\\{([a-z_]+)\\}", G_REGEX_RAW, 0, NULL);
    return regex;
}

static gboolean append_value(const GMatchInfo *match, GString *out, gpointer values) {
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(out, json_text_at(values, name));
    return FALSE;
}

char *description_fill(const char *text, const json_t *values) {
    return g_regex_replace_eval(placeholder(), text, -1, 0, 0, append_value, (gpointer)values,
                                NULL);
}

void description_add_words(GStrvBuilder *argv, const Yaml *command, const json_t *values) {
    for (guint i = 0; i < command->count; i++) {
        g_autofree char *word = description_fill(command->items[i]->text, values);
        g_strv_builder_add(argv, word);
    }
}

static gboolean check_template(const Yaml *text, const char *const *known, GError **error) {
    if (!yaml_expect(text, YAML_SCALAR, error))
        return error_hint(error, "put quotes around a word with a placeholder: \"{dir}\"");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(placeholder(), text->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (!g_strv_contains(known, name))
            return error_unknown(error, "placeholder", name, known) || yaml_locate(text, error);
    }
    return TRUE;
}

static gboolean check_command(const Yaml *command, const char *const *known, GError **error) {
    if (command && (command->kind != YAML_LIST || !command->count))
        return yaml_error(command, error,
                          "a command is a list of words, as in [myserver, serve]: no shell "
                          "splits it");
    for (guint i = 0; command && i < command->count; i++)
        if (!check_template(command->items[i], known, error))
            return FALSE;
    return TRUE;
}

static gboolean check_commands(const Yaml *commands, GError **error) {
    if (commands && !yaml_expect(commands, YAML_LIST, error))
        return FALSE;
    for (guint i = 0; commands && i < commands->count; i++)
        if (!check_command(commands->items[i], node_placeholders, error))
            return FALSE;
    return TRUE;
}

static gboolean check_files(const Yaml *files, GError **error) {
    if (files && !yaml_expect(files, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; files && i < files->count; i++) {
        if (!text_is_name(files->keys[i]->text))
            return yaml_error(files->keys[i], error,
                              "'%.40s' is not a plain file name; files are written in {dir}",
                              files->keys[i]->text);
        if (!check_template(files->items[i], node_placeholders, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_cluster_check(Description *description, const Yaml *check, GError **error) {
    return !check ||
           (yaml_check_keys(check, STRV("run", "prints"), error) &&
            (description->cluster_check = yaml_require(check, "run", error)) &&
            check_command(description->cluster_check, node_placeholders, error) &&
            yaml_text(yaml_get(check, "prints"), &description->cluster_check_prints, error));
}

static gboolean read_commands(Description *description, const Yaml *root, GError **error) {
    description->files = yaml_get(root, "files");
    description->init = yaml_get(root, "init");
    description->join = yaml_get(root, "join");
    description->enrol = yaml_get(root, "enrol");
    description->version = yaml_get(root, "version");
    description->setting = yaml_get(root, "setting");
    description->start_joined = yaml_get(root, "start_joined");
    description->start = yaml_require(root, "start", error);
    return description->start && check_command(description->start, node_placeholders, error) &&
           check_command(description->start_joined, node_placeholders, error) &&
           check_command(description->version, node_placeholders, error) &&
           check_command(description->setting, setting_placeholders, error) &&
           check_commands(description->init, error) && check_commands(description->join, error) &&
           check_commands(description->enrol, error) && check_files(description->files, error) &&
           read_cluster_check(description, yaml_get(root, "cluster_check"), error);
}

/* A login may not point anywhere: the lab alone says where its servers are. */
static gboolean read_login(const Yaml *node, const char **login, GError **error) {
    if (!node || !yaml_text(node, login, error))
        return !node;
    PQconninfoOption *options = strstr(*login, "://") ? NULL : PQconninfoParse(*login, NULL);
    gboolean sound = options != NULL;
    for (const PQconninfoOption *option = options; sound && option->keyword; option++)
        sound = !option->val ||
                !g_strv_contains(STRV("host", "hostaddr", "port", "service"), option->keyword);
    PQconninfoFree(options);
    return sound || yaml_error(node, error,
                               "expected libpq keywords without a host or a port, as in "
                               "'user=postgres dbname=postgres'");
}

static gboolean read_questions(Description *description, const Yaml *root, GError **error) {
    if (!read_login(yaml_get(root, "admin"), &description->admin, error))
        return FALSE;
    description->login = description->admin;
    return read_login(yaml_get(root, "login"), &description->login, error) &&
           yaml_strings(yaml_get(root, "setup"), &description->setup, error) &&
           yaml_text(yaml_get(root, "ready"), &description->ready, error) &&
           yaml_text(yaml_get(root, "primary"), &description->primary, error) &&
           yaml_text(yaml_get(root, "server"), &description->server, error) &&
           yaml_text(yaml_get(root, "timeline"), &description->timeline, error) &&
           yaml_bool(yaml_get(root, "any_node_acks"), &description->any_node_acks, error);
}

static gboolean read_timers(Description *description, const Yaml *root, GError **error) {
    if (!yaml_duration(yaml_get(root, "horizon"), &description->horizon, error))
        return FALSE;
    /* No reaction to a fault can come later than the longest chain of its timers. */
    description->settle = description->horizon;
    return yaml_duration(yaml_get(root, "settle"), &description->settle, error) &&
           yaml_duration(yaml_get(root, "recovery"), &description->recovery, error) &&
           yaml_choice(yaml_get(root, "restart"), "restart policy", restart_names,
                       &description->restart, error);
}

static gboolean read_identity(Description *description, const Yaml *root, GError **error) {
    const Yaml *name = yaml_require(root, "name", error);
    if (!name || !yaml_text(name, &description->name, error))
        return FALSE;
    if (!text_is_name(description->name))
        return yaml_error(name, error, "a name has only letters, digits, '-' and '_'");
    return yaml_text(yaml_get(root, "summary"), &description->summary, error) &&
           yaml_text(yaml_get(root, "install"), &description->install, error) &&
           yaml_text(yaml_get(root, "image"), &description->image, error) &&
           yaml_int(yaml_get(root, "port"), 1024, G_MAXUINT16, &description->port, error) &&
           yaml_require(root, "horizon", error);
}

Description *description_new(const Yaml *root, GError **error) {
    g_autoptr(Description) description = g_new(Description, 1);
    *description = (Description){.root = yaml_ref(root),
                                 .summary = "a described server",
                                 .port = 5432,
                                 .cluster_check_prints = "",
                                 .admin = "user=postgres dbname=postgres",
                                 .ready = "SELECT 1",
                                 .primary = "NOT pg_is_in_recovery()",
                                 .recovery = SECONDS(60)};
    gboolean ok = yaml_check_keys(root, keys, error) && read_identity(description, root, error) &&
                  read_commands(description, root, error) &&
                  read_questions(description, root, error) && read_timers(description, root, error);
    return ok ? g_steal_pointer(&description) : NULL;
}

void description_free(Description *description) {
    g_strfreev(description->setup);
    yaml_unref(description->root);
    g_free(description);
}
