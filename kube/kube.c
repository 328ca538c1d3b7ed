#include "kube/kube.h"

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"

enum { PAGE_ITEMS = 200 };

#define MERGE_PATCH "application/merge-patch+json"

struct Kube {
    Kubeconfig *config;
    HttpCredentials credentials;
    Http *http;
    json_t *discovered; /* "/api/VERSION KIND" to its APIResource */
    KubeMeter meter;
};

typedef struct {
    const char *method, *path, *content_type;
    const json_t *body;
    Micros timeout;
    gboolean may_be_absent, once;
} ApiCall;

Kube *kube_new(const Yaml *kubeconfig, const char *context, GError **error) {
    Kubeconfig *config = kubeconfig_select(kubeconfig, context, error);
    if (!config)
        return NULL;
    g_autoptr(Kube) kube = g_new(Kube, 1);
    *kube = (Kube){.config = config, .http = http_new(), .discovered = json_object()};
    return kubeconfig_credentials(config, &kube->credentials, error) ? g_steal_pointer(&kube)
                                                                     : NULL;
}

void kube_free(Kube *kube) {
    kubeconfig_free(kube->config);
    http_credentials_clear(&kube->credentials);
    http_free(kube->http);
    json_decref(kube->discovered);
    g_free(kube);
}

void kube_set_meter(Kube *kube, KubeMeter meter) {
    kube->meter = meter;
}

gint64 kube_bytes_received(const Kube *kube, const char *node) {
    return kube->meter ? kube->meter(node) : 0;
}

/* An applied object with an unknown field, or a value of the wrong type, also gets a 500. */
static gboolean is_passing(const HttpReply *reply) {
    return (reply->status == 429 || reply->status >= 500) &&
           !strstr(reply->body, "failed to create typed patch object");
}

static gboolean refused(const HttpReply *reply, GError **error) {
    g_autoptr(json_t) status = json_loads(reply->body, 0, NULL);
    const char *message = json_text_at(status, "message");
    error_set(error, is_passing(reply) ? ERROR_FAILED : ERROR_INPUT,
              "the API server answered %ld: %.2000s", reply->status,
              message ? message : reply->body);
    return reply->status == 401 &&
           error_hint(error, "renew the credentials, or leave out --kubeconfig to use kind's own");
}

static gboolean exchange(Kube *kube, const ApiCall *call, HttpReply *reply, GError **error) {
    g_autofree char *url = g_strconcat(kube->config->server, call->path, NULL);
    g_autofree char *body = call->body ? json_line(call->body) : NULL;
    HttpRequest request = {call->method, url, call->content_type, body,
                           .credentials = &kube->credentials};
    Micros deadline = clock_now() + call->timeout;
    gboolean renewed = FALSE;
    for (Micros pause = MILLIS(100);; pause = MIN(2 * pause, SECONDS(2))) {
        http_reply_clear(reply);
        request.timeout = deadline - clock_now();
        if (!http_send(kube->http, &request, reply, error))
            return error_context(error, "the API server at %s", kube->config->server);
        if (reply->status / 100 == 2 || (reply->status == 404 && call->may_be_absent))
            return TRUE;
        /* Tokens from files and plugins expire during long runs. */
        if (reply->status == 401 && !renewed) {
            renewed = TRUE;
            if (!kubeconfig_credentials(kube->config, &kube->credentials, error))
                return FALSE;
            continue;
        }
        Micros wait = MAX(pause, reply->retry_after);
        if (call->once || !is_passing(reply) || clock_now() + wait + pause >= deadline)
            return refused(reply, error);
        if (!loop_sleep(wait, error))
            return FALSE;
    }
}

static gboolean change(Kube *kube, ApiCall call, GError **error) {
    g_auto(HttpReply) reply = {0};
    call.timeout = KUBE_TIMEOUT;
    return exchange(kube, &call, &reply, error);
}

char *kube_get_text(Kube *kube, const char *path, Micros timeout, GError **error) {
    g_auto(HttpReply) reply = {0};
    return exchange(kube, &(ApiCall){"GET", path, .timeout = timeout}, &reply, error)
               ? g_steal_pointer(&reply.body)
               : NULL;
}

