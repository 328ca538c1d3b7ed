/* The runner's decisions, against a scripted site and stack. Time is simulated, so it is exact. */
#include "common/debug_trace.h"
#include "lab/run/script.h"
#include "tests/support/scripted.h"

#define FAULT "{pause: {node: control}}"
#define LONG_FAULT "[" FAULT ", {wait: 10s}, {heal: all}]"
#define UNTIL_TAKEOVER "[" FAULT ", {wait: {until: takeover, at_most: 6s}}, {heal: all}]"

/* Each script's times are seconds since the fault and since the heal. */
#define SCRIPT(name) \
    static void name(World *world, double fault G_GNUC_UNUSED, double heal G_GNUC_UNUSED)

#define assert_between(seconds, least, most)       \
    G_STMT_START {                                 \
        g_assert_cmpfloat((seconds), >=, (least)); \
        g_assert_cmpfloat((seconds), <=, (most));  \
    }                                              \
    G_STMT_END

static gboolean within(double time, double from, double to) {
    return time >= from && time < to;
}

static double time_of(const Played *played, EventKind kind, int n, Micros origin) {
    const Event *event = played_event(played, kind, n);
    g_assert_nonnull(event);
    return IN_SECONDS(event->time - origin);
}

/* For how long after the heal the clients ran. */
static double ran_on(const Played *played) {
    return time_of(played, EVENT_COLLECT_START, 0, played->heal);
}

static const RecoveryWait *wait_of(const Played *played) {
    const Event *event = played_event(played, EVENT_RECOVERY_WAIT, 0);
    g_assert_nonnull(event);
    return &event->wait;
}

/* That the clients ran until `seconds` after the heal, and little longer. */
static void assert_converged(const Played *played, double seconds) {
    g_assert_cmpstr(wait_of(played)->why, ==, NULL);
    g_assert_true(wait_of(played)->converged);
    assert_between(ran_on(played), seconds, seconds + 2);
    g_assert_null(played_event(played, EVENT_HARNESS_ERROR, 0));
}

static void assert_ran_out(const Played *played, Maybe whole, const char *why) {
    g_assert_false(wait_of(played)->converged);
    assert_contains(wait_of(played)->why, why);
    g_assert_cmpint(wait_of(played)->whole, ==, whole);
    g_assert_cmpint(played_event(played, EVENT_HARNESS_ERROR, 0) != NULL, ==,
                    whole == MAYBE_UNKNOWN);
    g_assert_nonnull(played_event(played, EVENT_SCENARIO_END, 0));
}

static void test_settles(void) {
    Played played = scripted_run(LONG_FAULT, NULL);
    assert_converged(&played, SCRIPTED_SETTLE);
    const Timing *timing = &played.info.timing;
    g_assert_cmpint(timing->queued + timing->setup + timing->steps + timing->recovery, ==,
                    timing->total);
    assert_between(IN_SECONDS(timing->steps), 10, 11);
    g_assert_cmpint(played.info.timers.settle, ==, SECONDS(SCRIPTED_SETTLE));
}

static void test_waits_out_the_horizon(void) {
    Played played = scripted_run("[" FAULT ", {wait: 1s}, {heal: all}]", NULL);
    assert_converged(&played, SCRIPTED_HORIZON - 1);
}

static void test_no_fault_no_wait(void) {
    Played played = scripted_run("[{wait: 1s}]", NULL);
    g_assert_true(wait_of(&played)->converged);
    g_assert_cmpint(wait_of(&played)->waited, <, SECONDS(1));
}

SCRIPT(store_and_agent_hang) {
    world->store_hangs = fault >= 0 && heal < 0;
    world->nodes[2].agent = world->store_hangs ? AGENT_FROZEN : AGENT_UP;
}

static void test_steps_keep_their_time(void) {
    Played played = scripted_run("[" FAULT ", {repeat: {times: 20, steps: [{wait: 230ms}]}}]",
                                 store_and_agent_hang);
    for (int i = 0; i < 20; i++)
        g_assert_cmpfloat_with_epsilon(time_of(&played, EVENT_STEP, i + 1, played.fault), i * 0.23,
                                       0.001);
}

