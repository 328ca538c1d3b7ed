/* What the deployments of all stacks share. */
#include "common/text.h"
#include "stacks/stack.h"

Arena *deployment_arena(Deployment *deployment) {
    if (!deployment->arena)
        deployment->arena = arena_new();
    return deployment->arena;
}

static const Part *parts_of(const Deployment *deployment) {
    const Part *parts = deployment->parts ?: deployment->stack->parts;
    g_assert(parts);
    return parts;
}

const Part *deployment_part(const Deployment *deployment, const char *name) {
    for (const Part *part = parts_of(deployment); part->name; part++) {
        g_assert(g_strv_contains(STRV(PART_POSTGRES, PART_AGENT, PART_STORE), part->name));
        g_assert(part->pattern || g_str_equal(part->name, PART_POSTGRES));
        if (g_str_equal(part->name, name))
            return part;
    }
    return NULL;
}

int deployment_sql_port(const Deployment *deployment) {
    const Part *server = deployment_part(deployment, PART_POSTGRES);
    g_assert(server && server->ports[0]);
    return server->ports[0];
}

const char *deployment_log_words(Deployment *deployment) {
    g_autoptr(GString) words = g_string_new(NULL);
    for (const Part *part = parts_of(deployment); part->name; part++)
        if (part->log_words)
            g_string_append_printf(words, "%s%s", words->len ? "|" : "", part->log_words);
    return words->len ? arena_text(deployment_arena(deployment), words->str) : NULL;
}

gboolean deployment_start(const Deployment *deployment, Node *node, const char *name,
                          const char *part, NodeCommand command, GError **error) {
    if (part) {
        const Part *declared = deployment_part(deployment, part);
        g_assert(declared);
        command.restart = declared->restart;
    }
    return node_start_service(node, name, part, &command, error);
}

void deployment_differs(Deployment *deployment, Difference difference) {
    g_assert(difference.key && difference.yours && difference.lab);
    Arena *arena = deployment_arena(deployment);
    if (!deployment->differences)
        deployment->differences = arena_array(arena, sizeof(Difference));
    difference.key = arena_text(arena, difference.key);
    difference.yours = arena_text(arena, difference.yours);
    difference.lab = arena_text(arena, difference.lab);
    g_array_append_val(deployment->differences, difference);
}

void deployment_note_lone_instance(Deployment *deployment) {
    g_autoptr(GPtrArray) databases = site_databases(deployment->site);
    if (databases->len == 1)
        deployment->never_fails_over = "it has only one instance";
}

void deployment_clear(Deployment *deployment) {
    /* A run has destroyed its own deployment; this frees one that was only planned. */
    if (deployment->state && deployment->stack->destroy)
        deployment->stack->destroy(deployment, TRUE);
    g_clear_pointer(&deployment->site, site_free);
    if (deployment->cluster)
        yaml_unref((Yaml *)deployment->cluster);
    g_clear_pointer(&deployment->more_files, g_ptr_array_unref);
    json_decref(deployment->kept_files);
    json_decref(deployment->overrides);
    json_decref(deployment->versions);
    g_free(deployment->login);
    g_free(deployment->admin);
    g_free(deployment->service);
    g_free(deployment->server_sql);
    g_free(deployment->timeline_sql);
    g_clear_pointer(&deployment->arena, arena_free);
}

json_t *deployment_config(const Deployment *deployment) {
    json_t *config = deployment->cluster ? yaml_to_json(deployment->cluster) : json_object();
    for (guint i = 0; deployment->more_files && i < deployment->more_files->len; i++) {
        g_autofree char *place = g_strdup_printf("file %u", i + 2);
        json_object_set_new(config, place, yaml_to_json(deployment->more_files->pdata[i]));
    }
    const char *key;
    json_t *value;
    json_object_foreach (deployment->overrides, key, value)
        json_put(config, key, json_deep_copy(value));
    return config;
}

char *deployment_conninfo(const char *base, const char *address) {
    /* A port in `base` comes later, and so wins. */
    return g_strdup_printf("port=%d %s host=%s", STACK_SQL_PORT, base, address);
}
