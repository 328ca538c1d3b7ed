/* A described server on the kind site: each command is a pod of its image, in the node's own
 * network and with the node's volume, so that placeholders mean what they do on the local site. */
#include "common/error.h"
#include "common/loop.h"
#include "common/postgres.h"
#include "kind/image.h"
#include "kind/site.h"
#include "stacks/described/described.h"
#include "stacks/described/server.h"
#include "stacks/kube/pods.h"

#define DIR "/var/lib/pglab"
#define SERVICE "primary"
#define IMAGE_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static const char *image_of(const Deployment *deployment) {
    const DescribedServer *server = deployment->state;
    return json_text_at(deployment->site->options, "image") ?: server->description->image ?: server->built_image;
}

static gboolean prepare(Deployment *deployment, GError **error) {
    g_auto(GStrv) programs = image_of(deployment) ? NULL : server_find_programs(deployment, error);
    return image_of(deployment) || programs || error_hint(error, "or name an image with --image");
}

static gboolean build_image(Deployment *deployment, GError **error) {
    g_auto(GStrv) programs = server_find_programs(deployment, error);
    g_autofree char *image = programs
                                 ? kind_image_of_programs(kind_site_cluster(deployment->site)->name,
                                                          (const char *const *)programs, error)
                                 : NULL;
    ((DescribedServer *)deployment->state)->built_image =
        arena_text(deployment_arena(deployment), image);
    return image != NULL;
}

static char *dir(const Node *node G_GNUC_UNUSED) {
    return g_strdup(DIR);
}

/* Takes `body`, the object's `field`. */
static gboolean apply(const Deployment *deployment, const char *kind, const char *name,
                      const char *field, json_t *body, GError **error) {
    g_autoptr(json_t) object =
        json_pack("{ss ss s{ss s{ss}} so}", "apiVersion", "v1", "kind", kind, "metadata", "name",
                  name, "labels", "name", name, field, body);
    return kube_apply(pods_kube(deployment), object, PODS_NAMESPACE, error);
}

static gboolean put_files(Deployment *deployment, Node *node, json_t *files, GError **error) {
    return apply(deployment, "ConfigMap", node->name, "data", json_incref(files), error) &&
           apply(deployment, "PersistentVolumeClaim", node->name, "spec",
                 json_pack("{s[s] s{s{ss}}}", "accessModes", "ReadWriteOnce", "resources",
                           "requests", "storage", "1Gi"),
                 error);
}

static json_t *container_of(const Deployment *deployment, char **argv) {
    gboolean built = ((DescribedServer *)deployment->state)->built_image != NULL;
    json_t *command = json_array();
    for (char **word = argv; *word; word++) {
        /* Kubernetes would expand $(NAME). */
        g_autofree char *program = word == argv && built ? g_path_get_basename(*word) : NULL;
        g_autoptr(GString) literal = g_string_new(program ?: *word);
        g_string_replace(literal, "$", "$$", 0);
        json_array_append_new(command, json_text(literal->str));
    }
    json_t *mounts = json_pack("[{ss ss}]", "name", "data", "mountPath", DIR);
    const Yaml *files = ((DescribedServer *)deployment->state)->description->files;
    for (guint i = 0; files && i < files->count; i++)
        json_array_append_new(mounts,
                              json_pack("{ss ss+ ss}", "name", "files", "mountPath", DIR "/",
                                        files->keys[i]->text, "subPath", files->keys[i]->text));
    json_t *container =
        json_pack("{ss so ss so so}", "name", "server", "image", json_text(image_of(deployment)),
                  "imagePullPolicy", "IfNotPresent", "command", command, "volumeMounts", mounts);
    const char *bindir = json_text_at(deployment->site->options, "bindir");
    if (bindir && !built)
        json_put(container, "env",
                 json_pack("[{ss ss+}]", "name", "PATH", "value", bindir, ":" IMAGE_PATH));
    return container;
}

static gboolean make_pod(const Deployment *deployment, const Node *node, const char *name,
                         char **argv, const char *restart, GError **error) {
    json_t *spec = json_pack(
        "{ss sb s{ss} s{si si} s[o] s[{ss s{ss}} {ss s{ss}}] s[{ss}]}", "restartPolicy", restart,
        "hostNetwork", TRUE, "nodeSelector", "kubernetes.io/hostname", node->host,
        "securityContext", "runAsUser", POSTGRES_UID, "runAsGroup", POSTGRES_GID, "containers",
        container_of(deployment, argv), "volumes", "name", "data", "persistentVolumeClaim",
        "claimName", node->name, "name", "files", "configMap", "name", node->name,
        /* Nothing would make an evicted pod again. */
        "tolerations", "operator", "Exists");
    return apply(deployment, "Pod", name, "spec", spec, error);
}

typedef struct {
    Kube *kube;
    const char *path;
    json_t *pod;
} PodWatch;

static json_t *end_of(const json_t *pod) {
    return json_at(json_array_get(json_at(pod, "status.containerStatuses"), 0), "state.terminated");
}

static gboolean has_ended(gpointer data, GError **why_not) {
    PodWatch *watch = data;
    json_decref(watch->pod);
    watch->pod = kube_get(watch->kube, watch->path, SECONDS(10), why_not);
    return end_of(watch->pod) != NULL;
}

