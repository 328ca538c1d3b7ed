/* What steps mean, and which are refused. The nodes here have no agents: a site that freezes and
 * switches them off by making a note stands in for one. */
#include <sys/resource.h>

#include "nemesis/fault.h"
#include "stacks/patroni/store.h"
#include "tests/support/rig.h"

static GString *site_log;

static gboolean note_freeze(Site *site G_GNUC_UNUSED, Node *node, gboolean frozen,
                            GError **error G_GNUC_UNUSED) {
    g_string_append_printf(site_log, "%s%c%s", site_log->len ? " " : "", frozen ? '-' : '+',
                           node->name);
    return TRUE;
}

static const SiteKind noting_site = {.name = "noting", .freeze = note_freeze};

static void assert_notes(Rig *rig, const char *step, const char *expected) {
    g_string_truncate(site_log, 0);
    rig_step(rig, step);
    g_assert_cmpstr(site_log->str, ==, expected);
}

static void test_roles(void) {
    static const char *const cases[][2] = {
        {"primary", "-n2"},
        {"standby", "-n1"},
        {"[standby, standby, other-standby]", "-n1 -n3"},
        {"sync-standby", "-n4"},
        {"async-standby", "-n1"},
        {"standbys", "-n1 -n3 -n4"},
        {"[control, databases]", "-control -n1 -n2 -n3 -n4"},
        {"[n3, primary, others]", "-n3 -n2 -n1 -n4 -control"},
        {"all, order: reverse", "-control -n4 -n3 -n2 -n1"},
    };
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 4, 1);
    rig->primaries = 1 << 1;
    rig->synchronous = 1 << 3;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *step = g_strdup_printf("pause: {node: %s}", cases[i][0]);
        assert_notes(rig, step, cases[i][1]);
        rig_step(rig, "heal: all");
    }
}

static void test_zones(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 3, 1);
    g_assert_false(rig_try(rig, "pause: {node: zone:primary}", &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_UNSUPPORTED);
    assert_contains(error->message, "this cluster has no zones");
    g_clear_error(&error);
    const char *const *zones = STRV("a", "b", "b", "a");
    for (guint i = 0; zones[i]; i++)
        ((Node *)rig->site->nodes->pdata[i])->zone = g_strdup(zones[i]);
    rig->primaries = 1 << 2;
    assert_notes(rig, "pause: {node: zone:primary}", "-n2 -n3");
    assert_notes(rig, "pause: {node: [zone:a]}", "-n1 -control");
    g_assert_false(rig_try(rig, "pause: {node: zone:c}", &error));
    assert_contains(error->message, "unknown zone 'c'");
}

static void test_heals_the_oldest(void) {
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 3, 1);
    assert_notes(rig, "heal: oldest", "");
    rig_step(rig, "pause: {node: [n1, n2]}");
    rig_step(rig, "pause: {node: n3}");
    assert_notes(rig, "heal: oldest", "+n2 +n1");
    rig_step(rig, "pause: {node: n1, name: oldest}");
    assert_notes(rig, "heal: oldest", "+n1");
}

static void test_labels_and_heals(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 3, 1);
    rig_step(rig, "label: {old: primary}");
    rig->primaries = 1 << 2;
    assert_notes(rig, "pause: {node: [old, primary], name: a}", "-n1 -n3");
    assert_notes(rig, "pause: {node: [n1, n2], name: b}", "-n2");
    assert_notes(rig, "heal: a", "+n3");
    assert_notes(rig, "heal: a", "");
    assert_notes(rig, "heal: [a, b]", "+n2 +n1");
    g_assert_cmpstr(rig_last(rig, "node_resume", "text"), ==, "pause n1");
    g_assert_cmpstr(rig_last(rig, "fault_probe", "phase"), ==, "heal");

    g_assert_false(rig_try(rig, "pause: {node: sync-standby}", &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_FAILED);
    g_assert_cmpstr(error->message, ==, "test.yaml:1: nobody holds the role 'sync-standby' now");
}

static void test_last_holders(void) {
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 3, 1);
    rig->primaries = 1 << 1;
    rig->synchronous = 1 << 2;
    rig_step(rig, "label: {old: primary}");
    g_assert_cmpuint(json_array_size(rig->events), ==, 0);
    rig->primaries = rig->synchronous = 0;
    assert_notes(rig, "pause: {node: [primary, sync-standby, standby]}", "-n2 -n3 -n1");
    g_assert_cmpstr(rig_last(rig, "role_recalled", "text"), ==,
                    "Nobody held the role 'sync-standby', so the step took its last holder, n3");
}

