#include "lab/run/load_plan.h"

#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "history/load.h"
#include "workload/workload.h"

enum { LONGEST_SQL = 8 << 20, MOST_CLIENTS = 32 };

#define MEGABYTE ((gint64)1 << 20)

const LoadRow load_rows[] = {
    [LOAD_KIND_NONE] = {.option_keys = STRV(NULL)},
    [LOAD_KIND_CDC] = {LOAD_CDC, LOAD_CDC,
                       "follows a logical slot; finds changes that its consumer misses",
                       STRV("slot", "failover", "resume", "node")},
    [LOAD_KIND_SCRIPT] = {"pgbench", "FILE.sql", "your pgbench script; shows its errors and gaps",
                          STRV("clients", "rate", "scale", "setup")},
    [LOAD_KIND_COMMAND] = {"command", "'COMMAND ARGS'",
                           "your own client, which gets $DATABASE_URL; shows its errors and gaps",
                           STRV("clients", "scale", "setup", "expose")},
};

LoadKind load_kind_of(const char *workload) {
    if (g_str_has_suffix(workload, ".sql") &&
        (!strchr(workload, ' ') || g_file_test(workload, G_FILE_TEST_EXISTS)))
        return LOAD_KIND_SCRIPT;
    if (strpbrk(workload, " /"))
        return LOAD_KIND_COMMAND;
    return g_str_equal(workload, LOAD_CDC) ? LOAD_KIND_CDC : LOAD_KIND_NONE;
}

typedef struct {
    const LoadRequest *request;
    Arena *arena;
} LoadReading;

/* An option with its place, be that in the scenario or on the command line; or NULL. */
static const Yaml *option(const LoadReading *reading, const char *key) {
    const json_t *value = json_object_get(reading->request->options, key);
    const Yaml *written = yaml_get(reading->request->option_map, key);
    g_autoptr(json_t) as_written = written ? yaml_to_json(written) : NULL;
    if (!value || json_equal(value, as_written))
        return written;
    char *text = json_is_string(value) ? g_strdup(json_string_value(value)) : json_line(value);
    Yaml typed = {.kind = YAML_SCALAR,
                  .file =
                      arena_take(reading->arena, g_strconcat("--workload-set ", key, NULL), g_free),
                  .text = arena_take(reading->arena, text, g_free),
                  .plain = TRUE};
    return arena_take(reading->arena, g_memdup2(&typed, sizeof typed), g_free);
}

static gboolean read_bytes(const Yaml *node, gint64 most, gint64 *bytes, GError **error) {
    if (!node)
        return TRUE;
    char *unit = NULL;
    double number = g_ascii_strtod(node->text, &unit);
    int power = 1 + fields_choice(STRV("kB", "MB", "GB"), unit);
    number *= (double)(1 << 10 * power);
    if (!power || !(number >= 1024 && number <= (double)most))
        return yaml_error(node, error,
                          "give a size from 1kB to %" G_GINT64_FORMAT "MB, such as 16MB",
                          most / MEGABYTE);
    *bytes = (gint64)number;
    return TRUE;
}

/* A file that a scenario names is looked for in the scenario's folder, or as `kept` in the run
 * directory that it came from. */
static char *path_of(const LoadReading *reading, const char *name, const Yaml *place,
                     const char *kept) {
    g_autofree char *folder = place && place->line ? g_path_get_dirname(place->file) : NULL;
    if (folder && reading->request->again)
        return g_build_filename(folder, LOAD_FOLDER, kept, NULL);
    return folder && !g_path_is_absolute(name) ? g_build_filename(folder, name, NULL)
                                               : g_strdup(name);
}

