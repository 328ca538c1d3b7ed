#include "stacks/patroni/etcd.h"

#include "common/error.h"
#include "common/process.h"
#include "common/text.h"

#define CALL_TIMEOUT SECONDS(10)

char *etcd_find(Site *site, json_t *versions, GError **error) {
    g_autofree char *found = process_find("etcd");
    g_autofree char *program = found ? realpath(found, NULL) : NULL;
    if (!program) {
        error_set(error, ERROR_INPUT, "etcd is not installed");
        error_hint(error, "apt-get install etcd-server");
        return NULL;
    }
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(program, "--version")}, SECONDS(60), error);
    if (!said)
        return NULL;
    said[strcspn(said, "\n")] = '\0';
    json_object_set_new(versions, "etcd", json_text(said + strcspn(said, G_CSET_DIGITS)));
    g_autofree char *folder = g_path_get_dirname(program);
    site_expose(site, folder);
    return g_steal_pointer(&program);
}

gboolean etcd_start(const Deployment *deployment, const char *program, GError **error) {
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    g_autoptr(GString) cluster = g_string_new(NULL);
    for (guint i = 0; i < members->len; i++) {
        const Node *node = members->pdata[i];
        g_string_append_printf(cluster, "%s%s=http://%s:%d", i ? "," : "", node->name,
                               node->address, ETCD_PEER_PORT);
    }
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < members->len; i++) {
        Node *node = members->pdata[i];
        g_autofree char *data = g_build_filename(node->dir, "etcd", NULL);
        g_autofree char *clients = g_strdup_printf("http://%s:%d", node->address, ETCD_PORT);
        g_autofree char *peers = g_strdup_printf("http://%s:%d", node->address, ETCD_PEER_PORT);
        const char *const *argv =
            STRV(program, "--name", node->name, "--data-dir", data, "--listen-client-urls", clients,
                 "--advertise-client-urls", clients, "--listen-peer-urls", peers,
                 "--initial-advertise-peer-urls", peers, "--initial-cluster", cluster->str);
        ok = deployment_start(deployment, node, "etcd", PART_STORE, (NodeCommand){.argv = argv},
                              error);
    }
    return ok;
}

static json_t *encoded(const char *text) {
    g_autofree char *base64 = g_base64_encode((const guchar *)text, strlen(text));
    return json_string(base64);
}

static char *decoded(const json_t *entry, const char *field) {
    size_t length = 0;
    const char *base64 = json_text_at(entry, field);
    g_autofree guchar *bytes = g_base64_decode(base64 ? base64 : "", &length);
    return g_strndup((const char *)bytes, length);
}

static char *url_of(const Node *member, const char *path) {
    return g_strdup_printf("http://%s:%d/v3/%s", member->address, ETCD_PORT, path);
}

static Call *post(Node *member, const char *path, json_t *body) {
    g_autofree char *url = url_of(member, path);
    return node_begin_http(member, "POST", url, body, POLL_TIMEOUT);
}

static json_t *range_of(const char *prefix) {
    g_autofree char *end = g_strconcat(prefix, "~", NULL);
    return json_pack("{so so}", "key", encoded(prefix), "range_end", encoded(end));
}

Call *etcd_begin_read(Node *member, const char *prefix) {
    return post(member, "kv/range", range_of(prefix));
}

Call *etcd_begin_watch(Node *member, const char *prefix, const json_t *reply, Micros timeout) {
    g_autofree char *url = url_of(member, "watch");
    json_t *range = range_of(prefix);
    json_object_set_new(range, "start_revision", json_integer(etcd_revision(reply) + 1));
    /* The first line only says that the watch is made. */
    return node_begin_http_stream(member, url, json_pack("{so}", "create_request", range), 2,
                                  timeout);
}

gint64 etcd_revision(const json_t *reply) {
    return g_ascii_strtoll(json_text_at(reply, "header.revision") ?: "0", NULL, 10);
}

json_t *etcd_values(const json_t *reply, const char *prefix) {
    json_t *values = json_object();
    for (size_t i = 0; i < json_array_size(json_at(reply, "kvs")); i++) {
        const json_t *entry = json_array_get(json_at(reply, "kvs"), i);
        g_autofree char *key = decoded(entry, "key");
        g_autofree char *value = decoded(entry, "value");
        if (g_str_has_prefix(key, prefix))
            json_object_set_new(values, key + strlen(prefix), json_text(value));
    }
    return values;
}

json_t *etcd_read(const Site *site, const char *prefix, GError **error) {
    g_autoptr(GPtrArray) members = site_controls(site);
    for (guint i = 0; i < members->len; i++) {
        g_autoptr(json_t) reply = call_finish(etcd_begin_read(members->pdata[i], prefix),
                                              CALL_TIMEOUT, i + 1 == members->len ? error : NULL);
        if (reply)
            return etcd_values(reply, prefix);
    }
    return NULL;
}

gboolean etcd_put(Node *member, const char *key, const char *value, GError **error) {
    json_t *entry = json_pack("{so so}", "key", encoded(key), "value", encoded(value));
    g_autoptr(json_t) reply = call_finish(post(member, "kv/put", entry), CALL_TIMEOUT, error);
    return reply != NULL;
}
