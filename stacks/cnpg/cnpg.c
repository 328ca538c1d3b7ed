/* CloudNativePG on the kind site: a Cluster, run by the operator that `pglab kind` installed. */
#include "common/error.h"
#include "common/text.h"
#include "stacks/cnpg/archive.h"
#include "stacks/cnpg/operator.h"
#include "stacks/cnpg/pooler.h"
#include "stacks/cnpg/spec.h"
#include "stacks/kube/pods.h"
#include "stacks/postgres/instance.h"
#include "stacks/postgres/remedies.h"
#include "stacks/postgres/timeline.h"

#define NAME "pglab"
#define CLUSTERS PODS_IN("postgresql.cnpg.io/v1") "/clusters"
#define CLUSTER CLUSTERS "/" NAME
#define HEALTHY "Cluster in healthy state"

/* An instance closes the operator's idle connection after 20 s. A cut before then leaves it hanging
 * and delays the failover by 30 s, which a cluster at rest would not see. */
#define TIME_TO_REST SECONDS(22)

typedef struct {
    CnpgFiles files;
    Node *operator_node;
    PodsClaims *asking;
} CnpgState;

static const Option options[] = {PODS_IMAGE_OPTION, {0}};

static const CnpgFiles *files_of(const Deployment *deployment) {
    return &((CnpgState *)deployment->state)->files;
}

static json_t *spec_of(const Deployment *deployment) {
    return files_of(deployment)->spec;
}

static gboolean plan(Deployment *deployment, GError **error) {
    CnpgState *state = deployment->state = g_new0(CnpgState, 1);
    if (!cnpg_files_read(deployment, &state->files, error))
        return FALSE;
    if (g_strcmp0(json_text_at(spec_of(deployment), "primaryUpdateStrategy"), "supervised") == 0)
        deployment->never_rolls = "the Cluster's primaryUpdateStrategy is supervised";
    return TRUE;
}

static void save_operator_logs(const Deployment *deployment) {
    g_autoptr(json_t) pods = cnpg_operator_pods(pods_kube(deployment), NULL);
    for (size_t i = 0; i < json_array_size(pods); i++)
        pods_save_logs(deployment, json_array_get(pods, i));
}

static gboolean place_operator(Deployment *deployment, Node *node, GError **error) {
    CnpgState *state = deployment->state;
    Node *target = node ? node : site_node(deployment->site, "control");
    if (state->operator_node && state->operator_node != target)
        save_operator_logs(deployment);
    state->operator_node = target;
    return cnpg_operator_place(pods_kube(deployment), target->host, error);
}

/* A catalog's image, unlike one that a Cluster names, may have any tag. */
static gboolean use_catalog(Deployment *deployment, GError **error) {
    const CnpgFiles *files = files_of(deployment);
    g_autoptr(json_t) catalog =
        json_pack("{ss ss}", "apiVersion", CNPG_GROUP "v1", "kind", "ImageCatalog");
    json_put(catalog, "metadata.name", json_string(NAME));
    json_put(
        catalog, "spec.images",
        json_pack("[{si so}]", "major", files->major, "image", json_text(files->catalog_image)));
    json_put(files->spec, "imageCatalogRef",
             json_pack("{ss ss ss si}", "apiGroup", "postgresql.cnpg.io", "kind", "ImageCatalog",
                       "name", NAME, "major", files->major));
    return kube_apply(pods_kube(deployment), catalog, PODS_NAMESPACE, error);
}

/* With any other user than the image's own, initdb fails for ever. */
static gboolean pull_image(Deployment *deployment, const char *image, GError **error) {
    json_t *spec = spec_of(deployment);
    if (json_at(spec, "postgresUID") && !json_at(deployment->site->options, "image"))
        return TRUE;
    int uid = 0;
    int gid = 0;
    if (!pods_image_user(deployment, image, &uid, &gid, error))
        return FALSE;
    json_put(spec, "postgresUID", json_integer(uid));
    json_put(spec, "postgresGID", json_integer(gid));
    return TRUE;
}

