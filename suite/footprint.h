/* What tests leave on a server, and its removal. A thing is dropped only if it was not there at
 * first and is known to be the run's: by the run's id in its name, by being in a database of the
 * run's, or by the statement that made it. */
#pragma once

#include "suite/inventory.h"

typedef struct Footprint Footprint;

/* Notes what the server holds now. On a `disposable` one every test may run, and new roles and
 * the like whose names begin "regress_" count as the tests'. */
Footprint *footprint_new(const Target *target, gboolean disposable, GError **error);
void footprint_free(Footprint *footprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Footprint, footprint_free)

/* A name for this run alone, "pgcompat_...". Anything new whose name has it is removed. */
const char *footprint_id(const Footprint *footprint);

const Inventory *footprint_inventory(const Footprint *footprint);

/* Why tests must keep to their own objects: "it has billing". NULL if the server is disposable, or
 * holds nothing. */
const char *footprint_other_data(const Footprint *footprint);

/* `sql` has succeeded in the target's database, so what it created is the run's. */
void footprint_made(Footprint *footprint, const char *sql);

/* The same in a database that goes as a whole: only roles and the like need to be noted. */
void footprint_made_elsewhere(Footprint *footprint, const char *sql);

/* Why one of upstream's scripts may not run on this server; or NULL. */
char *footprint_refusal(const Footprint *footprint, const char *script);

/* Such a script is about to run, so the very roles, databases and tablespaces that it creates are
 * the run's. */
void footprint_starts(Footprint *footprint, const char *script);

/* A new database with the target database's own settings; NULL if none can be made and reached.
 * Borrowed until the next footprint_clean. */
const Target *footprint_database(Footprint *footprint, const char *name);

/* The target's database in place of that, if the server is disposable. Until the next
 * footprint_clean, all that is new in it counts as the tests'. */
const Target *footprint_take_database(Footprint *footprint, GError **error);

/* Until the next footprint_clean, every new role, database and the like counts as the tests', if
 * the server is disposable. */
void footprint_take_server(Footprint *footprint);

/* From now on new databases have this ICU locale, which is borrowed; NULL is for C. */
void footprint_use_icu(Footprint *footprint, const char *locale);

/* The tests have no schema of their own, so until the next footprint_clean what they make by a bare
 * name is in the server's default one. */
void footprint_use_public(Footprint *footprint);

/* Removes what the tests left, or fails naming it. After Ctrl-C, clear the interrupt first. */
gboolean footprint_clean(Footprint *footprint, GError **error);
