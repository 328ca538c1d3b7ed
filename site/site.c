#include "site/site.h"

static void free_node(gpointer data) {
    Node *node = data;
    node_detach(node);
    g_free(node->name);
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
    return NULL;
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
