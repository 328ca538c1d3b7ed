#include "kube/pulls.h"

#include "common/error.h"
#include "common/text.h"
#include "kube/wait.h"

enum { HOPELESS_PULLS = 3 };

#define SILENCE SECONDS(120)

/* What another try will not change. */
#define FINAL_WORDS                                                                        \
    "not found|denied|unauthorized|forbidden|no such host|server misbehaving|certificate|" \
    "connection refused|network is unreachable|no match for platform"

typedef struct {
    json_int_t begun, done, failed;
    const char *last_begun, *last_failure;
} Pulls;

static Pulls count_pulls(const json_t *pod, const json_t *events) {
    Pulls pulls = {0};
    size_t i;
    json_t *event;
    json_array_foreach (events, i, event) {
        const char *message = json_text_at(event, "message") ?: "";
        json_int_t count = MAX(json_integer_value(json_at(event, "count")), 1);
        if (!json_equal(json_at(event, "involvedObject.uid"), json_at(pod, "metadata.uid")))
            continue;
        if (g_str_has_prefix(message, "Pulling image ")) {
            pulls.begun += count;
            pulls.last_begun = message;
        } else if (g_str_has_prefix(message, "Successfully pulled image ")) {
            pulls.done += count;
        } else if (g_str_has_prefix(message, "Failed to pull image ")) {
            pulls.failed += count;
            pulls.last_failure = message;
        }
    }
    return pulls;
}

static gboolean is_hopeless(const char *reason, const char *message, const Pulls *pulls) {
    if (g_strv_contains(STRV("ErrImageNeverPull", "InvalidImageName"), reason))
        return TRUE;
    return pulls->failed >= HOPELESS_PULLS ||
           g_regex_match_simple(FINAL_WORDS, message, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean hint(GError **error) {
    return error_hint(error, "without a registry, put it on the nodes with 'pglab kind load "
                             "ARCHIVE'; --image and --operator-image name other images");
}

gboolean pulls_check(const json_t *pod, const json_t *events, const char **pulling,
                     GError **error) {
    Pulls pulls = count_pulls(pod, events);
    *pulling = pulls.begun > pulls.done + pulls.failed ? pulls.last_begun : NULL;
    g_autoptr(json_t) containers = kube_pod_containers(pod);
    size_t i;
    json_t *container;
    json_array_foreach (containers, i, container) {
        const char *reason = json_text_at(container, "state.waiting.reason") ?: "";
        if (!strstr(reason, "Image"))
            continue;
        const char *message =
            pulls.last_failure ?: json_text_at(container, "state.waiting.message") ?: reason;
        *pulling = *pulling ?: pulls.last_failure;
        if (!is_hopeless(reason, message, &pulls))
            continue;
        error_set(error, ERROR_INPUT, "cannot pull the image %s: %s",
                  json_text_at(container, "image"), message);
        return hint(error);
    }
    return TRUE;
}

/* Kubernetes' own traffic stays below the 2 MB. The runtime would wait 5 minutes for each try. */
gboolean pulls_check_heard(const char *pulling, int megabytes, Micros time, GError **error) {
    return megabytes >= 2 || time < SILENCE ||
           error_set(error, ERROR_INPUT, "the registry has sent nothing for %.0f s: %s",
                     IN_SECONDS(time), pulling) ||
           hint(error);
}
