/* What tests leave on a server, and its removal. Only what was not there at first is ever dropped.
 */
#pragma once

#include "suite/target.h"

typedef struct Footprint Footprint;

/* Notes what the server holds now. */
Footprint *footprint_new(const Target *target, GError **error);
void footprint_free(Footprint *footprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Footprint, footprint_free)

/* A name for this run alone, "pgcompat_...". Anything new whose name has it is removed. */
const char *footprint_id(const Footprint *footprint);

/* Refuses a database with tables, functions or types of a user's, and names some. Once it has
 * passed, all that is new in the database counts as the tests'. */
gboolean footprint_check_fresh(Footprint *footprint, GError **error);

/* Takes that back: other clients may make things in the database meanwhile. */
void footprint_share_database(Footprint *footprint);

/* Whatever is new and has a name that a CREATE in `sql` gives counts as the tests'. */
void footprint_expect(Footprint *footprint, const char *sql);

/* Claims the names of upstream's roles, tablespaces and databases ("regress_..."). Fails if the
 * server has such already. */
gboolean footprint_claim_upstream(Footprint *footprint, GError **error);

/* A new database with the target database's own settings; or, if none can be made and reached and
 * `or_given` is set, the target's database, in which all that is new then counts as the tests'.
 * Borrowed until the next footprint_clean. */
const Target *footprint_database(Footprint *footprint, const char *name, gboolean or_given);

/* Removes what the tests left, or fails naming it. After Ctrl-C, clear the interrupt first. */
gboolean footprint_clean(Footprint *footprint, GError **error);
