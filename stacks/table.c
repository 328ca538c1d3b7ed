/* Every stack. */
#include "common/error.h"
#include "common/file.h"
#include "stacks/cluster.h"
#include "stacks/described/described.h"
#include "stacks/manifests.h"

extern const Stack stack_patroni_local, stack_patroni_kube, stack_cnpg, stack_postgres,
    stack_repmgr, stack_pg_auto_failover, stack_planted;

static const Stack *const rows[] = {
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

const Stack *const *stack_table(void) {
    return rows;
}

const Stack *stack_find(const char *name, const char *site, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const Stack *elsewhere = NULL;
    for (const Stack *const *row = stack_table(); *row; row++) {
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

static const char *stack_of_file(const char *path) {
    g_autoptr(GPtrArray) objects =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? manifests_load(path, NULL) : NULL;
    for (guint i = 0; objects && i < objects->len; i++) {
        const char *api = manifest_text(objects->pdata[i], "apiVersion");
        for (const Stack *const *row = stack_table(); api && *row; row++)
            if ((*row)->api_group && g_str_has_prefix(api, (*row)->api_group))
                return (*row)->name;
    }
    return NULL;
}

const char *stack_of_files(const char *const *paths) {
    const char *found = NULL;
    for (; !found && *paths; paths++) {
        g_auto(GStrv) names = file_list(*paths);
        found = stack_of_file(*paths);
        for (char **name = names; !found && *name; name++) {
            g_autofree char *inner = g_build_filename(*paths, *name, NULL);
            found = cluster_is_file_name(*name) ? stack_of_file(inner) : NULL;
        }
    }
    return found;
}
