/* What the headers of a TCP packet say. */
#pragma once

#include <glib.h>

/* Enough of a packet for segment_parse. */
enum { SEGMENT_HEADERS = 80 };

/* A connection, as one of its nodes sees it. */
typedef struct {
    guint16 peer; /* the other node's number */
    guint16 ipv6;
    guint16 peer_port, own_port;
} Connection;

typedef struct {
    Connection connection;
    guint32 sequence;
    guint32 length; /* in sequence numbers, of which SYN and FIN take one */
    guint8 flags;   /* TH_* */
} Segment;

/* Reads an IP packet that comes from `peer`, or is `leaving` for it. FALSE if it is not TCP. */
gboolean segment_parse(const guint8 *packet, gsize size, guint peer, gboolean leaving,
                       Segment *segment);
