/* Sets of stretches of time. Adding in rough order is cheap, so nothing sorts a million acks. */
#pragma once

#include "history/ledger/ledger.h"

typedef struct {
    Micros start, end;
} Span;

typedef struct {
    GArray *list; /* Span; in order and apart after spans_finish */
    Micros slack; /* spans no further apart than this are joined */
} Spans;

Spans spans_new(Micros slack);
void spans_clear(Spans *spans);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spans, spans_clear)

SCAN_INLINE gboolean span_absorb(Span *span, Span other, Micros slack) {
    if (other.start - slack > span->end || other.end < span->start - slack)
        return FALSE;
    *span = (Span){MIN(span->start, other.start), MAX(span->end, other.end)};
    return TRUE;
}

SCAN_INLINE void spans_add(Spans *spans, Micros start, Micros end) {
    GArray *list = spans->list;
    Span span = {start, end};
    if (!list->len || !span_absorb(&g_array_index(list, Span, list->len - 1), span, spans->slack))
        g_array_append_val(list, span);
}

void spans_finish(Spans *spans);

/* The rest are for finished sets. How much of them lies between two times. */
Micros spans_within(const Spans *spans, Micros start, Micros end);
Micros spans_total(const Spans *spans);

/* Whether one span holds all of this stretch. */
gboolean spans_cover(const Spans *spans, Micros start, Micros end);

/* The moments that lie in at least `least` of the `count` sets. */
Spans spans_common(const Spans *sets, guint count, guint least);

/* What is left of `spans` without `others`. */
Spans spans_without(const Spans *spans, const Spans *others);

/* Answers "is this moment in the set?" at no cost while the moments stay near each other. */
typedef struct {
    const Spans *spans;
    Span same; /* where the last answer still holds; its end is left out */
    gboolean inside;
} SpanCursor;

void span_cursor_seek(SpanCursor *cursor, Micros time);

SCAN_INLINE gboolean span_cursor_inside(SpanCursor *cursor, Micros time) {
    if (G_UNLIKELY(time < cursor->same.start || time >= cursor->same.end))
        span_cursor_seek(cursor, time);
    return cursor->inside;
}