static char *run(Deployment *deployment, Node *node, char **argv, GError **error) {
    DescribedServer *server = deployment->state;
    g_autofree char *name = g_strdup_printf("%s-command-%d", node->name, ++server->commands);
    g_autofree char *path = g_strconcat(PODS_CORE "/pods/", name, NULL);
    PodWatch watch = {pods_kube(deployment), path, NULL};
    gboolean ended = make_pod(deployment, node, name, argv, "Never", error) &&
                     kube_wait(watch.kube, PODS_NAMESPACE, argv[0], has_ended, &watch,
                               PODS_START_TIMEOUT, error);
    g_autoptr(json_t) pod = watch.pod;
    if (!ended)
        return NULL;
    if (g_strcmp0(json_text_at(end_of(pod), "reason"), "StartError") == 0) {
        error_set(error, ERROR_INPUT, "the image %s cannot run %s: %s", image_of(deployment),
                  argv[0], json_text_at(end_of(pod), "message"));
        error_hint(error, "if it is not on the image's PATH, give its folder there with --bindir");
        return NULL;
    }
    g_autofree char *out =
        kube_pod_log(watch.kube, pod, "server", FALSE, "&tailLines=200&limitBytes=65536", error);
    if (out && json_integer_value(json_at(end_of(pod), "exitCode")) != 0) {
        error_set(error, ERROR_FAILED, "%s failed on %s: %s", argv[0], node->name, g_strstrip(out));
        return NULL;
    }
    return g_steal_pointer(&out);
}

static gboolean is_running(gpointer data, GError **why_not) {
    PodWatch *watch = data;
    g_autoptr(json_t) pod = kube_get(watch->kube, watch->path, SECONDS(10), why_not);
    return g_strcmp0(json_text_at(pod, "status.phase"), "Running") == 0;
}

static gboolean serve(Deployment *deployment, Node *node, char **argv, GError **error) {
    g_autofree char *path = g_strconcat(PODS_CORE "/pods/", node->name, NULL);
    PodWatch watch = {pods_kube(deployment), path, NULL};
    return make_pod(deployment, node, node->name, argv, "Always", error) &&
           kube_wait(watch.kube, PODS_NAMESPACE, argv[0], is_running, &watch, PODS_START_TIMEOUT,
                     error);
}

static gboolean create_service(Deployment *deployment, Node *primary, GError **error) {
    DescribedServer *server = deployment->state;
    json_t *spec = json_pack("{s{ss} s[{si}]}", "selector", "name", primary->name, "ports", "port",
                             server->description->port);
    if (!apply(deployment, "Service", SERVICE, "spec", spec, error))
        return FALSE;
    server->served = primary;
    return TRUE;
}

static void follow_primary(const Claims *claims, const GError *error, gpointer data);

static gboolean ask_for_primary(gpointer data) {
    Deployment *deployment = data;
    ((DescribedServer *)deployment->state)->follow_timer = 0;
    claims_ask(deployment, follow_primary, deployment);
    return G_SOURCE_REMOVE;
}

static void follow_soon(Deployment *deployment) {
    ((DescribedServer *)deployment->state)->follow_timer =
        loop_after(MILLIS(100), ask_for_primary, deployment);
}

/* A patch that got no answer may have been applied all the same. */
static void on_patched(json_t *service, const GError *error G_GNUC_UNUSED, gpointer data) {
    DescribedServer *server = ((Deployment *)data)->state;
    server->patch = NULL;
    server->served = json_is_object(service) ? server->next_served : NULL;
    follow_soon(data);
}

/* The lab plays the operator, which can move the Service only while the API server answers. */
static void follow_primary(const Claims *claims, const GError *error G_GNUC_UNUSED, gpointer data) {
    Deployment *deployment = data;
    DescribedServer *server = deployment->state;
    if (!claims || !claims->primary || claims->primary == server->served) {
        follow_soon(deployment);
        return;
    }
    json_t *patch = json_object();
    json_put(patch, "spec.selector.name", json_string(claims->primary->name));
    server->next_served = claims->primary;
    server->patch = kube_begin(pods_kube(deployment), PODS_CORE "/services/" SERVICE, patch,
                               SECONDS(2), on_patched, deployment);
}

static gboolean deploy(Deployment *deployment, GError **error) {
    if (!image_of(deployment) && !build_image(deployment, error))
        return FALSE;
    json_object_set_new(deployment->versions, "image", json_text(image_of(deployment)));
    if (!pods_begin(deployment, error) || !server_deploy(deployment, error))
        return FALSE;
    if (deployment->any_node_acks)
        return TRUE;
    Instance primary;
    if (!claims_get_primary(deployment, &primary, error) ||
        !create_service(deployment, primary.node, error))
        return FALSE;
    follow_soon(deployment);
    return pods_use_service(deployment, SERVICE, error);
}

static gboolean plan(Deployment *deployment, GError **error) {
    static const Launcher launcher = {.store = PODS_STORE_PART,
                                      .prepare = prepare,
                                      .dir = dir,
                                      .put_files = put_files,
                                      .run = run,
                                      .serve = serve};
    return server_plan(deployment, &launcher, error);
}

static void destroy(Deployment *deployment, gboolean keep) {
    DescribedServer *server = deployment->state;
    if (server) {
        loop_cancel(&server->follow_timer);
        g_clear_pointer(&server->patch, kube_forget);
        claims_forget(deployment, deployment);
    }
    pods_destroy(deployment, keep);
    server_destroy(deployment, keep);
}

const DescribedStack described_rupg_kind = {
    .stack = {
        .name = "rupg",
        .site = "kind",
        .summary = "rupg, from a description, in an image of its binary",
        .clusters = DESCRIBED_RUPG_CLUSTERS,
        .options = (const Option[]){DESCRIBED_BINDIR_OPTION, PODS_IMAGE_OPTION, {0}},
        .rewind_pattern = "pg_rewind",
        .plan = plan,
        .prepare = server_prepare,
        .deploy = deploy,
        .read_settings = server_read_settings,
        .claims = server_claims,
        .converged = server_converged,
        .collect = pods_collect,
        .destroy = destroy,
    }};
