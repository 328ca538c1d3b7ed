/* Nothing that could be a command, an address or a password gets out of a patroni.yml; and what
 * the files say of the nodes. */
#include "lab/run/plan.h"
#include "stacks/patroni/members.h"
#include "stacks/patroni/seal.h"
#include "tests/support/testing.h"

static json_t *seal(const char *text) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Yaml) file = yaml_parse("mine.yml", text, strlen(text), &error);
    g_assert_no_error(error);
    return patroni_seal(file);
}

static const char *any_of(GRand *random, const char *const *words) {
    return words[g_rand_int_range(random, 0, (int)g_strv_length((char **)words))];
}

/* Takes `value`. */
static void assert_hidden(const char *top, const char *section, const char *name, json_t *value) {
    g_autofree char *key = g_strconcat(top, section, name, NULL);
    g_autoptr(json_t) file = json_object();
    json_put(file, key, value);
    g_autofree char *text = yaml_from_json(file);
    g_autoptr(json_t) sealed = seal(text);
    g_autofree char *kept = yaml_from_json(sealed);
    if (strstr(kept, "hunter2") || strstr(kept, "20022"))
        g_error("this passes:\n%s", kept);
    g_autoptr(json_t) again = seal(kept);
    g_assert_true(json_equal(sealed, again));
}

static void test_nothing_passes(void) {
    const char *const *tops = STRV("", "bootstrap.dcs.", "nodes.n1.");
    const char *const *sections =
        STRV("", "postgresql.", "postgresql.parameters.", "postgresql.callbacks.",
             "postgresql.recovery_conf.", "postgresql.authentication.superuser.", "tags.",
             "watchdog.", "slots.cdc.", "standby_cluster.", "bootstrap.", "bootstrap.initdb.",
             "etcd3.", "consul.", "restapi.", "next_release.");
    const char *const *keys =
        STRV("ttl", "host", "hosts", "name", "plugin", "work_mem", "pre_promote", "restore_command",
             "archive_comand", "shared_preload_libraries", "synchronous_standby_names",
             "replicatefrom", "mode", "device", "next_release");
    const char *const *values =
        STRV("/opt/hunter2", "hunter2 --now", "$(hunter2)", "hunter2.example.com:5432",
             "postgres://a:hunter2@b", "host=hunter2", "on\nhunter2=1");
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    for (const char *const *section = sections; *section; section++) {
        for (const char *const *key = keys; *key; key++)
            for (int i = 0; i < 3; i++)
                assert_hidden(any_of(random, tops), *section, *key,
                              json_string(any_of(random, values)));
        for (const char *const *key = STRV("password", "token", "app_secret"); *key; key++) {
            assert_hidden(any_of(random, tops), *section, *key, json_string("hunter2"));
            assert_hidden(any_of(random, tops), *section, *key, json_integer(20022));
        }
    }
}

static void test_settings_pass(void) {
    const char *text = "name: db-1\n"
                       "tags: {nofailover: 'false', failover_priority: 2, replicatefrom: db-2}\n"
                       "bootstrap:\n"
                       "  initdb: [data-checksums, {wal-segsize: '64'}]\n"
                       "  dcs:\n"
                       "    {ttl: '30', synchronous_mode: Quorum, member_slots_ttl: 30min, slots: "
                       "{a: {plugin: pgoutput}},\n"
                       "     postgresql: {use_slots: no, parameters: {wal_keep_size: 2GB, "
                       "timezone: Europe/Berlin,\n"
                       "       default_transaction_isolation: repeatable read, "
                       "password_encryption: scram-sha-256,\n"
                       "       synchronous_standby_names: 'ANY 1 (\"db-2\", db3)', "
                       "pg_stat_statements.track: all,\n"
                       "       shared_preload_libraries: '$libdir/auto_explain, pg_cron.so'}}}\n";
    g_autoptr(Yaml) file = yaml_parse("mine.yml", text, strlen(text), NULL);
    g_autoptr(json_t) plain = yaml_to_json(file);
    g_autoptr(json_t) sealed = seal(text);
    g_autofree char *before = json_line(plain), *after = json_line(sealed);
    g_assert_cmpstr(after, ==, before);
    g_autoptr(json_t) grouped = seal("maximum_lag_on_failover: 1_048_576");
    g_assert_cmpint(json_integer_value(json_at(grouped, "maximum_lag_on_failover")), ==, 1048576);
}

