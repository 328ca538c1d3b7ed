/* The limits file of `assess`. */
#include <math.h>

#include "common/text.h"
#include "lab/assess/assess.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(GError) error = NULL;
    AssessRequest request = {.spec = {.stack = "postgres", .cluster = "async-3"},
                             .cases = STRV("crash"),
                             .limits = {NAN, NAN},
                             .limits_file = input_file(data, size)};
    g_autoptr(Assessment) assessment = assess_plan(&request, &error);
    g_assert_true(!assessment != !error);
    g_clear_pointer(&request.spec.arena, arena_free);
    return 0;
}
