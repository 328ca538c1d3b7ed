#include "nemesis/link_probe.h"

#include <math.h>

enum { TRIES = 8, SMALL_BYTES = 70, BURST_BYTES = 1200, BURST_MOST = 40 };

#define SLACK MILLIS(10)

/* Four standard deviations. Seven expected and none seen has a chance of one in a thousand. */
static double margin(int count, double chance) {
    return chance > 0 && chance < 1 ? 4 * sqrt(count * chance * (1 - chance)) + 1 : 0;
}

static gboolean too_few(int seen, int count, double chance) {
    return seen < count * chance - margin(count, chance) || (!seen && count * chance >= 7);
}

static gboolean too_many(int seen, int count, double chance) {
    return seen > count * chance + margin(count, chance);
}

static gboolean judge_times(const Echo *echo, const Impairment *due, const Impairment *lifted,
                            GError **error) {
    Micros soonest = due->reorder > 0 ? echo->most : echo->least;
    if (soonest < due->delay - due->jitter - MILLIS(1))
        return error_set(error, ERROR_FAILED, "datagrams took only %.1f ms", (double)soonest / 1e3);
    if (echo->heard >= 20 && !due->rate && echo->most - echo->least < due->jitter / 2)
        return error_set(error, ERROR_FAILED, "their times did not vary");
    if (lifted && lifted->delay && !due->rate &&
        echo->least > due->delay + due->jitter + MAX(lifted->delay / 2, SLACK))
        return error_set(error, ERROR_FAILED, "datagrams still take %.1f ms",
                         (double)echo->least / 1e3);
    return TRUE;
}

gboolean link_judge(const Echo *echo, const Impairment *due, const Impairment *lifted,
                    GError **error) {
    int lost = echo->sent - echo->heard;
    /* Behind a limited rate they may still be queued. */
    if (too_few(lost, echo->sent, due->loss) ||
        (!due->rate && too_many(lost, echo->sent, due->loss)))
        return error_set(error, ERROR_FAILED, "%d of %d datagrams were lost", lost, echo->sent);
    if (too_few(echo->duplicated, echo->heard - 1, due->duplicate) ||
        too_many(echo->duplicated, echo->heard, due->duplicate))
        return error_set(error, ERROR_FAILED, "%d of %d datagrams came twice", echo->duplicated,
                         echo->heard);
    if (!echo->overtaken && echo->heard * MIN(due->reorder, 1 - due->reorder) >= 7)
        return error_set(error, ERROR_FAILED, "no datagram was overtaken");
    return !echo->heard || judge_times(echo, due, lifted, error);
}

static gboolean judge_burst(const Echo *echo, const Impairment *due, const Impairment *lifted,
                            GError **error) {
    gint64 bytes = (gint64)MAX(echo->heard - 1, 0) * BURST_BYTES;
    gboolean fast = due->reorder == 0 && echo->span < impairment_transmit_time(due, bytes) * 8 / 10;
    gboolean slow = lifted && !due->rate &&
                    echo->span - due->delay - due->jitter >
                        MAX(impairment_transmit_time(lifted, bytes) / 2, SLACK);
    return !(fast || slow) || error_set(error, ERROR_FAILED, "%d bytes took %.1f ms", (int)bytes,
                                        (double)echo->span / 1e3);
}

typedef gboolean (*EchoTest)(const Echo *echo, const Impairment *due, const Impairment *lifted,
                             GError **error);

/* The fault's links that no partition hides, and how long the slowest may take. */
static void choose_links(const Fault *fault, Ping *ping) {
    guint nodes = fault->deployment->site->nodes->len;
    gint64 bytes = (gint64)ping->count * MAX(ping->bytes, SMALL_BYTES);
    for (guint from = 0; from < nodes; from++) {
        for (guint to = 0; to < nodes; to++) {
            LinkState state = network_link_state(fault->nemesis, from, to, 0, fault->net->pod);
            const Impairment *due = &state.impairment;
            if (!links_has(&fault->net->links, from, to) || state.cut || state.flapping)
                continue;
            ping->links.from[from] |= 1U << to;
            ping->patience = MAX(ping->patience,
                                 due->delay + due->jitter + impairment_transmit_time(due, bytes));
        }
    }
}

