/* The sites, and the options of all sites and stacks. */
#include "lab/options.h"
#include "kind/site.h"
#include "lab/run/plan.h"

const SiteKind *const plan_sites[] = {&site_local, &site_kind, NULL};

const Option **plan_option_tables(void) {
    GPtrArray *tables = g_ptr_array_new();
    for (const Stack *const *stack = stack_table(); *stack; stack++)
        if ((*stack)->options)
            g_ptr_array_add(tables, (gpointer)(*stack)->options);
    for (const SiteKind *const *site = plan_sites; *site; site++)
        if ((*site)->options)
            g_ptr_array_add(tables, (gpointer)(*site)->options);
    g_ptr_array_add(tables, NULL);
    return (const Option **)g_ptr_array_free(tables, FALSE);
}

GOptionEntry *plan_option_entries(const GOptionEntry *own, json_t *values) {
    g_autofree const Option **tables = plan_option_tables();
    return option_entries(own, tables, values);
}
