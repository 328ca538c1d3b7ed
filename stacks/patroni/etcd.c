/* etcd, through its v3 API, which the lab reads through the JSON gateway, or through its v2 API. */
#include "common/error.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/patroni/store.h"

enum { ETCD_PORT = 2379, ETCD_PEER_PORT = 2380 };

/* The restart policy is that of etcd's contrib/systemd/etcd.service. */
#define ETCD_PART                                                                                \
    {                                                                                            \
        .name = PART_STORE, .pattern = "(^|/)etcd --name", .ports = {ETCD_PORT, ETCD_PEER_PORT}, \
        .log_words = "elected leader|lost leader",                                               \
        .restart = {.when = RESTART_ALWAYS, .delay = SECONDS(10)}, .bypasses_libc = TRUE         \
    }

/* Of the JSON gateway. Ubuntu 22.04 has etcd 3.3, which knows it by another name. */
static const char *gateway = "v3";

static char *find(Deployment *deployment, GError **error) {
    g_autofree char *found = process_find("etcd");
    g_autofree char *program = found ? realpath(found, NULL) : NULL;
    if (!program) {
        error_set(error, ERROR_INPUT, "etcd is not installed");
        error_hint(error, "%s", store_etcd.how_to_install);
        return NULL;
    }
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(program, "--version")}, SECONDS(60), error);
    if (!said)
        return NULL;
    said[strcspn(said, "\n")] = '\0';
    json_object_set_new(deployment->versions, "etcd",
                        json_text(said + strcspn(said, G_CSET_DIGITS)));
    gateway = strverscmp(json_text_at(deployment->versions, "etcd"), "3.4") < 0 ? "v3beta" : "v3";
    g_autofree char *folder = g_path_get_dirname(program);
    site_expose(deployment->site, folder);
    return g_steal_pointer(&program);
}

/* `flag` may be NULL. */
static gboolean start_members(const Deployment *deployment, const char *program, const char *flag,
                              GError **error) {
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
                 "--initial-advertise-peer-urls", peers, "--initial-cluster", cluster->str, flag);
        ok = deployment_start(deployment, node, "etcd", PART_STORE, (NodeCommand){.argv = argv},
                              error);
    }
    return ok;
}

static gboolean start(const Deployment *deployment, const char *program,
                      const PatroniProgram *patroni G_GNUC_UNUSED, GError **error) {
    return start_members(deployment, program, NULL, error);
}

static json_t *encoded(const char *text) {
    g_autofree char *base64 = g_base64_encode((const guchar *)text, strlen(text));
    return json_string(base64);
}

static char *url_of(const Node *member, const char *path) {
    return g_strdup_printf("http://%s:%d/%s/%s", member->address, ETCD_PORT, gateway, path);
}

static Call *post(Node *member, const char *path, json_t *body) {
    g_autofree char *url = url_of(member, path);
    return node_begin_http(member, "POST", url, body, POLL_TIMEOUT);
}

static json_t *settings(const Deployment *deployment, const Node *node G_GNUC_UNUSED) {
    return json_pack("{so}", "hosts", patroni_store_hosts(&store_etcd, deployment->site));
}

static json_t *all_keys(void) {
    return json_pack("{so so}", "key", encoded(STORE_KEYS), "range_end", encoded(STORE_KEYS "~"));
}

static Call *begin_read(Node *member) {
    return post(member, "kv/range", all_keys());
}

static gint64 revision(const json_t *reply) {
    return g_ascii_strtoll(json_text_at(reply, "header.revision") ?: "0", NULL, 10);
}

static Call *begin_watch(Node *member, const json_t *reply, Micros timeout) {
    g_autofree char *url = url_of(member, "watch");
    json_t *range = all_keys();
    json_object_set_new(range, "start_revision", json_integer(revision(reply) + 1));
    /* The first line only says that the watch is made. */
    return node_begin_http_stream(member, url, json_pack("{so}", "create_request", range), 2,
                                  timeout);
}

