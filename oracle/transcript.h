/* Turns what a server says on one connection into answers: a line for every message, column, row
 * and error field, with the exclusions masked. Two servers agree when the texts are equal. */
#pragma once

#include "oracle/answer.h"
#include "oracle/wire/message.h"

/* Of one answer, on the wire. */
enum { TRANSCRIPT_MAX_BYTES = 128 << 20 };

typedef struct Transcript Transcript;

Transcript *transcript_new(void);
void transcript_free(Transcript *transcript);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transcript, transcript_free)

void transcript_sent(Transcript *transcript, const json_t *message);

/* Fails on a malformed message, and when the answer outgrows its limit. */
gboolean transcript_received(Transcript *transcript, const Message *message, GError **error);

/* Until the next take, ORDER BY promises nothing. */
void transcript_ignore_order(Transcript *transcript);

/* All since the last take. `ending` is why the connection is of no more use, or NULL. */
Answer *transcript_take(Transcript *transcript, const GError *ending);
