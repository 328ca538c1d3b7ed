#include "site/wire.h"

#include <errno.h>
#include <glib-unix.h>

#include "common/clock.h"

enum { BLOCK = 65536, LONGEST_LINE = 256 << 20 };

struct Wire {
    GSource source;
    int in, out;
    gpointer in_tag, out_tag;
    gboolean by_line, closing;
    GString *received, *unsent;
    WireInput input;
    gpointer data;
};

static void unwatch(Wire *wire, gpointer *tag) {
    if (*tag)
        g_source_remove_unix_fd(&wire->source, g_steal_pointer(tag));
}

void wire_flush(Wire *wire) {
    size_t sent = 0;
    while (sent < wire->unsent->len) {
        ssize_t count = write(wire->out, wire->unsent->str + sent, wire->unsent->len - sent);
        if (count < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        sent = count < 0 ? wire->unsent->len : sent + count;
    }
    g_string_erase(wire->unsent, 0, (gssize)sent);
    g_source_set_ready_time(&wire->source, -1);
    if (wire->unsent->len && !wire->out_tag)
        wire->out_tag = g_source_add_unix_fd(&wire->source, wire->out, G_IO_OUT);
    if (!wire->unsent->len)
        unwatch(wire, &wire->out_tag);
    if (!wire->unsent->len && wire->closing)
        g_source_destroy(&wire->source);
}

void wire_write(Wire *wire, const char *bytes, size_t length) {
    if (!wire->unsent->len)
        g_source_set_ready_time(&wire->source,
                                clock_to_monotonic(clock_now() + clock_until_beat(CLOCK_BEAT, 0)));
    g_string_append_len(wire->unsent, bytes, (gssize)length);
    if (wire->unsent->len >= BLOCK && !wire->out_tag)
        wire_flush(wire);
}

/* No line ends in the first `old` bytes. */
static void deliver(Wire *wire, size_t old) {
    char *start = wire->received->str;
    char *end = start + wire->received->len;
    char *newline = NULL;
    while (wire->by_line && !wire->closing &&
           (newline = memchr(start + old, '\n', end - start - old))) {
        *newline = '\0';
        wire->input(start, newline - start, wire->data);
        start = newline + 1;
        old = 0;
    }
    if (!wire->closing && (!wire->by_line || end - start > LONGEST_LINE)) {
        wire->input(start, end - start, wire->data);
        start = end;
    }
    g_string_erase(wire->received, 0, start - wire->received->str);
}

static void receive(Wire *wire) {
    size_t old = wire->received->len;
    g_string_set_size(wire->received, old + BLOCK);
    ssize_t count = read(wire->in, wire->received->str + old, BLOCK);
    gboolean ended = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
    g_string_truncate(wire->received, old + MAX(count, 0));
    if (count > 0)
        deliver(wire, old);
    if (ended) {
        unwatch(wire, &wire->in_tag);
        wire->input(NULL, 0, wire->data);
    }
}

static gboolean dispatch(GSource *source, GSourceFunc callback G_GNUC_UNUSED,
                         gpointer data G_GNUC_UNUSED) {
    Wire *wire = (Wire *)source;
    if (wire->unsent->len)
        wire_flush(wire);
    if (wire->in_tag && g_source_query_unix_fd(source, wire->in_tag))
        receive(wire);
    return G_SOURCE_CONTINUE;
}

static void finalize(GSource *source) {
    Wire *wire = (Wire *)source;
    close(wire->in);
    if (wire->out >= 0 && wire->out != wire->in)
        close(wire->out);
    g_string_free(wire->received, TRUE);
    g_string_free(wire->unsent, TRUE);
}

Wire *wire_new(int in, int out, gboolean by_line, WireInput input, gpointer data) {
    static GSourceFuncs funcs = {.dispatch = dispatch, .finalize = finalize};
    Wire *wire = (Wire *)g_source_new(&funcs, sizeof(Wire));
    *wire = (Wire){.source = wire->source,
                   .in = in,
                   .out = out,
                   .by_line = by_line,
                   .received = g_string_new(NULL),
                   .unsent = g_string_new(NULL),
                   .input = input,
                   .data = data};
    g_unix_set_fd_nonblocking(in, TRUE, NULL);
    if (out >= 0)
        g_unix_set_fd_nonblocking(out, TRUE, NULL);
    wire->in_tag = g_source_add_unix_fd(&wire->source, in, G_IO_IN);
    g_source_attach(&wire->source, NULL);
    g_source_unref(&wire->source);
    return wire;
}

void wire_close(Wire *wire) {
    wire->closing = TRUE;
    unwatch(wire, &wire->in_tag);
    wire_flush(wire);
}
