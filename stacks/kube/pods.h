/* What every stack on the kind site shares. A stack lives in the lab's namespace, which each run
 * makes afresh, with one instance pod on each database node. An instance pod is any pod there
 * whose restart policy is Always, and that lacks the label PODS_HELPER. */
#pragma once

#include "kind/namespace.h"
#include "kube/wait.h"
#include "stacks/stack.h"

#define PODS_NAMESPACE KIND_NAMESPACE
/* Paths in that namespace: PODS_CORE "/secrets/NAME", PODS_IN("apps/v1") "/statefulsets". */
#define PODS_CORE KIND_NAMESPACE_PATH
#define PODS_IN(group) "/apis/" group "/namespaces/" PODS_NAMESPACE
#define PODS_HELPER "pglab/helper"
#define PODS_INSTANCES \
    PODS_CORE "/pods?fieldSelector=spec.restartPolicy%3DAlways&labelSelector=%21" PODS_HELPER

enum { PODS_API_PORT = 6443 };

/* For a Stack's `parts`, and its `options`. Here the kubelet restarts what ends. */
#define PODS_STORE_PART                                                                      \
    {                                                                                        \
        .name = PART_STORE, .pattern = "^(\\S*/)?kube-apiserver ", .ports = {PODS_API_PORT}, \
        .log_words = "unhealthy|(liveness|readiness) probe fail", .bypasses_libc = TRUE      \
    }
#define PODS_IMAGE_OPTION \
    { "image", "IMAGE", "The instances' container image, on the kind site" }

#define PODS_START_TIMEOUT SECONDS(600)

Kube *pods_kube(const Deployment *deployment);

/* In `plan`: adds the database nodes and the control plane. */
void pods_plan(Deployment *deployment, int instances);

/* First in `deploy`: removes what an earlier run left, and makes the namespace. */
gboolean pods_begin(Deployment *deployment, GError **error);

/* Whether pods_begin was reached: `collect` and `destroy` are called whatever failed. */
gboolean pods_begun(const Deployment *deployment);

/* How long Kubernetes waits before it calls a silent node not ready. It is also recorded. */
gboolean pods_node_grace(const Deployment *deployment, json_t *settings, Micros *grace,
                         GError **error);

/* A pod's `nodeAffinity` that allows only the database nodes. */
json_t *pods_node_affinity(const Deployment *deployment);

/* Runs a short command in the image on each of `nodes`, in pods called `name`. Gives the start of
 * what the first printed, whatever its status. */
char *pods_run(Deployment *deployment, const char *name, const char *image, const char *const *argv,
               const GPtrArray *nodes, GError **error);

/* Runs `id` in the image on every database node, to learn the numbers of its user postgres. */
gboolean pods_image_user(Deployment *deployment, const char *image, int *uid, int *gid,
                         GError **error);

/* A random password, of letters and digits. */
char *pods_new_password(void);

/* The lab's name for the node of a pod. */
const char *pods_node_name(const Deployment *deployment, const json_t *pod);

/* Of a list of pods, an array with the one of each database node, or null where there is none. */
json_t *pods_by_node(const Deployment *deployment, const json_t *pods);

/* The instance pods as such an array, within two seconds. */
json_t *pods_instances(const Deployment *deployment, GError **error);

/* A stack's `claims`: it reads the instance pods and what is at `path`, and `read_roles` adds the
 * roles to claims that have their addresses. `pods` is by node. */
typedef void (*PodsReadRoles)(const Deployment *deployment, const json_t *store, const json_t *pods,
                              Claims *claims);
typedef struct PodsClaims PodsClaims;
PodsClaims *pods_claims_new(Deployment *deployment, const char *path, PodsReadRoles read_roles);
void pods_claims_begin(PodsClaims *asking);
void pods_claims_free(PodsClaims *asking);

/* A node's instance pod; it is a failure if there is none. */
json_t *pods_instance_on(const Deployment *deployment, const Node *node, GError **error);

/* Whether every database node has a ready instance pod. */
gboolean pods_ready(const Deployment *deployment, GError **why_not);

char *pods_service_address(const Deployment *deployment, const char *name, GError **error);

/* Sets the deployment's `service` to this Service's address, waits until every database node
 * reaches a writable server through it, and records the server's version. */
gboolean pods_use_service(Deployment *deployment, const char *name, GError **error);

/* These fit the slots of a Stack and of its PodControl. Recreating deletes the pod and its volumes.
 */
gboolean pods_delete_pod(Deployment *deployment, Node *node, GError **error);
gboolean pods_recreate(Deployment *deployment, Node *node, GError **error);
gboolean pods_cordon(Deployment *deployment, Node *node, gboolean cordoned, GError **error);
gboolean pods_remove(Deployment *deployment, Node *node, GError **error);
gboolean pods_evict(Deployment *deployment, Node *node, GError **error);
gboolean pods_drain(Deployment *deployment, Node *node, GError **why_not);
void pods_destroy(Deployment *deployment, gboolean keep);

/* Evidence, under stack/ in the run directory and without the deployment's passwords. */

/* The namespace's logs, events and pods, and the nodes. Fits a Stack's `collect`. */
void pods_collect(Deployment *deployment);

/* Appends the logs of a pod's containers, and of their previous runs, to NODE-CONTAINER.log. */
void pods_save_logs(const Deployment *deployment, const json_t *pod);

/* Saves the objects at an API path as NAME.yaml. */
void pods_save_objects(const Deployment *deployment, const char *name, const char *path);
