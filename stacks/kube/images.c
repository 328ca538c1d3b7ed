/* Short commands in an image, which also bring it to the nodes: to all of them at once. */
#include "common/error.h"
#include "common/text.h"
#include "stacks/kube/pods.h"

typedef struct {
    Kube *kube;
    const char *path; /* of the command's pods */
    guint count;
    json_t *pods;
} ImageCommand;

static gboolean has_ended(gpointer data, GError **why_not) {
    ImageCommand *command = data;
    json_decref(command->pods);
    command->pods = kube_list(command->kube, command->path, SECONDS(10), why_not);
    guint ended = 0;
    for (size_t i = 0; i < json_array_size(command->pods); i++) {
        g_autoptr(json_t) containers = kube_pod_containers(json_array_get(command->pods, i));
        ended += json_at(json_array_get(containers, 0), "state.terminated") != NULL;
    }
    return ended == command->count;
}

static json_t *pod_on(const Node *node, const char *name, const char *image,
                      const char *const *argv) {
    json_t *pod = json_pack("{ss ss}", "apiVersion", "v1", "kind", "Pod");
    json_t *container = json_pack("{ss ss}", "name", name, "imagePullPolicy", "IfNotPresent");
    json_put(container, "image", json_text(image));
    json_put(container, "command", json_from_strv(argv));
    json_put(pod, "metadata.name", json_sprintf("%s-%s", name, node->name));
    json_put(pod, "metadata.labels." PODS_HELPER, json_string(name));
    json_put(pod, "spec.nodeName", json_string(node->host));
    json_put(pod, "spec.restartPolicy", json_string("Never"));
    json_put(pod, "spec.automountServiceAccountToken", json_false());
    json_put(pod, "spec.containers", json_pack("[o]", container));
    return pod;
}

char *pods_run(Deployment *deployment, const char *name, const char *image, const char *const *argv,
               const GPtrArray *nodes, GError **error) {
    g_autofree char *path =
        g_strconcat(PODS_CORE "/pods?labelSelector=" PODS_HELPER "%3D", name, NULL);
    ImageCommand command = {pods_kube(deployment), path, nodes->len, NULL};
    for (guint i = 0; i < nodes->len; i++) {
        g_autoptr(json_t) pod = pod_on(nodes->pdata[i], name, image, argv);
        if (!kube_apply(command.kube, pod, PODS_NAMESPACE, error))
            return NULL;
    }
    gboolean ended = kube_wait(command.kube, PODS_NAMESPACE, "the image", has_ended, &command,
                               PODS_START_TIMEOUT, error);
    g_autoptr(json_t) pods = command.pods;
    g_autofree char *said = ended ? kube_pod_log(command.kube, json_array_get(pods, 0), name, FALSE,
                                                 "&limitBytes=500", error)
                                  : NULL;
    return said && kube_delete(command.kube, path, error) ? g_steal_pointer(&said) : NULL;
}

gboolean pods_image_user(Deployment *deployment, const char *image, int *uid, int *gid,
                         GError **error) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_autofree char *said = pods_run(deployment, "id", image, STRV("id", "postgres"), nodes, error);
    if (!said)
        return FALSE;
    const char *group = strstr(said, " gid=");
    if (!g_str_has_prefix(said, "uid=") || !group)
        return error_set(error, ERROR_INPUT, "the image %s has no user postgres: %s", image,
                         g_strstrip(said));
    *uid = (int)g_ascii_strtoll(said + strlen("uid="), NULL, 10);
    *gid = (int)g_ascii_strtoll(group + strlen(" gid="), NULL, 10);
    return TRUE;
}
