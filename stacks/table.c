/* Every stack. */
#include "common/error.h"
#include "common/file.h"
#include "stacks/cluster.h"
#include "stacks/cnpg/cnpg.h"
#include "stacks/described/described.h"
#include "stacks/manifests.h"
#include "stacks/operator/operator.h"

extern const Stack stack_patroni_local, stack_patroni_kube, stack_postgres, stack_repmgr,
    stack_pg_auto_failover, stack_planted;

static const Stack *const rows[] = {
    &stack_patroni_local,
    &stack_patroni_kube,
    &stack_repmgr,
    &stack_pg_auto_failover,
    &stack_postgres,
    &stack_planted,
    /* Shipped descriptions. */
    &described_rupg_local.stack,
    &described_rupg_kind.stack,
};

/* A shipped operator needs no row: it is a folder with an operator.yaml. */
static void add_operators(GPtrArray *table) {
    g_auto(GStrv) folders = shipped_list("stacks", "/");
    for (char **name = folders; *name; name++) {
        Stack *stack = operator_stack_shipped(*name);
        if (stack && g_str_equal(*name, "cnpg"))
            cnpg_extend(stack);
        if (stack)
            g_ptr_array_add(table, stack);
    }
}

const Stack *const *stack_table(void) {
    static GPtrArray *table;
    if (!table) {
        table = g_ptr_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            g_ptr_array_add(table, (gpointer)rows[i]);
        add_operators(table);
        g_ptr_array_add(table, NULL);
    }
    return (const Stack *const *)table->pdata;
}

static const Stack *load(const char *path, const char *site, GError **error) {
    g_autoptr(Yaml) root = yaml_load(path, error);
    if (!yaml_get(root, "operator"))
        return root ? described_load(root, site, error) : NULL;
    if (!site || g_str_equal(site, "kind"))
        return operator_stack_new(root, path, error);
    error_set(error, ERROR_UNSUPPORTED, "an operator does not run on the site '%s'", site);
    error_hint(error, "use --site kind");
    return NULL;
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
        return load(name, site, error);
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
