/* The timeline: its clock, the faults, the service as clients saw it, and the legend. */
#include <math.h>

#include "report/run/loads.h"

enum { TOP = 24, MOST_FAULTS = 300, MOST_FAULT_ROWS = 6 };

#define LETTER_WIDTH 6.7

double plot_x(const Plot *plot, Micros time) {
    Span span = plot->sheet->activity->span;
    double part = (double)(time - span.start) / (double)(span.end - span.start);
    return PLOT_LEFT + PLOT_WIDTH * CLAMP(part, 0, 1);
}

/* With its margins. */
static double width_of(const char *text) {
    return (double)g_utf8_strlen(text, -1) * LETTER_WIDTH + 10;
}

static gboolean fits(const char *text, double width) {
    return text && width_of(text) <= width;
}

void plot_bar(const Plot *plot, const char *style, Span span, const char *label,
              const char *brief) {
    double x = plot_x(plot, span.start);
    double width = MAX(plot_x(plot, span.end) - x, 2);
    g_autofree char *text = facts_clip(label, 140);
    page_printf(plot->svg,
                "<g class=\"bar %s\"><title>%s, from %+.1f s to %+.1f s</title>"
                "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"3\"/>",
                style, text, sheet_offset(plot->sheet, span.start),
                sheet_offset(plot->sheet, span.end), x, plot->y, width, BAR_HEIGHT);
    const char *shown = fits(text, width) ? text : fits(brief, width) ? brief : NULL;
    if (shown && strcmp(style, "erased") == 0) /* hatching behind it would blur the text */
        page_printf(plot->svg, "<path d=\"M%.1f %dh%.1fv14h-%.1fz\"/>", x + 3, plot->y + 3,
                    width_of(shown) - 6, width_of(shown) - 6);
    if (shown)
        page_printf(plot->svg, "<text x=\"%.1f\" y=\"%d\">%s</text>", x + 6, plot->y + 14, shown);
    page_printf(plot->svg, "</g>\n");
}

void plot_title(const Plot *plot, const char *title, const char *subtitle) {
    g_autofree char *name = facts_clip(title, 14);
    g_autofree char *note = facts_clip(subtitle ? subtitle : "", 16);
    page_printf(plot->svg,
                "<text class=\"name\" x=\"0\" y=\"%d\">%s</text>"
                "<text class=\"note\" x=\"0\" y=\"%d\">%s</text>\n",
                plot->y + 15, name, plot->y + 31, note);
}

static Span span_of_fault(const Plot *plot, const TimedFault *fault) {
    return (Span){fault->applied, MIN(fault->healed, MAX(plot->sheet->run->end, fault->applied))};
}

/* Gives the right end of what it drew. A fault too short for its text has it beside the bar, or,
 * among many, only its number. */
static double plot_fault(const Plot *plot, guint index, gboolean roomy) {
    const TimedFault *fault = &g_array_index(plot->sheet->run->faults, TimedFault, index);
    Span span = span_of_fault(plot, fault);
    double left = plot_x(plot, span.start), right = plot_x(plot, span.end);
    g_autofree char *name = sheet_fault_name(plot->sheet, fault);
    g_autofree char *text = facts_clip(name, 60);
    g_autofree char *number = g_strdup_printf("%u", index + 1);
    g_autofree char *kind = g_strdup_printf("%u. %s", index + 1, fault->kind);
    const char *inside = NULL, *beside = NULL;
    if (fits(text, right - left))
        inside = text;
    else if (roomy && fits(text, PLOT_RIGHT - right))
        beside = text;
    else if (fits(number, right - left))
        inside = fits(kind, right - left) ? kind : number;
    else
        beside = number;
    plot_bar(plot, "fault", span, name, inside);
    if (!beside)
        return right;
    page_printf(plot->svg, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", right + 5, plot->y + 14,
                beside);
    return right + width_of(beside);
}

/* Each fault takes the first row that is free. */
static void plot_faults(Plot *plot) {
    const GArray *faults = plot->sheet->run->faults;
    if (!faults->len)
        return;
    plot_title(plot, faults->len > 1 ? "Faults" : "Fault", NULL);
    double free_from[MOST_FAULT_ROWS] = {0};
    int top = plot->y, rows = 1;
    for (guint i = 0; i < MIN(faults->len, MOST_FAULTS); i++) {
        double left = plot_x(plot, g_array_index(faults, TimedFault, i).applied);
        int row = 0;
        while (row < MOST_FAULT_ROWS - 1 && free_from[row] > left)
            row++;
        plot->y = top + row * (BAR_HEIGHT + 3);
        rows = MAX(rows, row + 1);
        free_from[row] = plot_fault(plot, i, faults->len <= MOST_FAULT_ROWS);
    }
    plot->y = top + rows * (BAR_HEIGHT + 3) + 3;
}

