#include "tests/support/rig.h"

#include <glib/gstdio.h>

#include "common/loop.h"
#include "common/postgres.h"

static void bare_claims(Deployment *deployment) {
    const Rig *rig = (const Rig *)deployment;
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    Claims claims = {.sources = {{nodes->pdata[0], NODE_PROBE_PORT}}, .source_count = 1};
    for (guint i = 0; i < nodes->len; i++) {
        claims.instances[claims.count++] =
            (Instance){nodes->pdata[i], "somewhere", (rig->primaries >> i & 1) != 0,
                       (rig->synchronous >> i & 1) != 0};
        if (rig->primaries >> i & 1)
            claims.primary = nodes->pdata[i];
    }
    claims_answer(deployment, &claims, NULL);
}

static const Part bare_parts[] = {
    POSTGRES_PART,
    {.name = PART_AGENT, .pattern = "agent", .ports = {8008}},
    {.name = PART_STORE, .pattern = "store", .ports = {2379, 2380}},
    {0},
};

const Stack rig_bare_stack = {.name = "bare", .parts = bare_parts, .claims = bare_claims};

static void record(const Event *event, gpointer rig) {
    json_t *fields = event_to_json(event);
    json_array_append_new(((Rig *)rig)->events, fields);
    g_autofree char *line = json_line(fields);
    g_test_message("%s", line);
}

static void record_line(const char *file, const char *line, size_t length, gpointer rig) {
    if (g_str_equal(file, "events.jsonl"))
        json_array_append_new(((Rig *)rig)->node_events, json_loadb(line, length, 0, NULL));
}

static void rig_free(gpointer data) {
    Rig *rig = data;
    if (rig->deployment.stack->destroy)
        rig->deployment.stack->destroy(&rig->deployment, FALSE);
    if (rig->site->kind->stop)
        rig->site->kind->stop(rig->site);
    nemesis_free(rig->nemesis);
    site_free(rig->site);
    json_decref(rig->events);
    json_decref(rig->node_events);
    json_decref(rig->deployment.versions);
    json_decref(rig->deployment.overrides);
    g_clear_pointer(&rig->deployment.arena, arena_free);
    g_free(rig);
}

Rig *rig_new(const Stack *stack, const SiteKind *kind, int databases, guint32 seed) {
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){.site = site_new(kind, NULL),
                 .events = json_array(),
                 .node_events = json_array(),
                 .primaries = 1};
    rig->site->sink = record_line;
    rig->site->sink_data = rig;
    rig->deployment = (Deployment){
        .stack = stack, .site = rig->site, .versions = json_object(), .overrides = json_object()};
    rig->nemesis = nemesis_new(&rig->deployment, seed, record, rig);
    if (databases) {
        site_add_databases(rig->site, databases);
        site_add_node(rig->site, "control", FALSE, TRUE);
    }
    g_test_queue_destroy(rig_free, rig);
    return rig;
}

static Yaml *parse(const char *text) {
    g_autoptr(GError) error = NULL;
    Yaml *yaml = yaml_parse("test.yaml", text, strlen(text), &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)yaml_unref, yaml);
    return yaml;
}

gboolean rig_check(Rig *rig, const char *step, GError **error) {
    const Yaml *yaml = parse(step);
    return nemesis_check(rig->nemesis, yaml->keys[0]->text, yaml->items[0], error);
}

gboolean rig_try(Rig *rig, const char *step, GError **error) {
    const Yaml *yaml = parse(step);
    return nemesis_step(rig->nemesis, yaml->keys[0]->text, yaml->items[0], error);
}

void rig_step(Rig *rig, const char *step) {
    g_autoptr(GError) error = NULL;
    rig_try(rig, step, &error);
    g_assert_no_error(error);
}

static void start(Rig *rig, const char *const *steps) {
    Deployment *deployment = &rig->deployment;
    const Stack *stack = deployment->stack;
    g_autoptr(GError) error = NULL;
    g_setenv("PGLAB_BINARY", testing_binary(), FALSE);
    gboolean ok = !stack->plan || stack->plan(deployment, &error);
    for (; ok && *steps; steps++)
        ok = rig_check(rig, *steps, &error);
    ok = ok && (!stack->prepare || stack->prepare(deployment, &error)) &&
         site_local.start(rig->site, &error) && nemesis_prepare(rig->nemesis, &error) &&
         (!stack->deploy || stack->deploy(deployment, &error)) &&
         nemesis_begin(rig->nemesis, &error);
    g_assert_no_error(error);
    g_assert_true(ok);
}