static char *read_sql(const LoadReading *reading, const char *name, const Yaml *place,
                      const char *kept, GError **error) {
    g_autofree char *path = path_of(reading, name, place, kept);
    g_autofree char *text =
        g_str_has_suffix(name, ".sql") ? file_read_text(path, LONGEST_SQL, error) : NULL;
    if (!g_str_has_suffix(name, ".sql"))
        error_set(error, ERROR_INPUT, "%s is no .sql file", path);
    if (!text) {
        if (place)
            yaml_locate(place, error);
        return NULL;
    }
    static const char *const refusals[][2] = {
        {"\\\\\\s*(set)?shell\\b",
         "a script may run no command; give a program of your own to --workload"},
        {"\\b" WORKLOAD_SCHEMA "\"?\\s*\\.",
         "the schema " WORKLOAD_SCHEMA " is the lab's own; use another"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GRegex) regex =
            g_regex_new(refusals[i][0], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int at = 0, line = 1;
        if (!g_regex_match(regex, text, 0, &match) || !g_match_info_fetch_pos(match, 0, &at, NULL))
            continue;
        while (at--)
            line += text[at] == '\n';
        error_set(error, ERROR_INPUT, "%s:%d: %s", path, line, refusals[i][1]);
        return NULL;
    }
    return g_steal_pointer(&text);
}

/* By this a matrix knows that a file has changed. */
static const char *keep_sql(const LoadReading *reading, const char *key, char *text) {
    g_autofree char *sum = text ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1) : NULL;
    if (sum)
        json_object_set_new(reading->request->options, key, json_string(sum));
    return arena_take(reading->arena, text, g_free);
}

static gboolean read_script(LoadPlan *load, const LoadReading *reading, GError **error) {
    const LoadRequest *request = reading->request;
    load->script =
        keep_sql(reading, "script_sha256",
                 read_sql(reading, request->workload, request->place, LOAD_KEPT_SCRIPT, error));
    json_object_set_new(request->options, "script", json_text(request->workload));
    return load->script && yaml_int(option(reading, "rate"), 0, 100000, &load->rate, error);
}

static gboolean read_command(LoadPlan *load, const LoadReading *reading, GError **error) {
    const LoadRequest *request = reading->request;
    const Yaml *expose = option(reading, "expose");
    if (request->place)
        return yaml_error(request->place, error,
                          "'%.60s' is a command, which only --workload may give",
                          request->workload);
    char **argv = NULL;
    g_autoptr(GError) why = NULL;
    if (!g_shell_parse_argv(request->workload, NULL, &argv, &why))
        return error_set(error, ERROR_INPUT, "--workload: %s", why->message);
    load->argv = arena_strv(reading->arena, argv);
    load->expose = arena_strv(reading->arena, g_strsplit(expose ? expose->text : "", ":", -1));
    json_object_set_new(request->options, "command", json_text(request->workload));
    return TRUE;
}

static gboolean read_program(LoadPlan *load, const LoadReading *reading, GError **error) {
    const Yaml *setup = option(reading, "setup");
    if (!(load->kind == LOAD_KIND_SCRIPT ? read_script : read_command)(load, reading, error) ||
        (setup &&
         !(load->setup = keep_sql(reading, "setup_sha256",
                                  read_sql(reading, setup->text, setup, LOAD_KEPT_SETUP, error)))))
        return FALSE;
    /* A script for pgbench's own tables needs no more words. */
    load->scale = !setup && load->script &&
                  g_regex_match_simple("\\bpgbench_(accounts|branches|tellers|history)\\b",
                                       load->script, G_REGEX_RAW, 0);
    return yaml_int(option(reading, "clients"), 1, MOST_CLIENTS, &load->clients, error) &&
           yaml_int(option(reading, "scale"), 0, 1000, &load->scale, error);
}

static gboolean read_consumer(LoadPlan *load, const LoadReading *reading, GError **error) {
    const Yaml *slot = option(reading, "slot"), *failover = option(reading, "failover");
    gboolean fails_over = FALSE;
    if (slot && !g_regex_match_simple("\\A[a-z0-9_]{1,63}\\z", slot->text, 0, 0))
        return yaml_error(slot, error, "a slot's name has small letters, digits and '_'");
    if (!yaml_bool(failover, &fails_over, error))
        return FALSE;
    load->failover = failover ? MAYBE(fails_over) : MAYBE_UNKNOWN;
    return yaml_text(slot, &load->slot, error) &&
           yaml_text(option(reading, "node"), &load->node, error) &&
           yaml_choice(option(reading, "resume"), "place to resume", STRV("slot", "offset"),
                       &load->keeps_offset, error);
}

