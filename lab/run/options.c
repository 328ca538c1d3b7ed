#include "lab/run/options.h"

#include "common/error.h"
#include "common/text.h"
#include "kind/site.h"
#include "lab/options.h"
#include "stacks/stack.h"

static const SiteKind *const sites[] = {&site_local, &site_kind, NULL};

const SiteKind *site_find(const char *name, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const SiteKind *const *site = sites; *site; site++) {
        if (g_str_equal((*site)->name, name))
            return *site;
        g_ptr_array_add(known, (gpointer)(*site)->name);
    }
    error_unknown(error, "site", name, (const char *const *)text_strv(known));
    return NULL;
}

const Option **run_option_tables(void) {
    GPtrArray *tables = g_ptr_array_new();
    for (const Stack *const *stack = stack_table(); *stack; stack++)
        if ((*stack)->options)
            g_ptr_array_add(tables, (gpointer)(*stack)->options);
    for (const SiteKind *const *site = sites; *site; site++)
        if ((*site)->options)
            g_ptr_array_add(tables, (gpointer)(*site)->options);
    g_ptr_array_add(tables, NULL);
    return (const Option **)g_ptr_array_free(tables, FALSE);
}

GOptionEntry *run_option_entries(const GOptionEntry *own, json_t *values) {
    g_autofree const Option **tables = run_option_tables();
    return option_entries(own, tables, values);
}
