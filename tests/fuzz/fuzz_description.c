/* A described server's file, and the filling in of what it accepts. */
#include <stdint.h>

#include "stacks/described/description.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Yaml) root = yaml_parse("fuzz.yaml", (const char *)data, size, NULL);
    g_autoptr(Description) description = root ? description_new(root, NULL) : NULL;
    if (!description)
        return 0;
    g_autoptr(json_t) values =
        json_pack("{ss ss ss ss ss ss ss}", "dir", "/d", "node", "n1", "number", "1", "address",
                  "a", "port", "5432", "first", "a", "addresses", "a,b");
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    description_add_words(argv, description->start, values);
    return 0;
}
