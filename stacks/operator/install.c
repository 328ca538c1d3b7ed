#include "stacks/operator/install.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "kube/wait.h"

const Option operator_install_options[] = {
    {"operator-version", "X.Y.Z", "The operator's release (default: its description's)"},
    {"operator-manifest", "FILE|URL", "The operator's manifest, in place of the release's"},
    {"operator-image", "IMAGE", "The operator's image, in place of the manifest's"},
    {0},
};

static gboolean hint_at_manifest(const Operator *op, GError **error) {
    return error_hint(error, "give --operator-manifest %s",
                      op->manifest_hint ?: "a release's manifest");
}

static char *download_release(const Operator *op, const char *version, char **url, GError **error) {
    if (!op->url) {
        error_set(error, ERROR_INPUT, "%s has no manifest to download", op->title);
        hint_at_manifest(op, error);
        return NULL;
    }
    if (!text_is_name(version)) {
        error_set(error, ERROR_INPUT, "--operator-version: '%s' is not a version", version);
        return NULL;
    }
    GString *filled = g_string_new(op->url);
    g_string_replace(filled, "{version}", version, 0);
    *url = g_string_free(filled, FALSE);
    g_autofree char *text = http_download(*url, error);
    if (!text || !op->sha256 || !g_str_equal(version, op->version))
        return g_steal_pointer(&text);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (g_str_equal(sum, op->sha256))
        return g_steal_pointer(&text);
    error_set(error, ERROR_INPUT, "%s does not have the pinned checksum", *url);
    return NULL;
}

static json_t *load_manifest(const Operator *op, const json_t *options, GError **error) {
    const char *version = json_text_at(options, "operator-version");
    g_autofree char *source = g_strdup(json_text_at(options, "operator-manifest"));
    g_autofree char *text = NULL;
    if (!source)
        text = download_release(op, version ?: op->version, &source, error);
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

/* A pull policy of Always would fail without a registry at each move. */
static void set_image(const Operator *op, json_t *container, const char *image) {
    json_put(container, "imagePullPolicy", json_string("IfNotPresent"));
    if (image)
        json_put(container, "image", json_text(image));
    if (image && op->image_variable)
        json_put(kube_find(json_at(container, "env"), "name", op->image_variable), "value",
                 json_text(image));
}

static void set_node(json_t *deployment, const char *host) {
    json_put(deployment, "spec.template.spec.nodeSelector",
             json_pack("{ss}", "kubernetes.io/hostname", host));
    json_put(deployment, "spec.template.spec.tolerations",
             json_pack("[{ss ss}]", "key", "node-role.kubernetes.io/control-plane", "operator",
                       "Exists"));
}

json_t *operator_manifest(const Operator *op, const json_t *options, const char *host,
                          GError **error) {
    g_autoptr(json_t) objects = load_manifest(op, options, error);
    if (!objects)
        return NULL;
    json_t *deployment = kube_find(objects, "kind", "Deployment");
    if (g_strcmp0(kube_name(deployment), op->deployment) != 0 ||
        !g_str_equal(json_text_at(deployment, "metadata.namespace") ?: op->space, op->space)) {
        error_set(error, ERROR_INPUT, "the manifest has no Deployment %s/%s", op->space,
                  op->deployment);
        hint_at_manifest(op, error);
        return NULL;
    }
    set_image(op, first_container(deployment), json_text_at(options, "operator-image"));
    set_node(deployment, host);
    json_put(deployment, "spec.replicas", json_integer(1));
    if (!kube_find(objects, "kind", "Namespace"))
        json_array_insert_new(objects, 0,
                              json_pack("{ss ss s{ss}}", "apiVersion", "v1", "kind", "Namespace",
                                        "metadata", "name", op->space));
    return g_steal_pointer(&objects);
}

json_t *operator_pods(const Operator *op, Kube *kube, GError **error) {
    g_autofree char *path = g_strconcat("/api/v1/namespaces/", op->space, "/pods", NULL);
    return kube_list(kube, path, SECONDS(15), error);
}

static char *deployment_path(const Operator *op) {
    return g_strdup_printf("/apis/apps/v1/namespaces/%s/deployments/%s", op->space, op->deployment);
}

static gboolean has_rolled_out(const Operator *op, Kube *kube, GError **why_not) {
    g_autofree char *path = deployment_path(op);
    g_autoptr(json_t) deployment = kube_get(kube, path, SECONDS(10), why_not);
    return deployment &&
           ((json_equal(json_at(deployment, "metadata.generation"),
                        json_at(deployment, "status.observedGeneration")) &&
             json_integer_value(json_at(deployment, "status.updatedReplicas")) == 1) ||
            error_set(why_not, ERROR_FAILED, "it has not been rolled out"));
}

/* A ready pod serves the webhooks, but reconciles nothing until it holds the lease. */
static gboolean holds_lease(const Operator *op, Kube *kube, const json_t *pod, GError **why_not) {
    g_autofree char *path = g_strdup_printf("/apis/coordination.k8s.io/v1/namespaces/%s/leases/%s",
                                            op->space, op->lease);
    g_autoptr(json_t) lease = kube_get(kube, path, SECONDS(10), why_not);
    return lease &&
           (g_str_has_prefix(json_text_at(lease, "spec.holderIdentity") ?: "", kube_name(pod)) ||
            error_set(why_not, ERROR_FAILED, "%s does not hold the lease %s", kube_name(pod),
                      op->lease));
}

typedef struct {
    const Operator *op;
    Kube *kube;
} Installed;

static gboolean leads(gpointer data, GError **why_not) {
    const Operator *op = ((Installed *)data)->op;
    Kube *kube = ((Installed *)data)->kube;
    g_autoptr(json_t) pods =
        has_rolled_out(op, kube, why_not) ? operator_pods(op, kube, why_not) : NULL;
    json_t *pod = json_array_get(pods, 0);
    if (!pods)
        return FALSE;
    if (json_array_size(pods) != 1 || !kube_condition(pod, "Ready"))
        return error_set(why_not, ERROR_FAILED, "it is not down to one ready pod");
    return !op->lease || holds_lease(op, kube, pod, why_not);
}

static gboolean await_leader(const Operator *op, Kube *kube, GError **error) {
    return kube_wait(kube, op->space, "the operator", leads, &(Installed){op, kube}, SECONDS(600),
                     error);
}

gboolean operator_install(const Operator *op, KindCluster *cluster, GError **error) {
    if (!kind_cluster_connect(cluster, error))
        return FALSE;
    const KindNode *control = cluster->nodes->pdata[0];
    g_autoptr(json_t) objects = operator_manifest(op, cluster->options, control->name, error);
    return objects && kube_apply_all(cluster->kube, objects, op->space, error) &&
           await_leader(op, cluster->kube, error);
}

char *operator_image(const Operator *op, Kube *kube, GError **error) {
    g_autofree char *path = deployment_path(op);
    g_autoptr(json_t) deployment = kube_get(kube, path, KUBE_TIMEOUT, error);
    if (json_is_null(deployment)) {
        error_set(error, ERROR_INPUT, "the %s operator is not installed", op->title);
        error_hint(error, "run 'pglab kind install %s'", op->stack_name);
    }
    return g_strdup(json_text_at(first_container(deployment), "image"));
}

gboolean operator_move(const Operator *op, Kube *kube, const char *host, GError **error) {
    g_autofree char *path = deployment_path(op);
    json_t *patch = json_object();
    set_node(patch, host);
    return kube_patch(kube, path, patch, error) && await_leader(op, kube, error);
}
