/* A server's bytes, through framing, the layouts, the transcript and what a trace would keep. */
#include "oracle/redact.h"
#include "oracle/transcript.h"

/* What is decoded must encode again, to something that decodes alike. */
static void check_round_trip(Sender sender, const json_t *fields, gboolean opening) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Message again;
    g_assert_true(message_encode(sender, fields, bytes, NULL));
    g_assert_true(message_frame(bytes->data, bytes->len, opening, &again, NULL) == bytes->len);
    g_autoptr(json_t) decoded = message_decode(sender, &again, NULL);
    g_assert_true(json_equal(fields, decoded));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(Transcript) transcript = transcript_new();
    g_autoptr(GHashTable) secret = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Message message;
    for (gssize used = 0; (used = message_frame(data, size, FALSE, &message, NULL)) > 0;
         data += used, size -= used) {
        g_autoptr(json_t) sent = message_decode(FROM_CLIENT, &message, NULL);
        g_autoptr(json_t) received = message_decode(FROM_SERVER, &message, NULL);
        if (sent) {
            check_round_trip(FROM_CLIENT, sent, FALSE);
            transcript_sent(transcript, sent);
            json_decref(redact_sent(sent, "pw", secret));
        }
        if (received) {
            check_round_trip(FROM_SERVER, received, FALSE);
            json_decref(redact_received(received, (Topic){.sql = ""}));
        }
        transcript_received(transcript, &message, NULL);
    }
    if (message_frame(data, size, TRUE, &message, NULL) > 0)
        json_decref(message_decode(FROM_CLIENT, &message, NULL));
    g_autoptr(Answer) answer = transcript_take(transcript, NULL);
    g_assert_true(g_utf8_validate(answer->text, -1, NULL));
    return 0;
}
