/* Any bytes as the cluster file of each stack but Patroni, which fuzz_scenario.c has. */
#include "lab/run/plan.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const char *path = input_file(data, size);
    for (const Stack *const *stack = stack_table(); *stack; stack++) {
        if (g_str_equal((*stack)->name, "patroni"))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(Plan) plan = plan_create(
            &(RunSpec){.stack = (*stack)->name, .site = (*stack)->site, .cluster = path}, &error);
        g_assert_true(!plan != !error);
    }
    return 0;
}
