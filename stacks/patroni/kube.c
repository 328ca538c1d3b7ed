/* Patroni on the kind site: a StatefulSet whose control store is the Kubernetes API. */
#include "common/error.h"
#include "common/text.h"
#include "stacks/kube/pods.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/archive.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/meaning.h"
#include "stacks/patroni/reload.h"

#define SCOPE "pglab"
#define DEFAULT_IMAGE "ghcr.io/zalando/spilo-18:4.1-p2"
#define OF_PATRONI "?labelSelector=application%3Dpatroni"

typedef struct {
    PatroniConfig config;
    gboolean endpoints; /* the keys are on Endpoints, not on ConfigMaps */
    PodsClaims *asking;
} PatroniPods;

static const Option options[] = {
    PODS_IMAGE_OPTION,
    {"patroni-store", "KIND", "Patroni's keys on the kind site: configmaps (default) or endpoints"},
    {0},
};

static gboolean plan(Deployment *deployment, GError **error) {
    PatroniPods *state = deployment->state = g_new0(PatroniPods, 1);
    const char *store = json_text_at(deployment->site->options, "patroni-store");
    const char *const *stores = STRV("configmaps", "endpoints");
    if (store && !g_strv_contains(stores, store))
        return error_unknown(error, "--patroni-store", store, stores);
    state->endpoints = !g_strcmp0(store, "endpoints");
    if (!patroni_config_read(deployment, &state->config, error))
        return FALSE;
    if (state->config.store.members > 1 || state->config.store.chosen ||
        json_object_get(deployment->overrides, "etcd.on"))
        return error_set(error, ERROR_UNSUPPORTED, "Patroni has no etcd on the kind site") ||
               error_hint(error, "leave the etcd settings out, or use --site local");
    patroni_note_kubernetes(deployment, state->endpoints);
    pods_plan(deployment, state->config.instances);
    return patroni_archive_plan(deployment, error);
}

/* All pods have one patroni.yml, and their own names. */
static gboolean make_members_alike(Deployment *deployment, GError **error) {
    PatroniConfig *config = patroni_config_of(deployment);
    for (void *at = json_object_iter(deployment->overrides); at;
         at = json_object_iter_next(deployment->overrides, at))
        if (g_regex_match_simple("^(nodes\\.(?![^.]+\\.zone$)|tags\\.)", json_object_iter_key(at),
                                 0, 0))
            return error_set(error, ERROR_UNSUPPORTED, "only the local site takes %s",
                             json_object_iter_key(at));
    for (int i = 0; i < config->instances; i++) {
        json_t *member = json_array_get(config->members, i);
        if (json_at(member, "name") &&
            json_object_del(json_at(config->dynamic, "postgresql.parameters"),
                            "synchronous_standby_names") == 0)
            patroni_note_left_out(deployment, "postgresql.parameters.synchronous_standby_names");
        for (const char *const *key = STRV("tags", "postgresql"); *key; key++) {
            if (json_object_size(json_at(member, *key)))
                patroni_note_once(deployment, (Difference){*key, "is set for a node",
                                                           "is left out on this site", TRUE});
            json_object_del(member, *key);
        }
    }
    return TRUE;
}

/* The image's Patroni is not known before it runs, so one from PyPI reads what the user gave. */
static gboolean examine(Deployment *deployment, GError **error) {
    const PatroniConfig *config = patroni_config_of(deployment);
    if (!deployment->users_files && !json_object_size(deployment->overrides))
        return TRUE;
    PatroniProgram program = {0};
    gboolean ok = patroni_program_find(config->version ?: PATRONI_DEFAULT_VERSION,
                                       store_etcd.section, FALSE, &program, error) &&
                  patroni_ask_meaning(deployment, &program, NULL, "postgres", error) &&
                  make_members_alike(deployment, error);
    patroni_program_clear(&program);
    if (config->postgres_major)
        deployment_differs(deployment,
                           (Difference){"PostgreSQL",
                                        arena_printf(deployment_arena(deployment), "is %d",
                                                     config->postgres_major),
                                        "is the image's; choose that with --image", TRUE});
    return ok;
}

static const char *store_path(const Deployment *deployment) {
    return ((PatroniPods *)deployment->state)->endpoints ? PODS_CORE "/endpoints" OF_PATRONI
                                                         : PODS_CORE "/configmaps" OF_PATRONI;
}

/* Each of Patroni's keys is an object, and its value is that object's annotations. */
static json_t *key_in(const json_t *keys, const char *name) {
    return json_at(kube_find(keys, "metadata.name", name), "metadata.annotations");
}

static json_t *leader_key(const Deployment *deployment, const json_t *keys) {
    return key_in(keys, ((PatroniPods *)deployment->state)->endpoints ? SCOPE : SCOPE "-leader");
}

/* Some annotations hold JSON. */
static json_t *parsed(const json_t *annotations, const char *name) {
    const char *text = json_text_at(annotations, name);
    return text ? json_loads(text, 0, NULL) : NULL;
}

