#include "stacks/cnpg/operator.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "kube/wait.h"

#define OPERATOR "cnpg-controller-manager"
#define DEPLOYMENT "/apis/apps/v1/namespaces/" CNPG_NAMESPACE "/deployments/" OPERATOR
#define LEASES "/apis/coordination.k8s.io/v1/namespaces/" CNPG_NAMESPACE "/leases"
#define RELEASE_URL \
    "https://raw.githubusercontent.com/cloudnative-pg/cloudnative-pg/v%s/releases/cnpg-%s.yaml"
#define PINNED_SHA256 "f8bede43fe4ee0d478c2355b204a36876b2ae4faac60f2a9452280b293da3b88"

const Option cnpg_operator_options[] = {
    {"operator-version", "X.Y.Z", "The operator's release (default: " CNPG_VERSION ")"},
    {"operator-manifest", "FILE|URL", "The operator's manifest, in place of the release's"},
    {"operator-image", "IMAGE", "The operator's image, in place of the manifest's"},
    {0},
};

static char *download_release(const char *version, char **url, GError **error) {
    if (!text_is_name(version)) {
        error_set(error, ERROR_INPUT, "--operator-version: '%s' is not a version", version);
        return NULL;
    }
    *url = g_strdup_printf(RELEASE_URL, version, version);
    g_autofree char *text = http_download(*url, error);
    if (!text || !g_str_equal(version, CNPG_VERSION))
        return g_steal_pointer(&text);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (g_str_equal(sum, PINNED_SHA256))
        return g_steal_pointer(&text);
    error_set(error, ERROR_INPUT, "%s does not have the pinned checksum", *url);
    return NULL;
}

static json_t *load_manifest(const json_t *options, GError **error) {
    const char *version = json_text_at(options, "operator-version");
    g_autofree char *source = g_strdup(json_text_at(options, "operator-manifest"));
    g_autofree char *text = NULL;
    if (!source)
        text = download_release(version ? version : CNPG_VERSION, &source, error);
    else if (strstr(source, "://"))
        text = http_download(source, error);
    else
        text = file_read_text(source, YAML_MAX_BYTES, error);
    if (!text && source && strstr(source, "://"))
        error_hint(error, "without the internet, give a saved copy: --operator-manifest FILE");
    return text ? kube_parse_manifest(source, text, error) : NULL;
}

static json_t *first_container(const json_t *deployment) {
    return json_array_get(json_at(deployment, "spec.template.spec.containers"), 0);
}

/* The manifest's pull policy is Always, which would fail without a registry at each move. The
 * image is named again in a variable, for the instances' first container. */
static void set_image(json_t *container, const char *image) {
    json_put(container, "imagePullPolicy", json_string("IfNotPresent"));
    if (!image)
        return;
    json_put(container, "image", json_text(image));
    json_put(kube_find(json_at(container, "env"), "name", "OPERATOR_IMAGE_NAME"), "value",
             json_text(image));
}

static void set_node(json_t *deployment, const char *host) {
    json_put(deployment, "spec.template.spec.nodeSelector",
             json_pack("{ss}", "kubernetes.io/hostname", host));
    json_put(deployment, "spec.template.spec.tolerations",
             json_pack("[{ss ss}]", "key", "node-role.kubernetes.io/control-plane", "operator",
                       "Exists"));
}

json_t *cnpg_operator_manifest(const json_t *options, const char *host, GError **error) {
    g_autoptr(json_t) objects = load_manifest(options, error);
    if (!objects)
        return NULL;
    json_t *deployment = kube_find(objects, "kind", "Deployment");
    if (g_strcmp0(kube_name(deployment), OPERATOR) != 0 ||
        g_strcmp0(json_text_at(deployment, "metadata.namespace"), CNPG_NAMESPACE) != 0) {
        error_set(error, ERROR_INPUT,
                  "the manifest has no Deployment " CNPG_NAMESPACE "/" OPERATOR);
        error_hint(error, "give a release's manifest, such as cnpg-" CNPG_VERSION ".yaml");
        return NULL;
    }
    set_image(first_container(deployment), json_text_at(options, "operator-image"));
    set_node(deployment, host);
    json_put(deployment, "spec.replicas", json_integer(1));
    return g_steal_pointer(&objects);
}

json_t *cnpg_operator_pods(Kube *kube, GError **error) {
    return kube_list(kube, "/api/v1/namespaces/" CNPG_NAMESPACE "/pods", SECONDS(15), error);
}

static gboolean has_rolled_out(Kube *kube, GError **why_not) {
    g_autoptr(json_t) deployment = kube_get(kube, DEPLOYMENT, SECONDS(10), why_not);
    return deployment &&
           ((json_equal(json_at(deployment, "metadata.generation"),
                        json_at(deployment, "status.observedGeneration")) &&
             json_integer_value(json_at(deployment, "status.updatedReplicas")) == 1) ||
            error_set(why_not, ERROR_FAILED, "it has not been rolled out"));
}

/* A ready pod serves the webhooks, but reconciles nothing until it holds the lease. */
static gboolean leads(gpointer kube, GError **why_not) {
    g_autoptr(json_t) pods =
        has_rolled_out(kube, why_not) ? cnpg_operator_pods(kube, why_not) : NULL;
    g_autoptr(json_t) leases = pods ? kube_list(kube, LEASES, SECONDS(10), why_not) : NULL;
    json_t *pod = json_array_get(pods, 0);
    if (!leases)
        return FALSE;
    if (json_array_size(pods) != 1 || !kube_condition(pod, "Ready"))
        return error_set(why_not, ERROR_FAILED, "it is not down to one ready pod");
    const char *holder = json_text_at(json_array_get(leases, 0), "spec.holderIdentity");
    return (holder && g_str_has_prefix(holder, kube_name(pod))) ||
           error_set(why_not, ERROR_FAILED, "%s does not hold the lease", kube_name(pod));
}

static gboolean await_leader(Kube *kube, GError **error) {
    return kube_wait(kube, CNPG_NAMESPACE, "the operator", leads, kube, SECONDS(600), error);
}

gboolean cnpg_operator_install(KindCluster *cluster, const json_t *options, GError **error) {
    if (!kind_cluster_connect(cluster, error))
        return FALSE;
    const KindNode *control = cluster->nodes->pdata[0];
    g_autoptr(json_t) objects = cnpg_operator_manifest(options, control->name, error);
    return objects && kube_apply_all(cluster->kube, objects, CNPG_NAMESPACE, error) &&
           await_leader(cluster->kube, error);
}

char *cnpg_operator_image(Kube *kube, GError **error) {
    g_autoptr(json_t) deployment = kube_get(kube, DEPLOYMENT, KUBE_TIMEOUT, error);
    if (json_is_null(deployment)) {
        error_set(error, ERROR_INPUT, "the CloudNativePG operator is not installed");
        error_hint(error, "run 'pglab kind install-cnpg' (make cnpg-install)");
    }
    return g_strdup(json_text_at(first_container(deployment), "image"));
}

gboolean cnpg_operator_place(Kube *kube, const char *host, GError **error) {
    json_t *patch = json_object();
    set_node(patch, host);
    return kube_patch(kube, DEPLOYMENT, patch, error) && await_leader(kube, error);
}
