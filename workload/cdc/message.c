#include "workload/cdc/message.h"

#include "workload/workload.h"

const char *const plugin_names[] = {"pgoutput", "test_decoding", NULL};

/* It gives zeros once it has run past the end. */
typedef struct {
    const char *at, *end;
    gboolean overrun;
} MessageReader;

static const char *take(MessageReader *reader, guint64 size) {
    reader->overrun |= size > (size_t)(reader->end - reader->at);
    if (reader->overrun)
        return NULL;
    reader->at += size;
    return reader->at - size;
}

static guint64 take_number(MessageReader *reader, size_t size) {
    const char *bytes = take(reader, size);
    guint64 number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | (guchar)bytes[i];
    return number;
}

static char *take_column(MessageReader *reader) {
    gboolean is_text = take_number(reader, 1) == 't';
    guint64 length = take_number(reader, 4);
    const char *text = take(reader, length);
    return is_text && text ? g_strndup(text, length) : NULL;
}

static void make_row(StreamMessage *message, const char *client, const char *seq) {
    if (client && seq &&
        g_strlcpy(message->client, client, sizeof message->client) < sizeof message->client &&
        g_ascii_string_to_signed(seq, 10, 0, G_MAXINT64, &message->seq, NULL))
        message->kind = MESSAGE_ROW;
}

/* The publication has only the lab's tables, which all have the same two columns. */
static void read_pgoutput(MessageReader *reader, StreamMessage *message) {
    guint64 type = take_number(reader, 1);
    if (type == 'B')
        message->kind = MESSAGE_BEGIN;
    if (type == 'C')
        message->kind = MESSAGE_COMMIT;
    if (type != 'I' || !take(reader, 4) || take_number(reader, 1) != 'N' ||
        take_number(reader, 2) != 2)
        return;
    g_autofree char *client = take_column(reader);
    g_autofree char *seq = take_column(reader);
    make_row(message, client, seq);
}

static void read_test_decoding(const MessageReader *reader, StreamMessage *message) {
    static GRegex *insert;
    if (!insert)
        insert = g_regex_new("\\Atable " WORKLOAD_SCHEMA "\\.\\w+: INSERT: client\\[text\\]:'(.*)' "
                             "seq\\[bigint\\]:(\\d+)\\z",
                             G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_strndup(reader->at, reader->end - reader->at);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_str_has_prefix(text, "BEGIN"))
        message->kind = MESSAGE_BEGIN;
    if (g_str_has_prefix(text, "COMMIT"))
        message->kind = MESSAGE_COMMIT;
    if (!g_regex_match(insert, text, 0, &match))
        return;
    g_autofree char *client = g_match_info_fetch(match, 1);
    g_autofree char *seq = g_match_info_fetch(match, 2);
    make_row(message, client, seq);
}

StreamMessage message_read(Plugin plugin, const char *bytes, size_t length) {
    MessageReader reader = {bytes, bytes + length, FALSE};
    guint64 type = take_number(&reader, 1);
    StreamMessage message = {.lsn = take_number(&reader, 8)};
    if (type == 'k' && take(&reader, 8)) {
        message.wants_reply = take_number(&reader, 1) != 0;
        message.kind = reader.overrun ? MESSAGE_OTHER : MESSAGE_KEEPALIVE;
    } else if (type == 'w' && take(&reader, 16)) {
        if (plugin == PLUGIN_PGOUTPUT)
            read_pgoutput(&reader, &message);
        else
            read_test_decoding(&reader, &message);
    }
    return message;
}

void message_feedback(guint64 lsn, gboolean wants_reply, char bytes[MESSAGE_FEEDBACK_SIZE]) {
    /* Written, flushed and applied; then the time, which the server only shows. */
    guint64 fields[] = {GUINT64_TO_BE(lsn), GUINT64_TO_BE(lsn), GUINT64_TO_BE(lsn), 0};
    bytes[0] = 'r';
    memcpy(bytes + 1, fields, sizeof fields);
    bytes[MESSAGE_FEEDBACK_SIZE - 1] = wants_reply ? 1 : 0;
}
