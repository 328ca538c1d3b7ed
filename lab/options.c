#include "lab/options.h"

#include "common/array.h"

GArray *option_entries_new(const GOptionEntry *own) {
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; own && own->long_name; own++)
        g_array_append_val(entries, *own);
    return entries;
}

gboolean option_add(GArray *entries, const Option *option, GOptionArgFunc take) {
    ARRAY_EACH(const GOptionEntry, entry, entries) {
        if (g_str_equal(entry->long_name, option->name))
            return FALSE;
    }
    ARRAY_ADD(GOptionEntry, entries, .long_name = option->name, .flags = G_OPTION_FLAG_FILENAME,
              .arg = G_OPTION_ARG_CALLBACK, .arg_data = take, .description = option->help,
              .arg_description = option->value_name);
    return TRUE;
}

static void take_from_environment(const Option *option, GOptionArgFunc take, gpointer data) {
    g_autofree char *upper = g_strdelimit(g_ascii_strup(option->name, -1), "-", '_');
    g_autofree char *variable = g_strconcat("PGLAB_", upper, NULL);
    g_autofree char *flag = g_strconcat("--", option->name, NULL);
    const char *value = g_getenv(variable);
    if (value && *value)
        take(flag, value, data, NULL);
}

GOptionEntry *option_entries_finish(GArray *entries, const Option *const *tables,
                                    GOptionArgFunc take, gpointer data) {
    for (; *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            if (option_add(entries, option, take))
                take_from_environment(option, take, data);
    return (GOptionEntry *)(gpointer)g_array_free(entries, FALSE);
}

static gboolean put_value(const char *flag, const char *value, gpointer values,
                          GError **error G_GNUC_UNUSED) {
    json_object_set_new(values, flag + strlen("--"), json_text(value));
    return TRUE;
}

GOptionEntry *option_entries(const GOptionEntry *own, const Option *const *tables, json_t *values) {
    return option_entries_finish(option_entries_new(own), tables, put_value, values);
}
