/* When the lab itself is interrupted, killed or starved: nothing is left, and nothing passes. */
#include "common/loop.h"
#include "tests/support/testing.h"

#define LONG_FAULT "cluster: async-3\nsteps:\n- partition: {isolate: [standby]}\n- wait: 100h\n"
#define SHORT_FAULT                                                                             \
    "cluster: async-3\nsteps:\n- pause: {node: standby}\n- partition: {isolate: [primary]}\n- " \
    "wait: 500ms\n"

typedef struct {
    const char *dir;
    char *mark; /* in the environment of every process that the runner starts itself */
    char *machine;
    GSubprocess *runner;
} Lab;

static char *machine_state(void) {
    return process_output(
        &(ProcessSpec){
            .argv = STRV("sh", "-c", "ls /sys/class/net; cat /proc/net/route /proc/self/mounts")},
        SECONDS(60), NULL);
}

static Lab lab_start(const char *scenario) {
    Lab lab = {.dir = testing_dir(), .machine = machine_state()};
    lab.mark = g_strconcat("PGLAB_TEST_MARK=", lab.dir, NULL);
    const char *const *argv =
        STRV(testing_binary(), "run", testing_file(lab.dir, "s.yaml", scenario), "--stack",
             "postgres", "--results", lab.dir, testing_time());
    lab.runner = process_spawn(&(ProcessSpec){.argv = argv, .env = STRV(lab.mark)},
                               G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL);
    return lab;
}

static char *run_file(const Lab *lab, const char *name) {
    g_autofree char *path = g_build_filename(lab->dir, "latest", name, NULL);
    return file_read_text(path, 64 << 20, NULL);
}

static gboolean has_event(const Lab *lab, const char *event) {
    g_autofree char *events = run_file(lab, "events.jsonl");
    return events && strstr(events, event);
}

static gboolean is_cut(gpointer lab, GError **why_not G_GNUC_UNUSED) {
    return has_event(lab, "\"fault_probe\"");
}

/* The newest marked process whose command line has this argument; 0 if there is none. */
static pid_t find_process(const Lab *lab, const char *argument) {
    g_auto(GStrv) names = file_list("/proc");
    pid_t found = 0;
    for (char **name = names; *name; name++) {
        g_autofree char *environment = g_strdup_printf("/proc/%s/environ", *name);
        g_autofree char *command = g_strdup_printf("/proc/%s/cmdline", *name);
        g_autoptr(GBytes) env =
            g_ascii_isdigit(**name) ? file_read(environment, 1 << 20, NULL) : NULL;
        g_autoptr(GBytes) args = env ? file_read(command, 1 << 20, NULL) : NULL;
        if (args &&
            memmem(g_bytes_get_data(env, NULL), g_bytes_get_size(env), lab->mark,
                   strlen(lab->mark) + 1) &&
            memmem(g_bytes_get_data(args, NULL), g_bytes_get_size(args), argument,
                   strlen(argument) + 1))
            found = MAX(found, (pid_t)g_ascii_strtoll(*name, NULL, 10));
    }
    return found;
}

/* A node's init is marked, and the kernel ends it only after everything else on the node. */
static gboolean is_gone(gpointer lab, GError **why_not G_GNUC_UNUSED) {
    return find_process(lab, "") == 0;
}

/* Returns the runner's exit status, or -1. */
static int lab_finish(Lab *lab) {
    g_assert_true(g_subprocess_wait(lab->runner, NULL, NULL));
    int status =
        g_subprocess_get_if_exited(lab->runner) ? g_subprocess_get_exit_status(lab->runner) : -1;
    g_assert_true(loop_until("the lab to vanish", is_gone, lab, MILLIS(50), SECONDS(60), NULL));
    g_autofree char *machine = machine_state();
    g_assert_cmpstr(machine, ==, lab->machine);
    g_object_unref(lab->runner);
    g_free(lab->machine);
    g_free(lab->mark);
    return status;
}

static int check_status(const Lab *lab) {
    g_autofree char *latest = g_build_filename(lab->dir, "latest", NULL);
    g_auto(ProcessResult) result = testing_pglab(STRV("check", latest));
    return result.status;
}

static Lab lab_in_mid_fault(void) {
    Lab lab = lab_start(LONG_FAULT);
    g_assert_true(loop_until("the cut", is_cut, &lab, MILLIS(50), SECONDS(1800), NULL));
    g_assert_false(is_gone(&lab, NULL));
    return lab;
}

static void test_interrupt(void) {
    Lab lab = lab_in_mid_fault();
    g_subprocess_send_signal(lab.runner, SIGINT);
    g_assert_cmpint(lab_finish(&lab), ==, STATUS_INCONCLUSIVE);
    g_assert_true(has_event(&lab, "\"partition_heal\""));
    g_autofree char *history = run_file(&lab, "history/n1.jsonl");
    assert_contains(history, "\"op\":\"stop\"");
    g_assert_cmpint(check_status(&lab), ==, STATUS_INCONCLUSIVE);
}

