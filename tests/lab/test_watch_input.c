/* What `pglab watch` refuses before it connects, and how it follows a host's name. */
#include "common/loop.h"
#include "lab/watch/locator.h"
#include "lab/watch/watcher.h"
#include "tests/support/testing.h"

#define URL "host=/nonexistent password=hunter2"

static void assert_refused(WatchRequest request, const char *steps, const char *part) {
    request.urls = request.urls ?: STRV(URL);
    request.argv = STRV("watch");
    request.scenario = steps ? testing_file(testing_dir(), "s.yaml", steps) : NULL;
    Watcher watcher = {.request = &request, .arena = arena_new()};
    g_autoptr(GError) error = NULL;
    g_assert_false(watcher_plan(&watcher, &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
    assert_contains(error->message, part);
    g_assert_null(strstr(error->message, "hunter2"));
    arena_free(watcher.arena);
}

static void test_refusals(void) {
    static const char *const scenarios[][2] = {
        {"steps: [{run: 'true hunter2 | cat'}]", "no shell reads it"},
        {"steps: [{run: 'PASSWORD=hunter2 true'}]", "no program"},
        {"steps: [{run: {command: ['true'], undo: [./absent, hunter2]}}]", "no program"},
        {"steps: [{run: []}]", "empty"},
        {"steps: [{run: {comand: 'true hunter2'}}]", "command"},
        {"steps: [{partition: {isolate: [primary]}}]", "partition"},
        {"steps: [{wait: {until: rewind}}]", "rewind"},
        {"cluster: async-3\nsteps: [{wait: 1s}]", "pglab run"},
        {"steps: [{wait: 1s}]\nexpect: {durabilty: holds}", "durability"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
        assert_refused((WatchRequest){.allow_commands = TRUE}, scenarios[i][0], scenarios[i][1]);
    assert_refused((WatchRequest){0}, "steps:\n- repeat: {times: 2, steps: [{run: true hunter2}]}",
                   "s.yaml:2: the scenario runs commands");
    assert_refused((WatchRequest){.urls = STRV(URL, "host=/a,/b")}, NULL, "several hosts");
    assert_refused((WatchRequest){.urls = STRV(URL, URL, URL)}, NULL, "twice");
    assert_refused((WatchRequest){.urls = STRV("postgres://u:hunter2@x@/db")}, NULL,
                   "cannot be read");
}

/* The addresses of every name; with none there is no such name, and with NULL no answer. */
static const char *const *addresses;

static void look_up(GResolver *resolver, const char *name G_GNUC_UNUSED, GCancellable *cancel,
                    GAsyncReadyCallback done, gpointer data) {
    if (!addresses)
        return;
    g_autoptr(GTask) task = g_task_new(resolver, cancel, done, data);
    GList *found = NULL;
    for (const char *const *address = addresses; *address; address++)
        found = g_list_append(found, g_inet_address_new_from_string(*address));
    if (found)
        g_task_return_pointer(task, found, (GDestroyNotify)g_resolver_free_addresses);
    else
        g_task_return_new_error(task, G_RESOLVER_ERROR, G_RESOLVER_ERROR_NOT_FOUND, "no such name");
}

static GList *finish_look_up(GResolver *resolver G_GNUC_UNUSED, GAsyncResult *result,
                             GError **error) {
    return g_task_propagate_pointer(G_TASK(result), error);
}

static void init_resolver(gpointer class, gpointer unused G_GNUC_UNUSED) {
    G_RESOLVER_CLASS(class)->lookup_by_name_async = look_up;
    G_RESOLVER_CLASS(class)->lookup_by_name_finish = finish_look_up;
}

static const char *conninfo_with(const Locator *locator, const char *const *now) {
    addresses = now;
    loop_sleep(SECONDS(1), NULL);
    const char *why_not = NULL, *conninfo = locator_conninfo(locator, &why_not);
    return conninfo ?: why_not;
}

static Locator *locator_of(const char *url) {
    g_autoptr(Target) target = target_parse(url, NULL);
    return locator_new(target);
}

static void test_name_that_moves(void) {
    clock_simulate();
    g_autoptr(GResolver) resolver = g_object_new(
        g_type_register_static_simple(G_TYPE_RESOLVER, "TestResolver", sizeof(GResolverClass),
                                      init_resolver, sizeof(GResolver), NULL, 0),
        NULL);
    g_resolver_set_default(resolver);

    Locator *locator = locator_of("host=db.test,127.0.0.9 port=1,2");
    const char *conninfo = conninfo_with(locator, STRV("127.0.0.1", "::1"));
    assert_contains(conninfo, "host='db.test,db.test,127.0.0.9'");
    assert_contains(conninfo, "hostaddr='127.0.0.1,::1,'");
    assert_contains(conninfo, "port='1,1,2'");
    assert_contains(conninfo_with(locator, STRV(NULL)), "host='127.0.0.9'");
    locator_free(locator);

    locator = locator_of("host=db.test");
    assert_contains(conninfo_with(locator, STRV("127.0.0.1")), "hostaddr='127.0.0.1'");
    assert_contains(conninfo_with(locator, STRV(NULL)), "no such name");
    assert_contains(conninfo_with(locator, STRV("127.0.0.2")), "hostaddr='127.0.0.2'");
    assert_contains(conninfo_with(locator, NULL), "hostaddr='127.0.0.2'");
    locator_free(locator);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/watch/refusals", test_refusals);
    g_test_add_func("/watch/name-that-moves", test_name_that_moves);
    return g_test_run();
}
