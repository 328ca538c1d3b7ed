/* The messages of PostgreSQL's protocol 3: framing, and a checked translation to and from JSON.
 *
 * As JSON a message is its name and then its fields: ["Parse", "s1", "SELECT $1", [23]]. Bytes that
 * are not plain text are {"hex": "00ff"}, and an SQL NULL is null. */
#pragma once

#include "common/json.h"

enum { MESSAGE_MAX_BYTES = 64 << 20 };

typedef enum { FROM_CLIENT, FROM_SERVER } Sender;

/* The packets that open a connection have no type byte; here they have this one. */
enum { MESSAGE_OPENING = 0 };

/* What an opening packet starts with. */
enum {
    OPENING_PROTOCOL_3 = 3 << 16,
    OPENING_CANCEL = 80877102,
    OPENING_TLS = 80877103,
    OPENING_GSS = 80877104,
};

/* A view of bytes that belong to someone else. */
typedef struct {
    char type;
    const guint8 *body;
    size_t length;
} Message;

/* The size of the first message in `data`: 0 if it is not whole yet, -1 if its length is absurd. */
gssize message_frame(const guint8 *data, size_t size, gboolean opening, Message *message,
                     GError **error);
void message_append(GByteArray *out, const Message *message);

/* NULL unless the type is known and the body has exactly its layout. */
json_t *message_decode(Sender sender, const Message *message, GError **error);
gboolean message_encode(Sender sender, const json_t *fields, GByteArray *out, GError **error);

gboolean message_is(const json_t *fields, const char *name);

/* A field that is text, or "". */
const char *message_text(const json_t *fields, size_t index);

json_t *bytes_to_json(const void *data, size_t length);
gboolean bytes_from_json(const json_t *value, GByteArray *out);

/* Takes a body apart. Reading past its end gives zeros and sets `overrun`. */
typedef struct {
    const guint8 *at, *end;
    gboolean overrun;
} Cursor;

Cursor cursor_on(const Message *message);
guint32 cursor_number(Cursor *cursor, size_t width);

/* A value after its length; NULL for an SQL NULL. */
const guint8 *cursor_value(Cursor *cursor, size_t *length);

void number_put(guint8 *at, guint32 number, size_t width);
