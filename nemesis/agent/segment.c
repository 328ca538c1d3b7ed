#include "nemesis/agent/segment.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

gboolean segment_parse(const guint8 *packet, gsize size, guint peer, gboolean leaving,
                       Segment *segment) {
    union {
        struct ip v4;
        struct ip6_hdr v6;
    } ip;
    struct tcphdr tcp;
    if (size < sizeof ip)
        return FALSE;
    memcpy(&ip, packet, sizeof ip);
    gboolean ipv6 = ip.v4.ip_v == 6;
    gsize start = ipv6 ? sizeof ip.v6 : 4 * (gsize)ip.v4.ip_hl;
    gsize end = ipv6 ? start + ntohs(ip.v6.ip6_plen) : ntohs(ip.v4.ip_len);
    if ((ipv6 ? ip.v6.ip6_nxt : ip.v4.ip_p) != IPPROTO_TCP || size < start + sizeof tcp)
        return FALSE;
    memcpy(&tcp, packet + start, sizeof tcp);
    start += 4 * (gsize)tcp.th_off;
    guint16 from = ntohs(tcp.th_sport), to = ntohs(tcp.th_dport);
    *segment = (Segment){
        .connection = {(guint16)peer, (guint16)ipv6, leaving ? to : from, leaving ? from : to},
        .sequence = ntohl(tcp.th_seq),
        .length = (guint32)(end - start) + tcp.syn + tcp.fin,
        .flags = tcp.th_flags};
    return end >= start;
}
