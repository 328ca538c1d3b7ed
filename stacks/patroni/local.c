/* Patroni on the local site. Where it comes to the same, PostgreSQL is started first and
 * Patroni adopts it, which is quicker than its own bootstrap and changes none of its timers. */
#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/archive/archive.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/archive.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/install.h"
#include "stacks/patroni/meaning.h"
#include "stacks/patroni/members.h"
#include "stacks/patroni/reload.h"
#include "stacks/patroni/store.h"
#include "stacks/patroni/watchdog.h"
#include "stacks/postgres/instance.h"
#include "stacks/survey.h"
#include "stacks/zones.h"

#define BOOT_TIMEOUT SECONDS(120)
#define WATCH_TIMEOUT SECONDS(60)

enum { WRITES_TO_A_WAKE = 3 };

typedef struct {
    PatroniConfig config;
    PatroniProgram program;
    Postgres *postgres;
    const Store *store;
    char *store_program;
    int store_members;
    int writes;          /* of the configuration */
    gboolean bootstraps; /* Patroni is making the cluster, which it does not while paused */
    Poll *poll;          /* of the store's members */
    Call *watches[STACK_MAX_INSTANCES]; /* of each, until its last reply is out of date */
} State;

static void add_store_nodes(Deployment *deployment) {
    State *state = deployment->state;
    const PatroniStore *store = &state->config.store;
    int listed = CLAMP(patroni_listed_members(&state->config), 1, STACK_MAX_INSTANCES);
    int members = state->store_members = store->members ?: listed;
    int sharing = store->on_databases ? MIN(members, state->config.instances) : 0;
    for (int i = 0; i < sharing; i++)
        ((Node *)deployment->site->nodes->pdata[i])->control = TRUE;
    for (int i = 1; i <= members - sharing; i++) {
        g_autofree char *name = members > 1 ? g_strdup_printf("control%d", i) : g_strdup("control");
        site_add_node(deployment->site, name, FALSE, TRUE);
    }
    state->store = patroni_store_choose(&state->config);
    const Part parts[] = {POSTGRES_PART, PATRONI_PART, state->store->part, {0}};
    deployment->parts =
        arena_take(deployment_arena(deployment), g_memdup2(parts, sizeof parts), g_free);
    patroni_note_store(deployment, state->store, members);
}

static void add_databases(Deployment *deployment, GError **problems) {
    const PatroniConfig *config = patroni_config_of(deployment);
    g_autoptr(GString) names = g_string_new(NULL);
    site_add_databases(deployment->site, config->instances);
    for (int i = 0; i < config->instances; i++) {
        Node *node = deployment->site->nodes->pdata[i];
        const char *name = json_string_value(patroni_member_has(config, i, "name"));
        const Yaml *zone = yaml_get(config->sources[i], ZONE_KEY);
        GError *problem = NULL;
        if (name && !g_str_equal(name, node->name)) {
            node->alias = g_strdup(name);
            g_string_append_printf(names, "%s%s is %s", names->len ? ", " : "", name, node->name);
        }
        if (zone && patroni_member_has(config, i, ZONE_KEY) && !zones_assign(node, zone, &problem))
            error_collect(problems, &problem);
    }
    if (names->len)
        deployment_differs(deployment,
                           (Difference){"name", "are kept in Patroni and its logs",
                                        arena_printf(deployment_arena(deployment),
                                                     "reports have their own: %s", names->str),
                                        FALSE});
}

static gboolean plan(Deployment *deployment, GError **error) {
    State *state = deployment->state = g_new0(State, 1);
    GError *problems = NULL;
    patroni_config_read(deployment, &state->config, &problems);
    add_databases(deployment, &problems);
    add_store_nodes(deployment);
    GError *problem = NULL;
    patroni_archive_plan(deployment, &problem);
    error_collect(&problems, &problem);
    return error_collect(error, &problems);
}

