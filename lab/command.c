#include "lab/command.h"

gboolean command_parse(const Command *command, const GOptionEntry *options, int least, int most,
                       int *argc, char ***argv, GError **error) {
    return command_parse_into(command, options, NULL, least, most, argc, argv, error);
}

gboolean command_parse_into(const Command *command, const GOptionEntry *options, gpointer data,
                            int least, int most, int *argc, char ***argv, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    g_option_context_set_main_group(context, g_option_group_new(NULL, NULL, NULL, data, NULL));
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    if (g_option_context_parse(context, argc, argv, error)) {
        int given = *argc - 1;
        if (given >= least && given <= most)
            return TRUE;
        if (given < least)
            error_set(error, ERROR_INPUT, "%s needs %s", command->name, command->arguments);
        else
            error_set(error, ERROR_INPUT, "unexpected argument '%s'", (*argv)[most + 1]);
    }
    return error_hint(error, "see 'pglab %s --help'", command->name);
}
