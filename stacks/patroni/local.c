/* Patroni on the local site: its nodes, its programs, and its row among the stacks. */
#include "stacks/patroni/local.h"

#include "common/error.h"
#include "stacks/archive/archive.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/archive.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/meaning.h"
#include "stacks/patroni/reload.h"
#include "stacks/patroni/upgrade.h"
#include "stacks/postgres/instance.h"
#include "stacks/postgres/upgrade.h"
#include "stacks/zones.h"

static void add_store_nodes(Deployment *deployment) {
    PatroniLab *lab = deployment->state;
    const PatroniStore *store = &lab->config.store;
    int listed = CLAMP(patroni_listed_members(&lab->config), 1, STACK_MAX_INSTANCES);
    int members = lab->store_members = store->members ?: listed;
    int sharing = store->on_databases ? MIN(members, lab->config.instances) : 0;
    for (int i = 0; i < sharing; i++)
        ((Node *)deployment->site->nodes->pdata[i])->control = TRUE;
    for (int i = 1; i <= members - sharing; i++) {
        g_autofree char *name = members > 1 ? g_strdup_printf("control%d", i) : g_strdup("control");
        site_add_node(deployment->site, name, FALSE, TRUE);
    }
    lab->store = patroni_store_choose(&lab->config);
    const Part parts[] = {POSTGRES_PART, PATRONI_PART, lab->store->part, {0}};
    deployment->parts =
        arena_take(deployment_arena(deployment), g_memdup2(parts, sizeof parts), g_free);
    patroni_note_store(deployment, lab->store, members);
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
    PatroniLab *lab = deployment->state = g_new0(PatroniLab, 1);
    GError *problems = NULL;
    patroni_config_read(deployment, &lab->config, &problems);
    add_databases(deployment, &problems);
    add_store_nodes(deployment);
    GError *problem = NULL;
    patroni_archive_plan(deployment, &problem);
    error_collect(&problems, &problem);
    return error_collect(error, &problems);
}

static gboolean examine(Deployment *deployment, GError **error) {
    PatroniLab *lab = deployment->state;
    const PatroniConfig *config = &lab->config;
    const json_t *options = deployment->site->options;
    const char *choice = json_text_at(options, "patroni") ?: config->version ?: PATRONI_DEFAULT_VERSION;
    if (!(lab->postgres = instance_prepare_major(deployment, config->postgres_major, error)) ||
        !patroni_program_find(choice, lab->store->section, json_at(options, OPTION_DRY_RUN) != NULL,
                              &lab->program, error) ||
        !patroni_config_suits(config, lab->program.version, error))
        return FALSE;
    /* So that a later pglab, with another default, runs it again on this release. */
    if (lab->program.is_release && json_array_size(deployment->kept_files))
        json_put(json_array_get(deployment->kept_files, 0), "version",
                 json_string(lab->program.version));
    return !lab->program.is_installed ||
           patroni_ask_meaning(deployment, &lab->program, lab->postgres, INSTANCE_DATABASE, error);
}

static gboolean prepare(Deployment *deployment, GError **error) {
    PatroniLab *lab = deployment->state;
    if (!examine(deployment, error) || !(lab->store_program = lab->store->find(deployment, error)))
        return FALSE;
    for (char **folder = lab->program.folders; *folder; folder++)
        site_expose(deployment->site, *folder);
    json_object_set_new(deployment->versions, "patroni", json_text(lab->program.version));
    patroni_archive_configure(deployment);
    return archive_prepare(deployment, lab->postgres, error);
}

static void collect(Deployment *deployment) {
    g_autoptr(json_t) keys =
        patroni_store_read(patroni_lab_of(deployment)->store, deployment->site, NULL);
    g_autofree char *path = g_strdup_printf("%s/stack/%s-keys.json", deployment->run_dir,
                                            patroni_lab_of(deployment)->store->name);
    if (keys)
        json_write_file(path, keys, NULL);
}

static void destroy(Deployment *deployment, gboolean keep G_GNUC_UNUSED) {
    g_autofree PatroniLab *lab = g_steal_pointer(&deployment->state);
    if (!lab)
        return;
    g_clear_pointer(&lab->poll, poll_free);
    for (int i = 0; i < STACK_MAX_INSTANCES; i++)
        g_clear_pointer(&lab->watches[i], call_forget);
    patroni_config_clear(&lab->config);
    patroni_program_clear(&lab->program);
    g_clear_pointer(&lab->postgres, postgres_free);
    g_free(lab->store_program);
}

static const Option options[] = {
    {"patroni", "RELEASE|PATH",
     "Patroni on the local site (default: " PATRONI_DEFAULT_VERSION " from PyPI)"},
    INSTANCE_OPTION,
    UPGRADE_OPTION,
    {0},
};

const Stack stack_patroni_local = {
    .name = "patroni",
    .site = "local",
    .summary = "Patroni with etcd, Consul or ZooKeeper",
    .clusters = "stacks/patroni/clusters",
    .options = options,
    .node_files = TRUE,
    .cached = "patroni-(answers|[0-9.]+(-consul|-zookeeper)?)|conda-consul",
    .release_option = "patroni",
    .rewind_pattern = "pg_rewind",
    .probe_port = PATRONI_API_PORT,
    .probe_path = "/primary",
    .outlives_lock = TRUE,
    .parameters = "postgresql.parameters",
    .plan = plan,
    .examine = examine,
    .prepare = prepare,
    .deploy = patroni_boot,
    .read_settings = patroni_read_settings,
    .claims = patroni_claims,
    .claims_unchanged = patroni_claims_unchanged,
    .await_key = patroni_await_key,
    .converged = patroni_converged,
    .collect = collect,
    .destroy = destroy,
    .switchover = patroni_switchover,
    .begin_switchover = patroni_begin_switchover,
    .restart = patroni_restart,
    .failover = patroni_failover,
    .set_paused = patroni_set_paused,
    .reloading = &patroni_reloading_local,
    .upgrading = &patroni_upgrading,
    .set_synchronous = patroni_set_synchronous,
    .recreate = patroni_recreate,
};