static gboolean examine(Deployment *deployment, GError **error) {
    State *state = deployment->state;
    const PatroniConfig *config = &state->config;
    const json_t *options = deployment->site->options;
    const char *choice = json_text_at(options, "patroni") ?: config->version ?: PATRONI_DEFAULT_VERSION;
    if (!(state->postgres = instance_prepare_major(deployment, config->postgres_major, error)) ||
        !patroni_program_find(choice, state->store->section,
                              json_at(options, OPTION_DRY_RUN) != NULL, &state->program, error) ||
        !patroni_config_suits(config, state->program.version, error))
        return FALSE;
    /* So that a later pglab, with another default, runs it again on this release. */
    if (state->program.is_release && json_array_size(deployment->kept_files))
        json_put(json_array_get(deployment->kept_files, 0), "version",
                 json_string(state->program.version));
    return !state->program.is_installed ||
           patroni_ask_meaning(deployment, &state->program, state->postgres, INSTANCE_DATABASE,
                               error);
}

static gboolean prepare(Deployment *deployment, GError **error) {
    State *state = deployment->state;
    if (!examine(deployment, error) ||
        !(state->store_program = state->store->find(deployment, error)))
        return FALSE;
    for (char **folder = state->program.folders; *folder; folder++)
        site_expose(deployment->site, *folder);
    json_object_set_new(deployment->versions, "patroni", json_text(state->program.version));
    patroni_archive_configure(deployment);
    return archive_prepare(deployment, state->postgres, error);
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
        const char *name = patroni_member_name(instance->node);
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
    state->watches[i] = state->store->begin_watch(member, reply, WATCH_TIMEOUT);
    call_then(state->watches[i], 2 * WATCH_TIMEOUT, on_watch_end, &state->watches[i]);
}

static gboolean claims_unchanged(const Deployment *deployment) {
    const State *state = deployment->state;
    for (int i = 0; i < state->store_members; i++)
        if (!state->watches[i])
            return FALSE;
    return TRUE;
}

/* The newest reply counts. A member without a quorum gives none, and so could tell no router. */
static void answer_claims(const json_t *replies, const GError *error, gpointer data) {
    Deployment *deployment = data;
    const Store *store = ((State *)deployment->state)->store;
    const json_t *newest = NULL;
    size_t i = 0;
    json_t *reply = NULL;
    json_array_foreach (replies, i, reply)
        if (!json_is_null(reply) && (!newest || store->revision(reply) > store->revision(newest)))
            newest = reply;
    if (!newest) {
        claims_answer(deployment, NULL, error);
        return;
    }
    Claims claims;
    g_autoptr(json_t) keys = store->values(newest);
    read_roles(deployment, keys, &claims);
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    json_array_foreach (replies, i, reply) {
        if (json_is_null(reply))
            continue;
        watch_member(deployment->state, i, members->pdata[i], reply);
        g_autoptr(json_t) own = store->values(reply);
        if (g_strcmp0(json_text_at(own, "leader"), json_text_at(keys, "leader")) == 0)
            claims.sources[claims.source_count++] =
                (ClaimSource){members->pdata[i], store->part.ports[0]};
    }
    claims_answer(deployment, &claims, NULL);
}

static Call *ask_member(Node *member, gpointer deployment) {
    return ((State *)((Deployment *)deployment)->state)->store->begin_read(member);
}

static void claims(Deployment *deployment) {
    State *state = deployment->state;
    if (!state->poll)
        state->poll =
            poll_new(site_controls(deployment->site), ask_member, answer_claims, deployment);
    poll_begin(state->poll);
}

static void add_bootstrap(const State *state, json_t *config) {
    json_t *initdb = json_pack("[s {ss} {ss}]", "no-locale", "encoding", "UTF8", "auth", "trust");
    json_array_extend(initdb, json_at(config, "bootstrap.initdb"));
    json_put(config, "bootstrap",
             json_pack("{sO so s[ss]}", "dcs", state->config.dynamic, "initdb", initdb, "pg_hba",
                       "host all all samenet trust", "host replication all samenet trust"));
}

