/* One connection whose every message goes into a transcript. A server that hangs, hangs up or
 * talks nonsense ends the session, and that becomes part of its answer. */
#pragma once

#include "oracle/script.h"
#include "oracle/transcript.h"
#include "oracle/wire/login.h"
#include "suite/footprint.h"

enum { MOST_SILENCES = 3 };

/* How one database is reached. */
typedef struct {
    Endpoint *endpoint;
    char *database;
    Footprint *footprint;  /* is told of each statement that succeeds; may be NULL */
    Micros timeout;        /* for one answer */
    const char *time_zone; /* that sessions start with */
    int silences;          /* deadlines missed in a row; after a few, nothing more is tried */
    GHashTable *fatal; /* statements that have brought the server down, and fail unsent; or NULL */
    char *last_sent;   /* kept only with `fatal` */
} Access;

typedef struct Session Session;

/* It connects when first asked, and again after its connection has ended. */
Session *session_new(Access *access);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* In the simple protocol; or in the extended one, with results in binary. */
Answer *session_ask(Session *session, const Statement *statement, gboolean binary);
Answer *session_ask_sql(Session *session, const char *sql);

/* The two halves of session_ask_sql. */
void session_begin(Session *session, const char *sql);
Answer *session_finish(Session *session);

/* Message by message. */

/* Connects and authenticates; the rest of the greeting is for session_receive. */
void session_start(Session *session, const json_t *startup);
void session_send(Session *session, const json_t *message);

/* FALSE once the session has ended, which a missed deadline does. */
gboolean session_receive(Session *session, Message *message, Micros deadline);

/* Whether session_receive would not wait, after waiting at most this long. */
gboolean session_stirs(Session *session, Micros patience);

/* Sends a CancelRequest with this session's key. */
void session_cancel(Session *session);

/* What has been received since the last take. */
Answer *session_take(Session *session);
