/* The parts of the nemesis that are pure functions. */
#include "nemesis/agent/rules.h"
#include "nemesis/link_probe.h"
#include "nemesis/processes.h"
#include "tests/support/testing.h"

static void assert_symmetric(const Links *links) {
    for (guint a = 0; a < SHAPE_MAX_NODES; a++) {
        g_assert_false(links_has(links, a, a));
        for (guint b = 0; b < SHAPE_MAX_NODES; b++)
            g_assert_cmpint(links_has(links, a, b), ==, links_has(links, b, a));
    }
}

static void test_ring_and_halves(void) {
    guint order[SHAPE_MAX_NODES];
    for (guint i = 0; i < SHAPE_MAX_NODES; i++)
        order[i] = i * 5 % SHAPE_MAX_NODES;
    for (guint count = 4; count <= SHAPE_MAX_NODES; count++) {
        Links ring = shape_ring(order, count), halves = shape_halves(order, count);
        assert_symmetric(&ring);
        assert_symmetric(&halves);
        g_assert_cmpuint(links_count(&halves), ==, 2 * (count / 2) * (count - count / 2));
        for (guint i = 0; i < count; i++) {
            guint sees = count - (guint)__builtin_popcount(ring.from[order[i]]);
            g_assert_cmpuint(sees, >, count / 2);
            g_assert_cmpuint(sees, <, MIN(count, count / 2 + 3));
            for (guint k = 0; k < i; k++)
                g_assert_cmpuint(ring.from[order[i]], !=, ring.from[order[k]]);
        }
    }
}

static void test_groups(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        NodeSet groups[4] = {0}; /* the last is of the nodes in no group */
        int group_of[SHAPE_MAX_NODES];
        for (guint i = 0; i < SHAPE_MAX_NODES; i++) {
            group_of[i] = g_rand_int_range(random, 0, 4);
            groups[group_of[i]] |= 1U << i;
        }
        Links both = shape_groups(groups, 3), one = shape_one_way(groups[0], groups[1]);
        for (guint a = 0; a < SHAPE_MAX_NODES; a++) {
            for (guint b = 0; b < SHAPE_MAX_NODES; b++) {
                int from = group_of[a], to = group_of[b];
                g_assert_cmpint(links_has(&both, a, b), ==, from != to && from < 3 && to < 3);
                g_assert_cmpint(links_has(&one, a, b), ==, from == 0 && to == 1);
            }
        }
    }
}

static void test_flapping(void) {
    g_autoptr(json_t) wanted =
        json_loads("{\"cuts\": [{\"networks\": [\"10.0.0.1/32\", \"fd00::1/128\"],"
                   "\"flap_start\": 1000, \"flap_cut\": 30, \"flap_whole\": 70}]}",
                   0, NULL);
    static const int cases[][3] = {{1000, TRUE, 1030},  {1029, TRUE, 1030}, {1030, FALSE, 1100},
                                   {1099, FALSE, 1100}, {1100, TRUE, 1130}, {9950, FALSE, 10000}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = rules_text(wanted, RULES_REPLACE, TRUE, cases[i][0]);
        g_assert_cmpint(strstr(text, "-s fd00::1/128 -j DROP") != NULL, ==, cases[i][1]);
        g_assert_null(strstr(text, "10.0.0.1"));
        g_assert_cmpint(rules_next_change(wanted, cases[i][0]), ==, cases[i][2]);
    }
}

static void test_pod_rules(void) {
    g_autoptr(json_t) networks = json_pack("[ss]", "10.0.0.1/32", "fd00::1/128");
    g_autoptr(json_t) wanted = json_object();
    json_put(wanted, "cuts", json_pack("[{sO ss}]", "networks", networks, "from_pod", "10.9.0.5"));
    json_put(wanted, "nfqueue",
             json_pack("[{sO ss si}]", "networks", networks, "to_pod", "10.9.0.5", "peer", 11));
    g_autofree char *ipv4 = rules_text(wanted, RULES_REPLACE, FALSE, 0);
    g_autofree char *ipv6 = rules_text(wanted, RULES_REPLACE, TRUE, 0);
    assert_contains(ipv4, "-A PGLAB-OUT -s 10.9.0.5 -d 10.0.0.1/32 -j DROP");
    assert_contains(ipv4, "-A PGLAB-OUT -d 10.9.0.5 -s 10.0.0.1/32 -j NFQUEUE");
    g_assert_null(strstr(ipv4, "-A PGLAB-IN"));
    g_assert_null(strstr(ipv6, "fd00::1"));
}

