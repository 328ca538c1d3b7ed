/* The model of TCP's retransmissions, with numbers for packets and a script for the net. */
#include <netinet/tcp.h>

#include "nemesis/agent/retransmit.h"
#include "nemesis/agent/rules.h"
#include "site/time/backoff.h"

#define START SECONDS(1000)
#define DROPPED (-1)

static struct {
    Retransmitter *model;
    Micros now;
    gboolean cut, full;
    Micros flap_cut, flap_period;
    int losses; /* of the next draws */
    double loss;
    int sent, wake_ups;
    Micros fate[20000]; /* by packet: when it passed, or DROPPED */
} net;

static gboolean is_cut(const Connection *connection G_GNUC_UNUSED, Micros time) {
    return net.cut && (!net.flap_period || (time - START) % net.flap_period < net.flap_cut);
}

static gboolean loses(const Connection *connection G_GNUC_UNUSED) {
    return net.losses-- > 0 || g_test_rand_double() < net.loss;
}

static gboolean is_full(const Connection *connection G_GNUC_UNUSED) {
    return net.full;
}

static Micros round_trip(const Connection *connection G_GNUC_UNUSED) {
    return 0;
}

static void verdict(gpointer packet, gboolean passes) {
    if (!packet)
        return;
    g_assert_cmpint(net.fate[GPOINTER_TO_INT(packet)], ==, 0);
    net.fate[GPOINTER_TO_INT(packet)] = passes ? net.now : DROPPED;
}

static void begin(gboolean cut) {
    g_clear_pointer(&net.model, retransmit_free);
    memset(&net, 0, sizeof net);
    net.model = retransmit_new(&(RetransmitLinks){is_cut, loses, is_full, round_trip, verdict});
    net.now = START;
    net.cut = cut;
}

static void wait_until(double seconds) {
    Micros end = START + SECONDS(seconds);
    for (Micros due; (due = retransmit_run(net.model, net.now)) && due <= end; net.wake_ups++)
        net.now = due;
    net.now = end;
}

static void set_cut(double seconds, gboolean cut) {
    wait_until(seconds);
    net.cut = cut;
    retransmit_cuts_changed(net.model, net.now);
}

static int arrive_at(int port, guint8 flags, guint32 sequence, guint32 length) {
    Segment segment = {{.own_port = (guint16)port}, sequence, length, flags};
    retransmit_arriving(net.model, &segment, GINT_TO_POINTER(++net.sent), net.now);
    return net.sent;
}

static int arrive(guint8 flags, guint32 sequence, guint32 length) {
    return arrive_at(0, flags, sequence, length);
}

static int leave(guint32 sequence) {
    Segment segment = {.sequence = sequence, .length = 1, .flags = TH_ACK};
    retransmit_leaving(net.model, &segment, GINT_TO_POINTER(++net.sent), net.now);
    return net.sent;
}

/* The kernel's coarse timers fire up to an eighth late, so the sum of them does. */
static void assert_passed(int packet, double seconds) {
    double passed = IN_SECONDS(net.fate[packet] - START);
    g_assert_cmpfloat(passed, >=, seconds);
    g_assert_cmpfloat(passed, <=, seconds * 1.2 + 0.02);
}

static void test_backoff(void) {
    static const double cases[][2] = {{0.1, 0.2}, {0.3, 0.4}, {1, 1.6},    {5, 6.4},
                                      {9, 12.8},  {35, 51.2}, {70, 102.4}, {260, 324.8}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin(TRUE);
        int data = arrive(TH_ACK, G_MAXUINT32, 10);
        set_cut(cases[i][0], FALSE);
        int again = arrive(TH_ACK, G_MAXUINT32, 10);
        int ack = arrive(TH_ACK, 9, 0);
        wait_until(1000);
        assert_passed(data, cases[i][1]);
        assert_passed(ack, cases[i][0]);
        g_assert_cmpint(net.fate[again], ==, DROPPED);
        g_assert_cmpint(net.wake_ups, ==, 1);
        g_assert_true(retransmit_is_idle(net.model));
    }
}

static void test_new_data_waits(void) {
    begin(TRUE);
    arrive(TH_ACK, 0, 10);
    set_cut(9, FALSE);
    int later = arrive(TH_ACK, 10, 10);
    wait_until(100);
    assert_passed(later, 12.8);
}