static char *drawn_with(guint32 seed) {
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 9, seed);
    g_string_truncate(site_log, 0);
    rig_step(rig, "pause: {node: random}");
    rig_step(rig, "pause: {node: all, order: random}");
    return g_strdup(site_log->str);
}

static void test_seed(void) {
    g_autofree char *first = drawn_with(7), *again = drawn_with(7), *other = drawn_with(8);
    g_assert_cmpstr(first, ==, again);
    g_assert_cmpstr(first, !=, other);
    g_assert_cmpuint(strlen(first), ==, strlen(other));
}

static gboolean note_cordon(Deployment *deployment, Node *node, gboolean on, GError **error) {
    return note_freeze(deployment->site, node, on, error);
}

static gboolean note_operator(Deployment *deployment G_GNUC_UNUSED, Node *node,
                              GError **error G_GNUC_UNUSED) {
    g_string_append(site_log, node ? node->name : "home");
    return TRUE;
}

static void test_kubernetes_operations(void) {
    Stack *stack = g_memdup2(&rig_bare_stack, sizeof rig_bare_stack);
    g_test_queue_free(stack);
    stack->cordon = note_cordon;
    stack->place_operator = note_operator;
    Rig *rig = rig_new(stack, &noting_site, 3, 1);
    assert_notes(rig, "cordon: {node: primary, name: a}", "-n1");
    rig_step(rig, "cordon: {node: primary}");
    assert_notes(rig, "heal: a", "");
    assert_notes(rig, "heal: cordon", "+n1");
    assert_notes(rig, "place_operator: {node: primary}", "n1");
    assert_notes(rig, "place_operator: {node: control}", "home");
}

static void assert_refused(const char *const (*cases)[2], size_t count, ErrorKind kind) {
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *step = g_strconcat("\n", cases[i][0], NULL);
        Rig *rig = rig_new(&rig_bare_stack, &noting_site, 2, 1);
        if (rig_check(rig, step, &error))
            g_error("accepted: %s", cases[i][0]);
        assert_contains(error->message, "test.yaml:2: ");
        assert_contains(error->message, cases[i][1]);
        g_assert_error(error, PGLAB_ERROR, (int)kind);
    }
}

static void test_bad_input(void) {
    static const char *const cases[][2] = {
        {"partiton: {isolate: n1}", "partition"},
        {"partition: primary", "pairs"},
        {"partition: {isolate: n7}", "'n7'"},
        {"partition: {isolate: primry}", "primary"},
        {"partition: {isolate: []}", "at least one"},
        {"partition: {isolate: [[n1]]}", "single value"},
        {"partition: {isolate: all}", "hits no link"},
        {"partition: {between: [n1, n1]}", "n1 is on two sides"},
        {"partition: {between: [[n1, n2], [n2, control]]}", "n2 is on two sides"},
        {"partition: {groups: [n1, control, databases]}", "as 'n1' and as 'databases'"},
        {"partition: {from: primary, to: all}", "on two sides"},
        {"partition: {between: [[primary, control], primary]}", "on two sides"},
        {"partition: {between: [standby, standbys]}", "on two sides"},
        {"partition: {between: [n1, n2, control]}", "two sides"},
        {"partition: {groups: [n1]}", "2 to 32"},
        {"partition: {isolate: n1, ring: all}", "exactly one"},
        {"partition: {from: n1}", "'to' is missing"},
        {"partition: {isolate: n1, to: n2}", "only with 'from'"},
        {"partition: {isolate: n1, ports: 70000}", "65535"},
        {"partition: {isolate: n1, ports: 7654}", "lab's own"},
        {"partition: {isolate: n1, ports: []}", "1 to 16"},
        {"partition: {isolate: n1, ports: replicaton}", "replication"},
        {"partition: {isolate: n1, reject: flase}", "true or false"},
        {"partition: {isolate: n1, flap: {cut: 1s}}", "'whole' is missing"},
        {"partition: {isolate: n1, flap: {cut: 1ms, whole: 1s}}", "100ms"},
        {"partition: {isolate: n1, name: all}", "cannot name"},
        {"link: {isolate: n1}", "above zero"},
        {"link: {isolate: n1, loss: 101%}", "0% to 100%"},
        {"link: {isolate: n1, loss: 0.2}", "0% to 100%"},
        {"link: {isolate: n1, loss: nan%}", "0% to 100%"},
        {"link: {isolate: n1, loss: [1%]}", "single value"},
        {"link: {isolate: n1, delay: -5ms}", "0s to 60s"},
        {"link: {isolate: n1, delay: 50}", "50"},
        {"link: {isolate: n1, delay: 5ms, jitter: 6ms}", "as long"},
        {"link: {isolate: n1, reorder: 5%}", "give a 'delay'"},
        {"link: {isolate: n1, rate: 1MB}", "8kbit"},
        {"pause: {process: agent}", "'node' is missing"},
        {"pause: {node: n1, process: walsnder}", "walsender"},
        {"pause: {node: n1, process: []}", "name a process"},
        {"kill: {node: n1, order: backwards}", "reverse"},
        {"start: {node: n1}", "no earlier step"},
        {"heal: cut", "'cut'"},
        {"heal: []", "what to heal"},
        {"label: {primary: n1}", "cannot be a label"},
        {"label: {n2: n1}", "cannot be a label"},
        {"clock: {node: n1}", "give a step"},
        {"clock: {node: n1, drift: -100%}", "-99%"},
        {"switchover: {to: databases}", "name one"},
        {"sql: {node: control, run: SELECT 1}", "no instance"},
        {"sql: {node: n1, run: ' '}", "needs a statement"},
    };
    assert_refused(cases, G_N_ELEMENTS(cases), ERROR_INPUT);
}