static Span span_of(const Plot *plot, double start_s, double seconds) {
    Micros start = plot->sheet->run->origin + SECONDS(start_s);
    return (Span){start, start + SECONDS(seconds)};
}

void plot_period(const Plot *plot, Period period, const char *style, const char *what) {
    g_autofree char *length = g_strdup_printf("%.1f s", period.seconds);
    g_autofree char *label = g_strconcat(what, " for ", length, NULL);
    Span span = span_of(plot, period.start_s, period.seconds);
    double width = plot_x(plot, span.end) - plot_x(plot, span.start);
    plot_bar(plot, style, span, label, fits(what, width) ? what : length);
}

/* Where no roles were polled at that moment, the acks alone show it. */
static const GArray *two_primaries(const Verdict *verdict) {
    return verdict->two_primaries->len ? verdict->two_primaries : verdict->dual_acks;
}

static gboolean has_outage_on(const Verdict *verdict, Connections connections) {
    ARRAY_EACH(const Outage, outage, verdict->outages) {
        if (outage->connections == connections)
            return TRUE;
    }
    return FALSE;
}

void plot_served(const Plot *plot, const char *meaning) {
    page_printf(plot->svg, "<path class=\"served\" d=\"M%d %dh%d\"><title>%s</title></path>\n",
                PLOT_LEFT, plot->y + BAR_HEIGHT / 2, PLOT_WIDTH, meaning);
}

static void plot_outages(Plot *plot, const char *subtitle, Connections connections) {
    plot_title(plot, "Writes", subtitle);
    plot_served(plot, "writes got through, and were kept");
    ARRAY_EACH(const Outage, outage, plot->sheet->verdict->outages) {
        if (outage->connections == ON_ALL_CONNECTIONS || outage->connections == connections)
            plot_period(plot, (Period){outage->start_s, outage->seconds}, "outage",
                        isnan(outage->failed_percent) ? "down" : "most writes failed");
    }
    plot->y += BAR_HEIGHT + (subtitle ? 18 : 8);
}

static void plot_service(Plot *plot) {
    const Verdict *verdict = plot->sheet->verdict;
    if (has_outage_on(verdict, ON_OPEN_CONNECTIONS) || has_outage_on(verdict, ON_NEW_CONNECTIONS)) {
        plot_outages(plot, "open connections", ON_OPEN_CONNECTIONS);
        plot_outages(plot, "new connections", ON_NEW_CONNECTIONS);
    } else {
        plot_outages(plot, NULL, ON_ALL_CONNECTIONS);
    }
    if (!two_primaries(verdict)->len)
        return;
    plot_title(plot, "Split brain", NULL);
    ARRAY_EACH(const Period, period, two_primaries(verdict)) {
        plot_period(plot, *period, "dual", "two primaries");
    }
    plot->y += BAR_HEIGHT + 8;
}

static void shade(const Plot *plot, GString *svg, const char *style, Span span) {
    double x = plot_x(plot, span.start);
    page_printf(svg, "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>\n",
                style, x, TOP - 4, MAX(plot_x(plot, span.end) - x, 1), plot->y - TOP + 4);
}

