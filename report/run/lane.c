/* One server's lane of the timeline. */
#include "common/text.h"
#include "report/run/plot.h"

enum { MOST_ROLES = 200, SYMBOL_SLICES = 8, LEAST_BREAK = 4 };

void plot_symbol(GString *svg, CallKind kind, double x, double y) {
    static const char *const shapes[CALL_COUNT][2] = {
        [CALL_KEPT] = {"kept", "m-10-6h20v12h-20z"},
        [CALL_ERASED] = {"erased", "m-10-6h20v12h-20z"},
        [CALL_WARNED] = {"warned", "m0-4l4 8h-8z"},
        [CALL_WARNED_ERASED] = {"warned-erased", "m0 4l4-8h-8z"},
        [CALL_READ] = {"read", "m0-3v6"},
        [CALL_STALE_READ] = {"stale", "m-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0"},
        [CALL_ERASED_READ] = {"read-erased", "m-2.7-2.7l5.4 5.4m0-5.4l-5.4 5.4"},
    };
    page_printf(svg, "<path class=\"%s\" d=\"M%.0f %.0f%s\"/>", shapes[kind][0], x, y,
                shapes[kind][1]);
}

static guint64 count_of(const ActivityLane *lane, CallKind kind, guint first, guint end) {
    guint64 count = 0;
    for (guint slice = first; slice < end; slice++)
        count += lane->calls[kind][slice];
    return count;
}

static gboolean has(const ActivityLane *lane, CallKind first, CallKind last) {
    for (CallKind kind = first; kind <= last; kind++)
        if (count_of(lane, kind, 0, SLICES))
            return TRUE;
    return FALSE;
}

/* In a lab each instance is asked from its own node, so one that does not answer is down. */
static gboolean is_out_of_reach(const Plot *plot, const Event *event) {
    return plot->sheet->run->outside && event->instance.unreachable;
}

static void plot_role(const Plot *plot, const Event *event, Micros end) {
    const InstanceState *state = &event->instance;
    const char *role = instance_role_names[state->role];
    const char *word = is_out_of_reach(plot, event) ? "out of reach" : role;
    g_autofree char *label =
        state->role == ROLE_PRIMARY && state->timeline
            ? g_strdup_printf("primary, timeline %" G_GINT64_FORMAT, state->timeline)
            : g_strdup(word);
    plot_bar(plot, role, (Span){MAX(event->time, plot->sheet->run->start), end}, label, word);
}

static gboolean same_role(const Plot *plot, const Event *a, const Event *b) {
    return a->instance.role == b->instance.role && a->instance.timeline == b->instance.timeline &&
           is_out_of_reach(plot, a) == is_out_of_reach(plot, b);
}

static void plot_roles(Plot *plot, const ActivityLane *lane) {
    const Evidence *run = plot->sheet->run;
    const Event *current = NULL;
    int count = 0;
    ARRAY_EACH(const Event, event, run->events->list) {
        if (!event_is_of(event, EVENT_ROLE, lane->name) || event->time > run->end ||
            (current && same_role(plot, current, event)))
            continue;
        if (current && count++ < MOST_ROLES)
            plot_role(plot, current, event->time);
        current = event;
    }
    if (!current)
        return;
    plot_role(plot, current, run->end);
    plot->y += BAR_HEIGHT + 3;
}

static void plot_stretch(Plot *plot, const ActivityLane *lane, CallKind kind, guint first,
                         guint end) {
    const Activity *activity = plot->sheet->activity;
    const char *fate = kind == CALL_ERASED ? "erased" : "kept";
    const char *words = kind == CALL_ERASED             ? "acknowledged, then erased"
                        : plot->sheet->run->final_doubt ? "acknowledged"
                                                        : "acknowledged and kept";
    guint64 count = count_of(lane, kind, first, end);
    g_autofree char *label = text_count(count, words, words);
    const char *word = plot->sheet->run->final_doubt ? "" : fate;
    g_autofree char *brief = text_count(count, word, word);
    Span span = {activity_slice_time(activity, first), activity_slice_time(activity, end)};
    plot_bar(plot, fate, span, label, brief);
    plot->drawn |= 1U << kind;
}

/* Acks less than an outage apart make one bar. */
static void plot_acks(Plot *plot, const ActivityLane *lane, CallKind kind) {
    Span span = plot->sheet->activity->span;
    guint longest_break = MAX(LEAST_BREAK, (guint)(SECONDS(1) * SLICES / (span.end - span.start)));
    for (guint first = 0; first < SLICES; first++) {
        if (!lane->calls[kind][first])
            continue;
        guint last = first;
        for (guint next = first + 1; next < SLICES && next - last <= longest_break; next++)
            if (lane->calls[kind][next])
                last = next;
        plot_stretch(plot, lane, kind, first, last + 1);
        first = last;
    }
}

/* One symbol for each few slices: that of the worst kind in them. */
static void plot_symbols(Plot *plot, const ActivityLane *lane, CallKind mildest, CallKind worst,
                         int y) {
    for (guint first = 0; first < SLICES; first += SYMBOL_SLICES) {
        CallKind kind = worst;
        while (kind > mildest && !count_of(lane, kind, first, first + SYMBOL_SLICES))
            kind--;
        if (!count_of(lane, kind, first, first + SYMBOL_SLICES))
            continue;
        plot_symbol(plot->svg, kind, PLOT_LEFT + first + SYMBOL_SLICES / 2.0, y);
        plot->drawn |= 1U << kind;
    }
}

/* A log is named NODE-PROGRAM. */
static gboolean is_log_of(const LogLine *line, const ActivityLane *lane) {
    size_t length = strlen(lane->name);
    return strncmp(line->file, lane->name, length) == 0 &&
           (line->file[length] == '-' || !line->file[length]);
}

static void plot_log_lines(const Plot *plot, const ActivityLane *lane, int y) {
    const GArray *logs = plot->sheet->logs;
    double taken = 0;
    for (guint i = 0; i < logs->len; i++) {
        const LogLine *line = &g_array_index(logs, LogLine, i);
        double x = plot_x(plot, line->time);
        if (!is_log_of(line, lane) || x < taken)
            continue;
        taken = x + 8;
        page_printf(plot->svg,
                    "<a href=\"#log%u\"><title>%s</title>"
                    "<path class=\"logged\" d=\"M%.1f %dl5 5-5 5-5-5z\"/></a>\n",
                    i, line->text, x, y - 5);
    }
}

void plot_lane(Plot *plot, const ActivityLane *lane) {
    page_printf(plot->svg, "<path class=\"rule\" d=\"M0 %dH%d\"/>\n", plot->y, PLOT_RIGHT);
    plot->y += 10;
    int top = plot->y;
    plot_title(plot, lane->name, lane->address);
    plot_roles(plot, lane);
    if (has(lane, CALL_KEPT, CALL_WARNED_ERASED)) {
        plot_acks(plot, lane, CALL_KEPT);
        plot_acks(plot, lane, CALL_ERASED);
        plot_symbols(plot, lane, CALL_WARNED, CALL_WARNED_ERASED, plot->y + BAR_HEIGHT / 2);
        plot->y += BAR_HEIGHT + 3;
    }
    if (has(lane, CALL_READ, CALL_ERASED_READ)) {
        plot_symbols(plot, lane, CALL_READ, CALL_ERASED_READ, plot->y + 6);
        plot->y += 12;
    }
    plot_log_lines(plot, lane, top - 2);
    plot->y = MAX(plot->y, top + 34) + 6;
}
