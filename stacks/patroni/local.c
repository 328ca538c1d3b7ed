/* Patroni with etcd on the local site. PostgreSQL is started first and Patroni adopts it, which
 * skips the loops that its own bootstrap would wait for and changes none of its timers. */
#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/etcd.h"
#include "stacks/patroni/install.h"
#include "stacks/patroni/reload.h"
#include "stacks/patroni/watchdog.h"
#include "stacks/postgres/instance.h"
#include "stacks/survey.h"

#define SCOPE "pglab"
#define KEYS "/service/" SCOPE "/"
#define BOOT_TIMEOUT SECONDS(120)
#define WATCH_TIMEOUT SECONDS(60)

typedef struct {
    PatroniConfig config;
    PatroniProgram program;
    Postgres *postgres;
    char *etcd;
    Poll *poll;                         /* of etcd's members */
    Call *watches[STACK_MAX_INSTANCES]; /* of each, until its last reply is out of date */
} State;

static gboolean plan(Deployment *deployment, GError **error) {
    State *state = deployment->state = g_new0(State, 1);
    if (!patroni_config_read(deployment, &state->config, error))
        return FALSE;
    patroni_note_etcd(deployment, state->config.etcd_members);
    site_add_databases(deployment->site, state->config.instances);
    for (int i = 0; i < state->config.etcd_members; i++) {
        g_autofree char *name = state->config.etcd_members > 1 ? g_strdup_printf("control%d", i + 1)
                                                               : g_strdup("control");
        if (state->config.etcd_on_databases)
            ((Node *)deployment->site->nodes->pdata[i])->control = TRUE;
        else
            site_add_node(deployment->site, name, FALSE, TRUE);
    }
    return TRUE;
}

static gboolean prepare(Deployment *deployment, GError **error) {
    State *state = deployment->state;
    const char *choice = json_text_at(deployment->site->options, "patroni");
    if (!choice)
        choice = state->config.version ? state->config.version : PATRONI_DEFAULT_VERSION;
    if (!(state->postgres = instance_prepare(deployment, error)) ||
        !(state->etcd = etcd_find(deployment->site, deployment->versions, error)) ||
        !patroni_program_find(choice, json_at(deployment->site->options, OPTION_DRY_RUN) != NULL,
                              &state->program, error))
        return FALSE;
    for (char **folder = state->program.folders; *folder; folder++)
        site_expose(deployment->site, *folder);
    json_object_set_new(deployment->versions, "patroni", json_text(state->program.version));
    return patroni_config_suits(&state->config, state->program.version, error);
}

static json_t *parsed(const json_t *keys, const char *key) {
    const char *text = json_string_value(json_object_get(keys, key));
    return text ? json_loads(text, 0, NULL) : NULL;
}

static void read_roles(const Deployment *deployment, const json_t *keys, Claims *claims) {
    g_autoptr(json_t) sync = parsed(keys, "sync");
    g_auto(GStrv) synchronous = g_strsplit(json_text_at(sync, "sync_standby") ?: "", ",", -1);
    claims_init(claims, deployment);
    for (int i = 0; i < claims->count; i++) {
        Instance *instance = &claims->instances[i];
        const char *name = instance->node->name;
        instance->primary = g_strcmp0(json_text_at(keys, "leader"), name) == 0;
        instance->synchronous = g_strv_contains((const char *const *)synchronous, name);
        if (instance->primary)
            claims->primary = instance->node;
    }
}

static void on_watch_end(json_t *result G_GNUC_UNUSED, const GError *error G_GNUC_UNUSED,
                         gpointer watch) {
    *(Call **)watch = NULL;
}

static void watch_member(State *state, size_t i, Node *member, const json_t *reply) {
    if (state->watches[i])
        return;
    state->watches[i] = etcd_begin_watch(member, KEYS, reply, WATCH_TIMEOUT);
    call_then(state->watches[i], 2 * WATCH_TIMEOUT, on_watch_end, &state->watches[i]);
}

static gboolean claims_unchanged(const Deployment *deployment) {
    const State *state = deployment->state;
    for (int i = 0; i < state->config.etcd_members; i++)
        if (!state->watches[i])
            return FALSE;
    return TRUE;
}

