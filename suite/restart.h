/* Restarting a target in the way that we were told. */
#pragma once

#include "suite/target.h"

typedef struct {
    gboolean (*run)(gpointer data, GError **error); /* NULL if there is no way */
    gpointer data;
} Restarter;

/* From --docker-container or --restart-command; both may be NULL. `*argv` is the caller's to free,
 * after the restart's last use. */
gboolean restart_parse(const char *container, const char *command, char ***argv, Restarter *restart,
                       GError **error);

/* Restarts it, and waits until it answers. `why` follows "restarting the server". */
gboolean restart_now(const Restarter *restart, const Target *target, const char *why,
                     GError **error);

/* Waits for a server that the test `after` may have brought down, and restarts it if it stays away.
 * `timeout` is the test's own. `restarted` may be NULL. */
gboolean restart_if_down(const Restarter *restart, const Target *target, const char *after,
                         Micros timeout, gboolean *restarted, GError **error);
