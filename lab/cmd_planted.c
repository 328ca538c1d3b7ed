/* The failover manager that the stack `planted` starts on each node. It is not for people to call.
 */
#include "lab/command.h"
#include "stacks/planted/manager.h"

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    return command_parse(self, (const GOptionEntry[]){{0}}, 2, 2, &argc, &argv, error) &&
                   manager_main(argv[1], argv[2], error)
               ? STATUS_OK
               : STATUS_BAD_INPUT;
}

const Command command_planted = {.name = MANAGER_COMMAND, .arguments = "ROLE SETTINGS", .run = run};