static void test_killed(void) {
    Lab lab = lab_in_mid_fault();
    g_subprocess_force_exit(lab.runner);
    g_assert_cmpint(lab_finish(&lab), ==, -1);
    g_assert_cmpint(check_status(&lab), ==, STATUS_INCONCLUSIVE);
}

static void test_dead_clients(void) {
    Lab lab = lab_in_mid_fault();
    pid_t agent = find_process(&lab, "n3");
    g_assert_cmpint(agent, >, 1);
    kill(agent, SIGKILL);
    g_assert_cmpint(lab_finish(&lab), ==, STATUS_INCONCLUSIVE);
    g_assert_true(has_event(&lab, "n3: its agent has died"));
}

static gboolean is_healed(gpointer lab, GError **why_not G_GNUC_UNUSED) {
    return has_event(lab, "\"partition_heal\"");
}

/* As Ctrl-Z does it: the agents are in other process groups, and go on. */
static void test_stopped_runner(void) {
    Lab lab = lab_start(SHORT_FAULT);
    g_assert_true(loop_until("the heal", is_healed, &lab, MILLIS(50), SECONDS(1800), NULL));
    g_subprocess_send_signal(lab.runner, SIGSTOP);
    loop_sleep(SECONDS(5), NULL);
    g_subprocess_send_signal(lab.runner, SIGCONT);
    g_assert_cmpint(lab_finish(&lab), ==, STATUS_INCONCLUSIVE);
    g_autofree char *events = run_file(&lab, "events.jsonl");
    g_assert_true(g_regex_match_simple("\"stall\",\"t\":\"[^\"]*\",\"seconds\"", events, 0, 0));
    g_assert_true(has_event(&lab, "\"converged\":true"));
}

static void test_full_disk(void) {
    if (geteuid() != 0) {
        g_test_skip("only root can mount a small disk");
        return;
    }
    const char *dir = testing_dir();
    const char *script = "mount -t tmpfs -o size=64k,mode=755 none \"$1\" && { \"$0\" run \"$2\" "
                         "--stack postgres --results \"$1\"; "
                         "echo run $?; \"$0\" check \"$1/latest\"; echo check $?; }";
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV("unshare", "--mount", "sh", "-c", script, testing_binary(), dir,
                                    testing_file(testing_dir(), "s.yaml", LONG_FAULT)),
                       .merge_err = TRUE},
        SECONDS(1800), NULL);
    assert_contains(said, "No space left on device");
    assert_contains(said, "run 3\n");
    assert_contains(said, "check 3\n");
}

static gboolean has_begun(gpointer lab, GError **why_not G_GNUC_UNUSED) {
    return has_event(lab, "scenario_start");
}

static void test_fifty_in_a_row(void) {
    for (int i = 0; i < 50; i++) {
        Lab lab = lab_start(SHORT_FAULT);
        g_assert_cmpint(lab_finish(&lab), ==, STATUS_OK);
    }
}

static void test_fifty_kills(void) {
    Lab whole = lab_start(SHORT_FAULT);
    g_assert_cmpint(lab_finish(&whole), ==, STATUS_OK);
    g_autofree char *text = run_file(&whole, "run.json");
    g_autoptr(json_t) run = json_loads(text, 0, NULL);
    for (int i = 0; i < 50; i++) {
        Lab lab = lab_start(SHORT_FAULT);
        g_assert_true(loop_until("the start", has_begun, &lab, MILLIS(5), SECONDS(600), NULL));
        loop_sleep(
            SECONDS(g_test_rand_double() * json_number_value(json_at(run, "timing.total_s"))),
            NULL);
        g_subprocess_force_exit(lab.runner);
        lab_finish(&lab);
        g_assert_cmpint(check_status(&lab), ==,
                        has_event(&lab, "scenario_end") ? STATUS_OK : STATUS_INCONCLUSIVE);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/real-time/mishaps/interrupt", test_interrupt);
    g_test_add_func("/real-time/mishaps/killed", test_killed);
    g_test_add_func("/real-time/mishaps/dead-clients", test_dead_clients);
    g_test_add_func("/real-time/mishaps/stopped-runner", test_stopped_runner);
    g_test_add_func("/real-time/mishaps/full-disk", test_full_disk);
    g_test_add_func("/mishaps/interrupt", test_interrupt);
    g_test_add_func("/mishaps/killed", test_killed);
    g_test_add_func("/mishaps/dead-clients", test_dead_clients);
    if (g_test_slow()) {
        g_test_add_func("/real-time/mishaps/fifty-in-a-row", test_fifty_in_a_row);
        g_test_add_func("/real-time/mishaps/fifty-kills", test_fifty_kills);
    }
    return g_test_run();
}
