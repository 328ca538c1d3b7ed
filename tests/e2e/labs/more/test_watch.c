/* `pglab watch` on real servers, of which it is given nothing but URLs. */
#include <sys/stat.h>

#include "common/loop.h"
#include "common/postgres.h"
#include "suite/scratch.h"
#include "tests/support/pooler.h"
#include "tests/support/sample_run.h"

#define PATIENCE SECONDS(180)
#define PASSWORD "hunter2"
#define FIND_TABLE \
    "SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND oid::regclass::text ~ 'pglab'"

static Postgres *postgres;

static const char *kept(char *text) {
    g_test_queue_free(text);
    return text;
}

#define TEXT(...) kept(g_strdup_printf(__VA_ARGS__))

static const Target *with(const Target *target, const char *keyword, const char *value) {
    Target *changed = target_with(target, keyword, value);
    g_test_queue_destroy((GDestroyNotify)target_free, changed);
    return changed;
}

/* The first value, or NULL. */
static const char *ask(const Target *server, const char *sql) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pq) pq = target_open(server, &error);
    const PGresult *rows = pq ? pq_query(pq, sql, NULL, PATIENCE, &error) : NULL;
    g_assert_no_error(error);
    return PQntuples(rows) ? kept(g_strdup(PQgetvalue(rows, 0, 0))) : NULL;
}

/* With TLS, and a role `app` that may create a schema and no more. */
static const Target *start_server(void) {
    g_autoptr(GError) error = NULL;
    Scratch *scratch = scratch_start(&(ScratchSpec){.postgres = postgres, .tls = TRUE}, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)scratch_free, scratch);
    ask(scratch_target(scratch),
        "CREATE ROLE app LOGIN PASSWORD '" PASSWORD "'; GRANT CREATE ON DATABASE postgres TO app");
    return scratch_target(scratch);
}

static const char *as_app(const Target *server) {
    return target_conninfo(with(with(server, "user", "app"), "password", PASSWORD));
}

typedef struct {
    const char *data;
    const Target *target;
    GSubprocess *process;
} Copy;

static void crash(gpointer data) {
    Copy *copy = data;
    if (!copy->process)
        return;
    g_subprocess_send_signal(copy->process, SIGQUIT);
    g_subprocess_wait(copy->process, NULL, NULL);
    g_clear_object(&copy->process);
}

static const char *program(const char *name) {
    return kept(g_build_filename(postgres->bindir, name, NULL));
}

static void boot(Copy *copy) {
    copy->process =
        process_spawn(&(ProcessSpec){.argv = STRV(program("postgres"), "-D", copy->data, "-p",
                                                  target_get(copy->target, "port"), "-c", "ssl=off",
                                                  "-c", "log_min_messages=panic"),
                                     .directory = "/",
                                     .in_child = postgres_drop_root},
                      G_SUBPROCESS_FLAGS_NONE, NULL);
    g_assert_true(target_wait(copy->target, PATIENCE, NULL));
}

/* A server that can be crashed. As a standby, it follows the original. */
static Copy *start_copy(const Target *original, gboolean standby) {
    const char *folder = testing_dir();
    g_assert_cmpint(chmod(folder, 0777), ==, 0);
    Copy *copy = g_new(Copy, 1);
    g_test_queue_free(copy);
    *copy = (Copy){.data = TEXT("%s/data", folder),
                   .target = with(original, "port", kept(testing_free_port()))};
    g_autoptr(GError) error = NULL;
    kept(process_output(
        &(ProcessSpec){.argv = STRV(program("pg_basebackup"), "-d",
                                    target_conninfo(with(original, "sslmode", "disable")), "-D",
                                    copy->data, "-N", "-c", "fast", standby ? "-R" : "-w"),
                       .directory = "/",
                       .in_child = postgres_drop_root},
        PATIENCE, &error));
    g_assert_no_error(error);
    g_test_queue_destroy(crash, copy);
    boot(copy);
    return copy;
}

static const char *both(const Target *first, const Target *second) {
    const char *ports = TEXT("%s,%s", target_get(first, "port"), target_get(second, "port"));
    return as_app(with(with(first, "host", "127.0.0.1,127.0.0.1"), "port", ports));
}

static GSubprocess *start_watch(const char *url, const char *recovery_timeout) {
    GSubprocess *watch = process_spawn(
        &(ProcessSpec){.argv = STRV(testing_binary(), "watch", "--url", url, "--recovery-timeout",
                                    recovery_timeout, "--results", testing_dir(), "--json")},
        G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL);
    g_test_queue_unref(watch);
    return watch;
}

