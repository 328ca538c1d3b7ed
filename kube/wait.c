#include "kube/wait.h"

#include "common/error.h"
#include "common/progress.h"
#include "kube/pulls.h"

enum { QUOTED_EVENTS = 8, HOPELESS_FAILURES = 3 };

#define LONGEST_PULL SECONDS(3 * 3600)

typedef struct {
    Kube *kube;
    const char *namespace, *what;
    LoopCondition condition;
    gpointer data;
    Micros began, next_look;
    GError *hopeless;
    Micros pulled_at; /* when a pull was last seen under way */
    GString *pulls;   /* what to say of those at the last look */
    json_t *received; /* by pod and pull: the node's bytes when it was first seen, and the time */
} PodWait;

char *kube_pod_log(Kube *kube, const json_t *pod, const char *container, gboolean previous,
                   const char *options, GError **error) {
    g_autofree char *path =
        g_strdup_printf("/api/v1/namespaces/%s/pods/%s/log?container=%s&previous=%s%s",
                        json_text_at(pod, "metadata.namespace"), kube_name(pod), container,
                        previous ? "true" : "false", options);
    return kube_get_text(kube, path, SECONDS(15), error);
}

json_t *kube_pod_containers(const json_t *pod) {
    json_t *containers = json_array();
    json_array_extend(containers, json_at(pod, "status.initContainerStatuses"));
    json_array_extend(containers, json_at(pod, "status.containerStatuses"));
    return containers;
}

static json_t *list_in(const PodWait *wait, const char *resource) {
    g_autofree char *path = g_strdup_printf("/api/v1/namespaces/%s/%s", wait->namespace, resource);
    return kube_list(wait->kube, path, SECONDS(10), NULL);
}

static gboolean check_pulls(PodWait *wait, const json_t *pod, const json_t *events,
                            GError **error) {
    const char *pulling = NULL, *node = json_text_at(pod, "spec.nodeName");
    if (!pulls_check(pod, events, &pulling, error))
        return FALSE;
    if (!pulling || !node)
        return TRUE;
    wait->pulled_at = clock_now();
    if (wait->pulls->len)
        return TRUE;
    gint64 bytes = kube_bytes_received(wait->kube, node);
    g_autofree char *key = g_strconcat(kube_name(pod), " ", pulling, NULL);
    if (bytes && !json_object_get(wait->received, key))
        json_object_set_new(wait->received, key,
                            json_pack("[II]", (json_int_t)bytes, (json_int_t)clock_now()));
    const json_t *first = json_object_get(wait->received, key);
    int megabytes = (int)(MAX(bytes - json_integer_value(json_array_get(first, 0)), 0) / 1000000);
    g_string_printf(wait->pulls, "%s has received %d MB: %s", node, megabytes, pulling);
    return !bytes ||
           pulls_check_heard(pulling, megabytes,
                             clock_now() - json_integer_value(json_array_get(first, 1)), error);
}

/* A Job makes a new pod for each attempt, so `failures` counts across pods. */
static gboolean check_crashes(const PodWait *wait, const json_t *pod, const json_t *container,
                              int *failures, GError **error) {
    gboolean looping =
        !g_strcmp0(json_text_at(container, "state.waiting.reason"), "CrashLoopBackOff") &&
        json_integer_value(json_at(container, "restartCount")) >= HOPELESS_FAILURES;
    gboolean failed = !g_strcmp0(json_text_at(pod, "status.phase"), "Failed") &&
                      json_integer_value(json_at(container, "state.terminated.exitCode")) != 0;
    if (!looping && !(failed && ++*failures >= HOPELESS_FAILURES))
        return TRUE;
    g_autofree char *log = kube_pod_log(wait->kube, pod, json_text_at(container, "name"), looping,
                                        "&tailLines=8&limitBytes=4000", NULL);
    return error_set(error, ERROR_FAILED, "pod %s keeps failing; its log ends:\n%s", kube_name(pod),
                     log ? g_strchomp(log) : "");
}

