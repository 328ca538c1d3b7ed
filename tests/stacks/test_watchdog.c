/* Which files and settings get a watchdog, and what the user is told of it. */
#include "stacks/patroni/watchdog.h"
#include "tests/support/testing.h"

static json_t *parse(const char *text) {
    g_autoptr(Yaml) yaml = text ? yaml_parse("", text, strlen(text), NULL) : NULL;
    return yaml ? yaml_to_json(yaml) : NULL;
}

static Deployment on_site(const SiteKind *kind, const char *overrides) {
    return (Deployment){.site = site_new(kind, NULL),
                        .cluster = yaml_parse("mine.yml", "{}", 2, NULL),
                        .overrides = parse(overrides)};
}

static const SiteKind elsewhere = {.name = "elsewhere"};

static void test_modes(void) {
    static const struct {
        const SiteKind *site;
        const char *section, *overrides;
        gboolean wanted;
        const char *lab; /* its difference, if there is one */
        gboolean may_change_verdict;
    } cases[] = {
        {&site_local, "mode: required", NULL, TRUE, NULL, FALSE},
        {&site_local, "mode: Require", NULL, TRUE, NULL, FALSE},
        {&site_local, "mode: off", NULL, FALSE, NULL, FALSE},
        {&site_local, "mode: on", NULL, FALSE, "off", FALSE},
        {&site_local, NULL, NULL, FALSE, "--set watchdog.mode=required", FALSE},
        {&site_local, "device: /dev/watchdog", NULL, FALSE, "no device", TRUE},
        {&site_local, "mode: automatic", "ttl: 30", FALSE, "no device", TRUE},
        {&site_local, "mode: automatic", "watchdog.mode: automatic", TRUE, "has a device", TRUE},
        {&site_local, NULL, "nodes.n2.watchdog.mode: off", FALSE, "no device", FALSE},
        {&elsewhere, "mode: required", NULL, TRUE, "none on this site", TRUE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Deployment) deployment = on_site(cases[i].site, cases[i].overrides);
        g_autoptr(json_t) section = parse(cases[i].section);
        g_assert_cmpint(patroni_watchdog_is_wanted(&deployment, section), ==, cases[i].wanted);
        patroni_watchdog_note(&deployment, section);
        g_assert_cmpint(deployment.differences != NULL, ==, cases[i].lab != NULL);
        if (!cases[i].lab)
            continue;
        const Difference *difference = &g_array_index(deployment.differences, Difference, 0);
        assert_contains(difference->lab, cases[i].lab);
        g_assert_cmpint(difference->may_change_verdict, ==, cases[i].may_change_verdict);
    }
}

static void test_refusals(void) {
    static const struct {
        const SiteKind *site;
        const char *section, *refusal;
    } cases[] = {
        {&site_local, "{mode: required, safety_margin: -1}", NULL},
        {&site_local, "{mode: required, safety_margin: 20}", NULL},
        {&site_local, "{mode: required, safety_margin: 21}", "9 s is shorter than loop_wait"},
        {&site_local, "{mode: required, safety_margin: 5s}", "whole seconds"},
        {&site_local, "mode: requird", "required, automatic or off"},
        {&elsewhere, "mode: required", "only the local site"},
        {&elsewhere, "mode: off", NULL},
    };
    g_autoptr(json_t) timers = parse("{ttl: 30, loop_wait: 10}");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Deployment) deployment = on_site(cases[i].site, "watchdog.mode: any");
        g_autoptr(json_t) section = parse(cases[i].section);
        g_autoptr(GError) error = NULL;
        g_assert_cmpint(patroni_watchdog_check(&deployment, section, timers, &error), ==,
                        !cases[i].refusal);
        if (cases[i].refusal)
            assert_contains(error->message, cases[i].refusal);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/watchdog/modes", test_modes);
    g_test_add_func("/watchdog/refusals", test_refusals);
    return g_test_run();
}
