/* Patroni on the kind site: a StatefulSet whose control store is the Kubernetes API. */
#include "common/error.h"
#include "common/text.h"
#include "stacks/kube/pods.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/archive.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/kube_store.h"
#include "stacks/patroni/meaning.h"
#include "stacks/patroni/reload.h"

#define SCOPE "pglab"
#define DEFAULT_IMAGE "ghcr.io/zalando/spilo-18:4.1-p2"

typedef struct {
    PatroniConfig config;
    PatroniKube store;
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
    state->store = (PatroniKube){SCOPE, !g_strcmp0(store, "endpoints"), "role"};
    if (!patroni_config_read(deployment, &state->config, error))
        return FALSE;
    if (state->config.store.members > 1 || state->config.store.chosen ||
        json_object_get(deployment->overrides, "etcd.on"))
        return error_set(error, ERROR_UNSUPPORTED, "Patroni has no etcd on the kind site") ||
               error_hint(error, "leave the etcd settings out, or use --site local");
    patroni_note_kubernetes(deployment, state->store.endpoints);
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

static const PatroniKube *store_of(const Deployment *deployment) {
    return &((PatroniPods *)deployment->state)->store;
}

static void read_roles(const Deployment *deployment, const json_t *list, const json_t *pods,
                       Claims *claims) {
    patroni_kube_roles(store_of(deployment), list, pods, claims);
}

static void claims(Deployment *deployment) {
    PatroniPods *state = deployment->state;
    if (!state->asking)
        state->asking =
            pods_claims_new(deployment, patroni_kube_path(store_of(deployment)), read_roles);
    pods_claims_begin(state->asking);
}

static json_t *member_config(const PatroniPods *state) {
    g_autoptr(Yaml) shipped = yaml_load_named("file", "stacks/patroni", "kube-member", NULL);
    g_autoptr(json_t) config = yaml_to_json(shipped);
    json_put(config, "bootstrap.dcs", json_incref(state->config.dynamic));
    json_put(config, "kubernetes.use_endpoints", json_boolean(state->store.endpoints));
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
    if (state->store.endpoints)
        json_object_del(json_at(kube_find(objects, "kind", "Service"), "spec"), "selector");
    json_array_insert_new(objects, 0, member_config(state));
    json_array_insert_new(objects, 0,
                          json_pack("{ss ss s{ss} s{ss}}", "apiVersion", "v1", "kind", "Secret",
                                    "metadata", "name", SCOPE, "stringData", "password", password));
    return kube_apply_all(pods_kube(deployment), objects, PODS_NAMESPACE, error);
}

static gboolean tells_release(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    g_autoptr(json_t) names = NULL;
    g_autoptr(json_t) keys = patroni_kube_read(deployment, store_of(deployment), &names, why_not);
    return keys && (json_text_at(deployment->versions, "patroni") ||
                    error_set(why_not, ERROR_FAILED, "the member on n1 is not running"));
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

static gboolean has_settled(gpointer deployment, GError **why_not) {
    g_autoptr(json_t) names = NULL;
    g_autoptr(json_t) keys = patroni_kube_read(deployment, store_of(deployment), &names, why_not);
    return keys && patroni_has_recorded(patroni_config_of(deployment), keys, names, why_not) &&
           converged(deployment, why_not);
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
           kube_wait(kube, PODS_NAMESPACE, "Patroni's members", tells_release, deployment,
                     PODS_START_TIMEOUT, error) &&
           check_release(deployment, error) &&
           kube_wait(kube, PODS_NAMESPACE, "replication", has_settled, deployment,
                     PODS_START_TIMEOUT, error) &&
           create_login(deployment, error) && pods_use_service(deployment, SCOPE, error);
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    Micros node_grace = 0;
    if (!patroni_read_settings(deployment, settings, timers, error) ||
        !pods_node_grace(deployment, settings, &node_grace, error))
        return FALSE;
    json_put(settings, "store",
             json_string(store_of(deployment)->endpoints ? "endpoints" : "configmaps"));
    patroni_kube_timers(timers, node_grace);
    return TRUE;
}

static void collect(Deployment *deployment) {
    pods_collect(deployment);
    if (pods_begun(deployment))
        pods_save_objects(deployment, "patroni-keys", patroni_kube_path(store_of(deployment)));
}

static void destroy(Deployment *deployment, gboolean keep) {
    pods_destroy(deployment, keep);
    g_autofree PatroniPods *state = g_steal_pointer(&deployment->state);
    if (!state)
        return;
    g_clear_pointer(&state->asking, pods_claims_free);
    patroni_config_clear(&state->config);
}

/* As `kubectl rollout restart` does. */
static gboolean roll(Deployment *deployment, GError **error) {
    g_autoptr(GString) now = g_string_new(NULL);
    clock_append(now, clock_machine_wall());
    json_t *patch = json_object();
    json_put(patch, "spec.template.metadata.annotations",
             json_pack("{ss}", "kubectl.kubernetes.io/restartedAt", now->str));
    return kube_patch(pods_kube(deployment), PODS_IN("apps/v1") "/statefulsets/" SCOPE, patch,
                      error);
}

const Stack stack_patroni_kube = {
    .name = "patroni",
    .site = "kind",
    .summary = "Patroni, with the Kubernetes API as its control store",
    .clusters = "stacks/patroni/clusters",
    .options = options,
    .node_files = TRUE,
    .release_key = "version",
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
