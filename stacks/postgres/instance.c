#include "stacks/postgres/instance.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/postgres/folder.h"
#include "stacks/postgres/initdb.h"
#include "stacks/postgres/major.h"

#define STEP_TIMEOUT SECONDS(120)
#define MAKE_ROLE "CREATE ROLE app LOGIN"
#define MAKE_DATABASE "CREATE DATABASE " INSTANCE_DATABASE " OWNER app"

Postgres *instance_prepare(Deployment *deployment, GError **error) {
    return instance_prepare_major(deployment, 0, error);
}

Postgres *instance_prepare_major(Deployment *deployment, int major, GError **error) {
    Postgres *postgres = major_find(deployment, major, error);
    if (!postgres)
        return NULL;
    g_autofree char *prefix = g_path_get_dirname(postgres->bindir);
    site_expose(deployment->site, prefix);
    initdb_prepare(deployment->site);
    deployment->bindir = arena_text(deployment_arena(deployment), postgres->bindir);
    json_object_set_new(deployment->versions, "postgres", json_text(postgres->version));
    deployment->login = g_strdup("user=app dbname=app sslmode=disable gssencmode=disable");
    deployment->admin = g_strdup("user=postgres dbname=app sslmode=disable gssencmode=disable");
    return postgres;
}

char *instance_data_dir(const Node *node) {
    return g_build_filename(node->dir, "pgdata", NULL);
}

gboolean instance_parameter_is_reserved(const char *name) {
    return !g_regex_match_simple("\\A[a-z][a-z0-9_.]*\\z", name, G_REGEX_CASELESS, 0) ||
           g_regex_match_simple(
               "_(command|director(y|ies)|file(name)?|librar(y|ies)|path)$|^(ssl|krb|include|"
               "unix_socket|jit_provider)|^(listen_addresses|port|archive_mode|"
               "logging_collector|log_destination|primary_conninfo|cluster_name)$",
               name, G_REGEX_CASELESS, 0);
}

char *instance_value_text(const json_t *value) {
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "on" : "off");
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_line(value);
}

static gboolean append_conf(Node *node, const char *file, const char *text, GError **error) {
    g_autofree char *data = instance_data_dir(node);
    g_autofree char *path = g_build_filename(data, file, NULL);
    return node_write_file(node, path, text, TRUE, error);
}

static char *conf_text(const json_t *parameters) {
    GString *text = g_string_new("listen_addresses = '0.0.0.0'\nport = 5432\nwal_log_hints = on\n"
                                 "unix_socket_directories = '/run/postgresql'\n");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)parameters, name, value) {
        g_autofree char *plain = instance_value_text(value);
        g_autofree char *escaped = g_strescape(plain, "\"");
        g_autoptr(GString) quoted = g_string_new(escaped);
        g_string_replace(quoted, "'", "''", 0);
        g_string_append_printf(text, "%s = '%s'\n", name, quoted->str);
    }
    return g_string_free(text, FALSE);
}

static gboolean run_tool(const Postgres *postgres, Node *node, const char *const *argv,
                         const char *input, GError **error) {
    g_auto(GStrv) full = g_strdupv((char **)argv);
    g_free(full[0]);
    full[0] = g_build_filename(postgres->bindir, argv[0], NULL);
    g_autofree char *said =
        node_exec(node, &(NodeCommand){.argv = (const char *const *)full, .input = input},
                  STEP_TIMEOUT, error);
    return said != NULL;
}

static json_t *ask(const Deployment *deployment, Node *node, const char *address, const char *sql,
                   GError **error) {
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, address);
    return node_sql(node, conninfo, sql, SECONDS(10), error);
}

json_t *instance_sql(const Deployment *deployment, Node *node, const char *sql, GError **error) {
    return ask(deployment, node, node->address, sql, error);
}

