/* Gives each fuzzer its seeds, among which are its past findings. The Makefile links fuzz_NAME.c
 * in, with its entry renamed to fuzz_NAME. */
#include <dlfcn.h>

#include "tests/support/testing.h"

static void test_replay(gconstpointer name) {
    g_autofree char *symbol = g_strconcat("fuzz_", name, NULL);
    int (*fuzz)(const guint8 *data, size_t size) = dlsym(RTLD_DEFAULT, symbol);
    g_assert_nonnull(fuzz);
    g_autofree char *folder = g_build_filename("tests/fuzz/seeds", name, NULL);
    g_auto(GStrv) seeds = file_list(folder);
    g_assert_nonnull(*seeds);
    for (char **seed = seeds; *seed; seed++) {
        g_autofree char *path = g_build_filename(folder, *seed, NULL);
        g_test_message("%s", path);
        g_autoptr(GBytes) bytes = file_read(path, 1 << 20, NULL);
        size_t size = g_bytes_get_size(bytes);
        /* With no byte to spare, as libFuzzer gives it, so that ASan sees a read past the end. */
        g_autofree guint8 *data = g_malloc(MAX(size, 1));
        memcpy(data, g_bytes_get_data(bytes, NULL) ?: "", size);
        fuzz(data, size);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_auto(GStrv) files = file_list("tests/fuzz");
    for (char **file = files; *file; file++) {
        if (!g_str_has_prefix(*file, "fuzz_"))
            continue;
        *strrchr(*file, '.') = '\0';
        const char *name = *file + strlen("fuzz_");
        g_autofree char *path = g_strconcat("/replay/", name, NULL);
        g_test_add_data_func(path, name, test_replay);
    }
    return g_test_run();
}
