#include "site/site.h"

static void free_node(gpointer data) {
    Node *node = data;
    node_detach(node);
    g_free(node->name);
    g_free(node->zone);
    g_free(node->alias);
    g_free(node->address);
    g_strfreev(node->networks);
    g_free(node->host);
    g_free(node->dir);
    g_free(node);
}

Site *site_new(const SiteKind *kind, json_t *options) {
    Site *site = g_new(Site, 1);
    *site = (Site){.kind = kind,
                   .nodes = g_ptr_array_new_with_free_func(free_node),
                   .exposed = g_ptr_array_new_with_free_func(g_free),
                   .options = options ? json_incref(options) : json_object()};
    return site;
}

void site_free(Site *site) {
    g_ptr_array_unref(site->nodes);
    g_ptr_array_unref(site->exposed);
    json_decref(site->options);
    g_free(site);
}

Node *site_add_node(Site *site, const char *name, gboolean database, gboolean control) {
    Node *node = g_new(Node, 1);
    *node = (Node){.name = g_strdup(name), .database = database, .control = control};
    g_ptr_array_add(site->nodes, node);
    return node;
}

void site_add_databases(Site *site, int count) {
    for (int i = 1; i <= count; i++) {
        g_autofree char *name = g_strdup_printf("n%d", i);
        site_add_node(site, name, TRUE, FALSE);
    }
}

Node *site_node(const Site *site, const char *name) {
    for (guint i = 0; i < site->nodes->len; i++)
        if (g_strcmp0(((Node *)site->nodes->pdata[i])->name, name) == 0)
            return site->nodes->pdata[i];
    for (guint i = 0; name && i < site->nodes->len; i++)
        if (g_strcmp0(((Node *)site->nodes->pdata[i])->alias, name) == 0)
            return site->nodes->pdata[i];
    return NULL;
}

char **site_node_names(const Site *site) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < site->nodes->len; i++) {
        const Node *node = site->nodes->pdata[i];
        g_strv_builder_add_many(names, node->name, node->alias, NULL);
    }
    return g_strv_builder_end(names);
}

char **site_zones(const Site *site) {
    GPtrArray *zones = g_ptr_array_new();
    for (guint i = 0; i < site->nodes->len; i++) {
        const char *zone = ((Node *)site->nodes->pdata[i])->zone;
        if (zone && !g_ptr_array_find_with_equal_func(zones, zone, g_str_equal, NULL))
            g_ptr_array_add(zones, g_strdup(zone));
    }
    g_ptr_array_add(zones, NULL);
    return (char **)g_ptr_array_free(zones, FALSE);
}

static GPtrArray *hosting(const Site *site, gboolean control) {
    GPtrArray *nodes = g_ptr_array_new();
    for (guint i = 0; i < site->nodes->len; i++) {
        Node *node = site->nodes->pdata[i];
        if (control ? node->control : node->database)
            g_ptr_array_add(nodes, node);
    }
    return nodes;
}

GPtrArray *site_databases(const Site *site) {
    return hosting(site, FALSE);
}

GPtrArray *site_controls(const Site *site) {
    return hosting(site, TRUE);
}

void site_expose(Site *site, const char *folder) {
    g_ptr_array_add(site->exposed, g_canonicalize_filename(folder, NULL));
}
