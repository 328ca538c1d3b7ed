#include "tests/support/schedules.h"

#include "common/yaml.h"

json_t *schedules_json(const char *yaml) {
    g_autoptr(Yaml) tree = yaml_parse("test", yaml, strlen(yaml), NULL);
    g_assert_nonnull(tree);
    return yaml_to_json(tree);
}

gboolean schedules_allow(const json_t *schedule G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED) {
    return TRUE;
}
