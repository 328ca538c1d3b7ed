/* One libpq connection on the main loop: nothing blocks, and an exchange is reported only when it
 * has ended, with everything that the server said during it. */
#pragma once

#include <libpq-fe.h>

#include "common/clock.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef enum {
    PQ_OK,       /* no error, and the server is ready for the next query */
    PQ_ERROR,    /* the server answered ERROR, and is ready for the next query */
    PQ_NOT_SENT, /* the connection failed, or was gone before anything was sent */
    PQ_LOST,     /* it broke or got a FATAL after sending: the outcome is unknown */
    PQ_LATE,     /* the deadline passed; the callback is called again if an answer comes */
} PqStatus;

typedef struct {
    PqStatus status;
    GPtrArray *results; /* every PGresult of the exchange */
    GPtrArray *notices; /* "SEVERITY SQLSTATE: message detail" */
    gboolean warned;    /* a notice was a WARNING or worse */
    gboolean timed_out; /* PQ_LATE, or PQ_NOT_SENT because connecting took too long */
    char *error;        /* unless PQ_OK */
    char sqlstate[6];   /* of the first error, or of a refusal to connect, or "" */
} PqReply;

typedef struct Pq Pq;

/* `reply` lasts until the next send or close, both of which the callback may do. It is never
 * called before the function that was given it returns. */
typedef void (*PqDone)(Pq *pq, const PqReply *reply, gpointer data);

/* `done` gets PQ_OK or PQ_NOT_SENT. Only a host's name blocks, while it is looked up. Of
 * several hosts, each gets the conninfo's connect_timeout. */
Pq *pq_connect(const char *conninfo, Micros timeout, PqDone done, gpointer data);

/* Closes the socket and cancels nothing. No callback follows. */
void pq_close(Pq *pq);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pq, pq_close)

/* With NULL `params`, the simple protocol and any number of statements. */
void pq_send(Pq *pq, const char *sql, const char *const *params, Micros timeout, PqDone done,
             gpointer data);

/* As pq_send with no `params`, for more rows than fit in memory: each goes to `row` as it comes, in
 * a result of its own, and the reply's results have none. */
typedef void (*PqRow)(const PGresult *row, gpointer data);
void pq_stream(Pq *pq, const char *sql, Micros timeout, PqRow row, PqDone done, gpointer data);

/* Sends a command that begins a COPY in both directions, as START_REPLICATION does. Each message
 * goes to `copy`, which may call pq_copy_send but not pq_close. It has no deadline. */
typedef void (*PqCopy)(const char *bytes, size_t length, gpointer data);
void pq_copy_both(Pq *pq, const char *command, PqCopy copy, PqDone done, gpointer data);
void pq_copy_send(Pq *pq, const char *bytes, size_t length);

/* Asks, from a thread and at the connection's own address, to cancel the running statement. */
void pq_cancel(Pq *pq);

/* Whether it is connected and no exchange is under way. */
gboolean pq_idle(const Pq *pq);
PGconn *pq_raw(const Pq *pq);

/* A keyword's value among libpq's options, which may be NULL; "" if it has none. */
const char *pq_option(const PQconninfoOption *option, const char *keyword);

/* `conninfo`, which is no URL, with this keyword set to any text. */
char *pq_conninfo_with(const char *conninfo, const char *keyword, const char *value);

/* Any text as a string constant of SQL. */
char *pq_literal(const char *text);

/* The exchange's last result, or NULL. */
const PGresult *pq_last(const PqReply *reply);

/* The same for straight-line code; they run the loop while they wait. */
Pq *pq_open(const char *conninfo, Micros timeout, GError **error);

/* Any ended exchange is a reply. NULL when late or interrupted; then only pq_close is left. */
const PqReply *pq_exchange(Pq *pq, const char *sql, const char *const *params, Micros timeout,
                           GError **error);

/* The last result, borrowed until the next send; NULL unless PQ_OK. */
const PGresult *pq_query(Pq *pq, const char *sql, const char *const *params, Micros timeout,
                         GError **error);
