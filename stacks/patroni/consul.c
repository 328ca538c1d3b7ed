/* Consul: a server on each control node, and as a rule an agent beside each Patroni. */
#include "common/conda.h"
#include "common/error.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/patroni/seal.h"
#include "stacks/patroni/store.h"
#include "stacks/program.h"

enum { HTTP_PORT = 8500, SERVER_PORT = 8300, GOSSIP_PORT = 8301 };

static gboolean is_available(void) {
    g_autofree char *installed = process_find("consul");
    return installed || conda_is_available();
}

static char *find(Deployment *deployment, GError **error) {
    g_autofree char *program = process_find("consul");
    if (!program && conda_is_available()) {
        g_autofree char *folder = conda_package("consul", NULL, TRUE, error);
        if (!folder)
            return NULL;
        program = g_build_filename(folder, "bin", "consul", NULL);
    }
    if (!program) {
        error_set(error, ERROR_INPUT, "Consul is not installed");
        error_hint(error, "%s", store_consul.how_to_install);
        return NULL;
    }
    program_expose(deployment, program);
    return program_ask_version(deployment, "consul", STRV(program, "version"), error)
               ? g_steal_pointer(&program)
               : NULL;
}

/* Sealing lets only a loopback address through. */
static gboolean has_agents(const Deployment *deployment) {
    const PatroniStore *store = &patroni_config_of(deployment)->store;
    return patroni_store_of_section(store->yours) != &store_consul ||
           !patroni_is_hidden(json_at(store->settings, "url") ?: json_at(store->settings, "host"));
}

static gboolean start_agent(const Deployment *deployment, const char *program, Node *node,
                            GError **error) {
    g_autoptr(GPtrArray) servers = site_controls(deployment->site);
    g_autofree char *data = g_build_filename(node->dir, "consul", NULL);
    g_autofree char *path = g_build_filename(node->dir, "consul.json", NULL);
    g_autoptr(json_t) config = json_pack("{ss ss ss}", "node_name", node->name, "data_dir", data,
                                         "bind_addr", node->address);
    json_put(config, "client_addr", json_string("0.0.0.0"));
    json_put(config, "disable_update_check", json_true());
    json_put(config, "retry_interval", json_string("1s"));
    json_put(config, "retry_join", json_array());
    for (guint i = 0; i < servers->len; i++)
        json_array_append_new(json_at(config, "retry_join"),
                              json_string(((Node *)servers->pdata[i])->address));
    if (node->control) {
        json_put(config, "server", json_true());
        json_put(config, "bootstrap_expect", json_integer(servers->len));
    }
    g_autofree char *text = json_pretty(config);
    return node_write_file(node, path, text, FALSE, error) &&
           deployment_start(deployment, node, "consul", PART_STORE,
                            (NodeCommand){.argv = STRV(program, "agent", "-config-file", path)},
                            error);
}

static gboolean start(const Deployment *deployment, const char *program,
                      const PatroniProgram *patroni G_GNUC_UNUSED, GError **error) {
    gboolean ok = TRUE;
    for (guint i = deployment->site->nodes->len; ok && i-- > 0;) {
        Node *node = deployment->site->nodes->pdata[i];
        if (node->control || (node->database && has_agents(deployment)))
            ok = start_agent(deployment, program, node, error);
    }
    return ok;
}

static json_t *settings(const Deployment *deployment, const Node *node) {
    const json_t *yours = patroni_config_of(deployment)->store.settings;
    g_autoptr(GPtrArray) servers = site_controls(deployment->site);
    const Node *asked = has_agents(deployment) ? node : servers->pdata[0];
    json_t *section = json_pack("{so}", "host", json_sprintf("%s:%d", asked->address, HTTP_PORT));
    if (json_at(yours, "consistency") && !patroni_is_hidden(json_at(yours, "consistency")))
        json_object_set(section, "consistency", json_at(yours, "consistency"));
    /* The one check that every agent has. With it, a node that gossip finds dead loses its lock. */
    for (size_t i = 0; i < json_array_size(json_at(yours, "checks")); i++)
        if (!patroni_is_hidden(json_array_get(json_at(yours, "checks"), i)))
            json_put(section, "checks", json_pack("[s]", "serfHealth"));
    return section;
}

static Call *request(Node *member, const char *method, const char *rest, json_t *body,
                     Micros timeout) {
    g_autofree char *url =
        g_strdup_printf("http://%s:%d/v1/kv" STORE_KEYS "%s", member->address, HTTP_PORT, rest);
    return node_begin_http(member, method, url, body, timeout);
}

static Call *begin_read(Node *member) {
    return request(member, "GET", "?recurse&consistent", NULL, POLL_TIMEOUT);
}

static json_t *values(const json_t *reply) {
    json_t *all = json_object();
    for (size_t i = 0; i < json_array_size(reply); i++) {
        g_autofree char *key =
            g_strconcat("/", json_text_at(json_array_get(reply, i), "Key"), NULL);
        g_autofree char *value = patroni_store_decode(json_array_get(reply, i), "Value");
        if (g_str_has_prefix(key, STORE_KEYS))
            json_object_set_new(all, key + strlen(STORE_KEYS), json_text(value));
    }
    return all;
}

static gint64 revision(const json_t *reply) {
    gint64 newest = 0;
    for (size_t i = 0; i < json_array_size(reply); i++)
        newest = MAX(newest, json_integer_value(json_at(json_array_get(reply, i), "ModifyIndex")));
    return newest;
}

static Call *begin_watch(Node *member, const json_t *reply, Micros timeout) {
    g_autofree char *query = g_strdup_printf("?recurse&index=%" G_GINT64_FORMAT, revision(reply));
    return request(member, "GET", query, NULL, timeout);
}

static Call *begin_put(Node *member, const char *key, const char *value) {
    return request(member, "PUT", key, json_loads(value, 0, NULL), POLL_TIMEOUT);
}

/* The restart policy is that of the consul.service in HashiCorp's packages. */
const Store store_consul = {
    .name = "consul",
    .title = "Consul",
    .section = "consul",
    .how_to_install = "put consul or micromamba on PATH",
    .part = {.name = PART_STORE,
             .pattern = "(^|/)consul agent",
             .ports = {HTTP_PORT, SERVER_PORT, GOSSIP_PORT},
             .log_words = "New leader elected|cluster leadership (acquired|lost)",
             .restart = {.when = RESTART_ON_FAILURE},
             .bypasses_libc = TRUE},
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