static char **synchronous_members(const json_t *keys) {
    const char *listed = json_text_at(key_in(keys, SCOPE "-sync"), "sync_standby");
    return g_strsplit(listed ? listed : "", ",", -1);
}

static void read_roles(const Deployment *deployment, const json_t *store, const json_t *pods,
                       Claims *claims) {
    const json_t *keys = json_at(store, "items");
    const char *leader = json_text_at(leader_key(deployment, keys), "leader");
    g_auto(GStrv) synchronous = synchronous_members(keys);
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod) {
        Instance *instance = &claims->instances[i];
        if (!kube_name(pod))
            continue;
        /* Each pod labels itself, so an isolated leader's label goes stale. */
        instance->primary = !g_strcmp0(kube_label(pod, "role"), "master");
        instance->synchronous = g_strv_contains((const char *const *)synchronous, kube_name(pod));
        if (!g_strcmp0(kube_name(pod), leader))
            claims->primary = instance->node;
    }
}

static void claims(Deployment *deployment) {
    PatroniPods *state = deployment->state;
    if (!state->asking)
        state->asking = pods_claims_new(deployment, store_path(deployment), read_roles);
    pods_claims_begin(state->asking);
}

static json_t *member_config(const PatroniPods *state) {
    g_autoptr(Yaml) shipped = yaml_load_named("file", "stacks/patroni", "kube-member", NULL);
    g_autoptr(json_t) config = yaml_to_json(shipped);
    json_put(config, "bootstrap.dcs", json_incref(state->config.dynamic));
    json_put(config, "kubernetes.use_endpoints", json_boolean(state->endpoints));
    g_autofree char *text = yaml_from_json(config);
    return json_pack("{ss ss s{ss} s{ss}}", "apiVersion", "v1", "kind", "ConfigMap", "metadata",
                     "name", "patroni", "data", "patroni.yml", text);
}

static gboolean create_objects(Deployment *deployment, const char *password, GError **error) {
    const PatroniPods *state = deployment->state;
    const char *chosen = json_text_at(deployment->site->options, "image");
    const char *image = chosen ? chosen : DEFAULT_IMAGE;
    int uid = 0;
    int gid = 0;
    if (!pods_image_user(deployment, image, &uid, &gid, error))
        return FALSE;
    json_object_set_new(deployment->versions, "image", json_text(image));
    g_autoptr(json_t) objects = kube_shipped_manifest("stacks/patroni/kube.yaml");
    json_t *set = json_at(kube_find(objects, "kind", "StatefulSet"), "spec");
    json_t *pod = json_at(set, "template.spec");
    json_put(set, "replicas", json_integer(state->config.instances));
    json_put(pod, "affinity.nodeAffinity", pods_node_affinity(deployment));
    json_put(pod, "securityContext", json_pack("{si si}", "runAsUser", uid, "runAsGroup", gid));
    json_put(json_array_get(json_at(pod, "containers"), 0), "image", json_text(image));
    /* The leader then writes the Service's address together with its lock. */
    if (state->endpoints)
        json_object_del(json_at(kube_find(objects, "kind", "Service"), "spec"), "selector");
    json_array_insert_new(objects, 0, member_config(state));
    json_array_insert_new(objects, 0,
                          json_pack("{ss ss s{ss} s{ss}}", "apiVersion", "v1", "kind", "Secret",
                                    "metadata", "name", SCOPE, "stringData", "password", password));
    return kube_apply_all(pods_kube(deployment), objects, PODS_NAMESPACE, error);
}

static gboolean members_run(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    g_autoptr(json_t) pods = pods_instances(deployment, why_not);
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod) {
        g_autoptr(json_t) status = parsed(json_at(pod, "metadata.annotations"), "status");
        if (g_strcmp0(json_text_at(status, "state"), "running") != 0 ||
            !json_text_at(status, "version"))
            return error_set(why_not, ERROR_FAILED, "the member on n%zu is not running", i + 1);
        json_object_set(deployment->versions, "patroni", json_at(status, "version"));
    }
    return pods != NULL;
}

static gboolean check_release(const Deployment *deployment, GError **error) {
    const PatroniConfig *config = patroni_config_of(deployment);
    const char *version = json_text_at(deployment->versions, "patroni");
    if (config->version && !g_str_equal(config->version, version))
        return error_set(error, ERROR_UNSUPPORTED, "the image has Patroni %s, not %s", version,
                         config->version) ||
               error_hint(error, "name another with --image, or use --site local");
    return patroni_config_suits(config, version, error);
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    return pods_ready(deployment, why_not) && patroni_converged(deployment, why_not);
}

