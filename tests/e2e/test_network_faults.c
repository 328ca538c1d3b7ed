/* Partitions and degraded links on real namespaces, with nothing deployed. Cuts are seen here by
 * TCP, apart from the datagrams by which the nemesis probes them. */
#include "common/loop.h"
#include "nemesis/ping.h"
#include "tests/support/rig.h"

static Call *begin_reach(Rig *rig, guint from, guint to, Micros timeout) {
    Node **nodes = (Node **)rig->site->nodes->pdata;
    return node_begin_reach(nodes[from], nodes[to]->address, NODE_PROBE_PORT, timeout);
}

static gboolean finish_reach(Call *call) {
    g_autoptr(json_t) result = call_finish(call, SECONDS(60), NULL);
    g_assert_nonnull(result);
    return json_is_true(json_at(result, "reached"));
}

/* `expected` lists the pairs that cannot connect, by their places from 1: "12 14". */
static void assert_apart(Rig *rig, const char *expected) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GString) apart = g_string_new(NULL);
    guint count = rig->site->nodes->len, next = 0;
    for (guint a = 0; a < count; a++) {
        for (guint b = a + 1; b < count; b++) {
            gboolean cut = strstr(expected, (char[]){(char)('1' + a), (char)('1' + b), 0}) != NULL;
            g_ptr_array_add(calls, begin_reach(rig, a, b, cut ? MILLIS(100) : SECONDS(20)));
        }
    }
    for (guint a = 0; a < count; a++)
        for (guint b = a + 1; b < count; b++)
            if (!finish_reach(calls->pdata[next++]))
                g_string_append_printf(apart, " %u%u", a + 1, b + 1);
    g_assert_cmpstr(g_strchug(apart->str), ==, expected);
}

/* What comes of datagrams from n1 to n2, or back. */
static Echo send_pings(Rig *rig, gboolean back, Ping ping) {
    g_autoptr(GError) error = NULL;
    ping.links = back ? shape_one_way(2, 1) : shape_one_way(1, 2);
    g_autoptr(GArray) echoes = ping_links(rig->nemesis, &ping, &error);
    g_assert_no_error(error);
    return g_array_index(echoes, Echo, echoes->len - 1);
}

static gboolean crosses(Rig *rig, gboolean back, int port) {
    return send_pings(rig, back, (Ping){.count = 3, .port = port, .patience = MILLIS(200)}).heard >
           0;
}

static void test_shapes(void) {
    static const char *const cases[][2] = {
        {"partition: {isolate: [primary, standby]}", "13 14 15 23 24 25"},
        {"partition: {groups: [n1, [n2, n3], control]}", "12 13 15 25 35"},
        {"partition: {between: [primary, control]}", "15"},
        {"partition: {bridge: n3}", "14 15 24 25"},
        {"partition: {ring: all}", "13 14 24 25 35"},
    };
    Rig *rig = rig_start(4, STRV(cases[0][0]));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rig_step(rig, cases[i][0]);
        assert_apart(rig, cases[i][1]);
        rig_step(rig, "heal: all");
    }
    assert_apart(rig, "");
}

static void test_overlap(void) {
    Rig *rig = rig_start(3, STRV("partition: {isolate: n1}"));
    rig_step(rig, "partition: {isolate: n1, name: first}");
    rig_step(rig, "partition: {between: [n2, [n1, n3]], name: second}");
    assert_apart(rig, "12 13 14 23");
    rig_step(rig, "heal: first");
    assert_apart(rig, "12 23");
    rig_step(rig, "heal: partition");
    assert_apart(rig, "");
}

static void test_one_way_and_ports(void) {
    Rig *rig = rig_start(2, STRV("partition: {from: n1, to: n2}"));
    rig_step(rig, "partition: {from: n1, to: n2}");
    g_assert_false(crosses(rig, FALSE, 0));
    g_assert_true(crosses(rig, TRUE, 0));
    rig_step(rig, "heal: all");

    /* Nobody listens, so an open port refuses at once and a cut one keeps silent. */
    rig_step(rig, "partition: {isolate: n1, ports: replication}");
    assert_apart(rig, "");
    g_assert_cmpstr(
        rig_shell(rig, "n2", "timeout 0.3 bash -c '</dev/tcp/10.77.0.1/5432' || echo $?"), ==,
        "124");
    g_assert_cmpstr(
        rig_shell(rig, "n2", "timeout 20 bash -c '</dev/tcp/10.77.0.1/2379' || echo $?"), ==, "1");
}

