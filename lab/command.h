/* The command table's rows. Each command is a lab/cmd_NAME.c. */
#pragma once

#include "common/error.h"

typedef struct Command Command;
struct Command {
    const char *name;
    const char *arguments; /* "SCENARIO" */
    const char *summary;   /* one line; NULL hides the command from the help */
    const char *details;   /* examples and exit statuses, below the options in its --help */
    /* argv[0] is the command's name. An error that is set decides the exit status. */
    ExitStatus (*run)(const Command *self, int argc, char **argv, GError **error);
};

/* Takes the options out of argv, answers --help, and checks how many arguments are left after
 * argv[0]. Use G_OPTION_ARG_FILENAME for all text: it is passed on as typed, in any locale. */
gboolean command_parse(const Command *command, const GOptionEntry *options, int least, int most,
                       int *argc, char ***argv, GError **error);

/* The same, where the options' callbacks get `data`. */
gboolean command_parse_into(const Command *command, const GOptionEntry *options, gpointer data,
                            int least, int most, int *argc, char ***argv, GError **error);

extern const Command command_assess, command_run, command_check, command_matrix, command_explore,
    command_report, command_suite, command_oracle, command_workload, command_watch, command_kind,
    command_list, command_doctor, command_clean, command_agent, command_planted;