/* For the time before the clients' database exists. */
static gboolean as_postgres(Node *node, const char *sql, GError **error) {
    g_autoptr(json_t) rows = node_sql(
        node,
        "host=/run/postgresql user=postgres dbname=postgres options=-csynchronous_commit=local",
        sql, STEP_TIMEOUT, error);
    return rows != NULL;
}

static gboolean answers(gpointer node, GError **why_not) {
    return as_postgres(node, "SELECT 1", why_not);
}

gboolean instance_start(Deployment *deployment, const Postgres *postgres, Node *node,
                        const char *part, GError **error) {
    g_autofree char *server = g_build_filename(postgres->bindir, "postgres", NULL);
    g_autofree char *data = instance_data_dir(node);
    return deployment_start(deployment, node, "postgres", part,
                            (NodeCommand){.argv = STRV(server, "-D", data)}, error) &&
           loop_until("PostgreSQL to start", answers, node, MILLIS(30), STEP_TIMEOUT, error);
}

/* The server's own complaint about a parameter is better than a time-out. */
static gboolean check_conf(const Postgres *postgres, Node *node, const char *data, GError **error) {
    if (run_tool(postgres, node, STRV("postgres", "-D", data, "-C", "port"), NULL, error))
        return TRUE;
    if (error && (*error)->code == ERROR_FAILED)
        (*error)->code = ERROR_INPUT;
    return error_context(error, "PostgreSQL refuses the cluster's parameters");
}

gboolean instance_make(const Postgres *postgres, Node *node, const json_t *parameters,
                       GError **error) {
    g_autofree char *data = instance_data_dir(node);
    g_autofree char *conf = conf_text(parameters);
    return initdb_run(postgres, node, data, error) &&
           append_conf(node, "postgresql.conf", conf, error) &&
           append_conf(node, "pg_hba.conf",
                       "host all all samenet trust\nhost replication all samenet trust\n", error) &&
           check_conf(postgres, node, data, error) &&
           run_tool(postgres, node,
                    STRV("postgres", "--single", "-D", data, "--exit_on_error=on",
                         "--archive_mode=off", "--synchronous_commit=local",
                         "--shared_preload_libraries=", "postgres"),
                    "CREATE ROLE " INSTANCE_REPLICATOR " LOGIN REPLICATION\n" MAKE_ROLE
                    "\n" MAKE_DATABASE "\n",
                    error);
}

gboolean instance_admit_clients(Node *node, GError **error) {
    return as_postgres(node, MAKE_ROLE, error) && as_postgres(node, MAKE_DATABASE, error);
}

static gboolean make_slot(Node *primary, const Node *standby, GError **error) {
    g_autofree char *sql =
        g_strdup_printf("SELECT pg_create_physical_replication_slot('%s', true) WHERE NOT EXISTS "
                        "(SELECT FROM pg_replication_slots WHERE slot_name = '%s')",
                        standby->name, standby->name);
    return as_postgres(primary, sql, error);
}

/* libpq's defaults are spelt out, as Patroni would else rewrite them when the stream first breaks.
 */
gboolean instance_follow(const Postgres *postgres, Node *standby, Node *primary, GError **error) {
    g_autofree char *conf = g_strdup_printf(
        "primary_conninfo = 'host=%s port=5432 dbname=postgres user=" INSTANCE_REPLICATOR
        " application_name=%s sslmode=prefer gssencmode=prefer channel_binding=prefer%s'\n"
        "primary_slot_name = '%s'\n",
        primary->address, standby->name, postgres->major >= 17 ? " sslnegotiation=postgres" : "",
        standby->name);
    return make_slot(primary, standby, error) &&
           append_conf(standby, "standby.signal", "", error) &&
           append_conf(standby, "postgresql.auto.conf", conf, error);
}

/* Copies are taken before the primary starts: each backup of a running server fills two files of
 * WAL, which every standby and the archive then have to take. */