static void test_drawn_waits(void) {
    const char *steps = "[{repeat: {times: 3, steps: [{wait: {between: [1s, 3s]}}]}}]";
    double lengths[2][2];
    for (int run = 0; run < 2; run++) {
        Played played = scripted_run(steps, NULL);
        for (int i = 0; i < 2; i++) {
            lengths[run][i] =
                time_of(&played, EVENT_STEP, i + 1, played_event(&played, EVENT_STEP, i)->time);
            assert_between(lengths[run][i], 1, 3);
        }
    }
    g_assert_cmpfloat(lengths[0][0], !=, lengths[0][1]);
    g_assert_cmpmem(lengths[0], sizeof lengths[0], lengths[1], sizeof lengths[1]);
}

SCRIPT(demotes_after_heal) {
    if (within(heal, 3, 7))
        world->primary = NO_PRIMARY;
}

static void test_demotion_restarts_the_count(void) {
    Played played = scripted_run(LONG_FAULT, demotes_after_heal);
    assert_converged(&played, 7 + SCRIPTED_SETTLE);
}

SCRIPT(switches_at_once) {
    world->primary = heal >= 4;
    world->timeline += world->primary;
}

static void test_another_primary_restarts_the_count(void) {
    Played played = scripted_run(LONG_FAULT, switches_at_once);
    assert_converged(&played, 4 + SCRIPTED_SETTLE);
    g_assert_true(played_event(&played, EVENT_DUMP, 1)->instance.final);
}

SCRIPT(standby_stays_down) {
    world->nodes[1].instance = fault >= 0 ? INSTANCE_REFUSES : INSTANCE_UP;
}

static void test_runs_out(void) {
    Played played = scripted_run(LONG_FAULT, standby_stays_down);
    assert_ran_out(&played, MAYBE_NO, "n2 does not answer");
    assert_between(ran_on(&played), SCRIPTED_RECOVERY, SCRIPTED_RECOVERY + 1);
    g_assert_cmpstr(played_event(&played, EVENT_DUMP_FAILED, 0)->node, ==, "n2");
}

SCRIPT(whole_just_in_time) {
    world->stack_unconverged = within(heal, 0, SCRIPTED_RECOVERY - 1);
}

SCRIPT(whole_only_for_a_while) {
    world->stack_unconverged = !within(heal, SCRIPTED_RECOVERY - 1, SCRIPTED_RECOVERY + 2);
}

static void test_a_streak_may_finish(void) {
    Played played = scripted_run(LONG_FAULT, whole_just_in_time);
    assert_converged(&played, SCRIPTED_RECOVERY - 1 + SCRIPTED_SETTLE);
    played = scripted_run(LONG_FAULT, whole_only_for_a_while);
    assert_ran_out(&played, MAYBE_NO, "not streaming");
    assert_between(ran_on(&played), SCRIPTED_RECOVERY + 2, SCRIPTED_RECOVERY + 3);
}

SCRIPT(writes_stop_for_good) {
    world->open_fail = heal >= 3;
    world->fresh = world->open_fail ? TRY_FAILED : TRY_ACKED;
}

SCRIPT(refuses_new_connections) {
    world->fresh = fault >= 0 ? TRY_FAILED : TRY_ACKED;
}

SCRIPT(fails_most_writes) {
    world->failing_in_ten = fault >= 0 ? 8 : 0;
}

SCRIPT(no_slot_and_no_writes) {
    world->open_fail = fault >= 0;
    world->fresh = world->open_fail ? TRY_NO_SLOT : TRY_ACKED;
}

