/* A history of list-append or rw-register transactions, as flat tables.
 *
 * Each distinct thing that was read of a key is one Version. The versions of a list form a tree,
 * each one element longer than its parent, so a read costs four bytes however long it was. The
 * versions of a register all hang from the root. */
#pragma once

#include "history/txn/record.h"

/* More micro-operations, transactions or versions than this are refused. */
#define TXN_MAX_ENTRIES 100000000

typedef enum { TXN_UNKNOWN, TXN_COMMITTED, TXN_ABORTED } TxnOutcome;

/* They are numbered in the order of their invocations. */
typedef struct {
    Id first_op, op_count;
    Id process;
    Id next;      /* if committed, the first transaction invoked after that; else NO_ID */
    guint32 line; /* of its completion, if it has one */
    guint8 outcome;
    guint8 final;          /* it read the state that the run ended with */
    guint8 cancelled_sync; /* it was acknowledged with a warning; its outcome is unknown */
} Txn;

typedef struct {
    Id txn, key;
    Id value;   /* of a write; NO_ID for a read */
    Id version; /* of a committed read; else NO_ID */
} TxnOp;

typedef struct {
    Atom name;
    Id root; /* the version that is empty, or nil */

    /* While it is being read. Generators mostly count a key's values up, and those that come so
     * from its first on are found here, with no hashing. */
    gboolean run_ended;
    Atom run_start;
    VECTOR(Id) run;
} TxnKey;

/* A value of one key. */
typedef struct {
    Atom atom;
    Id write; /* NO_ID if it was only read */
} TxnValue;

/* A parent comes before its children. A root has neither parent nor value. */
typedef struct {
    Atom atom; /* the value's, at hand for the reader */
    Id value, parent, first_child, length;
} TxnVersion;

typedef struct {
    Atom name; /* ATOM_NIL where the history names none */
    Id open;   /* the transaction that awaits its completion */
} TxnProcess;

/* A committed read of all of a bank's accounts. */
typedef struct {
    Id txn;
    gint64 sum, total;
} TxnAudit;

typedef enum { TXN_UNDECIDED, TXN_LISTS, TXN_REGISTERS } TxnKind;

typedef struct {
    TxnKind kind;
    gboolean no_invocations; /* each is taken to have begun just before it ended */
    guint32 foreign_line;    /* of the first result of another kind of operation; or 0 */
    VECTOR(Txn) txns;
    VECTOR(TxnOp) ops;
    VECTOR(TxnKey) keys;
    VECTOR(TxnValue) values;
    VECTOR(TxnVersion) versions;
    VECTOR(TxnProcess) processes;
    VECTOR(TxnAudit) audits;
    Atoms atoms;
    IdMap key_ids, value_ids, process_ids, later_children; /* only while it is being read */
} TxnHistory;

TxnHistory *txn_history_new(void);
void txn_history_free(TxnHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TxnHistory, txn_history_free)

/* Takes the next record, which was scanned with the history's atoms. An error names no place. */
gboolean txn_history_add(TxnHistory *history, const TxnRecord *record, guint32 line,
                         GError **error);

/* Frees what only txn_history_add needs. */
void txn_history_seal(TxnHistory *history);

/* Reads JSON Lines, a JSON array or EDN, plain or gzipped. An error names the file and line. */
TxnHistory *txn_history_read(const char *path, GError **error);
