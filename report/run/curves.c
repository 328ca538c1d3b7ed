/* Throughput and latency, as the last rows of the timeline. */
#include <math.h>

#include "common/text.h"
#include "report/run/plot.h"

enum { HEIGHT = 64, COLUMN_WIDTH = PLOT_WIDTH / COLUMNS };

static void begin_chart(Plot *plot, const char *title) {
    page_printf(plot->svg, "<path class=\"rule\" d=\"M0 %dH%d\"/>\n", plot->y, PLOT_RIGHT);
    plot->y += 6;
    plot_title(plot, title, NULL);
    plot->y += 22;
}

/* Names a curve above its chart; `sample` is a path from the left of the name. */
static void add_key(const Plot *plot, int place, const char *style, const char *sample,
                    const char *name) {
    int x = PLOT_LEFT + 6 + 210 * place;
    page_printf(
        plot->svg,
        "<path class=\"%s\" d=\"M%d %d%s\"/><text class=\"note\" x=\"%d\" y=\"%d\">%s</text>\n",
        style, x, plot->y - 11, sample, x + 24, plot->y - 7, name);
}

static void add_level(const Plot *plot, double y, const char *label) {
    page_printf(plot->svg,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                "<text class=\"level\" x=\"%d\" y=\"%.1f\">%s</text>\n",
                PLOT_LEFT, y, PLOT_RIGHT, PLOT_LEFT - 6, y + 4, label);
}

/* The least of 1, 2 or 5 times a power of ten that is no less than `value`. */
static double round_up(double value) {
    double power = pow(10, floor(log10(value)));
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

/* Columns are joined up to about a second, so that the clients' rhythm does not show as noise. */
static int columns_per_step(double column_seconds) {
    int count = 1;
    while (count * column_seconds < 1 && count < 6)
        count++;
    return count;
}

static void add_steps(const Plot *plot, const char *style, const double *rates, int joined,
                      double top) {
    page_printf(plot->svg, "<path class=\"%s\" d=\"M%d %d", style, PLOT_LEFT, plot->y + HEIGHT);
    for (int i = 0; i < COLUMNS / joined; i++)
        page_printf(plot->svg, "V%.1fh%d", plot->y + HEIGHT * (1 - rates[i] / top),
                    joined * COLUMN_WIDTH);
    page_printf(plot->svg, "V%d\"/>\n", plot->y + HEIGHT);
}

void plot_throughput(Plot *plot) {
    const Activity *activity = plot->sheet->activity;
    double seconds = IN_SECONDS(activity->span.end - activity->span.start) / COLUMNS;
    int joined = columns_per_step(seconds);
    double acks[COLUMNS] = {0}, errors[COLUMNS] = {0}, top = 1;
    for (int i = 0; i < COLUMNS; i++) {
        acks[i / joined] += (double)activity->columns[i].acks / (seconds * joined);
        errors[i / joined] += (double)activity->columns[i].errors / (seconds * joined);
        top = MAX(top, MAX(acks[i / joined], errors[i / joined]));
    }
    top = round_up(top);
    begin_chart(plot, "Throughput");
    add_key(plot, 0, "rate", "m0-4h18v8h-18z", "commits a second");
    add_key(plot, 1, "errors", "h18", "errors and time-outs a second");
    g_autofree char *label = text_count((guint64)top, "", "");
    add_level(plot, plot->y, label);
    add_level(plot, plot->y + HEIGHT, "0");
    add_steps(plot, "rate", acks, joined, top);
    add_steps(plot, "errors", errors, joined, top);
    plot->y += HEIGHT + 10;
}

typedef struct {
    int low, high; /* powers of ten of microseconds */
} Decades;

static double latency_y(const Plot *plot, Decades range, double micros) {
    return plot->y + HEIGHT * (range.high - log10(MAX(micros, 1))) / (range.high - range.low);
}

static void add_decades(const Plot *plot, Decades range) {
    int stride = range.high - range.low > 4 ? 2 : 1;
    for (int decade = range.high; decade >= range.low; decade -= stride) {
        double micros = pow(10, decade);
        g_autofree char *label = decade >= 6 ? g_strdup_printf("%g s", micros / 1e6)
                                             : g_strdup_printf("%g ms", micros / 1e3);
        add_level(plot, latency_y(plot, range, micros), label);
    }
}

void plot_latency(Plot *plot) {
    const ActivityColumn *columns = plot->sheet->activity->columns;
    Micros least = TIME_NEVER, most = 0;
    for (int i = 0; i < COLUMNS; i++)
        if (columns[i].acks) {
            least = MIN(least, MAX(column_median_latency(&columns[i]), 1));
            most = MAX(most, columns[i].slowest);
        }
    if (!most)
        return;
    Decades range = {(int)floor(log10((double)least)), (int)floor(log10((double)most)) + 1};
    begin_chart(plot, "Latency");
    add_key(plot, 0, "median", "h18", "the median commit");
    add_key(plot, 1, "slowest", "m9 0h0", "the slowest");
    add_decades(plot, range);
    g_autoptr(GString) median = g_string_new(NULL);
    g_autoptr(GString) slowest = g_string_new(NULL);
    for (int i = 0; i < COLUMNS; i++) {
        if (!columns[i].acks)
            continue;
        int x = PLOT_LEFT + i * COLUMN_WIDTH + COLUMN_WIDTH / 2;
        g_string_append_printf(median, "%c%d %.1fh0", i && columns[i - 1].acks ? 'L' : 'M', x,
                               latency_y(plot, range, (double)column_median_latency(&columns[i])));
        g_string_append_printf(slowest, "M%d %.1fh0", x,
                               latency_y(plot, range, (double)columns[i].slowest));
    }
    page_printf(plot->svg, "<path class=\"slowest\" d=\"%s\"/><path class=\"median\" d=\"%s\"/>\n",
                slowest->str, median->str);
    plot->y += HEIGHT + 4;
}
