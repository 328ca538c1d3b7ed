/* What a watch is to do, checked before anything is touched. */
#include "checker/expect.h"
#include "common/text.h"
#include "history/recording.h"
#include "lab/run/expect.h"
#include "lab/watch/watcher.h"

#define STEADY_AFTER SECONDS(5)

static gboolean has_several_hosts(const Target *target) {
    return strchr(target_get(target, "host") ?: target_get(target, "hostaddr") ?: "", ',') != NULL;
}

static void set_default(Target **target, const char *keyword, const char *value) {
    g_autoptr(Target) before = *target;
    *target = target_with(before, keyword, target_get(before, keyword) ?: value);
}

/* Without what libpq itself would not show. */
static const char *without_secrets(Arena *arena, const Target *target) {
    PQconninfoOption *options = PQconninfoParse("", NULL);
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (*option->dispchar || g_str_equal(option->keyword, "passfile"))
            target = arena_take(arena, target_with(target, option->keyword, NULL),
                                (GDestroyNotify)target_free);
    PQconninfoFree(options);
    return arena_take(arena, g_strchomp(g_strdup(target_conninfo(target))), g_free);
}

/* It names a file too. */
static const char *instance_name(Arena *arena, const Target *target) {
    const char *host = target_get(target, "host") ?: target_get(target, "hostaddr") ?: "local";
    const char *port = target_get(target, "port");
    char *name =
        g_str_equal(port, "5432") ? g_strndup(host, 200) : g_strdup_printf("%.200s-%s", host, port);
    g_strcanon(arena_take(arena, name, g_free), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".", '-');
    name += strspn(name, "-.");
    return *name ? name : "local";
}

static gboolean add_instance(Watcher *watcher, WatchedUrl *url, const Target *target,
                             GError **error) {
    if (has_several_hosts(target)) {
        error_set(error, ERROR_INPUT, "%s names several hosts", target_label(target));
        return error_hint(error, "only the first --url may; give each instance a --url of its own");
    }
    url->name = instance_name(watcher->arena, target);
    ARRAY_EACH(const NodeInfo, node, watcher->info.nodes) {
        if (g_str_equal(node->name, url->name))
            return error_set(error, ERROR_INPUT, "the instance %s is given twice", url->name);
    }
    if (watcher->info.nodes->len == MOST_INSTANCES)
        return error_set(error, ERROR_INPUT, "a watch may have %d instances", MOST_INSTANCES);
    ARRAY_ADD(NodeInfo, watcher->info.nodes, .name = url->name, .database = TRUE);
    return TRUE;
}

/* `shown` is the command line, in which the URL is replaced. */
static gboolean add_url(Watcher *watcher, const char *text, GPtrArray *shown, GError **error) {
    g_autoptr(Target) target = target_parse(text, error);
    WatchedUrl url = {.watcher = watcher};
    if (!target || (watcher->urls->len && !add_instance(watcher, &url, target, error)))
        return FALSE;
    const char *safe = without_secrets(watcher->arena, target);
    for (guint i = 0; i < shown->len; i++) {
        const char *word = shown->pdata[i];
        if (g_str_equal(word, text))
            shown->pdata[i] = (char *)safe;
        else if (g_str_has_prefix(word, "--url=") && g_str_equal(word + strlen("--url="), text))
            shown->pdata[i] = (char *)arena_printf(watcher->arena, "--url=%s", safe);
    }
    set_default(&target, "fallback_application_name", "pglab");
    if (has_several_hosts(target))
        set_default(&target, "target_session_attrs", "read-write");
    url.locator = arena_take(watcher->arena, locator_new(target), (GDestroyNotify)locator_free);
    g_array_append_val(watcher->urls, url);
    return TRUE;
}

static gboolean read_scenario(Watcher *watcher, const char *path, GError **error) {
    const Yaml *scenario =
        arena_take(watcher->arena, yaml_load(path, error), (GDestroyNotify)yaml_unref);
    if (!scenario)
        return FALSE;
    if (!yaml_check_keys(scenario, STRV("description", "steps", "expect"), error))
        return error_hint(error, "a watch deploys nothing; a lab's scenario is for 'pglab run'");
    const Yaml *expected = yaml_get(scenario, "expect");
    Expectations expect;
    if (!yaml_text(yaml_get(scenario, "description"), &watcher->info.description, error) ||
        !(watcher->steps = yaml_require(scenario, "steps", error)) ||
        !expect_read(expected, &(ExpectScope){.stack = "watch"}, &expect, watcher->arena, error))
        return FALSE;
    watcher->info.expect = expected ? arena_json(watcher->arena, expect_to_json(&expect)) : NULL;
    watcher->info.scenario = arena_take(watcher->arena, g_path_get_basename(path), g_free);
    return watcher_check_steps(watcher, error);
}

gboolean watcher_plan(Watcher *watcher, GError **error) {
    const WatchRequest *request = watcher->request;
    Arena *arena = watcher->arena;
    watcher->urls = arena_array(arena, sizeof(WatchedUrl));
    watcher->info = (RunInfo){
        .format = RUNDIR_FORMAT,
        .release = PGLAB_VERSION,
        .scenario = "watch",
        .site = SITE_OUTSIDE,
        .seed = -1,
        .workload = arena_json(arena, json_pack("{ss}", "name", workload_ledger.name)),
        .nodes = arena_array(arena, sizeof(NodeInfo)),
        .timers = {.horizon = request->recovery_timeout,
                   .settle = STEADY_AFTER,
                   .recovery = request->recovery_timeout},
        .remedies = {.synchronous = "Make replication synchronous: have whatever manages the "
                                    "cluster keep a standby in synchronous_standby_names",
                     .commit = "Set synchronous_commit = on",
                     .fsync = "Set fsync = on"}};
    GPtrArray *shown = arena_take(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_add(shown, "pglab");
    for (const char *const *word = request->argv; *word; word++)
        g_ptr_array_add(shown, (char *)*word);
    for (const char *const *url = request->urls; *url; url++)
        if (!add_url(watcher, *url, shown, error))
            return FALSE;
    watcher->info.command = (const char *const *)text_strv(shown);
    watcher->info.cluster = locator_label(watcher_url(watcher, 0)->locator);
    return !request->scenario || read_scenario(watcher, request->scenario, error);
}