static json_t *object_of(const HttpReply *reply, GError **error) {
    json_t *object = reply->status == 404 ? json_null() : json_loads(reply->body, 0, NULL);
    if (!object)
        error_set(error, ERROR_FAILED, "the API server's answer is not JSON");
    return object;
}

json_t *kube_get(Kube *kube, const char *path, Micros timeout, GError **error) {
    g_auto(HttpReply) reply = {0};
    ApiCall call = {"GET", path, .timeout = timeout, .may_be_absent = TRUE};
    return exchange(kube, &call, &reply, error) ? object_of(&reply, error) : NULL;
}

struct KubeCall {
    HttpTransfer *transfer;
    KubeDone done;
    gpointer data;
};

static void on_reply(const HttpReply *reply, const GError *failure, gpointer data) {
    g_autofree KubeCall *call = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) object = NULL;
    if (!reply) {
        error = g_error_copy(failure);
        error_context(&error, "the API server");
    } else if (reply->status / 100 == 2 || reply->status == 404) {
        object = object_of(reply, &error);
    } else {
        refused(reply, &error);
    }
    call->done(object, error, call->data);
}

KubeCall *kube_begin(Kube *kube, const char *path, json_t *patch, Micros timeout, KubeDone done,
                     gpointer data) {
    g_autoptr(json_t) owned = patch;
    g_autofree char *url = g_strconcat(kube->config->server, path, NULL);
    g_autofree char *body = owned ? json_line(owned) : NULL;
    HttpRequest request = {.method = body ? "PATCH" : "GET",
                           .url = url,
                           .content_type = body ? MERGE_PATCH : NULL,
                           .body = body,
                           .credentials = &kube->credentials,
                           .timeout = timeout};
    KubeCall *call = g_new(KubeCall, 1);
    *call = (KubeCall){http_begin(kube->http, &request, on_reply, call), done, data};
    return call;
}

void kube_forget(KubeCall *call) {
    http_forget(call->transfer);
    g_free(call);
}

json_t *kube_list(Kube *kube, const char *path, Micros timeout, GError **error) {
    g_autoptr(json_t) items = json_array();
    g_autofree char *token = g_strdup("");
    Micros deadline = clock_now() + timeout;
    for (;;) {
        g_autofree char *query = g_strdup_printf("%s%climit=%d&continue=%s", path,
                                                 strchr(path, '?') ? '&' : '?', PAGE_ITEMS, token);
        g_autoptr(json_t) page = kube_get(kube, query, deadline - clock_now(), error);
        if (!page)
            return NULL;
        json_array_extend(items, json_at(page, "items"));
        const char *next = json_text_at(page, "metadata.continue");
        if (!next || !*next)
            return g_steal_pointer(&items);
        g_free(token);
        token = g_uri_escape_string(next, NULL, FALSE);
    }
}

gboolean kube_patch(Kube *kube, const char *path, json_t *patch, GError **error) {
    g_autoptr(json_t) owned = patch;
    return change(kube, (ApiCall){"PATCH", path, MERGE_PATCH, .body = owned}, error);
}

gboolean kube_post(Kube *kube, const char *path, const json_t *object, GError **error) {
    return change(kube, (ApiCall){"POST", path, "application/json", object, .once = TRUE}, error);
}

gboolean kube_delete(Kube *kube, const char *path, GError **error) {
    return change(kube, (ApiCall){"DELETE", path, .may_be_absent = TRUE}, error);
}

typedef struct {
    Kube *kube;
    const char *root, *kind;
    json_t *resource;
} Discovery;

static gboolean discover(gpointer data, GError **why_not) {
    Discovery *discovery = data;
    json_t *known = discovery->kube->discovered;
    g_autofree char *key = g_strjoin(" ", discovery->root, discovery->kind, NULL);
    if (!json_object_get(known, key)) {
        g_autoptr(json_t) group = kube_get(discovery->kube, discovery->root, KUBE_TIMEOUT, why_not);
        size_t i;
        json_t *resource;
        json_array_foreach (json_at(group, "resources"), i, resource) {
            const char *plural = json_text_at(resource, "name");
            if (plural && !strchr(plural, '/') &&
                !g_strcmp0(json_text_at(resource, "kind"), discovery->kind))
                json_object_set(known, key, resource);
        }
    }
    discovery->resource = json_object_get(known, key);
    return discovery->resource != NULL;
}