/* The operator judges the Cluster, and names its default image, before anything is pulled. */
static json_t *with_defaults(Deployment *deployment, const json_t *cluster, GError **error) {
    g_autoptr(GError) cause = NULL;
    json_t *whole = kube_dry_run(pods_kube(deployment), cluster, PODS_NAMESPACE, &cause);
    if (whole)
        return whole;
    if (cause->code == ERROR_INPUT) {
        yaml_locate(yaml_get(files_of(deployment)->cluster, "spec"), &cause);
        error_hint(&cause, "correct that file, or the --set or --image that changes it");
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static gboolean create_cluster(Deployment *deployment, GError **error) {
    const CnpgFiles *files = files_of(deployment);
    json_put(files->spec, "enableSuperuserAccess", json_true());
    json_put(files->spec, "affinity",
             json_pack("{ss ss so}", "podAntiAffinityType", "required", "topologyKey",
                       "kubernetes.io/hostname", "nodeAffinity", pods_node_affinity(deployment)));
    if (files->catalog_image && !use_catalog(deployment, error))
        return FALSE;
    g_autoptr(json_t) cluster =
        json_pack("{ss ss}", "apiVersion", CNPG_GROUP "v1", "kind", "Cluster");
    json_put(cluster, "metadata.name", json_string(NAME));
    json_put(cluster, "metadata.annotations", json_incref(files->annotations));
    json_put(cluster, "spec", json_incref(files->spec));
    g_autoptr(json_t) whole = with_defaults(deployment, cluster, error);
    if (!whole)
        return FALSE;
    /* The operator lets these annotations overrule the fields. */
    for (const char *const *field =
             STRV("postgresql.synchronous", "probes.liveness.isolationCheck");
         json_object_size(files->annotations) && *field; field++)
        if (json_at(files->spec, *field) && json_at(json_at(whole, "spec"), *field))
            json_put(files->spec, *field, json_incref(json_at(json_at(whole, "spec"), *field)));
    const char *image = files->catalog_image ?: json_text_at(whole, "spec.imageName");
    return pull_image(deployment, image, error) &&
           (!files->archives || cnpg_archive_start(deployment, image, files->spec, error)) &&
           kube_apply(pods_kube(deployment), cluster, PODS_NAMESPACE, error) &&
           (!files->pooler || cnpg_pooler_create(deployment, files, NAME, error));
}

static char *secret_field(const json_t *secret, const char *path) {
    const char *encoded = json_text_at(secret, path);
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded ? encoded : "", &length);
    g_autoptr(GString) value = g_string_new_len((char *)bytes, (gssize)length);
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "'", "\\'", 0);
    return g_strdup(value->str);
}

static char *conninfo_from(const json_t *secret, const char *database) {
    g_autofree char *user = secret_field(secret, "data.username");
    g_autofree char *password = secret_field(secret, "data.password");
    return g_strdup_printf("user='%s' password='%s' dbname='%s'", user, password, database);
}

static gboolean read_logins(Deployment *deployment, GError **error) {
    Kube *kube = pods_kube(deployment);
    g_autoptr(json_t) app = kube_get(kube, PODS_CORE "/secrets/" NAME "-app", KUBE_TIMEOUT, error);
    g_autoptr(json_t) superuser =
        app ? kube_get(kube, PODS_CORE "/secrets/" NAME "-superuser", KUBE_TIMEOUT, error) : NULL;
    if (!superuser)
        return FALSE;
    g_autofree char *database = secret_field(app, "data.dbname");
    deployment->login = conninfo_from(app, database);
    deployment->admin = conninfo_from(superuser, database);
    return TRUE;
}

static void read_roles(const Deployment *deployment G_GNUC_UNUSED, const json_t *cluster,
                       const json_t *pods, Claims *claims) {
    const char *current = json_text_at(cluster, "status.currentPrimary");
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod) {
        Instance *instance = &claims->instances[i];
        const char *role = kube_label(pod, "cnpg.io/instanceRole");
        instance->primary = !g_strcmp0(role, "primary");
        /* The operator lists every standby in synchronous_standby_names. */
        instance->synchronous =
            !g_strcmp0(role, "replica") && cnpg_spec_synchronous(json_at(cluster, "spec")) > 0;
        if (current && !g_strcmp0(kube_name(pod), current))
            claims->primary = instance->node;
    }
}

