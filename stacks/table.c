/* Every stack, and what all of them share. */
#include "common/error.h"
#include "stacks/described/described.h"

extern const Stack stack_patroni_local, stack_patroni_kube, stack_cnpg, stack_postgres,
    stack_repmgr, stack_pg_auto_failover, stack_planted;

const Stack *const stack_table[] = {
    &stack_patroni_local,
    &stack_patroni_kube,
    &stack_cnpg,
    &stack_repmgr,
    &stack_pg_auto_failover,
    &stack_postgres,
    &stack_planted,
    /* Shipped descriptions. */
    &described_rupg_local.stack,
    &described_rupg_kind.stack,
    NULL,
};

const Stack *stack_find(const char *name, const char *site, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const Stack *elsewhere = NULL;
    for (const Stack *const *row = stack_table; *row; row++) {
        const Stack *stack = *row;
        if (!g_ptr_array_find_with_equal_func(names, stack->name, g_str_equal, NULL))
            g_ptr_array_add(names, (gpointer)stack->name);
        if (!g_str_equal(stack->name, name))
            continue;
        if (!site || g_str_equal(stack->site, site))
            return stack;
        elsewhere = stack;
    }
    if (elsewhere) {
        error_set(error, ERROR_UNSUPPORTED, "the stack %s does not run on the site '%s'", name,
                  site);
        error_hint(error, "use --site %s", elsewhere->site);
        return NULL;
    }
    if (strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return described_load(name, site, error);
    g_ptr_array_add(names, NULL);
    error_unknown(error, "stack", name, (const char *const *)names->pdata);
    return NULL;
}

void deployment_clear(Deployment *deployment) {
    /* A run has destroyed its own deployment; this frees one that was only planned. */
    if (deployment->state && deployment->stack->destroy)
        deployment->stack->destroy(deployment, TRUE);
    g_clear_pointer(&deployment->site, site_free);
    if (deployment->cluster)
        yaml_unref((Yaml *)deployment->cluster);
    json_decref(deployment->overrides);
    json_decref(deployment->versions);
    g_free(deployment->login);
    g_free(deployment->admin);
    g_free(deployment->service);
    g_free(deployment->server_sql);
    g_free(deployment->timeline_sql);
}

json_t *deployment_config(const Deployment *deployment) {
    json_t *config = deployment->cluster ? yaml_to_json(deployment->cluster) : json_object();
    const char *key;
    json_t *value;
    json_object_foreach (deployment->overrides, key, value)
        json_put(config, key, json_deep_copy(value));
    return config;
}

char *deployment_conninfo(const char *base, const char *address) {
    /* A port in `base` comes later, and so wins. */
    return g_strdup_printf("port=5432 %s host=%s", base, address);
}
