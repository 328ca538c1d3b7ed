#include "checker/ledger/spans.h"

Spans spans_new(Micros slack) {
    return (Spans){g_array_new(FALSE, FALSE, sizeof(Span)), slack};
}

void spans_clear(Spans *spans) {
    g_clear_pointer(&spans->list, g_array_unref);
}

static int compare_spans(gconstpointer a, gconstpointer b) {
    return ORDER(((const Span *)a)->start, ((const Span *)b)->start);
}

void spans_finish(Spans *spans) {
    g_autoptr(GArray) loose = spans->list;
    g_array_sort(loose, compare_spans);
    *spans = spans_new(spans->slack);
    ARRAY_EACH(Span, span, loose) {
        spans_add(spans, span->start, span->end);
    }
}

/* The index of the first span that ends at or after `time`. */
static guint first_reaching(const Spans *spans, Micros time) {
    guint low = 0, high = spans->list->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(spans->list, Span, middle).end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Micros spans_within(const Spans *spans, Micros start, Micros end) {
    Micros total = 0;
    for (guint i = first_reaching(spans, start); i < spans->list->len; i++) {
        Span span = g_array_index(spans->list, Span, i);
        if (span.start >= end)
            break;
        total += MAX(0, MIN(span.end, end) - MAX(span.start, start));
    }
    return total;
}

Micros spans_total(const Spans *spans) {
    return spans_within(spans, -TIME_NEVER, TIME_NEVER);
}

gboolean spans_cover(const Spans *spans, Micros start, Micros end) {
    guint i = first_reaching(spans, end);
    return i < spans->list->len && g_array_index(spans->list, Span, i).start <= start;
}
