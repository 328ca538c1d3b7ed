#include "oracle/wire/channel.h"

#include <errno.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <sys/socket.h>

#include "common/error.h"
#include "common/loop.h"

enum { CHUNK = 64 << 10, READ_AHEAD = 1 << 20 };

/* Bytes that are used up from the front. */
typedef struct {
    GByteArray *bytes;
    size_t used;
} Buffer;

struct Channel {
    GSource source;
    int fd;
    gpointer tag;
    GIOCondition events;
    SSL *tls;
    gboolean shaking_hands;
    Buffer in, out;
    gboolean hungry; /* the buffer holds no whole message */
    gboolean ended, moved;
    GFunc stirred;
    gpointer data;
};

static size_t pending(const Buffer *buffer) {
    return buffer->bytes->len - buffer->used;
}

static void compact(Buffer *buffer) {
    if (buffer->used && buffer->used >= pending(buffer)) {
        g_byte_array_remove_range(buffer->bytes, 0, buffer->used);
        buffer->used = 0;
    }
}

static void choose_events(Channel *channel) {
    GIOCondition events = (channel->hungry || pending(&channel->in) < READ_AHEAD ? G_IO_IN : 0) |
                          (pending(&channel->out) ? G_IO_OUT : 0);
    if (channel->ended)
        events = 0;
    if (events == channel->events)
        return;
    if (channel->tag)
        g_source_remove_unix_fd(&channel->source, channel->tag);
    channel->tag = events ? g_source_add_unix_fd(&channel->source, channel->fd, events) : NULL;
    channel->events = events;
}

