/* Which Patroni files get a WAL archive, with which commands, and what the user is told. */
#include "stacks/archive/archive.h"
#include "stacks/patroni/archive.h"
#include "tests/support/testing.h"

#define PARAMETERS(text) "postgresql: {parameters: {" text "}}\n"
#define PUSHES PARAMETERS("archive_mode: on, archive_command: 'cp %p /hunter2'")
#define GETS "bootstrap: {dcs: {postgresql: {recovery_conf: {restore_command: hunter2}}}}\n"

/* "MODE push get | the keys of the differences", with a '!' for one that may change the verdict. */
static char *plan(const char *text, GError **error) {
    g_auto(Deployment) deployment = {.stack = stack_find("patroni", "local", NULL),
                                     .site = site_new(&site_local, NULL),
                                     .cluster = yaml_parse("mine.yml", text, strlen(text), NULL)};
    if (!deployment.stack->plan(&deployment, error))
        return NULL;
    patroni_archive_configure(&deployment);
    const json_t *dynamic = patroni_config_of(&deployment)->dynamic;
    g_autofree char *planned = json_line(dynamic);
    g_assert_null(strstr(planned, "hunter2"));
    g_assert_cmpint(site_node(deployment.site, ARCHIVE_NODE) != NULL, ==,
                    strstr(planned, "archive-push") != NULL);
    GString *story = g_string_new(
        deployment.archive ? json_text_at(dynamic, "postgresql.parameters.archive_mode") : "");
    g_string_append_printf(story, "%s%s |", strstr(planned, "archive-push") ? " push" : "",
                           strstr(planned, "archive-get") ? " get" : "");
    for (guint i = 0; deployment.differences && i < deployment.differences->len; i++) {
        const Difference *one = &g_array_index(deployment.differences, Difference, i);
        g_assert_null(strstr(one->yours, "hunter2"));
        g_string_append_printf(story, " %s%s",
                               strrchr(one->key, '.') ? strrchr(one->key, '.') + 1 : one->key,
                               one->may_change_verdict ? "!" : "");
    }
    return g_string_free(story, FALSE);
}

static void test_files(void) {
    static const char *const cases[][2] = {
        {"ttl: 30", " |"},
        {PUSHES, "on push | archive_command!"},
        {PUSHES GETS, "on push get | archive_command! restore_command!"},
        {GETS, "on push get | restore_command!"},
        {PARAMETERS("archive_mode: always, archive_command: pgbackrest hunter2"),
         "always push | archive_command!"},
        {PARAMETERS("archive_mode: 'on', archive_command: /bin/true"), " |"},
        {PARAMETERS("archive_mode: on, archive_command: 'cd .'"), " |"},
        {PARAMETERS("archive_mode: off, archive_command: hunter2"), " |"},
        {PARAMETERS("restore_command: hunter2"), "on push get | restore_command!"},
        {"archive: on", "on push get |"},
        {"{archive: always, archive_restore: false}", "always push |"},
        {PUSHES "archive: off", " |"},
        {PUSHES "archive_restore: true", "on push get | archive_command!"},
    };
    if (!archive_is_installed()) {
        g_autofree char *story = plan(PUSHES, NULL);
        g_assert_cmpstr(story, ==, " | archive!");
        g_test_skip("without pgBackRest, only that it is missed is tested");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *story = plan(cases[i][0], NULL);
        g_assert_cmpstr(story, ==, cases[i][1]);
    }
}

static void test_refusals(void) {
    static const char *const cases[][2] = {
        {"archive: alwys", "mine.yml:1"},
        {"archive_restore: cp", "mine.yml:1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(plan(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/archive/files", test_files);
    g_test_add_func("/archive/refusals", test_refusals);
    return g_test_run();
}