static void test_unsupported(void) {
    static const char *const cases[][2] = {
        {"partition: {ring: all}", "four nodes"},
        {"partition: {between: [primary, control], ports: replication}",
         "nothing uses these ports"},
        {"partition: {between: [primary, standby], ports: store}", "nothing uses these ports"},
        {"pause: {node: other-standby}", "no node that could be"},
        {"kill: {node: n1, process: store}", "no control store"},
        {"link: {isolate: n1, duplicate: 1%, method: netem}", "nfqueue"},
        {"clock: {node: n1, step: 1s}", "'clock' cannot be done here"},
        {"disk_full: {node: n1}", "'disk_full' cannot be done here"},
        {"power_loss: {node: n1}", "'power_loss' cannot be done here"},
        {"switchover: {to: standby}", "'switchover' cannot be done here"},
        {"synchronous: {standbys: 2}", "2 instances"},
        {"restart: {node: databases}", "'restart' cannot be done here"},
        {"recreate: {node: standby}", "'recreate' cannot be done here"},
        {"delete_pod: {node: primary}", "'delete_pod' cannot be done here"},
        {"kill_pod: {node: primary}", "'kill_pod' cannot be done here"},
        {"evict: {node: primary}", "'evict' cannot be done here"},
        {"drain: {node: primary}", "'drain' cannot be done here"},
        {"rolling_update: {}", "'rolling_update' cannot be done here"},
        {"partition: {pod: primary}", "'pod' is for stacks on Kubernetes; use --site kind"},
        {"cordon: {node: primary}", "'cordon' cannot be done here"},
        {"place_operator: {node: primary}", "'place_operator' cannot be done here"},
    };
    assert_refused(cases, G_N_ELEMENTS(cases), ERROR_UNSUPPORTED);
}

/* Before deployment nobody knows whether the primary is n1. */
static void test_guesses_refuse_nothing(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 2, 1);
    const char *step = "partition: {between: [primary, [n1, control]]}";
    rig_check(rig, step, &error);
    g_assert_no_error(error);
    g_assert_false(rig_try(rig, step, &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_FAILED);
    assert_contains(error->message, "test.yaml:1: n1 is on two sides, as 'primary' and as 'n1'");
}

static void test_store_on_databases(void) {
    g_autoptr(GError) error = NULL;
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 0, 1);
    for (const char *const *name = STRV("n1", "n2", "n3"); *name; name++)
        site_add_node(rig->site, *name, TRUE, TRUE);
    rig_check(rig, "partition: {between: [n1, control], ports: store}", &error);
    g_assert_no_error(error);
    const Fault *fault = rig->nemesis->checked->pdata[0];
    g_assert_cmpstr(fault->text->str, ==, "partition n1 | n2, n3, on port 2379, 2380");
}

