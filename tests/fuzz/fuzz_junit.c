/* The JUnit XML of a driver's test suite. */
#include "oracle/junit_reader.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = input_text(data, size);
    g_autoptr(Answers) answers = answers_new();
    g_autoptr(GError) error = NULL;
    gboolean ok = junit_reader_read(text, answers, &error);
    g_assert_true(ok == !error);
    return 0;
}