/* Until the store lists them, Patroni would not promote the standbys that PostgreSQL waits for. */
static gboolean has_settled(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    const PatroniConfig *config = patroni_config_of(deployment);
    g_autoptr(json_t) keys =
        kube_list(pods_kube(deployment), store_path(deployment), SECONDS(10), why_not);
    if (!keys || !converged(deployment, why_not))
        return FALSE;
    g_auto(GStrv) names = synchronous_members(keys);
    const char *quorum = json_text_at(key_in(keys, SCOPE "-sync"), "quorum");
    int voters = (int)g_strv_length(names);
    int needed = MIN(patroni_synchronous_count(config->dynamic), config->instances - 1);
    gboolean settled = patroni_is_quorum(config->dynamic)
                           ? voters == config->instances - 1 &&
                                 g_ascii_strtoll(quorum ? quorum : "0", NULL, 10) == voters - needed
                           : voters == needed;
    g_autoptr(json_t) failsafe = parsed(leader_key(deployment, keys), "failsafe");
    if (json_is_true(json_at(config->dynamic, "failsafe_mode")))
        settled &= (int)json_object_size(failsafe) >= config->instances;
    return settled || error_set(why_not, ERROR_FAILED, "the synchronous state has not settled");
}

static gboolean create_login(Deployment *deployment, GError **error) {
    Instance primary;
    if (!claims_get_primary(deployment, &primary, error))
        return FALSE;
    g_autofree char *password = pods_new_password();
    deployment->login = g_strdup_printf("user=app password=%s dbname=postgres", password);
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, primary.address);
    g_autofree char *sql = g_strdup_printf(
        "CREATE ROLE app LOGIN PASSWORD '%s'; GRANT CREATE ON DATABASE postgres TO app", password);
    g_autoptr(json_t) done = node_sql(primary.node, conninfo, sql, SECONDS(60), error);
    return done != NULL;
}

static gboolean deploy(Deployment *deployment, GError **error) {
    Kube *kube = pods_kube(deployment);
    g_autofree char *password = pods_new_password();
    deployment->admin = g_strdup_printf("user=postgres password=%s dbname=postgres", password);
    return pods_begin(deployment, error) && create_objects(deployment, password, error) &&
           kube_wait(kube, PODS_NAMESPACE, "Patroni's members", members_run, deployment,
                     PODS_START_TIMEOUT, error) &&
           check_release(deployment, error) &&
           kube_wait(kube, PODS_NAMESPACE, "replication", has_settled, deployment, SECONDS(180),
                     error) &&
           create_login(deployment, error) && pods_use_service(deployment, SCOPE, error);
}

/* The Service goes on leading to an isolated leader until Kubernetes gives up on its node. */
static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    Micros node_grace = 0;
    if (!patroni_read_settings(deployment, settings, timers, error) ||
        !pods_node_grace(deployment, settings, &node_grace, error))
        return FALSE;
    json_put(
        settings, "store",
        json_string(((PatroniPods *)deployment->state)->endpoints ? "endpoints" : "configmaps"));
    timers->horizon = MAX(timers->horizon, node_grace + SECONDS(15));
    timers->recovery += SECONDS(60);
    return TRUE;
}

static void collect(Deployment *deployment) {
    pods_collect(deployment);
    if (pods_begun(deployment))
        pods_save_objects(deployment, "patroni-keys", store_path(deployment));
}

static void destroy(Deployment *deployment, gboolean keep) {
    pods_destroy(deployment, keep);
    g_autofree PatroniPods *state = g_steal_pointer(&deployment->state);
    if (!state)
        return;
    g_clear_pointer(&state->asking, pods_claims_free);
    patroni_config_clear(&state->config);
}

static gboolean roll(Deployment *deployment, GError **error) {
    return pods_ask_restart(deployment, PODS_IN("apps/v1") "/statefulsets/" SCOPE,
                            "spec.template.metadata.annotations", error);
}

const Stack stack_patroni_kube = {
    .name = "patroni",
    .site = "kind",
    .summary = "Patroni, with the Kubernetes API as its control store",
    .clusters = "stacks/patroni/clusters",
    .options = options,
    .node_files = TRUE,
    .parts = (const Part[]){POSTGRES_PART, PATRONI_PART, PODS_STORE_PART, {0}},
    .rewind_pattern = "pg_rewind",
    .probe_port = PATRONI_API_PORT,
    .probe_path = "/primary",
    .plan = plan,
    .examine = examine,
    .prepare = examine,
    .deploy = deploy,
    .read_settings = read_settings,
    .claims = claims,
    .converged = converged,
    .collect = collect,
    .destroy = destroy,
    .switchover = patroni_switchover,
    .restart = patroni_restart,
    .failover = patroni_failover,
    .set_paused = patroni_set_paused,
    .reloading = &patroni_reloading_kube,
    .set_synchronous = patroni_set_synchronous,
    .recreate = pods_recreate,
    .delete_pod = pods_delete_pod,
    .cordon = pods_cordon,
    .pods = &(const PodControl){pods_remove, pods_evict, pods_drain, roll},
};