/* What is first lost at 10 s comes again at 36 s, unless the backoff has run since the cut. */
static void test_delayed_ack(void) {
    static const struct {
        double cut_at;
        gboolean answered;
        double passes;
    } cases[] = {{0.02, FALSE, 51.2}, {0.02, TRUE, 35.6}, {0.06, FALSE, 35.6}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin(FALSE);
        retransmit_expect_cut(net.model);
        arrive(TH_ACK, 0, 10);
        if (cases[i].answered)
            arrive(TH_ACK, 10, 0);
        set_cut(cases[i].cut_at, TRUE);
        wait_until(10);
        int later = arrive(TH_ACK, 10, 10);
        set_cut(30, FALSE);
        wait_until(1000);
        assert_passed(later, cases[i].passes);
        g_assert_true(retransmit_is_idle(net.model));
    }
}

static void test_cut_again(void) {
    begin(TRUE);
    int data = arrive(TH_ACK, 0, 10);
    set_cut(9, FALSE);
    set_cut(11, TRUE);
    set_cut(18, FALSE);
    wait_until(100);
    assert_passed(data, 25.6);
}

static void test_flapping(void) {
    begin(TRUE);
    net.flap_cut = SECONDS(10);
    net.flap_period = SECONDS(12);
    int data = arrive(TH_ACK, 0, 10);
    wait_until(1000);
    Backoff backoff = backoff_for_data(START, 0);
    while (is_cut(NULL, backoff.at))
        backoff_advance(&backoff);
    g_assert_cmpint(backoff.at, >, START + SECONDS(25));
    g_assert_cmpint(net.fate[data], ==, backoff.at < START + SECONDS(924) ? backoff.at : DROPPED);
}

static void test_loss(void) {
    begin(FALSE);
    net.losses = 3;
    int alone = arrive(TH_ACK, 0, 10);
    wait_until(10);
    assert_passed(alone, 0.8);

    begin(FALSE);
    net.losses = 1;
    int overtaken = arrive(TH_ACK, 0, 10);
    wait_until(0.05);
    assert_passed(arrive(TH_ACK, 10, 10), 0.05);
    wait_until(10);
    assert_passed(overtaken, 0.052);
}

static void test_replies(void) {
    begin(TRUE);
    int older = arrive(TH_ACK, 0, 0), ack = arrive(TH_ACK, 0, 0);
    int refusal = arrive_at(1, TH_RST | TH_ACK, 0, 0);
    int data = arrive_at(2, TH_ACK, 5, 1), abort = arrive_at(2, TH_RST | TH_ACK, 6, 0);
    set_cut(0.9, FALSE);
    wait_until(10);
    assert_passed(ack, 1.6);
    assert_passed(refusal, 1);
    g_assert_cmpint(net.fate[older], ==, DROPPED);
    g_assert_cmpint(net.fate[data], ==, DROPPED);
    g_assert_cmpint(net.fate[abort], ==, DROPPED);
}

static void test_one_way(void) {
    begin(TRUE);
    assert_passed(leave(0), 0);
    arrive(TH_ACK, 0, 0);
    wait_until(0.1);
    assert_passed(leave(1), 0.1);
    wait_until(1);
    int stopped = leave(2);
    set_cut(9, FALSE);
    wait_until(100);
    assert_passed(stopped, 12.8);
    g_assert_true(retransmit_is_idle(net.model));
}

static void test_closed_sender_gives_up(void) {
    begin(TRUE);
    int last = arrive(TH_ACK | TH_FIN, 0, 10);
    set_cut(150, FALSE);
    int again = arrive(TH_ACK | TH_FIN, 0, 10);
    g_assert_cmpint(net.fate[last], ==, DROPPED);
    g_assert_cmpint(net.fate[again], ==, DROPPED);
    assert_passed(arrive(TH_SYN, 77, 1), 150);
}

static void test_full_listener(void) {
    begin(FALSE);
    net.full = TRUE;
    int syn = arrive(TH_SYN, 0, 1);
    assert_passed(arrive_at(1, TH_ACK, 0, 1), 0);
    wait_until(45);
    net.full = FALSE;
    wait_until(100);
    assert_passed(syn, 63);
}