/* Turns what a read or a write returned into: bytes moved, 0 for "try later", -1 for the end. */
static gssize progress(Channel *channel, gssize result) {
    if (result > 0)
        return result;
    if (!channel->tls)
        return result < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
    int reason = SSL_get_error(channel->tls, (int)result);
    ERR_clear_error();
    return reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

static void write_some(Channel *channel) {
    size_t length = pending(&channel->out);
    if (!length)
        return;
    const guint8 *bytes = channel->out.bytes->data + channel->out.used;
    gssize sent = progress(channel, channel->tls ? SSL_write(channel->tls, bytes, (int)length)
                                                 : send(channel->fd, bytes, length, MSG_NOSIGNAL));
    /* A peer that has gone may have left a last message, so only reading ends the channel. */
    channel->out.used += sent < 0 ? length : (size_t)sent;
    compact(&channel->out);
}

static void read_some(Channel *channel) {
    guint8 chunk[CHUNK];
    gssize got = progress(channel, channel->tls ? SSL_read(channel->tls, chunk, CHUNK)
                                                : recv(channel->fd, chunk, CHUNK, 0));
    channel->ended = got < 0;
    if (got > 0) {
        compact(&channel->in);
        g_byte_array_append(channel->in.bytes, chunk, got);
        channel->hungry = FALSE;
    }
}

/* Writing here, before the loop polls, puts everything that was queued into one packet. */
static gboolean prepare(GSource *source, int *timeout) {
    Channel *channel = (Channel *)source;
    size_t unsent = pending(&channel->out);
    write_some(channel);
    choose_events(channel);
    *timeout = -1;
    return channel->stirred && pending(&channel->out) < unsent;
}

static gboolean dispatch(GSource *source, GSourceFunc callback G_GNUC_UNUSED,
                         gpointer data G_GNUC_UNUSED) {
    Channel *channel = (Channel *)source;
    if (!channel->shaking_hands && channel->events & G_IO_IN)
        read_some(channel);
    channel->moved = TRUE;
    if (channel->stirred)
        channel->stirred(channel, channel->data);
    return G_SOURCE_CONTINUE;
}

static void finalize(GSource *source) {
    Channel *channel = (Channel *)source;
    g_byte_array_unref(channel->in.bytes);
    g_byte_array_unref(channel->out.bytes);
}

Channel *channel_adopt(int fd) {
    static GSourceFuncs functions = {
        .prepare = prepare, .dispatch = dispatch, .finalize = finalize};
    Channel *channel = (Channel *)g_source_new(&functions, sizeof(Channel));
    channel->fd = fd;
    channel->in.bytes = g_byte_array_new();
    channel->out.bytes = g_byte_array_new();
    g_unix_set_fd_nonblocking(fd, TRUE, NULL);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    g_source_attach(&channel->source, NULL);
    return channel;
}

void channel_close(Channel *channel) {
    write_some(channel);
    g_source_destroy(&channel->source);
    if (channel->tls && !channel->ended && !channel->shaking_hands)
        SSL_shutdown(channel->tls);
    ERR_clear_error();
    SSL_free(channel->tls);
    close(channel->fd);
    g_source_unref(&channel->source);
}

void channel_watch(Channel *channel, GFunc stirred, gpointer data) {
    channel->stirred = stirred;
    channel->data = data;
}

void channel_send(Channel *channel, const Message *message) {
    message_append(channel->out.bytes, message);
}

void channel_send_bytes(Channel *channel, const void *bytes, size_t length) {
    g_byte_array_append(channel->out.bytes, bytes, length);
}

size_t channel_unsent(const Channel *channel) {
    return channel->ended ? 0 : pending(&channel->out);
}

static gboolean still_open(const Channel *channel, GError **error) {
    return !channel->ended || error_set(error, ERROR_FAILED, CHANNEL_CLOSED "%s",
                                        pending(&channel->in) ? " in the middle of a message" : "");
}

static gboolean wait_for_bytes(Channel *channel, Micros deadline, GError **error) {
    if (!still_open(channel, error))
        return FALSE;
    channel->moved = FALSE;
    Micros left = deadline - clock_now();
    if (left > 0 && !loop_interrupted() && loop_wait(&channel->moved, left, NULL))
        return TRUE;
    return loop_interrupted() ? error_set(error, ERROR_INTERRUPTED, "interrupted")
                              : error_set(error, ERROR_TIMEOUT, "no answer in time");
}

gboolean channel_next(Channel *channel, gboolean opening, Message *message, GError **error) {
    gssize size = pending(&channel->in)
                      ? message_frame(channel->in.bytes->data + channel->in.used,
                                      pending(&channel->in), opening, message, error)
                      : 0;
    channel->hungry = size == 0;
    if (size > 0)
        channel->in.used += size;
    else if (size == 0)
        still_open(channel, error);
    return size > 0;
}

gboolean channel_read(Channel *channel, Message *message, Micros deadline, GError **error) {
    g_autoptr(GError) cause = NULL;
    while (!channel_next(channel, FALSE, message, &cause))
        if (cause || !wait_for_bytes(channel, deadline, &cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
    return TRUE;
}

static gboolean ask_for_tls(Channel *channel, Micros deadline, GError **error) {
    guint8 code[4];
    number_put(code, OPENING_TLS, 4);
    channel_send(channel, &(Message){MESSAGE_OPENING, code, sizeof code});
    while (!pending(&channel->in))
        if (!wait_for_bytes(channel, deadline, error))
            return FALSE;
    /* More than the one byte would be plain text passed off as encrypted. */
    if (pending(&channel->in) > 1 || channel->in.bytes->data[channel->in.used++] != 'S')
        return error_set(error, ERROR_FAILED, "the server refused TLS");
    return TRUE;
}

gboolean channel_start_tls(Channel *channel, SSL *tls, Micros deadline, GError **error) {
    if (!ask_for_tls(channel, deadline, error)) {
        SSL_free(tls);
        return FALSE;
    }
    channel->tls = tls;
    channel->shaking_hands = TRUE;
    SSL_set_fd(tls, channel->fd);
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    gssize done = 0;
    while ((done = progress(channel, SSL_connect(tls))) == 0)
        if (!wait_for_bytes(channel, deadline, error))
            return FALSE;
    channel->shaking_hands = done < 0;
    return done > 0 || error_set(error, ERROR_FAILED, "the TLS handshake failed");
}
