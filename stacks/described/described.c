#include "stacks/described/described.h"

#include "common/error.h"
#include "stacks/described/description.h"

/* A user's file borrows everything but its name from the shipped row of the same site. */
static const DescribedStack *const models[] = {&described_rupg_local, &described_rupg_kind};

const Stack *described_load(const Yaml *root, const char *site, GError **error) {
    static GSList *loaded;
    g_autoptr(Description) description = description_new(root, error);
    if (!description)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        if (site && !g_str_equal(site, models[i]->stack.site))
            continue;
        DescribedStack *described = g_memdup2(models[i], sizeof *described);
        described->root = yaml_ref(root);
        described->stack.name = description->name;
        described->stack.summary = description->summary;
        described->stack.clusters = "stacks/described/clusters";
        loaded = g_slist_prepend(loaded, described);
        return &described->stack;
    }
    error_set(error, ERROR_INPUT, "unknown site '%s'", site);
    return NULL;
}

Yaml *described_root(const Deployment *deployment, GError **error) {
    const DescribedStack *described = (const DescribedStack *)deployment->stack;
    if (described->root)
        return yaml_ref(described->root);
    return yaml_load_named("server", "stacks/described/servers", described->stack.name, error);
}
