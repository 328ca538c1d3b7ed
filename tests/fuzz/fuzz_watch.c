/* The scenario of a watch. Planning connects to nothing and runs no command. */
#include "common/text.h"
#include "lab/watch/watcher.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    WatchRequest request = {.urls = STRV("host=/absent"),
                            .scenario = input_file(data, size),
                            .allow_commands = TRUE,
                            .recovery_timeout = SECONDS(60),
                            .argv = STRV("watch")};
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    gboolean ok = watcher_plan(&(Watcher){.request = &request, .arena = arena}, &error);
    g_assert_true(ok == !error);
    return 0;
}
