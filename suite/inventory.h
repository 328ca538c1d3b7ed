/* What a server held before any test ran. The kinds of thing are in suite/data/objects.yaml. */
#pragma once

#include "suite/target.h"

/* The names of every run's own things begin so. */
#define RUN_PREFIX "pgcompat_"

typedef struct {
    char *query;
    GRegex *word; /* what SQL calls it; NULL if a statement cannot name one */
    gboolean shared, data, blocks;
    GHashTable *at_first; /* key to name; NULL if the server could not list them */
} Kind;

typedef struct {
    Target *target;
    Kind *kinds;
    guint count;
    gboolean lists_tables;
} Inventory;

Inventory *inventory_take(const Target *target, GError **error);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* Refuses a database with tables, functions or types of a user's, and names some. One whose tables
 * cannot be listed is refused too, unless the server is `disposable`. */
gboolean inventory_check_fresh(const Inventory *inventory, gboolean disposable, GError **error);

/* Names some of what the server holds beyond a new server's, the given database and the role that
 * connects. NULL if there is certainly nothing. */
char *inventory_other_data(const Inventory *inventory);

/* Whether a role, a database or another thing that the server shares has this name. */
gboolean inventory_shares(const Inventory *inventory, const char *name);

/* Something in the database that `sql` seems to name in full; or NULL. Sets `*in_public` if it has
 * the bare name of something in the schema public. */
const char *inventory_named(const Inventory *inventory, const char *sql, gboolean *in_public);

/* "a, b and 3 more". It sorts the names. */
char *inventory_name_some(GPtrArray *names);
