/* One socket that carries protocol messages, on the main loop, with or without TLS. */
#pragma once

#include <openssl/ssl.h>

#include "common/clock.h"
#include "oracle/wire/message.h"

/* The error for a peer that hung up between two messages. */
#define CHANNEL_CLOSED "the connection was closed"

typedef struct Channel Channel;

/* Takes over a socket that is connected, or is connecting without blocking. */
Channel *channel_adopt(int fd);
void channel_close(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_close)

/* Asks the server for TLS and shakes hands. Takes `tls`. */
gboolean channel_start_tls(Channel *channel, SSL *tls, Micros deadline, GError **error);

/* These only queue; the loop writes. A failure shows when reading. */
void channel_send(Channel *channel, const Message *message);
void channel_send_bytes(Channel *channel, const void *bytes, size_t length);
size_t channel_unsent(const Channel *channel);

/* The next message if it has come, valid until the loop runs again. FALSE with no error means "not
 * yet". */
gboolean channel_next(Channel *channel, gboolean opening, Message *message, GError **error);

/* Runs the loop until there is a next message. */
gboolean channel_read(Channel *channel, Message *message, Micros deadline, GError **error);

/* Calls `stirred` from the loop whenever bytes have moved or the peer has gone. */
void channel_watch(Channel *channel, GFunc stirred, gpointer data);
