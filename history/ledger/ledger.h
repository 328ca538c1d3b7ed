/* The ledger clients' histories in memory: each write once, with its last known outcome. */
#pragma once

#include "common/array.h"
#include "history/ledger/errors.h"
#include "history/ledger/names.h"
#include "history/ledger/record.h"

typedef struct {
    Micros called, replied;
    guint32 seq;
    guint32 timeline; /* 0 if unknown */
    guint16 server;   /* NAME_NONE if unknown */
    guint8 result;
    guint8 late, warned;
    guint8 attempts; /* that may have committed: over 1 only if a client used the id again */
} Write;

#define COUNT_UNKNOWN G_MAXUINT32

/* What a read saw of one writer. */
typedef struct {
    guint32 seq, count;
    guint16 writer;
} Seen;

typedef struct {
    Micros called, replied;
    guint32 first_seen, seen; /* a slice of the ledger's `seen` */
    guint32 timeline;
    guint16 server;
    guint8 in_recovery;
} Read;

/* A try that got an error, or no answer in time. */
typedef struct {
    Micros called, replied;
    guint32 seq;        /* of a write */
    guint16 error;      /* its number among the ledger's `errors` */
    guint8 kind;        /* RECORD_WRITE, RECORD_READ or RECORD_CONNECT */
    guint8 turned_down; /* it certainly failed, or the server said why it may have */
} Failure;

/* What is wrong with a client's history as a whole. */
typedef enum { CLIENT_SOUND, CLIENT_DIED, CLIENT_HAS_HOLE, CLIENT_RESTARTED } ClientFlaw;

typedef struct {
    const char *name;
    char *node;         /* NULL if its records name none */
    GArray *writes;     /* Write, by seq */
    GArray *reads;      /* Read, the successful ones, by time */
    GArray *failures;   /* Failure, in no order */
    size_t first_write; /* the number of its first write among all */
    guint64 records;    /* 0 for a writer that only reads speak of */
    guint64 numbered, highest_n, sum_of_n;
    Micros started;
    ClientFlaw flaw;
    gboolean stopped; /* it has recorded all that it sent */
    gboolean fresh;   /* it connects anew for each try */
    gboolean dense;   /* its seqs have no hole */
} Client;

/* Lines that could not be used. */
typedef struct {
    guint64 noise, torn, damaged;
    char *first_damage; /* "FILE:LINE" */
} Skipped;

typedef struct {
    Names client_names, servers;
    GPtrArray *clients; /* Client, by its name's number */
    GArray *seen;       /* Seen */
    Errors errors;
    GPtrArray *empty_files; /* those without one record */
    size_t writes;
    guint64 records;
    Micros first, last; /* of the clients' work; both 0 without any */
    Micros resolution;  /* of the times */
    Skipped skipped;
} Ledger;

/* Reads `run_dir`/history. Damage is counted; an error is a file that cannot be read, or too many
 * names. */
Ledger *ledger_read(const char *run_dir, GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

SCAN_INLINE Client *ledger_client(const Ledger *ledger, guint number) {
    return g_ptr_array_index(ledger->clients, number);
}

static inline const char *client_node(const Client *client) {
    return client->node ?: client->name;
}

SCAN_INLINE gboolean write_is_clean_ack(const Write *write) {
    return write->result >= RESULT_LATE_OK;
}

/* How many of the client's writes have a seq below this one. */
guint client_search(const Client *client, guint64 seq);

SCAN_INLINE guint client_writes_below(const Client *client, guint64 seq) {
    if (G_UNLIKELY(!client->dense))
        return client_search(client, seq);
    guint32 first = g_array_index(client->writes, Write, 0).seq;
    return seq <= first ? 0 : (guint)MIN(seq - first, client->writes->len);
}

/* The write's number among all, or -1. */
SCAN_INLINE gssize client_find_write(const Client *client, guint32 seq) {
    guint below = client_writes_below(client, seq);
    gboolean found = client_writes_below(client, (guint64)seq + 1) > below;
    return found ? (gssize)(client->first_write + below) : -1;
}

/* Building one, for the reader: add the records in any order, then settle. FALSE: too many names.
 */
Ledger *ledger_new(void);
gboolean ledger_add(Ledger *ledger, const Record *record, RecordEntry *entries);
void ledger_settle(Ledger *ledger);

/* Gives each server the name that `rename` makes of its own, for g_free. Some may become one. */
void ledger_rename_servers(Ledger *ledger, char *(*rename)(const char *name, gpointer data),
                           gpointer data);

/* Counts the lines of one file in order. One that is cut off is damage if another follows. */
typedef struct {
    Skipped *totals;
    const char *file;
    guint64 suspect; /* a line's number, or 0 */
} SkippedFile;

void skipped_line(SkippedFile *file, RecordKind kind, guint64 line);
