/* The installed programs that a stack or a route runs on its nodes. */
#pragma once

#include "stacks/stack.h"

/* Lets the nodes read the program's folder, and that of the file it links to. */
void program_expose(Deployment *deployment, const char *path);

/* The path of `name` in `folder`, if that is given, or on PATH. Its folder is exposed to the nodes.
 * If it is missing, the hint names the Debian `package`. */
char *program_require(Deployment *deployment, const char *folder, const char *name,
                      const char *package, GError **error);

/* Records under `name` the first version number in `said`. */
void program_record_version(Deployment *deployment, const char *name, const char *said);

/* Runs `argv` on this machine, and records the version that it prints. */
gboolean program_ask_version(Deployment *deployment, const char *name, const char *const *argv,
                             GError **error);

/* Runs a program on a node to its end, as the user that runs PostgreSQL. */
gboolean program_run(Node *node, const char *const *argv, Micros timeout, GError **error);

/* The words of `head` and then of `tail`, for g_strfreev. */
char **program_argv(const char *const *head, const char *const *tail);
