/* Tells from a test's text whether it reaches beyond its own objects. The list is
 * suite/data/hazards.yaml. It guards against accidents, not against SQL that hides what it does. */
#pragma once

#include <glib.h>

/* Why `sql` may harm others on the server, from whatever database; or NULL. A name with `own` in it
 * is the test's own; `own` may be NULL. */
const char *hazard_to_server(const char *sql, const char *own);

/* Why it may harm others in the database that it runs in; or NULL. */
const char *hazard_to_database(const char *sql);

/* Why statements that write after it may reach others' tables; or NULL. */
const char *hazard_to_path(const char *sql);
