/* The messages of a logical replication stream, as far as the consumer needs them. */
#pragma once

#include <glib.h>

typedef enum { PLUGIN_PGOUTPUT, PLUGIN_TEST_DECODING } Plugin;
extern const char *const plugin_names[];

typedef enum {
    MESSAGE_OTHER,
    MESSAGE_KEEPALIVE,
    MESSAGE_BEGIN,
    MESSAGE_ROW,
    MESSAGE_COMMIT,
} MessageKind;

typedef struct {
    MessageKind kind;
    guint64 lsn;          /* the end of a commit, or how far the server has read */
    gboolean wants_reply; /* of a keepalive */
    char client[64];      /* of a row that was inserted into one of the lab's tables */
    gint64 seq;
} StreamMessage;

/* Of one CopyData message. Whatever it does not understand is MESSAGE_OTHER. */
StreamMessage message_read(Plugin plugin, const char *bytes, size_t length);

enum { MESSAGE_FEEDBACK_SIZE = 34 };

/* Confirms all before `lsn`. */
void message_feedback(guint64 lsn, gboolean wants_reply, char bytes[MESSAGE_FEEDBACK_SIZE]);
