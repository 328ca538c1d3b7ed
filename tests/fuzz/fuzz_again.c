/* Somebody else's run directory, planned as `pglab run DIR` would. */
#include "common/text.h"
#include "lab/run/again.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    RunSpec spec = {.arena = arena,
                    .scenario = input_folder(data, size,
                                             STRV("run.json", KEPT_SCENARIO,
                                                  KEPT_CLUSTER "/01.yaml", "load/script.sql"))};
    g_autoptr(Plan) plan =
        again_read(&spec, &(RunSpec){.arena = arena}, &error) ? plan_create(&spec, &error) : NULL;
    g_assert_true(!plan != !error);
    return 0;
}
