/* The loads that are programs: the user's pgbench script or command, and the writer of WAL. */
#pragma once

#include "lab/run/run.h"

/* Before deployment: finds the programs, lets the nodes read them, and has pgbench read the script.
 */
gboolean programs_prepare(Plan *plan, GError **error);

/* Makes the tables that they need. */
gboolean programs_set_up(Run *run, const Instance *primary, GError **error);

/* Starts them on one node, and waits until they work. If they do not, that is ERROR_INPUT. */
gboolean programs_start(Run *run, Node *node, const char *conninfo, GError **error);

gboolean programs_stop(Run *run, GError **error);
