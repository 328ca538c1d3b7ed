#include "lab/options.h"

/* GOption gives a callback no data of its own. */
static json_t *given;

static gboolean take(const char *flag, const char *value, gpointer data G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED) {
    json_object_set_new(given, flag + strlen("--"), json_text(value));
    return TRUE;
}

static void add(GArray *entries, const Option *option) {
    for (guint i = 0; i < entries->len; i++)
        if (g_str_equal(g_array_index(entries, GOptionEntry, i).long_name, option->name))
            return;
    GOptionEntry entry = {option->name,          0,    G_OPTION_FLAG_FILENAME,
                          G_OPTION_ARG_CALLBACK, take, option->help,
                          option->value_name};
    g_array_append_val(entries, entry);
    g_autofree char *upper = g_strdelimit(g_ascii_strup(option->name, -1), "-", '_');
    g_autofree char *variable = g_strconcat("PGLAB_", upper, NULL);
    const char *value = g_getenv(variable);
    if (value && *value)
        json_object_set_new(given, option->name, json_text(value));
}

GOptionEntry *option_entries(const GOptionEntry *own, const Option *const *tables, json_t *values) {
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; own && own->long_name; own++)
        g_array_append_val(entries, *own);
    given = values;
    for (; *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            add(entries, option);
    return (GOptionEntry *)(gpointer)g_array_free(entries, FALSE);
}
