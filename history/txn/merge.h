/* A run's txn/ folder, as one history that Elle can read.
 *
 * txn/NODE.jsonl has Jepsen operations whose `time` is in nanoseconds on the run's clock, between
 * two marks: {"mark": "start", "nodes": N, "model": M} and {"mark": "stop", "records": N}.
 * txn/_final.jsonl has the final state, a {"mark": "row", "key": K, "value": V} for each key, then
 * {"mark": "final", "rows": N, "time": T}; or {"mark": "final_failed", "err": E}. */
#pragma once

#include <glib.h>

#define TXN_FOLDER "txn"
#define TXN_FINAL_FILE TXN_FOLDER "/_final.jsonl"
#define TXN_MERGED_FILE "transactions.jsonl"

typedef struct {
    char *model;       /* that the clients were promised; NULL if none of them started */
    char *last_error;  /* that some node's clients met; may be NULL */
    gboolean partial;  /* operations may be missing */
    GPtrArray *doubts; /* each thing that is missing or damaged, in words */
} TxnFolder;

void txn_folder_clear(TxnFolder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TxnFolder, txn_folder_clear)

/* Gets a line of the merged history, with its newline. */
typedef gboolean (*TxnLineFunc)(const GString *line, gpointer data, GError **error);

/* Gives every node's operations in the order of time, then the final state as reads of every key
 * that was ever written. Fails only if `each` does. */
gboolean txn_merge_lines(const char *run_dir, TxnFolder *folder, TxnLineFunc each, gpointer data,
                         GError **error);

/* Writes those lines to the run's transactions.jsonl. Does nothing if there is no txn/ folder. */
gboolean txn_merge(const char *run_dir, GError **error);