static void test_whole_but_no_writes(void) {
    static const struct {
        Script script;
        const char *why;
    } cases[] = {{writes_stop_for_good, "no write on a new connection"},
                 {refuses_new_connections, "no write on a new connection"},
                 {no_slot_and_no_writes, "no write on a new connection"},
                 {fails_most_writes, "most writes on new connections failed"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Played played = scripted_run(LONG_FAULT, cases[i].script);
        assert_ran_out(&played, MAYBE_YES, cases[i].why);
        g_assert_cmpfloat(ran_on(&played), >=, SCRIPTED_RECOVERY);
    }
}

SCRIPT(fails_a_few_writes) {
    world->failing_in_ten = 2;
}

SCRIPT(has_no_free_slot) {
    world->fresh = TRY_NO_SLOT;
}

static void test_good_enough_writes(void) {
    Played played = scripted_run(LONG_FAULT, fails_a_few_writes);
    assert_converged(&played, SCRIPTED_SETTLE);
    played = scripted_run(LONG_FAULT, has_no_free_slot);
    assert_converged(&played, SCRIPTED_SETTLE);
}

SCRIPT(keeps_other_rows) {
    world->nodes[2].rows = fault >= 0;
}

static void test_rows_differ(void) {
    Played played = scripted_run(LONG_FAULT, keeps_other_rows);
    assert_ran_out(&played, MAYBE_NO, "n1 and n3 have different rows");
}

/* Each is whole late, and then a question times out after the deadline. */
static gboolean times_out(World *world, double heal) {
    whole_just_in_time(world, 0, heal);
    return within(heal, SCRIPTED_RECOVERY + 1, SCRIPTED_RECOVERY + 5);
}

SCRIPT(instance_is_slow) {
    world->nodes[1].instance = times_out(world, heal) ? INSTANCE_SILENT : INSTANCE_UP;
}

SCRIPT(agent_is_slow) {
    world->nodes[1].agent = times_out(world, heal) ? AGENT_FROZEN : AGENT_UP;
}

SCRIPT(stack_is_slow) {
    world->stack_times_out = times_out(world, heal);
}

static void test_time_outs_only_restart_the_count(void) {
    const Script scripts[] = {instance_is_slow, agent_is_slow, stack_is_slow};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        Played played = scripted_run(LONG_FAULT, scripts[i]);
        assert_converged(&played, SCRIPTED_RECOVERY + 5 + SCRIPTED_SETTLE);
    }
}

SCRIPT(stack_never_answers) {
    world->stack_times_out = TRUE;
}

SCRIPT(instance_hangs) {
    world->nodes[1].instance = fault >= 0 ? INSTANCE_SILENT : INSTANCE_UP;
}

static void test_endless_time_outs(void) {
    Played played = scripted_run(LONG_FAULT, stack_never_answers);
    assert_ran_out(&played, MAYBE_UNKNOWN, "no answer");
    played = scripted_run(LONG_FAULT, instance_hangs);
    assert_ran_out(&played, MAYBE_NO, "n2 does not answer");
}

SCRIPT(replaces_the_pod) {
    if (within(fault, 0, 3))
        world->nodes[0].instance = INSTANCE_REFUSES;
    if (fault >= 3) {
        world->nodes[0].server = "pod-4";
        world->timeline = 2;
    }
}

SCRIPT(fails_over) {
    world->primary = fault >= 3 ? 1 : fault >= 1 ? NO_PRIMARY : 0;
    world->timeline += fault >= 3;
}

static void test_takeover(void) {
    Played played = scripted_run(UNTIL_TAKEOVER, replaces_the_pod);
    const Event *missed = played_event(&played, EVENT_WAIT_MISSED, 0);
    g_assert_nonnull(missed);
    g_assert_cmpstr(missed->missed.until, ==, "takeover");
    assert_between(IN_SECONDS(missed->missed.waited), 6, 6.01);

    played = scripted_run(UNTIL_TAKEOVER, fails_over);
    g_assert_null(played_event(&played, EVENT_WAIT_MISSED, 0));
    assert_between(IN_SECONDS(played.heal - played.fault), 3, 3.5);
}

/* n1 reaches no member of the store until the heal, n2 only the second, and n3's agent is slow. */
SCRIPT(fails_over_in_a_partition) {
    world->primary = fault >= 3;
    world->timeline += world->primary;
    world->nodes[0].sources_cut = heal < 0 ? 2 : 0;
    world->nodes[1].sources_cut = 1;
    world->nodes[2].agent = within(fault, 2, 6) ? AGENT_FROZEN : AGENT_UP;
}

static void test_routes_follow(void) {
    Played played = scripted_run(LONG_FAULT, fails_over_in_a_partition);
    static const struct {
        const char *node;
        double at;
    } moves[] = {{"n2", 3}, {"n3", 6}, {"n1", 10}};
    for (int i = 0; i < 3; i++) {
        assert_between(time_of(&played, EVENT_ROUTE, i, played.fault), moves[i].at,
                       moves[i].at + 0.2);
        g_assert_cmpstr(played_event(&played, EVENT_ROUTE, i)->node, ==, moves[i].node);
        g_assert_cmpstr(played_event(&played, EVENT_ROUTE, i)->route_to, ==, "n2");
    }
    g_assert_null(played_event(&played, EVENT_ROUTE, 3));
}