static void claims(Deployment *deployment) {
    CnpgState *state = deployment->state;
    if (!state->asking)
        state->asking = pods_claims_new(deployment, CLUSTER, read_roles);
    pods_claims_begin(state->asking);
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    g_autoptr(json_t) cluster = kube_get(pods_kube(deployment), CLUSTER, SECONDS(10), why_not);
    const char *phase = json_text_at(cluster, "status.phase");
    const char *reason = json_text_at(cluster, "status.phaseReason");
    if (cluster && g_strcmp0(phase, HEALTHY) != 0)
        return error_set(why_not, ERROR_FAILED, "%s%s%s", phase ? phase : "it has no phase yet",
                         reason ? ": " : "", reason ? reason : "");
    return cluster && pods_ready(deployment, why_not) &&
           cnpg_pooler_ready(deployment, files_of(deployment), why_not);
}

static gboolean is_healthy(gpointer deployment, GError **why_not) {
    return converged(deployment, why_not);
}

static gboolean is_replicating(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    const json_t *spec = spec_of(deployment);
    int standbys = (int)json_integer_value(json_at(spec, "instances")) - 1;
    Instance primary;
    return claims_get_primary(deployment, &primary, why_not) &&
           instance_replicating(deployment, &primary, standbys, cnpg_spec_synchronous(spec),
                                why_not);
}

static gboolean deploy(Deployment *deployment, GError **error) {
    Kube *kube = pods_kube(deployment);
    g_autofree char *image = cnpg_operator_image(kube, error);
    if (!image)
        return FALSE;
    json_object_set_new(deployment->versions, "cloudnative-pg", json_text(image));
    if (!place_operator(deployment, NULL, error) || !pods_begin(deployment, error) ||
        !create_cluster(deployment, error) ||
        !kube_wait(kube, PODS_NAMESPACE, "the Cluster", is_healthy, deployment, PODS_START_TIMEOUT,
                   error))
        return FALSE;
    Micros rested = clock_now() + TIME_TO_REST;
    return read_logins(deployment, error) &&
           pods_use_service(deployment, files_of(deployment)->pooler ? CNPG_POOLER : NAME "-rw",
                            error) &&
           kube_wait(kube, PODS_NAMESPACE, "replication", is_replicating, deployment, SECONDS(120),
                     error) &&
           cnpg_archive_await(deployment, spec_of(deployment), error) &&
           loop_sleep(micros_max(rested - clock_now(), 0), error);
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    g_autoptr(json_t) cluster = kube_get(pods_kube(deployment), CLUSTER, KUBE_TIMEOUT, error);
    Micros node_grace = 0;
    if (!cluster || !pods_node_grace(deployment, settings, &node_grace, error))
        return FALSE;
    json_t *live = json_at(cluster, "spec");
    *timers = cnpg_spec_timers(live, node_grace);
    json_object_set(deployment->versions, "image", json_at(cluster, "status.image"));
    cnpg_find_remedies(deployment, live);
    cnpg_pooler_describe(deployment, files_of(deployment), settings);
    deployment_note_lone_instance(deployment);
    json_put(settings, "parameters", json_object());
    Instance primary;
    return claims_get_primary(deployment, &primary, error) &&
           cnpg_spec_settings(spec_of(deployment), live, settings, error) &&
           remedies_read_postgres(deployment, &primary, "spec.postgresql.parameters", error) &&
           instance_check_parameters(deployment, &primary,
                                     json_at(spec_of(deployment), "postgresql.parameters"),
                                     json_at(settings, "parameters"), error);
}

