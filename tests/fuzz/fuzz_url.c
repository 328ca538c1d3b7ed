/* A connection URL. Reading one opens no socket. */
#include "suite/target.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *url = input_text(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) target = target_parse(url, &error);
    g_assert_true(!target != !error);
    if (!target)
        return 0;
    g_strfreev(target_env(target));
    /* What is quoted for libpq must read back the same. */
    PQconninfoOption *options = PQconninfoParse(target_conninfo(target), NULL);
    g_assert_nonnull(options);
    for (const PQconninfoOption *option = options; option->keyword; option++)
        g_assert_cmpstr(option->val, ==, target_get(target, option->keyword));
    PQconninfoFree(options);
    return 0;
}