static void test_process_kinds(void) {
    static const struct {
        const char *command;
        guint kinds;
    } cases[] = {
        {"/usr/lib/postgresql/15/bin/postgres -D /run/patroni/data --port=5432",
         PROCESS_POSTMASTER},
        {"/home/my tools/bin/postgres -D /data", PROCESS_POSTMASTER},
        {"postgres", PROCESS_POSTMASTER},
        {"postgres: walsender replicator 10.77.0.2(4711) streaming 0/3000148", PROCESS_WALSENDER},
        {"postgres: patroni: walreceiver streaming 0/3000148", PROCESS_WALRECEIVER},
        {"postgres: lab: startup recovering 000000010000000000000003", PROCESS_STARTUP},
        {"postgres: lab: background writer", PROCESS_BGWRITER},
        {"postgres: lab: autovacuum launcher", PROCESS_AUTOVACUUM},
        {"/usr/bin/pgbackrest --config=/tmp/c server", PROCESS_REPOSITORY},
        {"/usr/bin/pgbackrest --stanza=server archive-push pg_wal/1", PROCESS_OTHER},
        {"postgres: lab: archiver last was 000000010000000000000002", PROCESS_ARCHIVER},
        {"postgres: app app fd00::1(4711) INSERT waiting for 0/30001", PROCESS_BACKEND},
        {"postgres: lab: startup app [local] idle", PROCESS_BACKEND},
        {"postgres: lab: logical replication launcher", PROCESS_WORKER},
        {"python3 /opt/patroni /run/postgres", PROCESS_AGENT},
        {"/usr/bin/python3 /opt/patroni /run/postgres", PROCESS_AGENT},
        {"/usr/bin/etcd --name control", PROCESS_STORE},
        {"/usr/sbin/haproxy -f x", PROCESS_ROUTER},
        {"psql -U postgres", PROCESS_OTHER},
        {"\xff\xfe", PROCESS_OTHER},
    };
    g_autoptr(GRegex) agent = g_regex_new("patroni", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) store = g_regex_new("etcd", G_REGEX_RAW, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (process_classify(cases[i].command, agent, store) != cases[i].kinds)
            g_error("misjudged: %s", cases[i].command);
}

static void test_link_judge(void) {
    static const Echo clean = {.sent = 200, .heard = 200, .least = 40, .median = 60, .most = 900};
    static const struct {
        Impairment fault;
        Echo shows;
    } cases[] = {
        {{.delay = 50000}, {.sent = 200, .heard = 200, .least = 50040, .most = 50900}},
        {{.loss = 0.05}, {.sent = 200, .heard = 188}},
        {{.loss = 1}, {.sent = 200}},
        {{.duplicate = 0.1}, {.sent = 200, .heard = 200, .duplicated = 17}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Impairment *fault = &cases[i].fault;
        g_assert_true(link_judge(&cases[i].shows, fault, NULL, NULL));
        g_assert_false(link_judge(&clean, fault, NULL, NULL));
        g_assert_true(link_judge(&clean, &(Impairment){0}, fault, NULL));
        g_assert_false(link_judge(&cases[i].shows, &(Impairment){0}, fault, NULL));
    }
    const Echo *delayed = &cases[0].shows;
    g_assert_false(link_judge(delayed, &(Impairment){.delay = 50000, .jitter = 9000}, NULL, NULL));
    g_assert_false(link_judge(delayed, &(Impairment){.delay = 50000, .reorder = 0.3}, NULL, NULL));
}

static void test_impairments_add_up(void) {
    Impairment sum = {.delay = 10, .loss = 0.5, .rate = 8000};
    impairment_add(&sum, &(Impairment){.delay = 5, .loss = 0.5, .rate = 16000});
    impairment_add(&sum, &(Impairment){0});
    g_assert_cmpint(sum.delay, ==, 15);
    g_assert_cmpfloat(sum.loss, ==, 0.75);
    g_assert_cmpint(impairment_transmit_time(&sum, 500), ==, MILLIS(500));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shapes/ring-and-halves", test_ring_and_halves);
    g_test_add_func("/shapes/groups", test_groups);
    g_test_add_func("/rules/flapping", test_flapping);
    g_test_add_func("/rules/pod-rules", test_pod_rules);
    g_test_add_func("/processes/kinds", test_process_kinds);
    g_test_add_func("/link/judge", test_link_judge);
    g_test_add_func("/link/add-up", test_impairments_add_up);
    return g_test_run();
}