static json_t *member_config(const Deployment *deployment, const Node *node) {
    const State *state = deployment->state;
    g_autofree char *data = instance_data_dir(node);
    json_t *config = json_deep_copy(
        json_array_get(state->config.members, patroni_member_index(&state->config, node->name)));
    json_put(config, "scope", json_string(PATRONI_SCOPE));
    json_put(config, "name", json_string(patroni_member_name(node)));
    json_put(config, state->store->section, state->store->settings(deployment, node));
    if (state->bootstraps)
        add_bootstrap(state, config);
    else
        json_object_del(config, "bootstrap");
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
    json_put(config, "postgresql.parameters.unix_socket_directories",
             json_string("/run/postgresql"));
    json_put(config, "postgresql.basebackup.checkpoint", json_string("fast"));
    return config;
}

static gboolean start_patroni(Deployment *deployment, Node *node, GError **error) {
    const PatroniProgram *program = &((State *)deployment->state)->program;
    g_autoptr(json_t) config = member_config(deployment, node);
    g_autoptr(json_t) watchdog = json_incref(json_at(config, "watchdog"));
    if (!patroni_watchdog_attach(deployment, node, watchdog, config, error))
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

/* Each change of this key, even by a space, wakes the members' loops. */
static gboolean write_config(gpointer data, GError **error) {
    Deployment *deployment = data;
    State *state = deployment->state;
    g_autoptr(json_t) dynamic = json_copy(state->config.dynamic);
    if (state->bootstraps)
        json_object_del(dynamic, "pause");
    g_autofree char *line = json_line(dynamic);
    gboolean wakes = state->bootstraps || patroni_logical_slots(&state->config);
    g_autofree char *text =
        g_strconcat(line, wakes && state->writes++ / WRITES_TO_A_WAKE % 2 ? " " : "", NULL);
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    return patroni_store_put(state->store, members->pdata[0], "config", text, error);
}

static gboolean has_leader(gpointer deployment, GError **why_not) {
    Claims seen;
    if (!claims_get_recent(deployment, &seen, why_not))
        return FALSE;
    if (!seen.primary)
        return error_set(why_not, ERROR_FAILED, "see stack/n%d-patroni.log",
                         patroni_first_leader(patroni_config_of(deployment)) + 1);
    return TRUE;
}

/* Until the store lists them, Patroni would not promote the standbys that PostgreSQL waits for. */
static gboolean is_recorded(Deployment *deployment, GError **why_not) {
    const PatroniConfig *config = patroni_config_of(deployment);
    g_autoptr(json_t) keys =
        patroni_store_read(((State *)deployment->state)->store, deployment->site, why_not);
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    for (guint i = 0; keys && i < nodes->len; i++) {
        g_autofree char *key = g_strconcat("members/", patroni_member_name(nodes->pdata[i]), NULL);
        g_autoptr(json_t) member = parsed(keys, key);
        g_autoptr(json_t) failsafe = parsed(keys, "failsafe");
        if (g_strcmp0(json_text_at(member, "state"), "running") != 0 ||
            (json_is_true(json_at(config->dynamic, "failsafe_mode")) &&
             json_object_size(failsafe) < nodes->len))
            return error_set(why_not, ERROR_FAILED, "the store does not list %s as running", key);
    }
    PatroniSynchronous due = patroni_synchronous(config, patroni_first_leader(config));
    gboolean quorum = patroni_is_quorum(config->dynamic);
    g_autoptr(json_t) sync = parsed(keys, "sync");
    const char *listed = json_text_at(sync, "sync_standby");
    g_auto(GStrv) names = g_strsplit(listed ? listed : "", ",", -1);
    int voters = (int)g_strv_length(names);
    return keys &&
           ((voters == due.listed &&
             (!quorum || json_integer_value(json_at(sync, "quorum")) == voters - due.needed)) ||
            error_set(why_not, ERROR_FAILED, "the store's synchronous state has not settled"));
}

/* Patroni restarts each standby to give it a logical slot, which must not fall into the run. */
static gboolean has_slots(Deployment *deployment, GError **why_not) {
    const PatroniConfig *config = patroni_config_of(deployment);
    int logical = patroni_logical_slots(config);
    for (int i = 0; logical && i < config->instances; i++) {
        Node *node = deployment->site->nodes->pdata[i];
        if (!patroni_member_may_lead(config, i))
            continue;
        g_autoptr(json_t) rows =
            instance_sql(deployment, node,
                         "SELECT FROM pg_replication_slots WHERE slot_type = 'logical'", why_not);
        if (!rows)
            return FALSE;
        if ((int)json_array_size(rows) < logical)
            return error_set(why_not, ERROR_FAILED, "%s lacks a permanent logical slot",
                             node->name);
    }
    return TRUE;
}

static gboolean is_ready(gpointer deployment, GError **why_not) {
    if (has_slots(deployment, why_not) && is_recorded(deployment, why_not) &&
        patroni_converged(deployment, why_not))
        return TRUE;
    write_config(deployment, NULL);
    return FALSE;
}

/* Whether servers that the lab makes, all alike and each with a slot on the first, would differ
 * from those that Patroni makes. */
static gboolean needs_bootstrap(const Deployment *deployment) {
    const PatroniConfig *config = patroni_config_of(deployment);
    gboolean needs = json_is_false(json_at(config->dynamic, "postgresql.use_slots"));
    for (int i = 0; i < config->instances; i++)
        needs |= ((Node *)deployment->site->nodes->pdata[i])->alias ||
                 patroni_member_has(config, i, "tags.replicatefrom") ||
                 patroni_member_has(config, i, "postgresql.parameters") ||
                 json_array_size(patroni_member_has(config, i, "bootstrap.initdb"));
    return needs;
}

/* Patroni removes slots of members that it does not know, so it starts after the copies. */
static gboolean make_servers(Deployment *deployment, Node *first, GError **error) {
    const State *state = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    /* Patroni sets these on a server that it starts, but not on one that it adopts. */
    g_autoptr(json_t) parameters = json_pack("{ss}", "cluster_name", PATRONI_SCOPE);
    json_object_update(parameters, state->config.parameters);
    json_object_update(parameters, json_at(state->config.dynamic, "postgresql.parameters"));
    gboolean ok = instance_create(deployment, state->postgres, first, parameters, NULL, error);
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = nodes->pdata[i] == first ||
             instance_clone(deployment, state->postgres, first, nodes->pdata[i], NULL, error);
    return ok;
}

static gboolean start_leader(Deployment *deployment, Node *first, GError **error) {
    const State *state = deployment->state;
    return (state->bootstraps || make_servers(deployment, first, error)) &&
           loop_until(state->store->title, write_config, deployment, MILLIS(50), BOOT_TIMEOUT,
                      error) &&
           start_patroni(deployment, first, error) &&
           loop_until("Patroni to take the lock", has_leader, deployment, MILLIS(50), BOOT_TIMEOUT,
                      error) &&
           (!state->bootstraps || instance_admit_clients(first, error));
}

static gboolean deploy(Deployment *deployment, GError **error) {
    State *state = deployment->state;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    Node *first = nodes->pdata[patroni_first_leader(&state->config)];
    state->bootstraps = needs_bootstrap(deployment);
    gboolean ok = state->store->start(deployment, state->store_program, &state->program, error) &&
                  archive_start(deployment, error) && start_leader(deployment, first, error);
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = nodes->pdata[i] == first || start_patroni(deployment, nodes->pdata[i], error);
    ok = ok && loop_until("the Patroni cluster to form", is_ready, deployment, MILLIS(250),
                          BOOT_TIMEOUT, error);
    gboolean pauses = state->bootstraps && json_at(state->config.dynamic, "pause");
    state->bootstraps = FALSE;
    return ok && (!pauses || write_config(deployment, error)) && archive_back_up(deployment, error);
}

static void collect(Deployment *deployment) {
    g_autoptr(json_t) keys =
        patroni_store_read(((State *)deployment->state)->store, deployment->site, NULL);
    g_autofree char *path = g_strdup_printf("%s/stack/%s-keys.json", deployment->run_dir,
                                            ((State *)deployment->state)->store->name);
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
    g_free(state->store_program);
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
    .summary = "Patroni with etcd, Consul or ZooKeeper",
    .clusters = "stacks/patroni/clusters",
    .options = options,
    .node_files = TRUE,
    .rewind_pattern = "pg_rewind",
    .probe_port = PATRONI_API_PORT,
    .probe_path = "/primary",
    .parameters = "postgresql.parameters",
    .plan = plan,
    .examine = examine,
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
