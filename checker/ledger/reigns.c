#include "checker/ledger/reigns.h"

/* Without timelines, only a silence tells one reign of a server from its next. */
#define LONGEST_SILENCE SECONDS(10)
#define LONGEST_PAUSE MILLIS(2500)

/* A reply that takes longer was held up, and says little about when its write was acknowledged. */
#define PROMPT_REPLY MILLIS(250)

static inline gboolean absorb(Reign *reign, const Reign *other, gboolean at_pauses) {
    if (reign->server != other->server || reign->timeline != other->timeline)
        return FALSE;
    Micros silence = MAX(other->first_ack - reign->last_ack, reign->first_ack - other->last_ack);
    if (reign->timeline ? at_pauses && silence > LONGEST_PAUSE : silence > LONGEST_SILENCE)
        return FALSE;
    reign->acks += other->acks;
    reign->last_ack = MAX(reign->last_ack, other->last_ack);
    if (other->first_ack < reign->first_ack) {
        reign->first_ack = other->first_ack;
        reign->first_client = other->first_client;
        reign->first_seq = other->first_seq;
    }
    if (other->last_call > reign->last_call) {
        reign->last_call = other->last_call;
        reign->last_client = other->last_client;
        reign->last_seq = other->last_seq;
    }
    return TRUE;
}

static int by_first_ack(gconstpointer a, gconstpointer b) {
    return ORDER(((const Reign *)a)->first_ack, ((const Reign *)b)->first_ack);
}

static int by_acker(gconstpointer left, gconstpointer right) {
    const Reign *a = left, *b = right;
    if (a->server != b->server)
        return ORDER(a->server, b->server);
    return a->timeline != b->timeline ? ORDER(a->timeline, b->timeline) : by_first_ack(a, b);
}

/* Each client's acks come in order of time, so they make few pieces. */
static GArray *gather_pieces(const Ledger *ledger, gboolean at_pauses) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Reign));
    g_autofree guint *latest = g_new0(guint, ledger->servers.count + 1); /* an index plus one */
    for (guint i = 0; i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        ARRAY_EACH(const Write, write, client->writes) {
            if (!write_is_clean_ack(write) || write->server == NAME_NONE)
                continue;
            Reign one = {.server = write->server,
                         .timeline = write->timeline,
                         .acks = 1,
                         .first_ack = write->replied,
                         .last_ack = write->replied,
                         .last_call = write->called,
                         .first_client = client,
                         .last_client = client,
                         .first_seq = write->seq,
                         .last_seq = write->seq};
            guint *piece = &latest[write->server];
            if (!*piece || !absorb(&g_array_index(pieces, Reign, *piece - 1), &one, at_pauses)) {
                Reign added = one;
                *piece = g_array_append_val(pieces, added)->len;
            }
        }
    }
    return pieces;
}

static GArray *gather(const Ledger *ledger, gboolean at_pauses) {
    g_autoptr(GArray) pieces = gather_pieces(ledger, at_pauses);
    g_array_sort(pieces, by_acker);
    GArray *reigns = g_array_new(FALSE, FALSE, sizeof(Reign));
    ARRAY_EACH(Reign, piece, pieces) {
        if (!reigns->len ||
            !absorb(&g_array_index(reigns, Reign, reigns->len - 1), piece, at_pauses))
            g_array_append_vals(reigns, piece, 1);
    }
    g_array_sort(reigns, by_first_ack);
    return reigns;
}

GArray *reigns_from_ledger(const Ledger *ledger) {
    return gather(ledger, FALSE);
}

GArray *reigns_between_pauses(const Ledger *ledger) {
    return gather(ledger, TRUE);
}

Micros reign_until(const Reign *reign) {
    Micros end =
        reign->last_ack - reign->last_call > PROMPT_REPLY ? reign->last_call : reign->last_ack;
    return MAX(end, reign->first_ack);
}

gboolean reigns_overlap(const Reign *a, const Reign *b, Micros resolution) {
    /* An ack that names no timeline may belong to any reign of its server. */
    if (a->server == b->server && (!a->timeline || !b->timeline))
        return FALSE;
    return a->last_call - b->first_ack >= resolution && b->last_call - a->first_ack >= resolution;
}
