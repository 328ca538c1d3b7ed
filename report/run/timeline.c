/* The timeline: its clock, the faults, the service as clients saw it, and the legend. */
#include <math.h>

#include "report/run/plot.h"

enum { TOP = 24, MOST_FAULTS = 300, MOST_FAULT_ROWS = 6 };

#define LETTER_WIDTH 6.7

double plot_x(const Plot *plot, Micros time) {
    Span span = plot->sheet->activity->span;
    double part = (double)(time - span.start) / (double)(span.end - span.start);
    return PLOT_LEFT + PLOT_WIDTH * CLAMP(part, 0, 1);
}

static gboolean fits(const char *text, double width) {
    return text && (double)g_utf8_strlen(text, -1) * LETTER_WIDTH + 10 <= width;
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

static Span span_of_fault(const Plot *plot, const Fault *fault) {
    return (Span){fault->applied, MIN(fault->healed, MAX(plot->sheet->run->end, fault->applied))};
}

/* Each fault takes the first row that is free. A short one is labelled beside its bar. */
static void plot_faults(Plot *plot) {
    const GArray *faults = plot->sheet->run->faults;
    if (!faults->len)
        return;
    plot_title(plot, faults->len > 1 ? "Faults" : "Fault", NULL);
    double free_from[MOST_FAULT_ROWS] = {0};
    int top = plot->y, rows = 1;
    for (guint i = 0; i < MIN(faults->len, MOST_FAULTS); i++) {
        const Fault *fault = &g_array_index(faults, Fault, i);
        Span span = span_of_fault(plot, fault);
        double left = plot_x(plot, span.start), right = plot_x(plot, span.end);
        int row = 0;
        while (row < MOST_FAULT_ROWS - 1 && free_from[row] > left)
            row++;
        plot->y = top + row * (BAR_HEIGHT + 3);
        rows = MAX(rows, row + 1);
        g_autofree char *text = facts_clip(fault->text, 60);
        gboolean beside = faults->len <= 2 * MOST_FAULT_ROWS && row < MOST_FAULT_ROWS - 1 &&
                          !fits(text, right - left) && fits(text, PLOT_RIGHT - right);
        plot_bar(plot, "fault", span, fault->text,
                 beside                     ? NULL
                 : fits(text, right - left) ? text
                                            : fault->kind);
        if (beside) {
            page_printf(plot->svg, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", right + 6, plot->y + 14,
                        text);
            right += (double)g_utf8_strlen(text, -1) * LETTER_WIDTH + 12;
        }
        free_from[row] = right;
    }
    plot->y = top + rows * (BAR_HEIGHT + 3) + 3;
}

static Span span_of_item(const Plot *plot, const json_t *item) {
    Micros start = plot->sheet->run->origin + SECONDS(facts_number(item, "start_s"));
    return (Span){start, start + SECONDS(facts_number(item, "seconds"))};
}

static void plot_periods(const Plot *plot, const char *path, const char *style, const char *what) {
    size_t i;
    json_t *item;
    json_array_foreach (json_at(plot->sheet->report, path), i, item) {
        g_autofree char *length = g_strdup_printf("%.1f s", facts_number(item, "seconds"));
        g_autofree char *label = g_strconcat(what, " for ", length, NULL);
        plot_bar(plot, style, span_of_item(plot, item), label, length);
    }
}

static void plot_service(Plot *plot) {
    plot_title(plot, "Writes", NULL);
    page_printf(
        plot->svg,
        "<path class=\"served\" d=\"M%d %dh%d\"><title>some client could write</title></path>\n",
        PLOT_LEFT, plot->y + BAR_HEIGHT / 2, PLOT_WIDTH);
    plot_periods(plot, "write_gaps", "outage", "no writes");
    plot_periods(plot, "evidence.single_acker.overlaps", "dual", "two primaries");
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
    size_t i;
    json_t *overlap;
    json_array_foreach (json_at(sheet->report, "evidence.single_acker.overlaps"), i, overlap) {
        shade(plot, svg, "during-dual", span_of_item(plot, overlap));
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
    const char *const meanings[DEED_COUNT] = {
        [DEED_KEPT] = plot->sheet->run->final_doubt ? "writes acknowledged, fate unknown"
                                                    : "writes acknowledged and kept",
        [DEED_ERASED] = "acknowledged, then erased",
        [DEED_WARNED] = "commit with a warning",
        [DEED_WARNED_ERASED] = "with a warning, then erased",
        [DEED_READ] = "reads",
        [DEED_STALE_READ] = "reads over 1 s stale",
        [DEED_ERASED_READ] = "reads of writes that were erased",
    };
    GString *page = plot->sheet->page;
    page_printf(page, "<div class=\"legend%s\">\n", plot->sheet->run->final_doubt ? " unsure" : "");
    for (Deed deed = 0; deed < DEED_COUNT; deed++) {
        g_autoptr(GString) sample = g_string_new(NULL);
        plot_symbol(sample, deed, 11, 7);
        if (plot->drawn & 1U << deed)
            add_key(page, sample->str, meanings[deed]);
    }
    if (plot->sheet->logs->len)
        add_key(page, "<path class=\"logged\" d=\"M11 2l5 5-5 5-5-5z\"/>", "a log line: click it");
    page_printf(page, "</div>\n");
}

void sheet_timeline(const Sheet *sheet) {
    if (!sheet->run->ledger->records)
        return;
    g_autoptr(GString) rows = g_string_new(NULL);
    Plot plot = {sheet, rows, TOP, 0};
    plot_faults(&plot);
    plot_service(&plot);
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
