/* Runs on real servers that once got a wrong verdict, exit status or headline. */
#include <unistd.h>

#include "tests/support/sample_run.h"

#define SINGLE "stacks: [postgres]\ncluster: single\n"
#define PLAIN "stacks: [postgres]\ncluster: async-3\n"

#define PATRONI_YML(dcs)                                            \
    "scope: demo\nname: db1\n"                                      \
    "etcd3: {hosts: '10.0.0.1:2379,10.0.0.2:2379,10.0.0.3:2379'}\n" \
    "bootstrap: {dcs: {ttl: 30, retry_timeout: 10, " dcs ", postgresql: {use_pg_rewind: true}}}\n"
#define ASYNCHRONOUS PATRONI_YML("loop_wait: 10, maximum_lag_on_failover: 1048576")

typedef struct {
    const char *name;
    gboolean slow;
    const char *shipped, *scenario; /* a scenario's name, or else its text */
    const char *cluster;            /* the text of a patroni.yml */
    const char *option;
    ExitStatus status;
    const char *first_word;  /* NULL if the run is refused */
    const char *report;      /* for assert_report */
    const char *const *says; /* parts of report.json, or of the refusal */
    const char *more, *than; /* a figure that is above another, or else above 0 */
} Case;

static const Case cases[] = {
    {"figure-typo",
     .scenario = SINGLE "steps: [{wait: 1s}]\nexpect: {figures: {lost_clean_ack: {at_most: 0}}}",
     .status = STATUS_BAD_INPUT, .says = STRV("did you mean 'lost_clean_acks'?")},
    {"expect-not-applicable",
     .scenario = SINGLE "steps: [{wait: 1s}]\nexpect: {recovery: violated}",
     .status = STATUS_FAILED, .first_word = "UNEXPECTED",
     .report = "{'expected':false,'invariants.recovery':'not_applicable'}"},
    {"suite-step-fails", .scenario = SINGLE "steps: [{suite: {run: probes, probes: failing.yaml}}]",
     .status = STATUS_FAILED, .first_word = "UNEXPECTED",
     .report = "{'expected':false,'verdict':'holds'}", .says = STRV("the suite failed")},
    {"sql-delete",
     .scenario = SINGLE "steps:\n"
                        "- wait: 2s\n"
                        "- sql: {node: primary, run: DELETE FROM pglab.writes WHERE seq < 3}\n"
                        "- wait: 1s\n",
     .status = STATUS_INCONCLUSIVE, .first_word = "INCONCLUSIVE",
     .report = "{'violations':[],'invariants.durability':'inconclusive','advice':[]}",
     .says = STRV("own_doing", "table_touched")},

    /* /endings/no-free-slot is its quick form. */
    {"too-many-writers", TRUE,
     .scenario =
         PLAIN "steps: [{wait: 1s}, {partition: {isolate: [primary]}}, {wait: 3s}, {heal: all}]",
     .option = "--workload-set=writers=64", .status = STATUS_OK, .first_word = "HOLDS",
     .report = "{'invariants.recovery':'holds'}", .says = STRV("connections_refused", "53300")},
    {"heal-before-demotion-store", TRUE,
     .scenario = "cluster: async-3\nset: {ttl: 20, loop_wait: 1, retry_timeout: 3}\n"
                 "steps: [{wait: 2s}, {partition: {between: [primary, control]}}, {wait: 4s},\n"
                 "        {heal: all}]",
     .status = STATUS_OK, .first_word = "HOLDS",
     .report = "{'invariants':{'recovery':'holds','convergence':'holds'}}"},
    {"failsafe-outlives-lock",
     .scenario = "cluster: sync-q-3\nset: {ttl: 20, loop_wait: 2, retry_timeout: 3}\n"
                 "steps: [{partition: {between: [primary, control]}}, {wait: 30s}, {heal: all}]",
     .option = "--time=skip", .status = STATUS_OK, .first_word = "HOLDS",
     .report = "{'downtime.ended_by':'none'}"},
    {"down-for-good", TRUE,
     .scenario = SINGLE "steps:\n"
                        "- sql:\n"
                        "    node: primary\n"
                        "    run: DO $$ BEGIN EXECUTE format('ALTER TABLE pglab.writes ADD CHECK\n"
                        "      (now() < %L)', now() + interval '6s'); END $$\n"
                        "- kill: {node: primary}\n"
                        "- heal: all\n"
                        "- wait: 10s\n",
     .status = STATUS_FAILED, .first_word = "VIOLATED",
     .report = "{'violations':['recovery'],'downtime.ended_by':'never'}", .says = STRV("23514")},
    {"not-whole", TRUE,
     .scenario = PLAIN "steps: [{wait: 1s}, {pause: {node: other-standby}}, {wait: 1s},\n"
                       "        {switchover: {to: standby}}, {wait: 3s}, {heal: all}]",
     .status = STATUS_FAILED, .first_word = "VIOLATED", .report = "{'violations':['convergence']}"},
    {"paused", TRUE, "isolate-primary", .cluster = PATRONI_YML("loop_wait: 10, pause: true"),
     .status = STATUS_FAILED, .first_word = "UNEXPECTED",
     .report = "{'mismatches':['no failover came; expected one'],'downtime.ended_by':'heal'}",
     .says = STRV("no_failover", "pause: false")},
    {"zone-is-lost", TRUE,
     .scenario = "steps: [{wait: 3s}, {power_loss: {node: [primary, sync-standby]}},\n"
                 "        {wait: {until: takeover, at_most: 60s}}, {heal: all}]",
     .cluster = PATRONI_YML("loop_wait: 5, synchronous_mode: true, synchronous_mode_strict: true, "
                            "failsafe_mode: true"),
     .status = STATUS_OK, .first_word = "HOLDS", .report = "{'downtime.ended_by':'heal'}",
     .says = STRV("no failover came", "no synchronous standby was left", "wait_missed")},
    {"erased-writes-are-no-uptime", TRUE, "isolate-primary", .cluster = ASYNCHRONOUS,
     .status = STATUS_FAILED, .first_word = "VIOLATED",
     .report = "{'violations':['durability'],'downtime.ended_by':'failover'}",
     .more = "downtime.seconds", .than = "availability.any.longest_gap_s"},
    {"crash-without-lag", TRUE,
     .scenario = "steps: [{wait: 3s}, {power_loss: {node: primary}},\n"
                 "        {wait: {until: takeover, at_most: 90s}}, {wait: 5s}, {heal: all}]",
     .cluster = ASYNCHRONOUS, .status = STATUS_OK, .first_word = "HOLDS",
     .report = "{'loss_window_s':0,'downtime.ended_by':'failover'}", .says = STRV("no_lag")},
    {"disk-full", TRUE,
     .scenario = "cluster: async-3\nsteps: [{disk_full: {node: primary}},\n"
                 "        {wait: {until: takeover, at_most: 70s}}, {heal: all}]",
     .status = STATUS_OK, .first_word = "HOLDS", .says = STRV("No space left on device (53100)"),
     .more = "downtime.seconds"},
    {"two-primaries-unseen", TRUE, "async03-frozen-agent", .option = "--route=multihost",
     .status = STATUS_FAILED, .first_word = "VIOLATED", .report = "{'violations':['durability']}",
     .says = STRV("Two instances were primaries"), .more = "two_primaries_s",
     .than = "dual_ack_seconds"},
    {"erased-reads", TRUE,
     .scenario = "cluster: sync-nq-3\nset: {synchronous_mode_strict: false, failsafe_mode: false}\n"
                 "workload: {name: list-append, isolation: serializable, keys: 2,\n"
                 "           cancel_after: 120ms}\n"
                 "steps:\n"
                 "- label: {old: primary}\n"
                 "- link: {between: [old, standbys], delay: 100ms}\n"
                 "- wait: 5s\n"
                 "- partition: {isolate: [old]}\n"
                 "- wait: 3s\n"
                 "- power_loss: {node: old}\n"
                 "- wait: {until: takeover, at_most: 60s}\n"
                 "- wait: 3s\n"
                 "- heal: all\n",
     .status = STATUS_OK, .first_word = "HOLDS", .report = "{'invariants.isolation':'holds'}",
     .says = STRV("read commits that were then erased")},
    {"users-cluster-splits", TRUE, "reports/patroni-2188", .cluster = ASYNCHRONOUS,
     .status = STATUS_FAILED, .first_word = "VIOLATED",
     .report = "{'expected':false,'violations':['durability','single_acker']}"},
};