static void test_reject(void) {
    Rig *rig = rig_start(2, STRV("partition: {isolate: n1, reject: true}"));
    rig_step(rig, "partition: {isolate: n1, reject: true}");
    assert_contains(rig_shell(rig, "n2", "timeout 20 bash -c '</dev/tcp/10.77.0.1/7654' 2>&1 || :"),
                    "refused");
    rig_step(rig, "heal: all");
    assert_apart(rig, "");
}

static void test_flap(void) {
    const char *step = "partition: {isolate: n1, flap: {cut: 300ms, whole: 300ms}}";
    Rig *rig = rig_start(2, STRV(step));
    rig_step(rig, step);
    Micros deadline = clock_now() + SECONDS(60);
    for (int changes = 0; changes < 4;) {
        changes +=
            send_pings(rig, FALSE, (Ping){.count = 1, .patience = MILLIS(50)}).heard != changes % 2;
        g_assert_cmpint(clock_now(), <, deadline);
    }
    rig_step(rig, "heal: all");
    g_assert_cmpint(send_pings(rig, FALSE, (Ping){.count = 500, .patience = SECONDS(5)}).heard, ==,
                    500);
}

/* As on kind. It is FALSE, and the case is skipped, if the kernel has no IPv6. */
static gboolean add_ipv6(Rig *rig) {
    for (guint i = 0; i < rig->site->nodes->len; i++) {
        Node *node = rig->site->nodes->pdata[i];
        g_autofree char *command =
            g_strdup_printf("ip address add fd00::%u/64 dev eth0 nodad", i + 1);
        if (!rig_shell(rig, node->name, command)) {
            g_test_skip("this kernel has no IPv6");
            return FALSE;
        }
        g_autofree char *networks = g_strdup_printf("%s/32 fd00::%u/128", node->address, i + 1);
        g_strfreev(node->networks);
        node->networks = g_strsplit(networks, " ", 0);
    }
    return TRUE;
}

/* Before n2 can send to n1 it must hear n1's answer to a neighbour solicitation. */
static void test_reverse_is_delayed(void) {
    const char *slow = "link: {from: n1, to: n2, delay: 5s}";
    const char *cut = "partition: {between: [n2, control], ports: store}";
    Rig *rig = rig_start(2, STRV(slow, cut));
    if (!add_ipv6(rig))
        return;
    rig_step(rig, slow);
    g_assert_nonnull(rig_shell(rig, "n2", "ip neighbour flush all"));
    rig_step(rig, cut);
    g_assert_true(crosses(rig, TRUE, 0));

    rig_step(rig, "heal: all");
    g_assert_nonnull(rig_shell(rig, "n2", "ip neighbour flush all"));
    rig_step(rig, "partition: {from: n1, to: n2}");
    g_assert_true(crosses(rig, TRUE, 0));
}

/* As on kind, n2 also forwards for a pod. */
static void test_pods_and_ipv6(void) {
    const char *pod_connects = "ip netns exec pod timeout %s bash -c '</dev/tcp/10.77.0.1/7654'";
    g_autofree char *soon = g_strdup_printf(pod_connects, "0.3");
    g_autofree char *at_all = g_strdup_printf(pod_connects, "20");
    Rig *rig = rig_start(2, STRV(NULL));
    if (!add_ipv6(rig))
        return;
    g_assert_nonnull(rig_shell(rig, "n1", "ip route add 10.244.2.0/24 via 10.77.0.2"));
    g_assert_nonnull(rig_shell(rig, "n2",
                               "ip netns add pod;"
                               "ip link add pod0 up type veth peer eth0 netns pod;"
                               "ip address add 10.244.2.1/24 dev pod0; ip -n pod link set eth0 up;"
                               "ip -n pod address add 10.244.2.5/24 dev eth0;"
                               "ip -n pod route add default via 10.244.2.1;"
                               "echo 1 >/proc/sys/net/ipv4/ip_forward"));
    Node *host = site_node(rig->site, "n2");
    g_strfreev(host->networks);
    host->networks = g_strsplit("10.77.0.2/32 fd00::2/128 10.244.2.0/24", " ", 0);
    g_ptr_array_remove_index(rig->site->nodes, 2);
    const char *const *cuts = STRV("partition: {from: n1, to: n2}", "partition: {from: n2, to: n1}",
                                   "partition: {from: n1, to: n2, reject: true}");
    for (int i = 0; cuts[i]; i++) {
        g_assert_nonnull(rig_shell(rig, "n2", at_all));
        g_assert_true(crosses(rig, i == 1, 0));
        rig_step(rig, cuts[i]);
        g_assert_null(rig_shell(rig, "n2", soon));
        g_assert_false(crosses(rig, i == 1, 0));
        rig_step(rig, "heal: all");
    }
    rig_step(rig, "link: {between: [n1, n2], duplicate: 100%}");
    g_assert_nonnull(rig_shell(rig, "n2", at_all));
}