gboolean load_plan_read(LoadPlan *load, const LoadRequest *request, Deployment *deployment,
                        GError **error) {
    const LoadReading reading = {request, deployment_arena(deployment)};
    load->clients = 1;
    load->rate = 10;
    if (!read_bytes(option(&reading, "size"), 65536 * MEGABYTE, &load->size, error) ||
        !read_bytes(option(&reading, "wal"), 256 * MEGABYTE, &load->wal, error))
        return FALSE;
    if ((load->kind || load->wal) && !deployment->site->kind->own_programs)
        return error_set(error, ERROR_UNSUPPORTED, "this load runs only on the local site");
    if (load->kind == LOAD_KIND_CDC)
        return read_consumer(load, &reading, error);
    return !load->kind || read_program(load, &reading, error);
}

static gboolean names_logical(const Yaml *node) {
    const Yaml *level = yaml_get(node, "wal_level");
    gboolean found = level && level->text && g_ascii_strcasecmp(level->text, "logical") == 0;
    for (guint i = 0; node && !found && i < node->count; i++)
        found = names_logical(node->items[i]);
    return found;
}

static char *key_of(const Deployment *deployment, const char *parameter) {
    return g_strjoin(".", deployment->stack->parameters, parameter, NULL);
}

gboolean load_plan_finds_logical(const Deployment *deployment) {
    if (!deployment->stack->parameters)
        return FALSE;
    g_autofree char *key = key_of(deployment, "wal_level");
    const char *set = json_string_value(json_object_get(deployment->overrides, key));
    gboolean found = names_logical(deployment->cluster);
    for (guint i = 0; deployment->more_files && i < deployment->more_files->len; i++)
        found |= names_logical(deployment->more_files->pdata[i]);
    return set ? g_str_equal(set, "logical") : found;
}

static void set_unless_set(Deployment *deployment, const char *parameter, const char *value) {
    g_autofree char *key = key_of(deployment, parameter);
    if (!json_object_get(deployment->overrides, key))
        json_object_set_new(deployment->overrides, key, json_string(value));
}

gboolean load_plan_set_cluster(const LoadPlan *load, Deployment *deployment, GError **error) {
    if (load->kind != LOAD_KIND_CDC)
        return TRUE;
    if (!deployment->stack->parameters)
        return error_set(error, ERROR_UNSUPPORTED, "the stack %s cannot run the workload cdc",
                         deployment->stack->name);
    if (deployment->users_files && !load_plan_finds_logical(deployment))
        deployment_differs(deployment, (Difference){"wal_level", "is not logical",
                                                    "is, for the workload cdc", FALSE});
    set_unless_set(deployment, "wal_level", "logical");
    return load_plan_finds_logical(deployment) ||
           error_set(error, ERROR_INPUT,
                     "the workload cdc needs wal_level = logical; do not set another");
}

gboolean load_plan_check_nodes(const LoadPlan *load, const Site *site, GError **error) {
    g_autoptr(GPtrArray) databases = site_databases(site);
    const Node *node = load->node ? site_node(site, load->node) : NULL;
    if (load->node && !(node && node->database))
        return error_set(error, ERROR_INPUT,
                         "the consumer's node must be one of n1 to n%u, not '%.40s'",
                         databases->len, load->node);
    /* Each instance has the rows, and for a while their WAL too. */
    gint64 needed = 2 * (load->size + 16 * MEGABYTE * load->scale) * databases->len;
    gint64 memory = (gint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return !site->kind->data_in_memory || needed <= memory ||
           error_set(error, ERROR_UNSUPPORTED,
                     "local nodes keep their data in memory: this database needs %" G_GINT64_FORMAT
                     " MB, and the machine has %" G_GINT64_FORMAT "; ask for a smaller one",
                     needed / MEGABYTE, memory / MEGABYTE);
}
