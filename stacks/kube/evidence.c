/* Saves what Kubernetes knows of a run. */
#include <gio/gio.h>
#include <libpq-fe.h>

#include "common/file.h"
#include "common/progress.h"
#include "kind/site.h"
#include "stacks/kube/pods.h"

static void hide_password(GString *text, const char *conninfo) {
    PQconninfoOption *options = conninfo ? PQconninfoParse(conninfo, NULL) : NULL;
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (g_str_equal(option->keyword, "password") && option->val && *option->val)
            g_string_replace(text, option->val, "********", 0);
    PQconninfoFree(options);
}

static gboolean append(const Deployment *deployment, const char *name, const char *contents,
                       GError **error) {
    g_autoptr(GString) text = g_string_new(contents);
    hide_password(text, deployment->login);
    hide_password(text, deployment->admin);
    g_autofree char *folder = g_build_filename(deployment->run_dir, "stack", NULL);
    g_autoptr(GFile) file = g_file_new_build_filename(folder, name, NULL);
    g_autoptr(GFileOutputStream) out =
        file_make_dir(folder, error) ? g_file_append_to(file, 0, NULL, error) : NULL;
    return out &&
           g_output_stream_write_all(G_OUTPUT_STREAM(out), text->str, text->len, NULL, NULL, error);
}

/* Takes the text, or the reason why there is none. Missing evidence does not stop a run. */
static void save(const Deployment *deployment, const char *name, char *text, GError *reason) {
    g_autofree char *contents = text;
    g_autoptr(GError) error = reason;
    if (!contents || !append(deployment, name, contents, &error))
        progress_say("stack/%s is incomplete: %s", name, error->message);
}

static void save_log(const Deployment *deployment, const json_t *pod, const char *container,
                     gboolean previous) {
    g_autofree char *name =
        g_strdup_printf("%s-%s.log", pods_node_name(deployment, pod), container);
    GError *error = NULL;
    g_autoptr(GString) options = g_string_new("&timestamps=true&sinceTime=");
    clock_append(options, kind_site_started(deployment->site));
    char *log = kube_pod_log(pods_kube(deployment), pod, container, previous, options->str, &error);
    save(deployment, name, log, error);
}

void pods_save_logs(const Deployment *deployment, const json_t *pod) {
    size_t i;
    json_t *container;
    json_array_foreach (json_at(pod, "status.containerStatuses"), i, container) {
        /* How an instance was fenced is in the log of the run before its restart. */
        if (json_at(container, "lastState.terminated"))
            save_log(deployment, pod, json_text_at(container, "name"), TRUE);
        if (!json_at(container, "state.waiting"))
            save_log(deployment, pod, json_text_at(container, "name"), FALSE);
    }
}

void pods_save_objects(const Deployment *deployment, const char *name, const char *path) {
    GError *error = NULL;
    g_autoptr(json_t) objects = kube_list(pods_kube(deployment), path, SECONDS(15), &error);
    for (size_t i = 0; i < json_array_size(objects); i++)
        json_object_del(json_at(json_array_get(objects, i), "metadata"), "managedFields");
    g_autofree char *file = g_strconcat(name, ".yaml", NULL);
    save(deployment, file, objects ? yaml_from_json(objects) : NULL, error);
}

static void save_events(const Deployment *deployment) {
    GError *error = NULL;
    g_autoptr(json_t) events =
        kube_list(pods_kube(deployment), PODS_CORE "/events", SECONDS(15), &error);
    GString *text = g_string_new(NULL);
    size_t i;
    json_t *event;
    json_array_foreach (events, i, event) {
        const char *time = json_text_at(event, "lastTimestamp");
        g_autofree char *line = g_strdup_printf(
            "%s %s %s %s: %s", time ? time : json_text_at(event, "metadata.creationTimestamp"),
            json_text_at(event, "type"), json_text_at(event, "involvedObject.name"),
            json_text_at(event, "reason"), json_text_at(event, "message"));
        g_string_append_printf(text, "%s\n", g_strdelimit(line, "\r\n", ' '));
    }
    save(deployment, "control-events.log", g_string_free(text, !events), error);
}

void pods_collect(Deployment *deployment) {
    if (!pods_begun(deployment))
        return;
    g_autoptr(json_t) pods = kube_list(pods_kube(deployment), PODS_CORE "/pods", SECONDS(15), NULL);
    for (size_t i = 0; i < json_array_size(pods); i++)
        pods_save_logs(deployment, json_array_get(pods, i));
    save_events(deployment);
    pods_save_objects(deployment, "pods", PODS_CORE "/pods");
    pods_save_objects(deployment, "nodes", "/api/v1/nodes");
}