static json_t *interrupt(GSubprocess *watch, ExitStatus status) {
    g_autofree char *out = NULL;
    g_subprocess_send_signal(watch, SIGINT);
    g_assert_true(g_subprocess_communicate_utf8(watch, NULL, NULL, &out, NULL, NULL));
    if (g_subprocess_get_exit_status(watch) != (int)status)
        g_error("status %d: %s", g_subprocess_get_exit_status(watch), out);
    return json_loads(out, 0, NULL);
}

/* Of the fresh probe, which sends each after the answer to the one before. */
static gboolean has_rows(gpointer server, GError **why_not G_GNUC_UNUSED) {
    const char *table = ask(server, FIND_TABLE);
    return table &&
           *ask(server, TEXT("SELECT count(*) >= 3 FROM %s WHERE client ~ 'fresh'", table)) == 't';
}

static void await_rows(const Target *server) {
    g_assert_true(loop_until("rows", has_rows, (gpointer)server, MILLIS(200), PATIENCE, NULL));
}

static const char *caveat(const json_t *report, const char *code) {
    const json_t *caveats = json_at(report, "caveats");
    for (size_t i = 0; i < json_array_size(caveats); i++)
        if (g_str_equal(json_text_at(json_array_get(caveats, i), "code"), code))
            return json_text_at(json_array_get(caveats, i), "text");
    return NULL;
}

static void assert_no_password(const char *folder) {
    g_auto(ProcessResult) found = {0};
    process_run(&(ProcessSpec){.argv = STRV("grep", "-r", PASSWORD, folder)}, PATIENCE, &found,
                NULL);
    g_assert_cmpstr(found.out, ==, "");
    g_assert_cmpint(found.status, ==, 1);
}

static void assert_refused(const Target *server, const char *const *args, const char *part) {
    g_auto(ProcessResult) result = testing_pglab(args);
    assert_contains(result.err, part);
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    g_assert_null(ask(server, FIND_TABLE));
}

#define BRIEFLY(...) \
    STRV("watch", "--duration=1s", "--json", "--results", testing_dir(), __VA_ARGS__)

static void test_beside_real_data(void) {
    const Target *server = start_server(), *pooled = pooler_start(server, "postgres");
    const char *url = as_app(with(server, "sslmode", "require"));
    g_autoptr(json_t) report =
        testing_pglab_json(BRIEFLY("--url", target_conninfo(pooled)), STATUS_OK);
    assert_report(report, "{'two_primaries_s':null,'invariants':{'durability':'holds','single_"
                          "acker':'not_applicable'}}");
    g_assert_cmpstr(pooler_leftovers(pooled), ==, "");
    g_assert_null(ask(server, "SELECT 1 FROM pg_namespace WHERE nspname ~ 'pglab'"));
    assert_refused(server, BRIEFLY("--url", url, "--url", url, "--url", target_conninfo(pooled)),
                   "lead to one server");
    assert_refused(server,
                   BRIEFLY("--url", url, "--url",
                           as_app(with(with(server, "dbname", "template1"), "host", "127.0.0.1"))),
                   "does not show the table");

    ask(server,
        "REVOKE CREATE ON DATABASE postgres FROM app; CREATE SCHEMA \"Their's\" AUTHORIZATION app; "
        "CREATE TABLE \"Their's\".writes AS SELECT 42; REVOKE EXECUTE ON FUNCTION "
        "pg_current_wal_lsn FROM PUBLIC");
    assert_refused(server, BRIEFLY("--url", url), "--schema NAME");
    ask(server, "CREATE PUBLICATION everything FOR ALL TABLES");
    assert_refused(server, BRIEFLY("--url", url, "--schema", "Their's"),
                   "the publication everything");
    g_autoptr(json_t) guest = testing_pglab_json(
        BRIEFLY(TEXT("--url=%s", url), "--schema", "Their's", "--allow-published"), STATUS_OK);
    assert_report(guest, "{'reigns':[{'timeline':null}]}");
    assert_no_password(json_text_at(guest, "run_dir"));
    g_assert_null(ask(server, FIND_TABLE));
    g_assert_cmpstr(ask(server, "TABLE \"Their's\".writes"), ==, "42");
}

