/* One operation of a Jepsen history, scanned from JSON or EDN. */
#pragma once

#include "common/json.h"
#include "history/scan.h"
#include "history/txn/table.h"

/* A key, a value or a process: an integer stands for itself, and the lowest stand for names. */
typedef gint64 Atom;
#define ATOM_NIL G_MININT64

typedef struct {
    GHashTable *atoms;
    GPtrArray *names;
} Atoms;

void atoms_init(Atoms *atoms);
void atoms_clear(Atoms *atoms);
json_t *atom_json(const Atoms *atoms, Atom atom);

typedef enum { RECORD_UNTYPED, RECORD_INVOKE, RECORD_OK, RECORD_FAIL, RECORD_INFO } RecordType;
typedef enum { MICRO_READ, MICRO_APPEND, MICRO_WRITE } MicroKind;

typedef struct {
    MicroKind kind;
    gboolean list;   /* the argument was in brackets */
    Id first, count; /* the argument's elements; none for nil */
    Atom key;
} Micro;

/* Starts zeroed, and is scanned into again and again. */
typedef struct {
    VECTOR(Micro) micros;
    VECTOR(Atom) elements;
    struct RecordHead {
        RecordType type;
        Atom process;
        gint64 time; /* if it is JSON and a whole number */
        gboolean nemesis;
        gboolean foreign;          /* `f` is not "txn" */
        gboolean has_value;        /* that is not nil */
        const char *value_problem; /* why the value is not a list of micro-operations */
        /* The rest is what pglab's workloads add. */
        gboolean final, cancelled_sync, audit;
        gint64 sum, total; /* of an audit: the balances that it read, and what the bank holds */
    } head;
} TxnRecord;

/* Problems of syntax are left in `scan`. */
void txn_record_scan(TxnRecord *record, Scan *scan, gboolean edn, Atoms *atoms);
void txn_record_clear(TxnRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TxnRecord, txn_record_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Atoms, atoms_clear)
