#include "stacks/patroni/store.h"

#define CALL_TIMEOUT SECONDS(10)

static const Store *const stores[] = {&store_etcd, &store_etcd_v2, &store_consul, &store_zookeeper};

const Store *patroni_store_of_section(const char *section) {
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++)
        if (g_strcmp0(section, stores[i]->section) == 0)
            return stores[i];
    return NULL;
}

gboolean patroni_store_read_choice(PatroniConfig *config, const Yaml *value, GError **error) {
    const char *names[G_N_ELEMENTS(stores) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++)
        names[i] = stores[i]->name;
    int index = 0;
    if (!yaml_choice(value, "store", names, &index, error))
        return FALSE;
    config->store.chosen = stores[index]->section;
    return TRUE;
}

const Store *patroni_store_choose(const PatroniConfig *config) {
    const Store *yours = patroni_store_of_section(config->store.yours);
    if (config->store.chosen)
        return patroni_store_of_section(config->store.chosen);
    return yours && (!yours->is_available || yours->is_available()) ? yours : &store_etcd;
}

json_t *patroni_store_hosts(const Store *store, const Site *site) {
    g_autoptr(GPtrArray) members = site_controls(site);
    json_t *hosts = json_array();
    for (guint i = 0; i < members->len; i++)
        json_array_append_new(hosts, json_sprintf("%s:%d", ((Node *)members->pdata[i])->address,
                                                  store->part.ports[0]));
    return hosts;
}

json_t *patroni_store_read(const Store *store, const Site *site, GError **error) {
    g_autoptr(GPtrArray) members = site_controls(site);
    for (guint i = 0; i < members->len; i++) {
        g_autoptr(json_t) reply = call_finish(store->begin_read(members->pdata[i]), CALL_TIMEOUT,
                                              i + 1 == members->len ? error : NULL);
        if (reply)
            return store->values(reply);
    }
    return NULL;
}

gboolean patroni_store_put(const Store *store, Node *member, const char *key, const char *value,
                           GError **error) {
    g_autoptr(json_t) reply =
        call_finish(store->begin_put(member, key, value), CALL_TIMEOUT, error);
    return reply != NULL;
}

char *patroni_store_decode(const json_t *entry, const char *field) {
    size_t length = 0;
    g_autofree guchar *bytes = g_base64_decode(json_text_at(entry, field) ?: "", &length);
    return g_strndup((const char *)bytes, length);
}