/* New connections find the promoted standby first, while the open one stays where it is. */
static void test_split_brain(void) {
    const Target *old = start_server(), *new = start_copy(old, TRUE)->target;
    const char *folder = testing_dir();
    const char *scenario =
        testing_file(folder, "promote.yaml",
                     TEXT("steps:\n- run: {command: [env, SECRET=" PASSWORD
                          ", %s, \"%s\", -c, SELECT pg_promote()], undo: touch undone}\n"
                          "- wait: {until: takeover, at_most: 3m}\n- wait: 3s\n",
                          program("psql"), target_conninfo(new)));
    const char *const *args =
        STRV("watch", scenario, "--url", both(new, old), "--url", as_app(old), "--url", as_app(new),
             "--results", testing_dir(), "--recovery-timeout=1s", "--json", "--allow-commands");
    assert_refused(old, BRIEFLY("--url", as_app(new)), "is a standby");
    g_autoptr(json_t) report = testing_pglab_json(args, STATUS_FAILED);
    assert_report(report, "{'faults':[{'text':'env (line 2)'}],'failovers':[{}]}");
    assert_report(report, "{'invariants':{'durability':'violated','single_acker':'violated','"
                          "convergence':'violated'}}");
    assert_no_password(json_text_at(report, "run_dir"));
    g_assert_true(g_file_test(TEXT("%s/undone", folder), G_FILE_TEST_EXISTS));
    g_assert_null(ask(old, FIND_TABLE));
    g_assert_null(ask(new, FIND_TABLE));
}

/* The standby follows another server, so it never gets the table. */
static void test_failover_erases_table(void) {
    const Target *original = start_server();
    Copy *old = start_copy(original, FALSE), *new = start_copy(original, TRUE);
    GSubprocess *watch = start_watch(both(old->target, new->target), "60s");
    await_rows(old->target);
    crash(old);
    ask(new->target, "SELECT pg_promote()");
    await_rows(new->target);
    g_autoptr(json_t) report = interrupt(watch, STATUS_FAILED);
    assert_report(report, "{'invariants.durability':'violated','failovers':[{}]}");
    g_assert_true(json_equal(json_at(report, "lost_clean_acks"),
                             json_at(json_array_get(json_at(report, "reigns"), 0), "acks")));
    g_assert_nonnull(caveat(report, "table_erased"));
    g_assert_null(ask(new->target, FIND_TABLE));
}

static void test_no_proof(void) {
    Copy *server = start_copy(start_server(), FALSE);
    GSubprocess *watch = start_watch(as_app(server->target), "1s");
    await_rows(server->target);
    ask(server->target, TEXT("DROP TABLE %s", ask(server->target, FIND_TABLE)));
    await_rows(server->target);
    g_autoptr(json_t) dropped = interrupt(watch, STATUS_INCONCLUSIVE);
    assert_contains(kept(json_line(json_at(dropped, "doubts"))), "somebody may have dropped it");

    watch = start_watch(as_app(server->target), "1s");
    await_rows(server->target);
    crash(server);
    g_autoptr(json_t) down = interrupt(watch, STATUS_INCONCLUSIVE);
    assert_report(down, "{'loss_window_s':null,'lost_clean_acks':0}");
    boot(server);
    g_assert_nonnull(ask(server->target, FIND_TABLE));
    g_auto(GStrv) quoted = g_strsplit(strstr(caveat(down, "left_behind"), "'DROP"), "'", 3);
    ask(server->target, quoted[1]);
    g_assert_null(ask(server->target, "SELECT 1 FROM pg_namespace WHERE nspname ~ 'pglab'"));
}

static void test_commands_are_undone(void) {
    const Target *server = start_server();
    const char *folder = testing_dir();
    const char *scenario =
        testing_file(folder, "s.yaml",
                     "steps:\n- run: {command: 'false', may_fail: true}\n"
                     "- run: {command: touch made, undo: mv made undone}\n"
                     "- run: [sh, -c, 'kill -INT $PPID; sleep 600']\n- run: touch never\n");
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("watch", scenario, "--url", as_app(server), "--allow-commands",
                                "--results", testing_dir(), "--json"),
                           STATUS_INCONCLUSIVE);
    g_assert_nonnull(caveat(report, "operation_refused"));
    g_auto(GStrv) files = file_list(folder);
    g_assert_cmpstrv(files, STRV("s.yaml", "undone"));
    g_assert_null(ask(server, FIND_TABLE));
}

static void end_lab(gpointer lab) {
    g_subprocess_send_signal(lab, SIGINT);
    g_subprocess_wait(lab, NULL, NULL);
    g_object_unref(lab);
}

