/* The claims of a stack whose control store is the Kubernetes API. */
#include "common/loop.h"
#include "stacks/kube/pods.h"

/* Listing pods is work for the API server, and clients follow a Service, not these claims. */
#define PERIOD MILLIS(400)
#define TIMEOUT MILLIS(1600) /* for both requests */

struct PodsClaims {
    Deployment *deployment;
    const char *path;
    PodsReadRoles read_roles;
    Micros began;
    guint timer;
    KubeCall *call;
    json_t *store;
};

PodsClaims *pods_claims_new(Deployment *deployment, const char *path, PodsReadRoles read_roles) {
    PodsClaims *asking = g_new(PodsClaims, 1);
    *asking = (PodsClaims){.deployment = deployment, .path = path, .read_roles = read_roles};
    return asking;
}

void pods_claims_free(PodsClaims *asking) {
    loop_cancel(&asking->timer);
    g_clear_pointer(&asking->call, kube_forget);
    json_decref(asking->store);
    g_free(asking);
}

static const char *address_of(const json_t *pod) {
    const char *phase = json_text_at(pod, "status.phase");
    gboolean ended = g_strcmp0(phase, "Failed") == 0 || g_strcmp0(phase, "Succeeded") == 0;
    return ended ? "" : json_text_at(pod, "status.podIP") ?: "";
}

static void on_pods(json_t *list, const GError *error, gpointer data) {
    PodsClaims *asking = data;
    Deployment *deployment = asking->deployment;
    g_autoptr(json_t) store = g_steal_pointer(&asking->store);
    asking->call = NULL;
    if (!list) {
        claims_answer(deployment, NULL, error);
        return;
    }
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_autoptr(json_t) pods = pods_by_node(deployment, json_at(list, "items"));
    Claims claims = {.count = (int)nodes->len,
                     .sources = {{site_node(deployment->site, "control"), PODS_API_PORT}},
                     .source_count = 1};
    for (guint i = 0; i < nodes->len; i++) {
        Instance *instance = &claims.instances[i];
        instance->node = nodes->pdata[i];
        g_strlcpy(instance->address, address_of(json_array_get(pods, i)), sizeof instance->address);
    }
    asking->read_roles(deployment, store, pods, &claims);
    claims_answer(deployment, &claims, NULL);
}

static void on_store(json_t *store, const GError *error, gpointer data) {
    PodsClaims *asking = data;
    asking->call = NULL;
    asking->store = json_incref(store);
    if (store)
        asking->call = kube_begin(pods_kube(asking->deployment), PODS_INSTANCES, NULL,
                                  asking->began + TIMEOUT - clock_now(), on_pods, asking);
    else
        claims_answer(asking->deployment, NULL, error);
}

static gboolean ask(gpointer data) {
    PodsClaims *asking = data;
    asking->timer = 0;
    asking->began = clock_now();
    asking->call =
        kube_begin(pods_kube(asking->deployment), asking->path, NULL, TIMEOUT, on_store, asking);
    return G_SOURCE_REMOVE;
}

void pods_claims_begin(PodsClaims *asking) {
    g_assert(!asking->timer && !asking->call);
    asking->timer = loop_after(micros_max(asking->began + PERIOD - clock_now(), 0), ask, asking);
}