static void test_abandoned_syns(void) {
    enum { SYNS = 10000 };
    begin(TRUE);
    for (int i = 0; i < SYNS; i++) {
        wait_until(i * 0.03);
        arrive_at(i, TH_SYN, 0, 1);
    }
    int held = 0;
    for (int i = 1; i <= SYNS; i++)
        held += !net.fate[i];
    g_assert_cmpint(held, <, SYNS / 2);
    set_cut(300, FALSE);
    wait_until(500);
    assert_passed(SYNS, 300.9);
    g_assert_cmpint(net.wake_ups, <, SYNS / 20);
    g_assert_true(retransmit_is_idle(net.model));
}

/* Whatever the link does, each packet gets one verdict, nothing arrives in a cut, and no byte is
 * lost on a connection that lives. */
static void test_nothing_is_lost(void) {
    enum { PORTS = 3, STEPS = 300 };
    for (int round = 0; round < 200; round++) {
        guint32 next[PORTS] = {0, G_MAXINT32 - 20, G_MAXUINT32 - 20};
        gboolean matters[STEPS + 1] = {0}, leaves[STEPS + 1] = {0};
        begin(FALSE);
        net.loss = g_test_rand_double_range(0, 0.2);
        for (int step = 0; step < STEPS; step++) {
            int port = g_test_rand_int_range(0, PORTS), action = g_test_rand_int_range(0, 12);
            double time = IN_SECONDS(net.now - START) + g_test_rand_double_range(0.001, 0.2);
            Micros before = net.now;
            wait_until(time);
            for (int i = 1; net.cut && i <= net.sent; i++)
                g_assert_true(leaves[i] || net.fate[i] <= before);
            if (action == 0)
                set_cut(time, !net.cut);
            else if (action < 3)
                arrive_at(port, TH_ACK, next[port] - 1, (guint32)action - 1);
            else if (action == 3)
                leaves[leave((guint32)step)] = TRUE;
            else
                matters[arrive_at(port, TH_ACK, next[port]++, 1)] = TRUE;
        }
        net.loss = 0;
        set_cut(100, FALSE);
        wait_until(500);
        for (int i = 1; i <= net.sent; i++)
            g_assert_true(matters[i] || leaves[i] ? net.fate[i] > 0 : net.fate[i] != 0);
    }
}

static void test_parse(void) {
    static const guint8 packet[] = {0x45, 0, 0, 57, [9] = 6,     [20] = 1,        0,       0, 80,
                                    0,    0, 1, 2,  [32] = 0x80, TH_FIN | TH_ACK, [39] = 0};
    Segment segment;
    g_assert_false(segment_parse(packet, sizeof packet - 1, 3, FALSE, &segment));
    g_assert_true(segment_parse(packet, sizeof packet, 3, TRUE, &segment));
    g_assert_cmpint(segment.connection.own_port, ==, 256);
    g_assert_cmpint(segment.sequence, ==, 258);
    g_assert_cmpint(segment.length, ==, 6);

    g_autoptr(json_t) cuts =
        json_loads("[{\"peer\": 3, \"ports\": [80]}, {\"peer\": 4, \"reject\": true}]", 0, NULL);
    g_assert_true(rules_drop(cuts, &segment.connection, 0));
    g_assert_false(rules_drop(cuts, &(Connection){.peer = 3, .own_port = 81}, 0));
    g_assert_false(rules_drop(cuts, &(Connection){.peer = 4, .own_port = 80}, 0));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/retransmit/backoff", test_backoff);
    g_test_add_func("/retransmit/new-data-waits", test_new_data_waits);
    g_test_add_func("/retransmit/delayed-ack", test_delayed_ack);
    g_test_add_func("/retransmit/cut-again", test_cut_again);
    g_test_add_func("/retransmit/flapping", test_flapping);
    g_test_add_func("/retransmit/loss", test_loss);
    g_test_add_func("/retransmit/replies", test_replies);
    g_test_add_func("/retransmit/one-way", test_one_way);
    g_test_add_func("/retransmit/closed-sender-gives-up", test_closed_sender_gives_up);
    g_test_add_func("/retransmit/full-listener", test_full_listener);
    g_test_add_func("/retransmit/abandoned-syns", test_abandoned_syns);
    g_test_add_func("/retransmit/nothing-is-lost", test_nothing_is_lost);
    g_test_add_func("/retransmit/parse", test_parse);
    return g_test_run();
}