/* How to enter the node's network, from the lab's hints. Its end stays open while the lab runs. */
static const char *await_hint(GSubprocess *lab, const char *node) {
    GDataInputStream *said = g_data_input_stream_new(g_subprocess_get_stderr_pipe(lab));
    g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(said), FALSE);
    g_test_queue_unref(said);
    for (;;) {
        const char *line = kept(g_data_input_stream_read_line(said, NULL, NULL, NULL));
        g_assert_nonnull(line);
        if (g_str_has_prefix(line, TEXT("  %s ", node)) && strstr(line, "nsenter"))
            return kept(
                g_strndup(strstr(line, "nsenter"), strstr(line, " -m ") - strstr(line, "nsenter")));
    }
}

static json_t *watch_from(const char *hint, const char *urls, const char *scenario,
                          ExitStatus status) {
    const char *line = TEXT(
        "%s '%s' watch '%s' --allow-commands --json --recovery-timeout 3m --results '%s' %s", hint,
        testing_binary(), testing_file(testing_dir(), "s.yaml", scenario), testing_dir(), urls);
    g_auto(GStrv) argv = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    g_auto(ProcessResult) result = {0};
    g_assert_true(process_run(&(ProcessSpec){.argv = (const char *const *)argv}, 4 * PATIENCE,
                              &result, NULL));
    if (result.status != (int)status)
        g_error("status %d: %s%s", result.status, result.err, result.out);
    return json_loads(result.out, 0, NULL);
}

/* Through n2's HAProxy: n1 hands over to n2, which is then cut off with the watch beside it. */
static void test_patroni(void) {
    const char *results = testing_dir();
    GSubprocess *lab = process_spawn(
        &(ProcessSpec){.argv = STRV(testing_binary(), "run",
                                    testing_file(testing_dir(), "up.yaml", "steps: [{wait: 1s}]"),
                                    "--route", "haproxy", "--keep", "--results", results)},
        G_SUBPROCESS_FLAGS_STDERR_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL);
    g_test_queue_destroy(end_lab, lab);
    const char *hint = await_hint(lab, "n2"), *address[3],
               *urls = "--url postgres://app@127.0.0.1:6432/app";
    g_autoptr(json_t) run = json_read_file(TEXT("%s/latest/run.json", results), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(address); i++) {
        address[i] = json_text_at(json_array_get(json_at(run, "nodes"), i), "address");
        urls = TEXT("%s --url postgres://app@%s/app", urls, address[i]);
    }

    g_autoptr(json_t) safe =
        watch_from(hint, urls,
                   TEXT("steps:\n- run:\n  - python3\n  - -c\n  - import urllib.request as r; "
                        "r.build_opener(r.ProxyHandler({})).open('http://%s:8008/switchover', "
                        "b'{\"leader\":\"n1\",\"candidate\":\"n2\"}')\n- wait: {until: takeover}\n",
                        address[0]),
                   STATUS_OK);
    assert_report(safe, TEXT("{'failovers':[{'from.server':'%s','to.server':'%s'}]}", address[0],
                             address[1]));
    assert_report(safe, "{'loss_window_s':0,'downtime.ended_by':'failover','invariants':{'recovery'"
                        ":'holds','convergence':'holds'}}");

    const char *iptables = kept(process_find("iptables"));
    g_autoptr(json_t) cut = watch_from(hint, urls,
                                       TEXT("steps:\n- run: {command: %s -I INPUT ! -i lo -j DROP, "
                                            "undo: %s -D INPUT ! -i lo -j DROP}\n"
                                            "- wait: 50s\n- heal: all\n- wait: {until: takeover}\n",
                                            iptables, iptables),
                                       STATUS_FAILED);
    assert_report(cut, "{'two_primaries_s':null,'invariants':{'durability':'violated','single_"
                       "acker':'not_applicable','recovery':'holds'}}");
    g_assert_cmpstr(json_text_at(cut, "evidence.durability.server"), ==, address[1]);
    g_assert_nonnull(caveat(cut, "out_of_sight"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    postgres = postgres_find(NULL, 0, NULL);
    g_assert_nonnull(postgres);
    g_test_add_func("/real-time/watch/patroni", test_patroni);
    g_test_add_func("/real-time/watch/beside-real-data", test_beside_real_data);
    g_test_add_func("/real-time/watch/split-brain", test_split_brain);
    g_test_add_func("/real-time/watch/failover-erases-table", test_failover_erases_table);
    g_test_add_func("/real-time/watch/no-proof", test_no_proof);
    g_test_add_func("/real-time/watch/commands-are-undone", test_commands_are_undone);
    int status = g_test_run();
    postgres_free(postgres);
    return status;
}
