/* `when`, on real servers. */
#include "common/array.h"
#include "history/events.h"
#include "tests/support/testing.h"

typedef struct {
    json_t *report;
    Events events;
} Outcome;

static Outcome run(const char *stack, const char *steps, int status) {
    const char *dir = testing_dir();
    Arena *arena = arena_new();
    g_test_queue_destroy((GDestroyNotify)arena_free, arena);
    Outcome outcome = {
        .report = arena_json(
            arena, testing_pglab_json(STRV("run", testing_file(dir, "s.yaml", steps), "--stack",
                                           stack, "--seed=1", "--results", dir, "--json"),
                                      status))};
    g_assert_true(
        events_read(&outcome.events, json_text_at(outcome.report, "run_dir"), arena, NULL));
    return outcome;
}

/* Each trigger as "NODE SEEN", and each fault's text. */
static void assert_course(const Outcome *outcome, const char *pattern) {
    g_autoptr(GString) course = g_string_new(NULL);
    ARRAY_EACH(const Event, event, outcome->events.list) {
        if (event->kind == EVENT_TRIGGER) {
            g_assert_true(event->trigger.delay_ms >= 0 && event->trigger.held_ms >= 0);
            g_string_append_printf(course, "%s %s\n", event->node, event->trigger.seen);
        } else if (event->kind == EVENT_FAULT_APPLY) {
            g_string_append_printf(course, "%s\n", event->fault.text);
        }
    }
    if (!g_regex_match_simple(pattern, course->str, 0, 0))
        g_error("'%s' does not match:\n%s", pattern, course->str);
}

/* The last fault names the primary while etcd is down. */
static void test_patroni(void) {
    Outcome outcome = run("patroni",
                          "steps:\n"
                          "- kill: {node: primary}\n"
                          "- when: {key: leader, matches: n.}\n"
                          "- label: {new: that-node}\n"
                          "- pause: {node: new, process: agent}\n"
                          "- heal: pause\n"
                          "- when: {log: 'no action.*the leader with'}\n"
                          "- kill: {node: control}\n"
                          "- when: {role: down, node: new}\n"
                          "- pause: {node: primary, process: agent}\n"
                          "expect: {durability: any, caveats: [role_recalled]}\n",
                          STATUS_OK);
    assert_course(&outcome, "^kill n1\n(n[23]) \\1\npause agent on \\1\n\\1 .*with the lock\n"
                            "kill control\n\\1 down\npause agent on \\1\n$");
}

/* The lock is free only in the middle of a switchover. */
static void test_within_a_switchover(void) {
    Outcome outcome = run("patroni",
                          "steps:\n"
                          "- switchover: {to: n2, background: true}\n"
                          "- when: {key: leader, matches: ^$}\n"
                          "- kill: {node: n2}\n"
                          "- wait: {until: takeover, optional: false}\n"
                          "expect: {durability: any}\n",
                          STATUS_OK);
    assert_course(&outcome, "^n1 .*\nkill n2\n$");
}

static void test_sql_and_a_miss(void) {
    Outcome outcome =
        run("postgres",
            "steps:\n"
            "- pause: {node: n3, process: startup}\n"
            "- when: {node: standbys, run: \"SELECT now() - pg_last_xact_replay_timestamp() > "
            "'2s'\", at_most: 30s}\n"
            "- kill: {node: that-node}\n"
            "- when: {node: n1, run: SELECT nonsense, at_most: 5s}\n"
            "- kill: {node: n1}\n",
            STATUS_INCONCLUSIVE);
    assert_course(&outcome, "^pause startup on n3\nn3 t\nkill n3\n$");
    g_autofree char *reasons = json_line(json_at(outcome.report, "reasons"));
    assert_contains(reasons, "s.yaml:5: the trigger never fired");
    assert_contains(reasons, "nonsense");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/triggers/patroni", test_patroni);
    g_test_add_func("/triggers/within-a-switchover", test_within_a_switchover);
    g_test_add_func("/triggers/sql-and-a-miss", test_sql_and_a_miss);
    return g_test_run();
}