/* The newest reply counts. A member without a quorum gives none, and so could tell no router. */
static void answer_claims(const json_t *replies, const GError *error, gpointer data) {
    Deployment *deployment = data;
    const json_t *newest = NULL;
    size_t i = 0;
    json_t *reply = NULL;
    json_array_foreach (replies, i, reply)
        if (!json_is_null(reply) && (!newest || etcd_revision(reply) > etcd_revision(newest)))
            newest = reply;
    if (!newest) {
        claims_answer(deployment, NULL, error);
        return;
    }
    Claims claims;
    g_autoptr(json_t) keys = etcd_values(newest, KEYS);
    read_roles(deployment, keys, &claims);
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    json_array_foreach (replies, i, reply) {
        if (json_is_null(reply))
            continue;
        watch_member(deployment->state, i, members->pdata[i], reply);
        g_autoptr(json_t) own = etcd_values(reply, KEYS);
        if (g_strcmp0(json_text_at(own, "leader"), json_text_at(keys, "leader")) == 0)
            claims.sources[claims.source_count++] = (ClaimSource){members->pdata[i], ETCD_PORT};
    }
    claims_answer(deployment, &claims, NULL);
}

static Call *ask_member(Node *member, gpointer unused G_GNUC_UNUSED) {
    return etcd_begin_read(member, KEYS);
}

static void claims(Deployment *deployment) {
    State *state = deployment->state;
    if (!state->poll)
        state->poll =
            poll_new(site_controls(deployment->site), ask_member, answer_claims, deployment);
    poll_begin(state->poll);
}

static json_t *member_config(const Deployment *deployment, const Node *node) {
    const State *state = deployment->state;
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    json_t *hosts = json_array();
    for (guint i = 0; i < members->len; i++)
        json_array_append_new(
            hosts, json_sprintf("%s:%d", ((Node *)members->pdata[i])->address, ETCD_PORT));
    g_autofree char *data = instance_data_dir(node);
    json_t *config =
        json_pack("{ss ss s{so}}", "scope", SCOPE, "name", node->name, "etcd3", "hosts", hosts);
    json_put(config, "restapi.listen", json_sprintf("%s:%d", node->address, PATRONI_API_PORT));
    json_put(config, "restapi.connect_address",
             json_sprintf("%s:%d", node->address, PATRONI_API_PORT));
    json_put(config, "postgresql.listen", json_string("0.0.0.0:5432"));
    json_put(config, "postgresql.connect_address", json_sprintf("%s:5432", node->address));
    json_put(config, "postgresql.data_dir", json_text(data));
    json_put(config, "postgresql.bin_dir", json_text(state->postgres->bindir));
    json_put(config, "postgresql.authentication.superuser.username", json_string("postgres"));
    json_put(config, "postgresql.authentication.replication.username",
             json_string(INSTANCE_REPLICATOR));
    json_put(config, "postgresql.basebackup.checkpoint", json_string("fast"));
    return config;
}

static gboolean start_patroni(Deployment *deployment, Node *node, GError **error) {
    const PatroniProgram *program = &((State *)deployment->state)->program;
    g_autoptr(json_t) config = member_config(deployment, node);
    if (!patroni_watchdog_attach(deployment, node, patroni_config_of(deployment)->watchdog, config,
                                 error))
        return FALSE;
    g_autofree char *text = yaml_from_json(config);
    g_autofree char *path = g_build_filename(node->dir, "patroni.yml", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)program->argv);
    g_strv_builder_add(builder, path);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    NodeCommand command = {.argv = (const char *const *)argv,
                           .env = (const char *const *)program->env};
    return node_write_file(node, path, text, FALSE, error) &&
           deployment_start(deployment, node, "patroni", PART_AGENT, command, error);
}

/* Each write of this key also wakes every member's loop. */
static gboolean write_config(gpointer data, GError **error) {
    Deployment *deployment = data;
    g_autofree char *text = json_line(((State *)deployment->state)->config.dynamic);
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    return etcd_put(members->pdata[0], KEYS "config", text, error);
}

static gboolean has_leader(gpointer deployment, GError **why_not) {
    Claims seen;
    if (!claims_get_recent(deployment, &seen, why_not))
        return FALSE;
    if (!seen.primary)
        return error_set(why_not, ERROR_FAILED, "see stack/n1-patroni.log");
    return TRUE;
}

