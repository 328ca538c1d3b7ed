#include "checker/spans.h"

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

typedef struct {
    Micros time;
    int change;
} SpanEdge;

static int compare_edges(gconstpointer left, gconstpointer right) {
    const SpanEdge *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->change, b->change);
}

static void add_edges(GArray *edges, const Spans *spans, int weight) {
    ARRAY_EACH(const Span, span, spans->list) {
        ARRAY_ADD(SpanEdge, edges, span->start, weight);
        ARRAY_ADD(SpanEdge, edges, span->end, -weight);
    }
}

/* Where the weights add up to `least` or more. */
static Spans sweep(GArray *edges, int least) {
    Spans found = spans_new(0);
    g_array_sort(edges, compare_edges);
    int sum = 0;
    Micros since = 0;
    ARRAY_EACH(const SpanEdge, edge, edges) {
        if (sum >= least && edge->time > since)
            spans_add(&found, since, edge->time);
        sum += edge->change;
        since = edge->time;
    }
    return found;
}

Spans spans_common(const Spans *sets, guint count, guint least) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(SpanEdge));
    for (guint i = 0; i < count; i++)
        add_edges(edges, &sets[i], 1);
    return sweep(edges, (int)least);
}

Spans spans_without(const Spans *spans, const Spans *others) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(SpanEdge));
    add_edges(edges, spans, 1);
    add_edges(edges, others, -1);
    return sweep(edges, 1);
}

void span_cursor_seek(SpanCursor *cursor, Micros time) {
    const GArray *list = cursor->spans->list;
    guint i = first_reaching(cursor->spans, time);
    Span next = i < list->len ? g_array_index(list, Span, i) : (Span){TIME_NEVER, TIME_NEVER};
    cursor->inside = next.start <= time;
    if (cursor->inside)
        cursor->same = (Span){next.start, next.end == TIME_NEVER ? TIME_NEVER : next.end + 1};
    else
        cursor->same =
            (Span){i ? g_array_index(list, Span, i - 1).end + 1 : -TIME_NEVER, next.start};
}