static json_t *values(const json_t *reply) {
    json_t *all = json_object();
    for (size_t i = 0; i < json_array_size(json_at(reply, "kvs")); i++) {
        const json_t *entry = json_array_get(json_at(reply, "kvs"), i);
        g_autofree char *key = patroni_store_decode(entry, "key");
        g_autofree char *value = patroni_store_decode(entry, "value");
        if (g_str_has_prefix(key, STORE_KEYS))
            json_object_set_new(all, key + strlen(STORE_KEYS), json_text(value));
    }
    return all;
}

static Call *begin_put(Node *member, const char *key, const char *value) {
    g_autofree char *whole = g_strconcat(STORE_KEYS, key, NULL);
    return post(member, "kv/put",
                json_pack("{so so}", "key", encoded(whole), "value", encoded(value)));
}

const Store store_etcd = {
    .name = "etcd",
    .title = "etcd",
    .section = "etcd3",
    .how_to_install = "apt-get install etcd-server",
    .part = ETCD_PART,
    .find = find,
    .start = start,
    .settings = settings,
    .begin_read = begin_read,
    .values = values,
    .revision = revision,
    .begin_watch = begin_watch,
    .begin_put = begin_put,
};

static char *find_v2(Deployment *deployment, GError **error) {
    g_autofree char *program = find(deployment, error);
    if (!program || strverscmp(json_text_at(deployment->versions, "etcd"), "3.6") < 0)
        return g_steal_pointer(&program);
    error_set(error, ERROR_INPUT,
              "Patroni's section 'etcd' needs the v2 API, which etcd 3.6 has dropped");
    error_hint(error, "put an older etcd on PATH, or use the v3 API with --set store=etcd");
    return NULL;
}

static gboolean start_v2(const Deployment *deployment, const char *program,
                         const PatroniProgram *patroni G_GNUC_UNUSED, GError **error) {
    return start_members(deployment, program, "--enable-v2=true", error);
}

static Call *request_v2(Node *member, const char *method, const char *rest, Micros timeout) {
    g_autofree char *url =
        g_strdup_printf("http://%s:%d/v2/keys" STORE_KEYS "%s", member->address, ETCD_PORT, rest);
    return node_begin_http(member, method, url, NULL, timeout);
}

static Call *begin_read_v2(Node *member) {
    return request_v2(member, "GET", "?recursive=true&quorum=true", POLL_TIMEOUT);
}

/* Adds the values at and below `node`, and gives the index of the newest. */
static gint64 walk_v2(const json_t *node, json_t *all) {
    gint64 newest = json_integer_value(json_at(node, "modifiedIndex"));
    const char *key = json_text_at(node, "key");
    if (all && key && json_at(node, "value") && g_str_has_prefix(key, STORE_KEYS))
        json_object_set(all, key + strlen(STORE_KEYS), json_at(node, "value"));
    for (size_t i = 0; i < json_array_size(json_at(node, "nodes")); i++) {
        gint64 below = walk_v2(json_array_get(json_at(node, "nodes"), i), all);
        newest = MAX(newest, below);
    }
    return newest;
}

static json_t *values_v2(const json_t *reply) {
    json_t *all = json_object();
    walk_v2(json_at(reply, "node"), all);
    return all;
}

static gint64 revision_v2(const json_t *reply) {
    return walk_v2(json_at(reply, "node"), NULL);
}

static Call *begin_watch_v2(Node *member, const json_t *reply, Micros timeout) {
    g_autofree char *query = g_strdup_printf(
        "?recursive=true&wait=true&waitIndex=%" G_GINT64_FORMAT, revision_v2(reply) + 1);
    return request_v2(member, "GET", query, timeout);
}

static Call *begin_put_v2(Node *member, const char *key, const char *value) {
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    g_autofree char *rest = g_strconcat(key, "?value=", escaped, NULL);
    return request_v2(member, "PUT", rest, POLL_TIMEOUT);
}

const Store store_etcd_v2 = {
    .name = "etcd-v2",
    .title = "etcd (v2 API)",
    .section = "etcd",
    .how_to_install = "apt-get install etcd-server",
    .part = ETCD_PART,
    .find = find_v2,
    .start = start_v2,
    .settings = settings,
    .begin_read = begin_read_v2,
    .values = values_v2,
    .revision = revision_v2,
    .begin_watch = begin_watch_v2,
    .begin_put = begin_put_v2,
};