/* The stack names n1, which no longer acks; both are primaries on one timeline. */
SCRIPT(splits_on_one_timeline) {
    world->store_hangs = fault >= 0;
    world->primary = fault >= 1;
    world->nodes[0].also_primary = TRUE;
}

static void test_final_state_goes_by_sql(void) {
    Played played = scripted_run(LONG_FAULT, splits_on_one_timeline);
    assert_ran_out(&played, MAYBE_NO, "2 instances are primaries");
    g_assert_false(played_event(&played, EVENT_DUMP, 0)->instance.final);
    g_assert_true(played_event(&played, EVENT_DUMP, 1)->instance.final);
}

/* Writes cannot come back before the runner has, since it moves the routes. */
SCRIPT(runner_stalls_past_the_deadline) {
    world->runner_stalls = heal >= 1 ? 30 : 0;
    world->primary = within(heal, 0, 35) ? NO_PRIMARY : 0;
}

static void test_runner_stall(void) {
    Played played = scripted_run(LONG_FAULT, runner_stalls_past_the_deadline);
    const Event *stall = played_event(&played, EVENT_STALL, 0);
    g_assert_nonnull(stall);
    g_assert_null(stall->node);
    assert_between(IN_SECONDS(stall->stalled), 29.7, 30);
    g_assert_null(played_event(&played, EVENT_STALL, 1));
    assert_converged(&played, 35 + SCRIPTED_SETTLE);
}

SCRIPT(agent_dies) {
    world->nodes[2].agent = fault >= 2 ? AGENT_DEAD : AGENT_UP;
}

SCRIPT(ctrl_c_in_a_step) {
    world->ctrl_c = fault >= 2;
}

SCRIPT(ctrl_c_in_the_last_wait) {
    world->ctrl_c = heal >= 2;
}

static void test_cut_short(void) {
    static const struct {
        Script script;
        const char *reason;
        double at;
    } cases[] = {{agent_dies, "n3: its agent has died", 2},
                 {ctrl_c_in_a_step, "interrupted", 2},
                 {ctrl_c_in_the_last_wait, "interrupted", 12}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Played played = scripted_run(LONG_FAULT, cases[i].script);
        assert_between(time_of(&played, EVENT_HARNESS_ERROR, 0, played.fault), cases[i].at,
                       cases[i].at + 0.5);
        g_assert_cmpstr(played_event(&played, EVENT_HARNESS_ERROR, 0)->text, ==, cases[i].reason);
        g_assert_nonnull(played_event(&played, EVENT_FAULT_HEAL, 0));
        g_assert_null(played_event(&played, EVENT_RECOVERY_WAIT, 0));
        g_assert_null(played_event(&played, EVENT_SCENARIO_END, 0));
        g_assert_cmpint(played.status, ==, STATUS_INCONCLUSIVE);
    }
}

SCRIPT(errors_quote_passwords) {
    if (fault >= 0)
        world->sql_error =
            "bad " SCRIPTED_PASSWORD " in postgres://u:swordfish@h/d\nPASSWORD 'sesame'";
}

static void test_trace(void) {
    g_setenv(DEBUG_TRACE_VARIABLE, "1", TRUE);
    Played played = scripted_run(LONG_FAULT, errors_quote_passwords);
    g_unsetenv(DEBUG_TRACE_VARIABLE);
    g_autofree char *path = g_build_filename(played.dir, "trace.log", NULL);
    g_autofree char *trace = file_read_text(path, G_MAXINT, NULL);
    assert_contains(trace, "call n2 clients_start: 0.0 ms, ok\n");
    assert_contains(trace, "n1: bad *** in postgres://***@h/d PASSWORD***\n");
    assert_contains(trace, "waiting for the cluster to stay whole\n");
    for (const char *const *word = STRV(SCRIPTED_PASSWORD, "swordfish", "sesame"); *word; word++)
        g_assert_null(strstr(trace, *word));

    played = scripted_run("[{wait: 1s}]", NULL);
    g_autofree char *unasked = g_build_filename(played.dir, "trace.log", NULL);
    g_assert_false(g_file_test(unasked, G_FILE_TEST_EXISTS));
}