/* A kind whose definition was only just applied takes a moment to appear. */
static char *path_of(Kube *kube, const json_t *object, const char *namespace, GError **error) {
    const char *version = json_text_at(object, "apiVersion");
    g_autofree char *root = g_strconcat(strchr(version, '/') ? "/apis/" : "/api/", version, NULL);
    Discovery found = {kube, root, json_text_at(object, "kind"), NULL};
    g_autofree char *what = g_strdup_printf("the API server to know %s of %s", found.kind, version);
    if (!loop_until(what, discover, &found, MILLIS(500), SECONDS(15), error))
        return NULL;
    const char *own = json_text_at(object, "metadata.namespace");
    g_autofree char *space = g_uri_escape_string(own ? own : namespace, NULL, FALSE);
    g_autofree char *name = g_uri_escape_string(kube_name(object), NULL, FALSE);
    const char *plural = json_text_at(found.resource, "name");
    return json_is_true(json_at(found.resource, "namespaced"))
               ? g_strjoin("/", root, "namespaces", space, plural, name, NULL)
               : g_strjoin("/", root, plural, name, NULL);
}

static json_t *apply(Kube *kube, const json_t *object, const char *namespace, const char *more,
                     GError **error) {
    g_autofree char *path = path_of(kube, object, namespace, error);
    g_autofree char *query =
        path
            ? g_strconcat(path, "?fieldManager=pglab&force=true&fieldValidation=Strict", more, NULL)
            : NULL;
    ApiCall call = {"PATCH", query, "application/apply-patch+yaml", object,
                    .timeout = KUBE_TIMEOUT};
    g_auto(HttpReply) reply = {0};
    if (path && exchange(kube, &call, &reply, error))
        return json_loads(reply.body, 0, NULL) ?: json_null();
    error_context(error, "cannot apply %s %s", json_text_at(object, "kind"), kube_name(object));
    return NULL;
}

gboolean kube_apply(Kube *kube, const json_t *object, const char *namespace, GError **error) {
    g_autoptr(json_t) applied = apply(kube, object, namespace, "", error);
    return applied != NULL;
}

json_t *kube_dry_run(Kube *kube, const json_t *object, const char *namespace, GError **error) {
    return apply(kube, object, namespace, "&dryRun=All", error);
}

gboolean kube_apply_all(Kube *kube, const json_t *objects, const char *namespace, GError **error) {
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (!kube_apply(kube, json_array_get(objects, i), namespace, error))
            return FALSE;
    return TRUE;
}

json_t *kube_parse_manifest(const char *file, const char *text, GError **error) {
    g_autoptr(Yaml) documents = yaml_parse_all(file, text, strlen(text), error);
    if (!documents)
        return NULL;
    g_autoptr(json_t) objects = json_array();
    for (guint i = 0; i < documents->count; i++) {
        g_autoptr(json_t) object = yaml_to_json(documents->items[i]);
        if (json_is_null(object))
            continue;
        if (!json_text_at(object, "apiVersion") || !json_text_at(object, "kind") ||
            !kube_name(object)) {
            yaml_error(documents->items[i], error,
                       "a Kubernetes object needs apiVersion, kind and metadata.name");
            return NULL;
        }
        json_array_append(objects, object);
    }
    return g_steal_pointer(&objects);
}

json_t *kube_shipped_manifest(const char *path) {
    g_autoptr(GBytes) text = shipped_read(path);
    return kube_parse_manifest(path, g_bytes_get_data(text, NULL), NULL);
}

json_t *kube_find(const json_t *array, const char *path, const char *value) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!g_strcmp0(json_text_at(json_array_get(array, i), path), value))
            return json_array_get(array, i);
    return NULL;
}

const char *kube_name(const json_t *object) {
    return json_text_at(object, "metadata.name");
}

const char *kube_label(const json_t *object, const char *key) {
    return json_string_value(json_object_get(json_at(object, "metadata.labels"), key));
}

const char *kube_annotation(const json_t *object, const char *key) {
    return json_string_value(json_object_get(json_at(object, "metadata.annotations"), key));
}

gboolean kube_condition(const json_t *object, const char *type) {
    json_t *condition = kube_find(json_at(object, "status.conditions"), "type", type);
    return !g_strcmp0(json_text_at(condition, "status"), "True");
}