static gboolean judge_all(Fault *fault, const GArray *echoes, EchoTest judge, gboolean applied,
                          GError **error) {
    for (guint i = 0; i < echoes->len; i++) {
        const Echo *echo = &g_array_index(echoes, Echo, i);
        LinkState state = network_link_state(fault->nemesis, echo->from, echo->to, 0, echo->pod);
        g_autofree char *link = echo_link_name(fault->nemesis, echo);
        if (!judge(echo, &state.impairment, applied ? NULL : &fault->net->impairment, error))
            return error_context(error, "%s", link);
    }
    return TRUE;
}

/* Chance or a busy machine can spoil a sample, so a few are taken before giving up. */
static GArray *measure(Fault *fault, Ping ping, EchoTest judge, gboolean applied, GError **error) {
    choose_links(fault, &ping);
    ping.pod = fault->net->pod_host ? fault->net : NULL;
    for (int try = 1; try <= TRIES; try++) {
        ping.patience += MILLIS(50) * try;
        g_autoptr(GArray) echoes = ping_links(fault->nemesis, &ping, error);
        if (!echoes || judge_all(fault, echoes, judge, applied, try == TRIES ? error : NULL))
            return g_steal_pointer(&echoes);
    }
    return NULL;
}

/* Enough to see the rarest of its events about ten times. */
static int sample_size(const Impairment *own) {
    double chances[] = {own->loss, own->duplicate, own->reorder}, size = 20;
    for (size_t i = 0; i < G_N_ELEMENTS(chances); i++)
        if (chances[i] > 0)
            size = MAX(size, CLAMP(10 / chances[i], 200, 2000));
    return (int)size;
}

static Echo total(const GArray *echoes) {
    Echo sum = {0};
    for (guint i = 0; i < echoes->len; i++) {
        const Echo *echo = &g_array_index(echoes, Echo, i);
        sum.sent += echo->sent;
        sum.heard += echo->heard;
        sum.duplicated += echo->duplicated;
        sum.overtaken += echo->overtaken;
        sum.median += echo->median * echo->heard;
        sum.span += echo->span;
    }
    sum.median /= MAX(sum.heard, 1);
    return sum;
}

gboolean link_probe(Fault *fault, gboolean applied, GString *seen, GError **error) {
    const Impairment *own = &fault->net->impairment;
    if (!applied && fault->net->pod_host && !ping_finds_pod(fault->net))
        return fault_unmeasured(fault, seen, "not measured: the pod is gone");
    g_autoptr(GArray) echoes =
        measure(fault, (Ping){.count = sample_size(own)}, link_judge, applied, error);
    if (!echoes)
        return FALSE;
    if (!echoes->len)
        return fault_unmeasured(fault, seen, "not measured: other faults cut these links");
    Echo sum = total(echoes);
    g_string_printf(seen, "of %d datagrams %d lost, %d duplicated, %d overtaken; median %.1f ms",
                    sum.sent, sum.sent - sum.heard, sum.duplicated, sum.overtaken,
                    (double)sum.median / 1e3);
    if (!own->rate)
        return TRUE;
    /* About a quarter of a second's worth. */
    Ping burst = {.count = (int)CLAMP(own->rate / 32 / BURST_BYTES, 3, BURST_MOST),
                  .bytes = BURST_BYTES};
    g_autoptr(GArray) bursts = measure(fault, burst, judge_burst, applied, error);
    if (bursts && (sum = total(bursts)).span)
        g_string_append_printf(seen, "; a burst came at %.0f kbit/s",
                               8e3 * BURST_BYTES * sum.heard / (double)sum.span);
    return bursts != NULL;
}