/* Until the store lists them, Patroni would not promote the standbys that PostgreSQL waits for. */
static gboolean is_recorded(Deployment *deployment, GError **why_not) {
    const PatroniConfig *config = patroni_config_of(deployment);
    g_autoptr(json_t) keys = etcd_read(deployment->site, KEYS, why_not);
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; keys && i < nodes->len; i++) {
        g_autofree char *key = g_strconcat("members/", ((Node *)nodes->pdata[i])->name, NULL);
        g_autoptr(json_t) member = parsed(keys, key);
        g_autoptr(json_t) failsafe = parsed(keys, "failsafe");
        if (g_strcmp0(json_text_at(member, "state"), "running") != 0 ||
            (json_is_true(json_at(config->dynamic, "failsafe_mode")) &&
             json_object_size(failsafe) < nodes->len))
            return error_set(why_not, ERROR_FAILED, "etcd does not list %s as running", key);
    }
    int needed = patroni_synchronous_count(config->dynamic);
    gboolean quorum = patroni_is_quorum(config->dynamic);
    g_autoptr(json_t) sync = parsed(keys, "sync");
    const char *listed = json_text_at(sync, "sync_standby");
    g_auto(GStrv) names = g_strsplit(listed ? listed : "", ",", -1);
    int voters = (int)g_strv_length(names);
    return keys && ((voters == (quorum ? config->instances - 1 : needed) &&
                     (!quorum || json_integer_value(json_at(sync, "quorum")) == voters - needed)) ||
                    error_set(why_not, ERROR_FAILED, "etcd's synchronous state has not settled"));
}

static gboolean is_ready(gpointer deployment, GError **why_not) {
    if (is_recorded(deployment, why_not) && patroni_converged(deployment, why_not))
        return TRUE;
    write_config(deployment, NULL);
    return FALSE;
}

static gboolean deploy(Deployment *deployment, GError **error) {
    State *state = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    Node *first = nodes->pdata[0];
    /* What Patroni sets beyond PostgreSQL's defaults on a server that it starts, but not on one
     * that it adopts. Without the kept WAL, pg_rewind fails where it would not in production. */
    g_autoptr(json_t) parameters =
        json_pack("{ss ss}", "cluster_name", SCOPE, "wal_keep_size", "128MB");
    json_object_update(parameters, json_at(state->config.dynamic, "postgresql.parameters"));
    /* Patroni removes slots of members that it does not know, so it starts after the copies. */
    gboolean ok = etcd_start(deployment, state->etcd, error) &&
                  instance_create(deployment, state->postgres, first, parameters, NULL, error);
    for (guint i = 1; ok && i < nodes->len; i++)
        ok = instance_clone(deployment, state->postgres, first, nodes->pdata[i], NULL, error);
    ok = ok && loop_until("etcd", write_config, deployment, MILLIS(50), BOOT_TIMEOUT, error) &&
         start_patroni(deployment, first, error) &&
         loop_until("Patroni to take the lock", has_leader, deployment, MILLIS(50), BOOT_TIMEOUT,
                    error);
    for (guint i = 1; ok && i < nodes->len; i++)
        ok = start_patroni(deployment, nodes->pdata[i], error);
    return ok && loop_until("the Patroni cluster to form", is_ready, deployment, MILLIS(250),
                            BOOT_TIMEOUT, error);
}

static void collect(Deployment *deployment) {
    g_autoptr(json_t) keys = etcd_read(deployment->site, KEYS, NULL);
    g_autofree char *path = g_build_filename(deployment->run_dir, "stack", "etcd-keys.json", NULL);
    if (keys)
        json_write_file(path, keys, NULL);
}

static void destroy(Deployment *deployment, gboolean keep G_GNUC_UNUSED) {
    g_autofree State *state = g_steal_pointer(&deployment->state);
    if (!state)
        return;
    g_clear_pointer(&state->poll, poll_free);
    for (int i = 0; i < STACK_MAX_INSTANCES; i++)
        g_clear_pointer(&state->watches[i], call_forget);
    patroni_config_clear(&state->config);
    patroni_program_clear(&state->program);
    g_clear_pointer(&state->postgres, postgres_free);
    g_free(state->etcd);
}

static const Option options[] = {
    {"patroni", "RELEASE|PATH",
     "Patroni on the local site (default: " PATRONI_DEFAULT_VERSION " from PyPI)"},
    INSTANCE_OPTION,
    {0},
};

const Stack stack_patroni_local = {
    .name = "patroni",
    .site = "local",
    .summary = "Patroni with etcd",
    .clusters = "stacks/patroni/clusters",
    .options = options,
    .parts = (const Part[]){POSTGRES_PART, PATRONI_PART, ETCD_PART, {0}},
    .rewind_pattern = "pg_rewind",
    .probe_port = PATRONI_API_PORT,
    .probe_path = "/primary",
    .plan = plan,
    .prepare = prepare,
    .deploy = deploy,
    .read_settings = patroni_read_settings,
    .claims = claims,
    .claims_unchanged = claims_unchanged,
    .converged = patroni_converged,
    .collect = collect,
    .destroy = destroy,
    .switchover = patroni_switchover,
    .restart = patroni_restart,
    .failover = patroni_failover,
    .set_paused = patroni_set_paused,
    .reloading = &patroni_reloading_local,
    .set_synchronous = patroni_set_synchronous,
    .recreate = patroni_recreate,
};