gboolean instance_make_cluster(Deployment *deployment, const Postgres *postgres, Node *primary,
                               const json_t *parameters, const char *part, Node *backup,
                               GError **error) {
    g_autofree char *data = instance_data_dir(primary);
    g_autoptr(GPtrArray) others = site_databases(deployment->site);
    g_ptr_array_remove(others, primary);
    guint standbys = others->len;
    if (backup)
        g_ptr_array_add(others, backup);
    gboolean ok = instance_make(postgres, primary, parameters, error) &&
                  folder_copy(primary, data, others, error) &&
                  instance_start(deployment, postgres, primary, part, error);
    for (guint i = 0; ok && i < standbys; i++)
        ok = instance_follow(postgres, others->pdata[i], primary, error) &&
             instance_start(deployment, postgres, others->pdata[i], part, error);
    return ok;
}

gboolean instance_clone(Deployment *deployment, const Postgres *postgres, Node *primary,
                        Node *standby, const char *part, GError **error) {
    g_autofree char *data = instance_data_dir(standby);
    return make_slot(primary, standby, error) &&
           run_tool(postgres, standby,
                    STRV("pg_basebackup", "-D", data, "-h", primary->address, "-U",
                         INSTANCE_REPLICATOR, "--slot", standby->name, "--checkpoint=fast"),
                    NULL, error) &&
           instance_follow(postgres, standby, primary, error) &&
           instance_start(deployment, postgres, standby, part, error);
}

gboolean instance_replicating(const Deployment *deployment, const Instance *primary, int standbys,
                              int synchronous, GError **why_not) {
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, primary->address);
    g_autoptr(json_t) rows =
        node_poll_sql(primary->node, conninfo,
                      "SELECT sync_state FROM pg_stat_replication WHERE state = 'streaming' AND "
                      "application_name <> '" INSTANCE_CONSUMER "'",
                      SECONDS(10), why_not);
    if (!rows)
        return FALSE;
    int counting = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        counting += g_strv_contains(STRV("sync", "quorum"),
                                    json_text_at(json_array_get(rows, i), "sync_state"));
    return ((int)json_array_size(rows) >= standbys && counting >= synchronous) ||
           error_set(why_not, ERROR_FAILED,
                     "%zu of %d standbys stream from %s, %d of %d synchronously",
                     json_array_size(rows), standbys, primary->node->name, counting, synchronous);
}

/* PostgreSQL shows 1024MB as 1GB and true as on, and puts its own choice in the place of 0 or -1.
 * So only like is compared with like. `held` is the value without any unit or formatting. */
static gboolean plainly_differs(const char *asked, const char *held) {
    const char *const *words = STRV("on", "off", "local", "remote_write", "remote_apply");
    gboolean numbers = g_regex_match_simple("^[1-9]\\d*$", asked, 0, 0) &&
                       g_regex_match_simple("^\\d+$", held, 0, 0);
    return (numbers || (g_strv_contains(words, asked) && g_strv_contains(words, held))) &&
           !g_str_equal(asked, held);
}

gboolean instance_check_parameters(const Deployment *deployment, const Instance *instance,
                                   const json_t *parameters, json_t *settings, GError **error) {
    g_autoptr(json_t) rows = ask(
        deployment, instance->node, instance->address,
        "SELECT lower(name) AS name, current_setting(name) AS value, reset_val FROM pg_settings",
        error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = json_text_at(json_array_get(rows, i), "name");
        const char *live = json_text_at(json_array_get(rows, i), "value");
        if (!json_object_get(parameters, name))
            continue;
        g_autofree char *asked = instance_value_text(json_object_get(parameters, name));
        /* A manager turns this on where a logical slot needs it. */
        if (!g_str_equal(name, "hot_standby_feedback") &&
            plainly_differs(asked, json_text_at(json_array_get(rows, i), "reset_val") ?: ""))
            return error_set(error, ERROR_INPUT, "%s is %s on %s, not %s as asked", name, live,
                             instance->node->name, asked);
        json_object_set_new(settings, name, json_text(live));
    }
    return rows != NULL;
}