static void test_seeds_cover_the_loop(void) {
    enum { RUNS = 5 };
    const Micros loop = SECONDS(10);
    for (guint32 first = G_MAXUINT32 - 100; first != 1000; first++) {
        for (guint32 i = 0; i < RUNS; i++) {
            Micros own = script_phase(first + i, loop), gap = loop;
            assert_between(own, 0, loop - 1);
            for (guint32 k = 0; k < RUNS; k++)
                if (k != i)
                    gap = MIN(gap, (script_phase(first + k, loop) - own + loop) % loop);
            assert_between(gap, SECONDS(1), SECONDS(2.5));
        }
    }
}

static void test_seeds_cover_a_drawn_wait(void) {
    const char *text = "{between: [5s, 30s]}";
    g_autoptr(Yaml) wait = yaml_parse("steps", text, strlen(text), NULL);
    for (guint32 first = 1; first < 100; first++) {
        guint thirds = 0;
        for (guint32 seed = first; seed < first + 5; seed++) {
            Micros length =
                script_wait(wait, STRV("takeover"), 0, &(ScriptDraws){.seed = seed}).length;
            thirds |= 1U << (length - SECONDS(5)) * 3 / SECONDS(25);
        }
        g_assert_cmpuint(thirds, ==, 7);
    }
}

SCRIPT(store_goes_after_failover) {
    world->primary = fault >= 1;
    world->timeline = 1 + world->primary;
    world->store_hangs = fault >= 3 && heal < 0;
}

static void test_role_without_store(void) {
    Played played = scripted_run("[" FAULT ", {wait: 8s}, {pause: {node: primary}}, {heal: all}]",
                                 store_goes_after_failover);
    g_assert_cmpstr(played_event(&played, EVENT_FAULT_APPLY, 1)->fault.text, ==, "pause n2");
    assert_between(time_of(&played, EVENT_FAULT_APPLY, 1, played.fault), 8, 8.2);
    assert_contains(played_event(&played, EVENT_ROLE_RECALLED, 0)->text, "could not say");
    g_assert_null(played_event(&played, EVENT_HARNESS_ERROR, 0));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/runner/settles", test_settles);
    g_test_add_func("/runner/waits-out-the-horizon", test_waits_out_the_horizon);
    g_test_add_func("/runner/no-fault-no-wait", test_no_fault_no_wait);
    g_test_add_func("/runner/steps-keep-their-time", test_steps_keep_their_time);
    g_test_add_func("/runner/seeds-cover-the-loop", test_seeds_cover_the_loop);
    g_test_add_func("/runner/seeds-cover-a-drawn-wait", test_seeds_cover_a_drawn_wait);
    g_test_add_func("/runner/drawn-waits", test_drawn_waits);
    g_test_add_func("/runner/demotion-restarts-the-count", test_demotion_restarts_the_count);
    g_test_add_func("/runner/another-primary", test_another_primary_restarts_the_count);
    g_test_add_func("/runner/runs-out", test_runs_out);
    g_test_add_func("/runner/a-streak-may-finish", test_a_streak_may_finish);
    g_test_add_func("/runner/whole-but-no-writes", test_whole_but_no_writes);
    g_test_add_func("/runner/good-enough-writes", test_good_enough_writes);
    g_test_add_func("/runner/rows-differ", test_rows_differ);
    g_test_add_func("/runner/time-outs", test_time_outs_only_restart_the_count);
    g_test_add_func("/runner/endless-time-outs", test_endless_time_outs);
    g_test_add_func("/runner/takeover", test_takeover);
    g_test_add_func("/runner/routes-follow", test_routes_follow);
    g_test_add_func("/runner/final-state", test_final_state_goes_by_sql);
    g_test_add_func("/runner/stall", test_runner_stall);
    g_test_add_func("/runner/cut-short", test_cut_short);
    g_test_add_func("/runner/trace", test_trace);
    g_test_add_func("/runner/role-without-store", test_role_without_store);
    return g_test_run();
}
