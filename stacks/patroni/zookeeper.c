/* Debian's ZooKeeper, with the timers of its zoo.cfg. It has no HTTP, so the lab reads each member
 * through data/zookeeper_gateway.py, which runs beside it. */
#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "stacks/patroni/store.h"
#include "stacks/program.h"

#define JAR "/usr/share/java/zookeeper.jar"
#define LOGGER "/usr/share/java/slf4j-simple.jar"

enum { CLIENT_PORT = 2181, PEER_PORT = 2888, ELECTION_PORT = 3888, GATEWAY_PORT = 2182 };

static gboolean is_available(void) {
    return g_file_test(JAR, G_FILE_TEST_EXISTS);
}

static char *find(Deployment *deployment, GError **error) {
    g_autofree char *versioned = realpath(JAR, NULL);
    if (!versioned) {
        error_set(error, ERROR_INPUT, "ZooKeeper is not installed");
        error_hint(error, "%s", store_zookeeper.how_to_install);
        return NULL;
    }
    program_record_version(deployment, "zookeeper", versioned);
    return program_require(deployment, NULL, "java", "default-jre-headless", error);
}

static char *conf_text(const GPtrArray *members, const char *data) {
    GString *text =
        g_string_new("tickTime=2000\ninitLimit=10\nsyncLimit=5\nadmin.enableServer=false\n");
    /* A node's disk is memory, and each log would begin with 64 MB of it. */
    g_string_append_printf(text, "preAllocSize=1024\ndataDir=%s\nclientPort=%d\n", data,
                           CLIENT_PORT);
    for (guint i = 0; members->len > 1 && i < members->len; i++)
        g_string_append_printf(text, "server.%u=%s:%d:%d\n", i + 1,
                               ((Node *)members->pdata[i])->address, PEER_PORT, ELECTION_PORT);
    return g_string_free(text, FALSE);
}

static gboolean start_server(const Deployment *deployment, const char *java,
                             const GPtrArray *members, guint index, GError **error) {
    Node *node = members->pdata[index];
    g_autofree char *data = g_build_filename(node->dir, "zookeeper", NULL);
    g_autofree char *id_path = g_build_filename(data, "myid", NULL);
    g_autofree char *id = g_strdup_printf("%u\n", index + 1);
    g_autofree char *path = g_build_filename(node->dir, "zoo.cfg", NULL);
    g_autofree char *conf = conf_text(members, data);
    /* A small machine that starts quickly, and has no name server to wait for. */
    const char *const *argv =
        STRV(java, "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
             "-Djdk.net.hosts.file=/dev/null", "-Djava.net.preferIPv4Stack=true", "-cp",
             JAR ":" LOGGER, "org.apache.zookeeper.server.quorum.QuorumPeerMain", path);
    return node_write_file(node, id_path, id, FALSE, error) &&
           node_write_file(node, path, conf, FALSE, error) &&
           deployment_start(deployment, node, "zookeeper", PART_STORE, (NodeCommand){.argv = argv},
                            error);
}

static gboolean start_gateway(const Deployment *deployment, const PatroniProgram *patroni,
                              Node *node, GError **error) {
    g_autoptr(GBytes) script = shipped_read("stacks/patroni/data/zookeeper_gateway.py");
    g_autofree char *path = g_build_filename(node->dir, "zookeeper_gateway.py", NULL);
    g_autofree char *server = g_strdup_printf("127.0.0.1:%d", CLIENT_PORT);
    g_autofree char *port = g_strdup_printf("%d", GATEWAY_PORT);
    NodeCommand command = {.argv = STRV(patroni->python, path, server, port, STORE_KEYS),
                           .env = (const char *const *)patroni->env};
    return node_write_file(node, path, g_bytes_get_data(script, NULL), FALSE, error) &&
           deployment_start(deployment, node, "gateway", PART_STORE, command, error);
}

static gboolean start(const Deployment *deployment, const char *java, const PatroniProgram *patroni,
                      GError **error) {
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < members->len; i++)
        ok = start_server(deployment, java, members, i, error) &&
             start_gateway(deployment, patroni, members->pdata[i], error);
    return ok;
}

static json_t *settings(const Deployment *deployment, const Node *node G_GNUC_UNUSED) {
    return json_pack("{so}", "hosts", patroni_store_hosts(&store_zookeeper, deployment->site));
}

static Call *post(Node *member, const char *path, json_t *body, Micros timeout) {
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/%s", GATEWAY_PORT, path);
    return node_begin_http(member, "POST", url, body, timeout);
}

static Call *begin_read(Node *member) {
    return post(member, "read", json_object(), POLL_TIMEOUT);
}

static json_t *values(const json_t *reply) {
    return json_incref(json_at(reply, "values"));
}

static gint64 revision(const json_t *reply) {
    return json_integer_value(json_at(reply, "revision"));
}

static Call *begin_watch(Node *member, const json_t *reply, Micros timeout) {
    return post(
        member, "watch",
        json_pack("{sO sf}", "changes", json_at(reply, "changes"), "seconds", IN_SECONDS(timeout)),
        timeout);
}

static Call *begin_put(Node *member, const char *key, const char *value) {
    return post(member, "put", json_pack("{ss ss}", "key", key, "value", value), POLL_TIMEOUT);
}

/* Debian starts it by an init script, which restarts nothing. */
const Store store_zookeeper = {
    .name = "zookeeper",
    .title = "ZooKeeper",
    .section = "zookeeper",
    .how_to_install = "apt-get install zookeeper",
    .part = {.name = PART_STORE,
             .pattern = "QuorumPeerMain|zookeeper_gateway",
             .ports = {CLIENT_PORT, PEER_PORT, ELECTION_PORT},
             .log_words = "LEADER ELECTION TOOK|Expiring session"},
    .is_available = is_available,
    .find = find,
    .start = start,
    .settings = settings,
    .begin_read = begin_read,
    .values = values,
    .revision = revision,
    .begin_watch = begin_watch,
    .begin_put = begin_put,
};