Rig *rig_start(int databases, const char *const *steps) {
    Rig *rig = rig_new(&rig_bare_stack, &site_local, databases, 1);
    start(rig, steps);
    return rig;
}

Rig *rig_start_postgres(const char *cluster, const char *const *steps) {
    return rig_start_stack("postgres", cluster, steps);
}

Rig *rig_start_stack(const char *name, const char *cluster, const char *const *steps) {
    const Yaml *yaml = parse(cluster);
    Rig *rig = rig_new(stack_find(name, "local", NULL), &site_local, 0, 1);
    rig->deployment.cluster = yaml;
    rig->deployment.run_dir = testing_dir();
    start(rig, steps);
    return rig;
}

const json_t *rig_last_event(const Rig *rig, const char *event) {
    for (size_t i = json_array_size(rig->events); i-- > 0;)
        if (g_str_equal(json_text_at(json_array_get(rig->events, i), "event"), event))
            return json_array_get(rig->events, i);
    return NULL;
}

const char *rig_last(const Rig *rig, const char *event, const char *field) {
    return json_text_at(rig_last_event(rig, event), field);
}

json_t *rig_sql(Rig *rig, const char *from, const char *to, const char *sql, Micros timeout,
                GError **error) {
    g_autofree char *conninfo =
        deployment_conninfo(rig->deployment.admin, site_node(rig->site, to)->address);
    return node_sql(site_node(rig->site, from), conninfo, sql, timeout, error);
}

double rig_number(Rig *rig, const char *node, const char *sql) {
    for (Micros deadline = clock_now() + SECONDS(60);; loop_sleep(MILLIS(50), NULL)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) rows = rig_sql(rig, node, node, sql, SECONDS(30), &error);
        if (json_array_size(rows))
            return g_ascii_strtod(json_text_at(json_array_get(rows, 0), "v"), NULL);
        if (clock_now() > deadline)
            g_error("%s: %s", sql, error ? error->message : "no row");
    }
}

const char *rig_shell(Rig *rig, const char *node, const char *command) {
    g_autoptr(GError) error = NULL;
    char *out = node_exec(site_node(rig->site, node),
                          &(NodeCommand){.argv = STRV("bash", "-ec", command), .privileged = TRUE},
                          SECONDS(60), &error);
    if (out)
        g_test_queue_free(g_strchomp(out));
    else
        g_test_message("%s", error->message);
    return out;
}

/* The checkout may be in a home that the other user cannot enter. */
static const char *copy_program(const char *from, const char *dir, const char *name) {
    g_autoptr(GBytes) bytes = file_read(from, G_MAXINT, NULL);
    const char *path = testing_file(dir, name, "");
    g_assert_true(
        file_write(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes), NULL));
    g_assert_cmpint(g_chmod(path, 0755), ==, 0);
    return path;
}

void rig_repeat_unprivileged(gconstpointer cases) {
    if (geteuid() != 0) {
        g_test_skip("every case ran as an ordinary user already");
        return;
    }
    const char *dir = testing_dir();
    g_assert_cmpint(chown(dir, POSTGRES_UID, POSTGRES_GID), ==, 0);
    g_autofree char *binary =
        g_strconcat("PGLAB_BINARY=", copy_program(testing_binary(), dir, "pglab"), NULL);
    g_autofree char *cache = g_strconcat("PGLAB_CACHE=", dir, "/cache", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, copy_program("/proc/self/exe", dir, "test"));
    guint count = 0;
    for (const char *const *path = cases; *path; path++, count++)
        g_strv_builder_add_many(builder, "-p", *path, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(ProcessResult) result = {0};
    process_run(&(ProcessSpec){.argv = (const char *const *)argv,
                               .env = STRV(binary, cache),
                               .directory = dir,
                               .merge_err = TRUE,
                               .in_child = postgres_drop_root},
                SECONDS(600), &result, NULL);
    g_autofree char *last = g_strdup_printf("\nok %u ", count);
    if (result.status != 0 || !strstr(result.out, last))
        g_error("as an ordinary user:\n%s", result.out);
}