static ProcessResult run(const Case *row, const char *dir) {
    testing_file(dir, "failing.yaml", "- {id: fails, core: true, probe: [SELECT 1/0]}");
    const char *args[10] = {"run", row->shipped ?: testing_file(dir, "s.yaml", row->scenario),
                            "--seed=1", "--results", dir};
    const char **next = args + 5;
    if (row->cluster) {
        *next++ = "--cluster";
        *next++ = testing_file(dir, "patroni.yml", row->cluster);
    }
    *next = row->option;
    return testing_pglab(args);
}

static void assert_says(const Case *row, const char *text) {
    for (const char *const *part = row->says; part && *part; part++)
        assert_contains(text, *part);
}

static void assert_recorded(const Case *row, const char *run_dir) {
    g_autofree char *path = g_build_filename(run_dir, "report.json", NULL);
    g_autoptr(json_t) report = json_read_file(path, NULL);
    g_assert_nonnull(report);
    g_autofree char *text = json_line(report);
    assert_says(row, text);
    assert_report(report, row->report ?: "{}");
    if (row->more)
        g_assert_cmpfloat(json_number_value(json_at(report, row->more)), >,
                          row->than ? json_number_value(json_at(report, row->than)) : 0);
}

static void test_case(gconstpointer data) {
    const Case *row = data;
    if (row->scenario && strstr(row->scenario, "power_loss") && geteuid() != 0) {
        g_test_skip("power_loss needs root");
        return;
    }
    const char *dir = testing_dir();
    g_autofree char *latest = g_build_filename(dir, "latest", NULL);
    g_auto(ProcessResult) result = run(row, dir);
    if (result.status != (int)row->status)
        g_error("status %d; expected %d:\n%s%s", result.status, row->status, result.out,
                result.err);
    if (!row->first_word) {
        assert_says(row, result.err);
        g_assert_false(g_file_test(latest, G_FILE_TEST_EXISTS));
        return;
    }
    g_autofree char *first_word = g_strndup(result.out, strcspn(result.out, " "));
    g_assert_cmpstr(first_word, ==, row->first_word);
    assert_recorded(row, latest);

    /* Judging it again changes nothing. */
    g_auto(ProcessResult) again = testing_pglab(STRV("report", latest));
    g_assert_cmpint(again.status, !=, STATUS_BAD_INPUT);
    assert_recorded(row, latest);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    for (const Case *row = cases; row < cases + G_N_ELEMENTS(cases); row++) {
        g_autofree char *path = g_strconcat("/verdict-cases/", row->name, NULL);
        if (!row->slow || g_test_slow())
            g_test_add_data_func(path, row, test_case);
    }
    return g_test_run();
}