static void collect(Deployment *deployment) {
    if (!pods_begun(deployment))
        return;
    pods_collect(deployment);
    save_operator_logs(deployment);
    pods_save_objects(deployment, "cluster", CLUSTERS);
    pods_save_objects(deployment, "failoverquorum",
                      PODS_IN("postgresql.cnpg.io/v1") "/failoverquorums");
    pods_save_objects(deployment, "leases", PODS_IN("coordination.k8s.io/v1") "/leases");
}

static void destroy(Deployment *deployment, gboolean keep) {
    pods_destroy(deployment, keep);
    g_autofree CnpgState *state = g_steal_pointer(&deployment->state);
    if (!state)
        return;
    g_clear_pointer(&state->asking, pods_claims_free);
    cnpg_files_clear(&state->files);
}

/* The operator acts on a changed target in the status; its kubectl plugin asks in the same way. */
static gboolean switchover(Deployment *deployment, Node *to, GError **error) {
    g_autoptr(json_t) pod = pods_instance_on(deployment, to, error);
    g_autoptr(GString) now = g_string_new(NULL);
    clock_append(now, clock_machine_wall());
    return pod && kube_patch(pods_kube(deployment), CLUSTER "/status",
                             json_pack("{s{ss ss ss ss}}", "status", "targetPrimary",
                                       kube_name(pod), "targetPrimaryTimestamp", now->str, "phase",
                                       "Switchover in progress", "phaseReason", "Asked by pglab"),
                             error);
}

/* As its kubectl plugin does: the primary in place, and a standby by deleting its pod. */
static gboolean restart(Deployment *deployment, Node *node, GError **error) {
    Instance primary;
    if (!claims_get_primary(deployment, &primary, error))
        return FALSE;
    if (node != primary.node)
        return pods_delete_pod(deployment, node, error);
    return kube_patch(pods_kube(deployment), CLUSTER "/status",
                      json_pack("{s{ss ss}}", "status", "phase",
                                "Primary instance is being restarted in-place", "phaseReason",
                                "Asked by pglab"),
                      error);
}

static gboolean set_synchronous(Deployment *deployment, int standbys, GError **error) {
    const char *method = json_text_at(spec_of(deployment), "postgresql.synchronous.method");
    json_t *patch = json_object();
    json_put(patch, "spec.postgresql.synchronous",
             standbys ? json_pack("{ss si}", "method", method ? method : "any", "number", standbys)
                      : json_null());
    if (!standbys)
        json_put(patch, "metadata.annotations", json_pack("{sn}", "alpha.cnpg.io/failoverQuorum"));
    json_put(patch, "spec.minSyncReplicas", json_null());
    json_put(patch, "spec.maxSyncReplicas", json_null());
    return kube_patch(pods_kube(deployment), CLUSTER, patch, error);
}

static gboolean roll(Deployment *deployment, GError **error) {
    return pods_ask_restart(deployment, CLUSTER, "metadata.annotations", error);
}

static const Part parts[] = {
    POSTGRES_PART,
    {.name = PART_AGENT,
     .pattern = "^/controller/manager instance run",
     .ports = {8000},
     .log_words = "demot|fail ?over|switch ?over|fenc(e|ing)|new primary|isolat(ed|ion check)",
     .bypasses_libc = TRUE},
    PODS_STORE_PART,
    {0},
};

const Stack stack_cnpg = {
    .name = "cnpg",
    .site = "kind",
    .summary = "CloudNativePG, on Kubernetes",
    .clusters = "stacks/cnpg/clusters",
    .api_group = CNPG_GROUP,
    .options = options,
    .parts = parts,
    .rewind_pattern = "pg_rewind",
    .plan = plan,
    .deploy = deploy,
    .read_settings = read_settings,
    .claims = claims,
    .converged = converged,
    /* The operator rewinds only former primaries. */
    .diverged = timeline_find_diverged,
    .collect = collect,
    .destroy = destroy,
    .switchover = switchover,
    .restart = restart,
    .set_synchronous = set_synchronous,
    .recreate = pods_recreate,
    .delete_pod = pods_delete_pod,
    .cordon = pods_cordon,
    .pods = &(const PodControl){pods_remove, pods_evict, pods_drain, roll},
    .place_operator = place_operator,
};