static double tick_step(double seconds) {
    static const double steps[] = {0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (seconds / steps[i] <= 14)
            return steps[i];
    return 1800 * exp2(ceil(log2(seconds / 14 / 1800)));
}

/* Drawn last, when the height is known, but placed below the rows. */
static void add_backdrop(const Plot *plot, GString *svg) {
    const Sheet *sheet = plot->sheet;
    const GArray *faulty = sheet->run->faulty.list;
    for (guint i = 0; i < MIN(faulty->len, MOST_FAULTS); i++)
        shade(plot, svg, "during-fault", g_array_index(faulty, Span, i));
    ARRAY_EACH(const Period, period, two_primaries(sheet->verdict)) {
        shade(plot, svg, "during-dual", span_of(plot, period->start_s, period->seconds));
    }
    double first = sheet_offset(sheet, sheet->activity->span.start);
    double last = sheet_offset(sheet, sheet->activity->span.end);
    double step = tick_step(last - first);
    for (gint64 tick = (gint64)ceil(first / step); (double)tick * step <= last; tick++) {
        double x = plot_x(plot, sheet->run->origin + SECONDS((double)tick * step));
        page_printf(svg, "<path class=\"grid\" d=\"M%.1f %dV%d\"/>", x, TOP - 4, plot->y);
        for (int y = TOP - 10; y < plot->y + 16; y += plot->y + 15 - (TOP - 10))
            page_printf(svg, "<text class=\"tick\" x=\"%.1f\" y=\"%d\">%s%g s</text>", x, y,
                        tick > 0 ? "+" : "", (double)tick * step);
    }
}

static void add_key(GString *page, const char *sample, const char *meaning) {
    page_printf(page, "<span><svg class=\"plot\" viewBox=\"0 0 22 14\" aria-hidden=\"true\">");
    g_string_append(page, sample);
    page_printf(page, "</svg>%s</span>\n", meaning);
}

static void add_legend(const Plot *plot) {
    const char *const meanings[CALL_COUNT] = {
        [CALL_KEPT] =
            plot->sheet->run->final_doubt ? "acknowledged, fate unknown" : "acknowledged, kept",
        [CALL_ERASED] = "acknowledged, erased",
        [CALL_WARNED] = "commit with a warning",
        [CALL_WARNED_ERASED] = "with a warning, then erased",
        [CALL_READ] = "reads",
        [CALL_STALE_READ] = "stale reads",
        [CALL_ERASED_READ] = "reads of erased writes",
    };
    GString *page = plot->sheet->page;
    page_printf(page, "<div class=\"legend%s\">\n", plot->sheet->run->final_doubt ? " unsure" : "");
    for (CallKind kind = 0; kind < CALL_COUNT; kind++) {
        g_autoptr(GString) sample = g_string_new(NULL);
        plot_symbol(sample, kind, 11, 7);
        if (plot->drawn & 1U << kind)
            add_key(page, sample->str, meanings[kind]);
    }
    if (plot->sheet->verdict->outages->len)
        add_key(page, "<g class=\"outage\"><rect y=\"1\" width=\"22\" height=\"12\"/></g>", "down");
    if (two_primaries(plot->sheet->verdict)->len)
        add_key(page, "<g class=\"dual\"><rect y=\"1\" width=\"22\" height=\"12\"/></g>",
                "two primaries");
    if (plot->sheet->verdict->loads)
        add_key(page, "<path class=\"load-error\" d=\"M11 3v8\"/>", "a load's error");
    if (plot->sheet->logs->len)
        add_key(page, "<path class=\"logged\" d=\"M11 2l5 5-5 5-5-5z\"/>", "log line");
    page_printf(page, "</div>\n");
}

void sheet_timeline(const Sheet *sheet) {
    if (!sheet->run->ledger->records)
        return;
    g_autoptr(GString) rows = g_string_new(NULL);
    Plot plot = {sheet, rows, TOP, 0};
    plot_faults(&plot);
    plot_service(&plot);
    plot_loads(&plot);
    for (guint i = 0; i < sheet->activity->lane_count; i++)
        plot_lane(&plot, &sheet->activity->lanes[i]);
    plot_throughput(&plot);
    plot_latency(&plot);

    page_printf(sheet->page,
                "<h2>What happened</h2>\n<p class=\"muted\">Each server has a lane: its role, the "
                "writes that it acknowledged, and the reads that it answered. Times count from "
                "%s.</p>\n<div class=\"card\">\n",
                sheet->run->faults->len ? "the first fault" : "the start");
    add_legend(&plot);
    page_printf(sheet->page,
                "<div class=\"scroll\"><svg id=\"timeline\" class=\"plot%s\" viewBox=\"0 0 %d %d\" "
                "role=\"group\" aria-label=\"The run's timeline\">\n"
                "<defs><pattern id=\"hatch\" width=\"7\" height=\"7\" "
                "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
                "<rect width=\"7\" height=\"7\"/><path d=\"M1 0v7\"/></pattern></defs>\n",
                sheet->run->final_doubt ? " unsure" : "", PLOT_RIGHT + 18, plot.y + 20);
    add_backdrop(&plot, sheet->page);
    g_string_append(sheet->page, rows->str);
    page_printf(sheet->page, "</svg></div></div>\n");
}
