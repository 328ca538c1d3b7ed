#include "oracle/trace.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_parse("trace", text ? text : "", &error);
    g_assert_true(!trace != !error);
    for (guint i = 0; trace && i < trace->steps->len; i++)
        g_free(trace_line(&g_array_index(trace->steps, TraceStep, i)));
    return 0;
}