/* The probes must fire when the rules are not what the nemesis believes. */
static void test_probes_notice(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_start(2, STRV("partition: {isolate: n1}", "link: {isolate: n1, delay: 50ms}"));
    g_assert_nonnull(rig_shell(rig, "n2", "iptables -t mangle -I PREROUTING -j ACCEPT"));
    g_assert_false(rig_try(rig, "partition: {isolate: n1}", &error));
    assert_contains(error->message, "did not take effect: n1 -> n2 still carries packets");
    g_clear_error(&error);
    rig_step(rig, "heal: all");
    if (!network_can(rig->nemesis, NET_NETEM)) {
        g_assert_false(rig_try(rig, "link: {from: n1, to: n2, delay: 30s}", &error));
        assert_contains(error->message, "n1 -> n2: datagrams took only");
        g_clear_error(&error);
        rig_step(rig, "heal: all");
    }
    rig_step(rig, "partition: {from: n2, to: n1}");
    g_assert_nonnull(rig_shell(rig, "n1", "iptables -I INPUT -s 10.77.0.2 -j DROP"));
    g_assert_false(rig_try(rig, "heal: all", &error));
    assert_contains(error->message, "did not lift: n2 -> n1 should be open");
}

/* On kind a node outlives its agent, which must leave it as it was. */
static void test_lifts_at_exit(void) {
    g_autoptr(GError) error = NULL;
    g_autofree char *left = g_build_filename(testing_dir(), "rules", NULL);
    const char *script = "PATH=$PATH:/usr/sbin:/sbin; iptables -A INPUT -s 192.0.2.9 -j DROP;"
                         "\"$0\" agent; iptables-save >\"$1\"";
    g_autoptr(GSubprocess) agent = process_spawn(
        &(ProcessSpec){.argv = STRV("unshare", "-rn", "sh", "-c", script, testing_binary(), left)},
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error);
    Node node = {.name = "n1"};
    g_assert_true(agent && node_attach(&node, agent, NULL, NULL, &error));
    g_assert_true(node_do(
        &node, "firewall",
        json_pack("{s:[{s:[s], s:b}]}", "cuts", "networks", "192.0.2.1/32", "reject", FALSE),
        &error));
    const char *during =
        node_exec(&node, &(NodeCommand){.argv = STRV("iptables-save"), .privileged = TRUE},
                  SECONDS(30), NULL);
    assert_contains(during, "-A PGLAB-IN -s 192.0.2.1/32 -j DROP");
    g_test_queue_free((char *)during);
    node_detach(&node);
    g_autofree char *after = file_read_text(left, 1 << 20, &error);
    assert_contains(after, "192.0.2.9");
    g_assert_null(strstr(after, "PGLAB"));
}

static Rig *start_degraded(const char *options) {
    g_autofree char *step = g_strdup_printf("link: {from: n1, to: n2, name: x, %s}", options);
    Rig *rig = rig_start(2, STRV(step));
    rig_step(rig, step);
    g_assert_cmpstr(rig_last(rig, "fault_apply", "method"), !=, NULL);
    return rig;
}

/* A busy machine only adds time, so the best sample counts. A short one fits in a quiet moment. */
static Micros median_delay(Rig *rig, gboolean back, Micros enough) {
    Micros best = G_MAXINT64;
    for (Micros deadline = clock_now() + SECONDS(60); best > enough && clock_now() < deadline;)
        best = MIN(best, send_pings(rig, back, (Ping){.count = 9, .patience = SECONDS(5)}).median);
    g_test_message("median %.2f ms", (double)best / 1e3);
    return best;
}

static void assert_delay(Rig *rig, Micros expected) {
    Micros median = median_delay(rig, FALSE, expected * 11 / 10);
    g_assert_cmpint(median, >=, expected * 9 / 10);
    g_assert_cmpint(median, <=, expected * 11 / 10);
}

static void test_delay(void) {
    Rig *rig = start_degraded("delay: 50ms");
    assert_delay(rig, MILLIS(50));
    g_assert_cmpint(median_delay(rig, TRUE, MILLIS(10)), <=, MILLIS(10));
    rig_step(rig, "link: {between: [n1, n2], delay: 30ms}");
    assert_delay(rig, MILLIS(80));
    rig_step(rig, "heal: x");
    assert_delay(rig, MILLIS(30));
    rig_step(rig, "heal: all");
    g_assert_cmpint(median_delay(rig, FALSE, MILLIS(10)), <=, MILLIS(10));
}