static gboolean is_new(const PodWait *wait, const json_t *pod) {
    const char *text = json_text_at(pod, "metadata.creationTimestamp");
    g_autoptr(GDateTime) created = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return created && SECONDS(g_date_time_to_unix(created)) >= wait->began - SECONDS(10);
}

/* An older pod may be the one that is being replaced, or be crashing because of an earlier fault.
 */
static gboolean check_pods(PodWait *wait, GError **error) {
    g_autoptr(json_t) pods = list_in(wait, "pods");
    g_autoptr(json_t) events =
        kube_find(pods, "status.phase", "Pending") ? list_in(wait, "events") : NULL;
    int failures = 0;
    g_string_truncate(wait->pulls, 0);
    for (size_t i = 0; i < json_array_size(pods); i++) {
        json_t *pod = json_array_get(pods, i);
        gboolean fresh = is_new(wait, pod);
        if (json_at(pod, "metadata.deletionTimestamp") || (!fresh && json_array_size(pods) > 1))
            continue;
        if (!check_pulls(wait, pod, events, error))
            return FALSE;
        g_autoptr(json_t) containers = kube_pod_containers(pod);
        for (size_t j = 0; fresh && j < json_array_size(containers); j++)
            if (!check_crashes(wait, pod, json_array_get(containers, j), &failures, error))
                return FALSE;
    }
    return TRUE;
}

static gboolean is_settled(gpointer data, GError **why_not) {
    PodWait *wait = data;
    if (wait->condition(wait->data, why_not))
        return TRUE;
    const char *reason = wait->pulls->len ? wait->pulls->str : *why_not ? (*why_not)->message : "";
    progress_live("waiting for %s (%.0f s)%s%s", wait->what, IN_SECONDS(clock_now() - wait->began),
                  *reason ? ": " : "", reason);
    if (clock_now() < wait->next_look)
        return FALSE;
    wait->next_look = clock_now() + SECONDS(2);
    return !check_pods(wait, &wait->hopeless);
}

/* The time-out counts from the end of the last pull. */
static gboolean settle(PodWait *wait, Micros timeout, GError **error) {
    for (Micros left = timeout;; g_clear_error(error)) {
        if (loop_until(wait->what, is_settled, wait, MILLIS(500), left, error))
            return TRUE;
        left = MIN(wait->pulled_at, wait->began + LONGEST_PULL) + timeout - clock_now();
        if ((*error)->code != ERROR_TIMEOUT || left <= 0)
            return FALSE;
    }
}

static void quote_events(const PodWait *wait, GError *error) {
    g_autoptr(json_t) events = list_in(wait, "events?fieldSelector=type%3DWarning");
    GString *text = g_string_new(error->message);
    size_t count = json_array_size(events);
    for (size_t i = count - MIN(count, QUOTED_EVENTS); i < count; i++) {
        json_t *event = json_array_get(events, i);
        g_string_append_printf(text, "\n  %s: %s: %s", json_text_at(event, "involvedObject.name"),
                               json_text_at(event, "reason"), json_text_at(event, "message"));
    }
    g_free(error->message);
    error->message = g_string_free(text, FALSE);
}

gboolean kube_wait(Kube *kube, const char *namespace, const char *what, LoopCondition condition,
                   gpointer data, Micros timeout, GError **error) {
    g_autoptr(GString) pulls = g_string_new(NULL);
    g_autoptr(json_t) received = json_object();
    PodWait wait = {kube,
                    namespace,
                    what,
                    condition,
                    data,
                    clock_now(),
                    clock_now() + SECONDS(2),
                    .pulls = pulls,
                    .received = received};
    g_autoptr(GError) cause = NULL;
    if (settle(&wait, timeout, &cause)) {
        cause = wait.hopeless;
        error_context(&cause, "gave up waiting for %s", what);
    } else if (cause->code == ERROR_TIMEOUT) {
        quote_events(&wait, cause);
    }
    if (!cause)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}