static void test_parts_that_a_stack_lacks(void) {
    static const char *const cases[][3] = {
        {"postgres", "partition: {isolate: primary, ports: store}", "no 'store' port"},
        {"postgres", "kill: {node: control, process: store}", "no control store"},
        {"repmgr", "partition: {isolate: primary, ports: agent}", "no 'agent' port"},
        {"repmgr", "pause: {node: control, process: store}", "no control store"},
        {"pg_auto_failover", "partition: {isolate: primary, ports: agent}", "no 'agent' port"},
        {"patroni", "clock: {node: control, step: 1s}", "C library"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        Rig *rig = rig_new(stack_find(cases[i][0], "local", NULL), &site_local, 3, 1);
        /* Patroni's parts depend on its control store, and so come from its plan. */
        const Part with_etcd[] = {POSTGRES_PART, store_etcd.part, {0}};
        if (!rig->deployment.stack->parts)
            rig->deployment.parts = with_etcd;
        g_assert_false(rig_check(rig, cases[i][1], &error));
        g_assert_error(error, PGLAB_ERROR, ERROR_UNSUPPORTED);
        assert_contains(error->message, cases[i][2]);
    }
}

static gboolean take_order(Deployment *deployment G_GNUC_UNUSED, Node *node G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED) {
    return TRUE;
}

static void test_events(void) {
    Stack *stack = g_memdup2(&rig_bare_stack, sizeof rig_bare_stack);
    g_test_queue_free(stack);
    stack->switchover = take_order;
    Rig *rig = rig_new(stack, &noting_site, 2, 1);
    g_autoptr(Arena) arena = arena_new();
    rig_step(rig, "pause: {node: n2}");
    Event pause = event_from_json(rig_last_event(rig, "node_pause"), arena);
    g_assert_cmpuint(pause.fault.traits, ==, TRAIT_FREEZES);
    g_assert_true(pause.fault.whole);
    g_assert_cmpint(event_from_json(rig_last_event(rig, "fault_probe"), arena).probe.ok, ==,
                    MAYBE_YES);

    /* In mid-fault its effect is not waited for. */
    rig_step(rig, "switchover: {to: n2}");
    g_assert_cmpuint(event_from_json(rig_last_event(rig, "operation"), arena).fault.traits, ==,
                     TRAIT_SWITCHES);
    g_assert_cmpint(event_from_json(rig_last_event(rig, "fault_probe"), arena).probe.ok, ==,
                    MAYBE_UNKNOWN);
    g_assert_true(nemesis_step_harms("switchover"));
    g_assert_false(nemesis_step_harms("start"));
    g_assert_false(nemesis_step_harms("wait"));
}

/* If each heal looked at every earlier step, this would use up its processor time. */
static void test_long_scenario(void) {
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        return;
    }
    setrlimit(RLIMIT_CPU, &(struct rlimit){20, 20});
    static const char text[] = "{kill: {node: n1}, start: {node: n1}, heal: all}";
    g_autoptr(Yaml) steps = yaml_parse("long.yaml", text, strlen(text), NULL);
    Rig *rig = rig_new(&rig_bare_stack, &noting_site, 2, 1);
    for (guint i = 0; i < 150000; i++)
        g_assert_true(
            nemesis_check(rig->nemesis, steps->keys[i % 3]->text, steps->items[i % 3], NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    site_log = g_string_new(NULL);
    g_test_add_func("/steps/last-holders", test_last_holders);
    g_test_add_func("/steps/roles", test_roles);
    g_test_add_func("/steps/zones", test_zones);
    g_test_add_func("/steps/heals-the-oldest", test_heals_the_oldest);
    g_test_add_func("/steps/labels-and-heals", test_labels_and_heals);
    g_test_add_func("/steps/seed", test_seed);
    g_test_add_func("/steps/kubernetes-operations", test_kubernetes_operations);
    g_test_add_func("/steps/bad-input", test_bad_input);
    g_test_add_func("/steps/unsupported", test_unsupported);
    g_test_add_func("/steps/guesses-refuse-nothing", test_guesses_refuse_nothing);
    g_test_add_func("/steps/store-on-databases", test_store_on_databases);
    g_test_add_func("/steps/parts-that-a-stack-lacks", test_parts_that_a_stack_lacks);
    g_test_add_func("/steps/events", test_events);
    g_test_add_func("/steps/long-scenario", test_long_scenario);
    return g_test_run();
}