/* 8,000 datagrams put three points beyond six standard deviations. Each burst fits any socket. */
static void test_loss(void) {
    Rig *rig = start_degraded("loss: 20%");
    int heard = 0;
    for (int i = 0; i < 40; i++) {
        Ping burst = {.count = 200, .bytes = 32, .patience = MILLIS(10)};
        int now = send_pings(rig, FALSE, burst).heard;
        /* A stalled machine makes a burst late rather than lost. */
        burst.patience = SECONDS(1);
        heard += now >= 130 ? now : send_pings(rig, FALSE, burst).heard;
    }
    g_test_message("loss %.2f%%", 100 - heard / 80.0);
    g_assert_cmpfloat_with_epsilon(100 - heard / 80.0, 20, 3);
    rig_step(rig, "heal: all");
}

/* A sample in which the machine was not too busy to deliver one datagram within `quickest`. */
static Echo ping_promptly(Rig *rig, Micros quickest) {
    Echo echo = {.least = quickest};
    for (int i = 0; i < 20 && echo.least >= quickest; i++)
        echo = send_pings(rig, FALSE, (Ping){.count = 200, .patience = SECONDS(5)});
    g_assert_cmpint(echo.least, <, quickest);
    return echo;
}

static void test_jitter_and_reorder(void) {
    Rig *rig = start_degraded("delay: 40ms, jitter: 20ms");
    Echo echo = ping_promptly(rig, MILLIS(30));
    g_assert_cmpint(echo.least, >=, MILLIS(19));

    g_assert_cmpint(echo.most, >, MILLIS(50));
    rig_step(rig, "heal: all");
    rig_step(rig, "link: {from: n1, to: n2, delay: 100ms, reorder: 25%}");
    echo = ping_promptly(rig, MILLIS(50));
    g_assert_cmpint(echo.median, >=, MILLIS(99));
    g_assert_cmpint(echo.overtaken, >, 50);
    rig_step(rig, "heal: all");
}

static void test_duplicate(void) {
    Rig *rig = start_degraded("duplicate: 50%");
    Echo echo = send_pings(rig, FALSE, (Ping){.count = 200, .patience = SECONDS(5)});
    g_assert_cmpint(echo.heard, ==, 200);
    g_assert_cmpfloat_with_epsilon(echo.duplicated, 100, 45);
    assert_apart(rig, "");
    rig_step(rig, "heal: all");
}

static void test_rate(void) {
    Rig *rig = start_degraded("rate: 1mbit");
    Echo echo = send_pings(rig, FALSE, (Ping){.count = 50, .bytes = 1208, .patience = SECONDS(20)});
    g_test_message("half a megabit took %.1f ms", (double)echo.span / 1e3);
    g_assert_cmpint(echo.heard, ==, 50);
    g_assert_cmpint(echo.span, >=, MILLIS(480));
    rig_step(rig, "partition: {isolate: n1}");
    rig_step(rig, "heal: x");
    assert_contains(rig_last(rig, "fault_probe", "detail"), "not measured");
    g_assert_true(json_is_null(json_at(rig_last_event(rig, "fault_probe"), "ok")));
    assert_apart(rig, "12 13");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/partition/shapes", test_shapes);
    g_test_add_func("/partition/overlap", test_overlap);
    g_test_add_func("/partition/one-way-and-ports", test_one_way_and_ports);
    g_test_add_func("/partition/reject", test_reject);
    g_test_add_func("/partition/flap", test_flap);
    g_test_add_func("/partition/pods-and-ipv6", test_pods_and_ipv6);
    g_test_add_func("/partition/reverse-is-delayed", test_reverse_is_delayed);
    g_test_add_func("/partition/probes-notice", test_probes_notice);
    g_test_add_func("/partition/lifts-at-exit", test_lifts_at_exit);
    g_test_add_func("/link/delay", test_delay);
    g_test_add_func("/link/loss", test_loss);
    g_test_add_func("/link/jitter-and-reorder", test_jitter_and_reorder);
    g_test_add_func("/link/duplicate", test_duplicate);
    g_test_add_func("/link/rate", test_rate);
    g_test_add_data_func(
        "/ordinary-user",
        STRV("/partition/overlap", "/partition/reject", "/link/delay", "/link/duplicate"),
        rig_repeat_unprivileged);
    return g_test_run();
}
