/* The sites, and the options that they and the stacks bring to the command line. */
#include "lab/plan.h"

#include "kind/site.h"



const SiteKind *const plan_sites[] = {&site_local, &site_kind, NULL};

/* GOption gives a callback no data of its own. */
static json_t *given;

static void add_options(GArray *all, const Option *options) {
    for (; options && options->name; options++) {
        guint i = 0;
        while (i < all->len && !g_str_equal(g_array_index(all, Option, i).name, options->name))
            i++;
        if (i == all->len)
            g_array_append_val(all, *options);
    }
}

const Option *plan_options(void) {
    static GArray *all;
    if (!all) {
        all = g_array_new(TRUE, TRUE, sizeof(Option));
        for (const Stack *const *stack = stack_table; *stack; stack++)
            add_options(all, (*stack)->options);
        for (const SiteKind *const *site = plan_sites; *site; site++)
            add_options(all, (*site)->options);
    }
    return (const Option *)(gpointer)all->data;
}

static gboolean take(const char *flag, const char *value, gpointer data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    json_object_set_new(given, flag + strlen("--"), json_text(value));
    return TRUE;
}

GOptionEntry *plan_option_entries(const GOptionEntry *own, json_t *values) {
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; own->long_name; own++)
        g_array_append_val(entries, *own);
    given = values;
    for (const Option *option = plan_options(); option->name; option++) {
        GOptionEntry entry = {option->name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take, option->help, option->value_name};
        g_array_append_val(entries, entry);
        g_autofree char *upper = g_strdelimit(g_ascii_strup(option->name, -1), "-", '_');
        g_autofree char *variable = g_strconcat("PGLAB_", upper, NULL);
        const char *value = g_getenv(variable);
        if (value && *value)
            json_object_set_new(values, option->name, json_text(value));
    }
    return (GOptionEntry *)(gpointer)g_array_free(entries, FALSE);
}
