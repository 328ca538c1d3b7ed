/* The planted defects, whose true verdicts and figures are in their scenarios. */
#include "common/yaml.h"
#include "tests/support/testing.h"

/* /stacks/described/split violates recovery and convergence. */
static const char *const quick[] = {"control-sync", "fences-late", "invents-row", NULL};

/* Figures hold only on a machine with time to spare, so the quick cases leave them out. */
static const char *without_figures(const char *name) {
    g_autoptr(Yaml) file = yaml_load_named("scenario", "scenarios/planted", name, NULL);
    g_assert_nonnull(file);
    g_autoptr(json_t) scenario = yaml_to_json(file);
    g_assert_cmpint(json_object_del(json_at(scenario, "expect"), "figures"), ==, 0);
    g_autofree char *text = yaml_from_json(scenario);
    return testing_file(testing_dir(), "planted.yaml", text);
}

static void test_defect(gconstpointer name) {
    g_autofree char *shipped = g_strconcat("planted/", name, NULL);
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("run", g_test_slow() ? shipped : without_figures(name), "--results",
                                testing_dir(), "--json"),
                           STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "verdict"), !=, "inconclusive");
}

/* A scenario that the matrix lacks would silently be no part of `make validate`. */
static void test_all_in_matrix(gconstpointer name) {
    g_auto(ProcessResult) listing = testing_pglab(STRV("matrix", name, "--dry-run"));
    g_autofree char *folder = g_strconcat("scenarios/", name, NULL);
    g_auto(GStrv) scenarios = shipped_list(folder, ".yaml");
    g_assert_cmpuint(g_strv_length(scenarios), >=, 20);
    for (char **scenario = scenarios; *scenario; scenario++) {
        g_autofree char *cell = g_strdup_printf("%s/%s on ", (const char *)name, *scenario);
        assert_contains(listing.out, cell);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_data_func("/planted/matrix/planted", "planted", test_all_in_matrix);
    g_test_add_data_func("/planted/matrix/harmless", "harmless", test_all_in_matrix);
    g_auto(GStrv) names = shipped_list("scenarios/planted", ".yaml");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat("/planted/defect/", *name, NULL);
        if (g_test_slow() || g_strv_contains(quick, *name))
            g_test_add_data_func(path, *name, test_defect);
    }
    return g_test_run();
}
