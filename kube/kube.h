/* A client of the Kubernetes API. Calls run the main loop while they wait, retry on 429 and 5xx
 * until their deadline, and give ERROR_INPUT for what the server refuses. */
#pragma once

#include "kube/kubeconfig.h"

#define KUBE_TIMEOUT SECONDS(60)

typedef struct Kube Kube;

/* Reads the context's credentials, and sends nothing yet. */
Kube *kube_new(const Yaml *kubeconfig, const char *context, GError **error);
void kube_free(Kube *kube);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kube, kube_free)

/* How many bytes a node has received since it started, which shows how a pull is coming along; 0
 * if that is not known. Only who made the nodes can tell, by giving a meter. */
typedef gint64 (*KubeMeter)(const char *node);
void kube_set_meter(Kube *kube, KubeMeter meter);
gint64 kube_bytes_received(const Kube *kube, const char *node);

/* The body as it came, for logs. */
char *kube_get_text(Kube *kube, const char *path, Micros timeout, GError **error);

/* The object, or JSON's null if there is none. */
json_t *kube_get(Kube *kube, const char *path, Micros timeout, GError **error);

/* The items of every page, as an array; empty if the kind is unknown. `path` may have a query. */
json_t *kube_list(Kube *kube, const char *path, Micros timeout, GError **error);

/* A JSON merge patch, which is taken. */
gboolean kube_patch(Kube *kube, const char *path, json_t *patch, GError **error);

/* One try at a GET, or with a `patch` (taken) at that merge patch, without waiting. `done` is
 * called once, from the loop, with a borrowed object as kube_get gives it, or with NULL and an
 * error. Until then, kube_forget takes the call back. */
typedef struct KubeCall KubeCall;
typedef void (*KubeDone)(json_t *object, const GError *error, gpointer data);
KubeCall *kube_begin(Kube *kube, const char *path, json_t *patch, Micros timeout, KubeDone done,
                     gpointer data);
void kube_forget(KubeCall *call);

/* One try at a POST: to an eviction, 429 is an answer. */
gboolean kube_post(Kube *kube, const char *path, const json_t *object, GError **error);

/* Deletes an object or a collection, without waiting. One that is not there is no failure. */
gboolean kube_delete(Kube *kube, const char *path, GError **error);

/* Server-side apply. A namespaced object that names no namespace goes into `namespace`. */
gboolean kube_apply(Kube *kube, const json_t *object, const char *namespace, GError **error);

/* What kube_apply would make of it, with its defaults; nothing is changed. */
json_t *kube_dry_run(Kube *kube, const json_t *object, const char *namespace, GError **error);

/* kube_apply for an array of objects, in order. */
gboolean kube_apply_all(Kube *kube, const json_t *objects, const char *namespace, GError **error);

/* The objects of a manifest of any number of documents, as an array. */
json_t *kube_parse_manifest(const char *file, const char *text, GError **error);

/* The same for a shipped manifest. */
json_t *kube_shipped_manifest(const char *path);

/* The first item that has this string at this dotted path, or NULL. Borrowed. */
json_t *kube_find(const json_t *array, const char *path, const char *value);

/* Parts of an object. Each is borrowed, and NULL if it is absent. */
const char *kube_name(const json_t *object);
const char *kube_label(const json_t *object, const char *key);
const char *kube_annotation(const json_t *object, const char *key);

/* Whether the condition of this type, such as "Ready", is true. */
gboolean kube_condition(const json_t *object, const char *type);
