/* Any bytes as a scenario and as a Patroni cluster file, through everything that checks them. */
#include "lab/run/plan.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    const char *path = input_file(data, size);
    G_GNUC_UNUSED g_autoptr(Plan) as_scenario =
        plan_create(&(RunSpec){.scenario = path, .cluster = "sync-q-3"}, NULL);
    G_GNUC_UNUSED g_autoptr(Plan) as_cluster = plan_create(&(RunSpec){.cluster = path}, NULL);
    return 0;
}
