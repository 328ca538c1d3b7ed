/* An instance's rows at the end, counted against the ledger's writes. */
#pragma once

#include "history/ledger/ledger.h"

typedef struct {
    char *path;
    gboolean may_be_torn; /* then a last line without its newline is left out */

    gboolean present;
    gboolean like_first; /* it is the first dump byte for byte, and has no `copies` or `strays` */
    guint8 *copies;      /* of each write, by its number among all */
    GHashTable *strays;  /* the copies of each id that no record names */
    guint64 rows;
    guint64 damaged_line; /* the first that is no id, or 0 */
    GError *error;
} Dump;

Dump *dump_new(const char *run_dir, const char *name, gboolean may_be_torn);
void dump_free(Dump *dump);

/* Reads an array of Dump side by side. A missing file is no error. */
gboolean dumps_read(GPtrArray *dumps, const Ledger *ledger, GError **error);

/* Splits "CLIENT-SEQ". */
gboolean dump_split_id(ScanText id, ScanText *client, guint32 *seq);

gboolean dump_has_row(const Dump *dump, const Client *client, guint32 seq);