static void test_major(void) {
    static const struct {
        const char *file;
        int major;
    } cases[] = {
        {"postgresql: {bin_dir: /usr/lib/postgresql/18/bin, data_dir: /var/lib/postgresql/15/a}",
         18},
        {"postgresql: {bin_dir: /usr/pgsql-16/bin}", 16},
        {"postgresql: {bin_dir: /usr/pgsql-9.6/bin}", 9},
        {"postgresql: {data_dir: /var/lib/pgsql/17/data}", 17},
        {"{postgresql: {bin_dir: /usr/pgsql/bin}, bootstrap: {dcs: {pg_version: 17}}}", 17},
        {"{postgres_major: 14, postgresql: {bin_dir: /usr/pgsql-16/bin}}", 14},
        {"postgresql: {data_dir: /srv/pg2024/data}", 0},
        {"postgresql: {data_dir: data/postgresql0}", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) sealed = seal(cases[i].file);
        g_assert_cmpint(json_integer_value(json_at(sealed, "postgres_major")), ==, cases[i].major);
    }
}

/* Each node as NAME, then =ALIAS, + for a member of the store on it, @ZONE, and ! if it may not
 * lead. */
static void assert_nodes(const char *const *files, const char *const *sets, const char *expected) {
    const char *dir = testing_dir();
    for (int i = 0; files[i]; i++) {
        g_autofree char *name = g_strdup_printf("%d.yml", i);
        testing_file(dir, name, files[i]);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = plan_create(&(RunSpec){.cluster = dir, .sets = sets}, &error);
    if (!plan) {
        assert_contains(error->message, expected);
        return;
    }
    g_autoptr(GString) seen = g_string_new(NULL);
    for (guint i = 0; i < plan->deployment.site->nodes->len; i++) {
        const Node *node = plan->deployment.site->nodes->pdata[i];
        gboolean barred =
            node->database && !patroni_member_may_lead(plan->deployment.state, (int)i);
        g_string_append_printf(seen, "%s%s%s%s%s%s%s%s", i ? " " : "", node->name,
                               node->alias ? "=" : "", node->alias ?: "",
                               node->database && node->control ? "+" : "", node->zone ? "@" : "",
                               node->zone ?: "", barred ? "!" : "");
    }
    g_assert_cmpstr(seen->str, ==, expected);
}

#define DCS "bootstrap: {dcs: {ttl: 30}}\n"

static void test_nodes(void) {
    assert_nodes(STRV(DCS "name: a\nname: b"), NULL, "n1 n2 n3 control");
    assert_nodes(STRV(DCS "name: a\ntags: {nofailover: true}"), NULL, "n1 n2 n3! control");
    assert_nodes(STRV(DCS "name: a\ntags: {replicatefrom: b}"), NULL, "n1 n2=b n3=a control");
    assert_nodes(
        STRV("postgresql: {parameters: {synchronous_standby_names: 'ANY 2 (x, y, z, w)'}}"), NULL,
        "n1=x n2=y n3=z n4=w control");
    assert_nodes(STRV("{synchronous_mode: on, synchronous_node_count: 3}"), NULL,
                 "n1 n2 n3 n4 control");
    assert_nodes(STRV(DCS "name: a\nzone: x\ntags: {failover_priority: 0}", "name: b\nzone: y",
                      "etcd3: {hosts: 'p,q,r'}"),
                 NULL, "n1=a@x! n2=b@y control1@x control2@y control3@x");
    assert_nodes(
        STRV("name: a\netcd3: {hosts: [a:1, b:1, c:1]}\nrestapi: {connect_address: a:8008}",
             "name: b", "ttl: 30"),
        STRV("nodes.b.tags.nofailover=true", "nodes.n2.zone=b", "nodes.control1.zone=c"),
        "n1=a+@a n2=b+@b! control1@c");
    assert_nodes(
        STRV("instances: 2\nnodes: {n1: {name: x, tags: {nofailover: on}}, n2: {zone: b}}"), NULL,
        "n1=x@a! n2@b control");
    assert_nodes(STRV(DCS "name: a", "name: a"), NULL, "1.yml:1: two nodes have the name 'a'");
    assert_nodes(STRV("name: a", "name: b"), NULL, "has no bootstrap.dcs");
    assert_nodes(STRV("ttl: 30"), STRV("nodes.n4.tags.nosync=true"), "no database node 'n4'");
    assert_nodes(STRV("ttl: 30"), STRV("nodes.n1.postgresql.pre_promote=yes"), "cannot be set");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/seal/nothing-passes", test_nothing_passes);
    g_test_add_func("/seal/settings-pass", test_settings_pass);
    g_test_add_func("/seal/major", test_major);
    g_test_add_func("/seal/nodes", test_nodes);
    return g_test_run();
}
