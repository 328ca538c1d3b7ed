/* The command table, and the way into it. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "common/progress.h"
#include "common/text.h"
#include "lab/command.h"

static const Command *const commands[] = {
    &command_assess, &command_run,      &command_watch,  &command_check,
    &command_matrix, &command_explore,  &command_report, &command_suite,
    &command_oracle, &command_workload, &command_kind,   &command_list,
    &command_doctor, &command_clean,    &command_agent,  &command_planted,
};

static void print_help(FILE *out) {
    fputs("pglab breaks PostgreSQL clusters under load, and proves what happened to the writes.\n\n"
          "Usage: pglab COMMAND [OPTION...]\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i]->summary)
            fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with 'pglab assess patroni.yml', or 'pglab run async01-baseline'.\n"
          "Each command has --help.\n",
          out);
}

static const Command *find_command(const char *name, GError **error) {
    const char *known[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
        if (commands[i]->summary)
            known[count++] = commands[i]->name;
    }
    error_unknown(error, "command", name, known);
    return NULL;
}

static ExitStatus dispatch(int argc, char **argv, GError **error) {
    if (argc < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    if (g_strv_contains(STRV("--help", "-h", "help"), argv[1])) {
        print_help(stdout);
        return STATUS_OK;
    }
    if (g_strv_contains(STRV("--version", "version"), argv[1])) {
        puts("pglab " PGLAB_VERSION);
        return STATUS_OK;
    }
    const Command *command = find_command(argv[1], error);
    if (!command)
        return STATUS_BAD_INPUT;
    g_autofree char *program = g_strconcat("pglab ", command->name, NULL);
    g_set_prgname(program);
    return command->run(command, argc - 1, argv + 1, error);
}

int main(int argc, char **argv) {
    /* Text is UTF-8 and numbers have a point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argc, argv, &error);
    progress_clear();
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_from_errno(&error, "cannot write the output");
    return error ? error_report(error) : status;
}
