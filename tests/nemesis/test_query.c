/* A scenario's expected rows, and the settings that a step may change. */
#include "nemesis/query.h"
#include "stacks/patroni/reload.h"
#include "stacks/postgres/reload.h"
#include "stacks/postgres/upgrade.h"
#include "tests/support/rig.h"

static void test_expect(void) {
    static const char *const cases[][3] = {
        {"1", "[{\"a\": \"1\"}]", NULL},
        {"true", "[{\"a\": \"t\"}]", NULL},
        {"off", "[{\"a\": \"off\"}]", NULL},
        {"null", "[{\"a\": null}]", NULL},
        {"''", "[{\"a\": \"\"}]", NULL},
        {"[]", "[]", NULL},
        {"[a, b]", "[{\"x\": \"a\"}, {\"x\": \"b\"}]", NULL},
        {"[[b, a]]", "[{\"y\": \"b\", \"x\": \"a\"}]", NULL},
        {"true", "[{\"a\": \"f\"}]", "gave \"f\"; expected \"true\""},
        {"true", "[]", "gave no rows; expected \"true\""},
        {"'true'", "[{\"a\": \"t\"}]", "gave \"t\"; expected \"true\""},
        {"''", "[{\"a\": null}]", "gave null; expected \"\""},
        {"null", "[{\"a\": \"null\"}]", "gave \"null\"; expected \"null\""},
        {"[]", "[{\"a\": \"1\"}]", "gave \"1\"; expected no rows"},
        {"1", "[{\"a\": \"1\"}, {\"a\": \"1\"}]", "gave [[\"1\"],[\"1\"]]; expected \"1\""},
        {"1", "[{\"a\": \"1\", \"b\": \"2\"}]", "gave [[\"1\",\"2\"]]; expected \"1\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yaml) expect = yaml_parse("t", cases[i][0], strlen(cases[i][0]), NULL);
        g_autoptr(json_t) rows = json_loads(cases[i][1], 0, NULL);
        g_autofree char *mismatch = query_mismatch(expect, rows);
        g_assert_cmpstr(mismatch, ==, cases[i][2]);
    }
}

/* Each case is a step, and a part of its refusal or NULL. */
static void assert_checks(const Reloading *reloading, const char *const (*cases)[2], size_t count) {
    Stack *stack = g_memdup2(&rig_bare_stack, sizeof rig_bare_stack);
    g_test_queue_free(stack);
    stack->reloading = reloading;
    stack->upgrading = &upgrade_by_restart;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        rig_check(rig_new(stack, &site_local, 2, 1), cases[i][0], &error);
        if (!cases[i][1])
            g_assert_no_error(error);
        else
            assert_contains(error ? error->message : cases[i][0], cases[i][1]);
        g_assert_true(!cases[i][1] || (error && g_str_has_prefix(error->message, "test.yaml:1: ")));
    }
}

static void test_patroni_settings(void) {
    static const char *const cases[][2] = {
        {"configure: {set: {ttl: 40, postgresql.parameters.pg_stat_statements.max: 9}}", NULL},
        {"configure: {set: {slots.a.type: logical, slots.a.plugin: pgoutput, slots.b: ~}}", NULL},
        {"configure: {node: standbys, set: {tags.nosync: true}}", NULL},
        {"configure: {set: {}}", "at least one"},
        {"configure: {set: {loop_wiat: 4}}", "loop_wait"},
        {"configure: {set: {tags.nosync: true}}", "add 'node'"},
        {"configure: {node: n1, set: {ttl: 40}}", "remove 'node'"},
        {"configure: {node: control, set: {tags.nosync: true}}", "no instance"},
        {"configure: {set: {postgresql: {use_slots: true}}}", "with dots"},
        {"configure: {set: {postgresql.callbacks.on_start: x}}", "unknown"},
        {"configure: {node: n1, set: {postgresql.bin_dir: /x}}", "unknown"},
        {"configure: {set: {slots.a.plugin: /x.so}}", "unknown"},
        {"configure: {set: {postgresql.parameters.archive_command: x}}", "the lab chooses"},
        {"configure: {set: {postgresql.parameters.work_mem: \"1\\nx\"}}", "one line"},
    };
    assert_checks(&patroni_reloading_local, cases, G_N_ELEMENTS(cases));
}

static void test_other_steps(void) {
    static const char *const cases[][2] = {
        {"configure: {set: {parameters.work_mem: 8MB}}", NULL},
        {"configure: {set: {work_mem: 8MB}}", "parameters.NAME"},
        {"configure: {set: {parameters.restore_command: x}}", "the lab chooses"},
        {"configure: {set: {parameters.a;b: x}}", "cannot be set"},
        {"sql: {node: n1, run: SELECT 1, as: root}", "superuser"},
        {"sql: {node: n1, run: SELECT 1, expect: {a: 1}}", "takes a value"},
        {"sql: {node: n1, run: SELECT 1, expect: 1, may_fail: true}", "remove"},
        {"upgrade: {node: n1, to: {postgres: 15.10}}", NULL},
        {"upgrade: {node: n1, to: {postgres: /opt/pg}}", "cannot name a program"},
        {"upgrade: {node: n1, to: {patroni: 4.1.6}}", "postgres"},
        {"upgrade: {node: n1, to: {}}", "needs a program"},
        {"failover: {to: standby}", "no such operation"},
        {"automation: {paused: true}", "no such operation"},
    };
    assert_checks(&reload_by_alter_system, cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/query/expect", test_expect);
    g_test_add_func("/query/patroni-settings", test_patroni_settings);
    g_test_add_func("/query/other-steps", test_other_steps);
    return g_test_run();
}
