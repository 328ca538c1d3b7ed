#include "stacks/patroni/kube_store.h"

#include "common/text.h"
#include "stacks/kube/pods.h"

const char *patroni_kube_path(const PatroniKube *store) {
    return store->endpoints ? PODS_CORE "/endpoints" : PODS_CORE "/configmaps";
}

static json_t *annotations_of(const PatroniKube *store, const json_t *objects, const char *suffix) {
    g_autofree char *name = g_strconcat(store->scope, suffix, NULL);
    return json_at(kube_find(objects, "metadata.name", name), "metadata.annotations");
}

/* The other stores hold the quorum as a number. */
static json_t *sync_key(const json_t *annotations) {
    g_autoptr(json_t) sync =
        json_pack("{sO* sI}", "sync_standby", json_at(annotations, "sync_standby"), "quorum",
                  (json_int_t)g_ascii_strtoll(json_text_at(annotations, "quorum") ?: "", NULL, 10));
    g_autofree char *text = json_line(sync);
    return json_string(text);
}

json_t *patroni_kube_keys(const PatroniKube *store, const json_t *objects, const json_t *pods) {
    const json_t *lock = annotations_of(store, objects, store->endpoints ? "" : "-leader");
    json_t *keys = json_pack("{sO* sO* sO* so}", "leader", json_at(lock, "leader"), "failsafe",
                             json_at(lock, "failsafe"), "config",
                             json_at(annotations_of(store, objects, "-config"), "config"), "sync",
                             sync_key(annotations_of(store, objects, "-sync")));
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod) {
        g_autofree char *key = g_strconcat("members/", kube_name(pod), NULL);
        json_object_set(keys, key, json_at(pod, "metadata.annotations.status"));
    }
    return keys;
}

static json_t *names_of(const json_t *pods) {
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(pods); i++)
        json_array_append_new(names, json_text(kube_name(json_array_get(pods, i))));
    return names;
}

void patroni_kube_roles(const PatroniKube *store, const json_t *list, const json_t *pods,
                        Claims *claims) {
    g_autoptr(json_t) keys = patroni_kube_keys(store, json_at(list, "items"), pods);
    g_autoptr(json_t) names = names_of(pods);
    patroni_read_roles(keys, names, claims);
    /* Each pod labels itself, so an isolated leader's label goes stale. */
    for (int i = 0; i < claims->count; i++)
        claims->instances[i].primary =
            g_strv_contains(STRV("master", "primary"),
                            kube_label(json_array_get(pods, i), store->role_label) ?: "");
}

json_t *patroni_kube_read(Deployment *deployment, const PatroniKube *store, json_t **names,
                          GError **error) {
    g_autoptr(json_t) objects =
        kube_list(pods_kube(deployment), patroni_kube_path(store), SECONDS(10), error);
    g_autoptr(json_t) pods = objects ? pods_instances(deployment, error) : NULL;
    if (!pods)
        return NULL;
    *names = names_of(pods);
    g_autoptr(json_t) member =
        patroni_key_parsed(json_at(json_array_get(pods, 0), "metadata.annotations"), "status");
    json_object_set(deployment->versions, "patroni", json_at(member, "version"));
    return patroni_kube_keys(store, objects, pods);
}

/* The Service goes on leading to an isolated leader until Kubernetes gives up on its node. */
void patroni_kube_timers(Timers *timers, Micros node_grace) {
    timers->horizon = MAX(timers->horizon, node_grace + SECONDS(15));
    timers->recovery += SECONDS(60);
}
