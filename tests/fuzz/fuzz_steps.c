/* A map of steps, checked in order against the `postgres` stack's abilities. */
#include "nemesis/nemesis.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(Yaml) steps = yaml_parse("fuzz.yaml", (const char *)data, size, NULL);
    if (!steps || steps->kind != YAML_MAP)
        return 0;
    Deployment deployment = {.stack = stack_find("postgres", NULL, NULL),
                             .site = site_new(&site_local, NULL)};
    site_add_databases(deployment.site, 4);
    site_add_node(deployment.site, "control", FALSE, TRUE);
    Nemesis *nemesis = nemesis_new(&deployment, 1, NULL, NULL);
    for (guint i = 0; i < steps->count; i++) {
        g_autoptr(GError) error = NULL;
        gboolean ok = nemesis_check(nemesis, steps->keys[i]->text, steps->items[i], &error);
        g_assert_true(ok == !error);
    }
    nemesis_free(nemesis);
    site_free(deployment.site);
    return 0;
}
