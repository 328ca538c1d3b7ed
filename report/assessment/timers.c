/* The sweep of the timers: the downtime after a crash, against the failovers that a blip causes. */
#include <math.h>

#include "common/text.h"
#include "report/assessment/words.h"
#include "report/page.h"

enum {
    WIDTH = 420,
    HEIGHT = 270,
    LEFT = 58,
    RIGHT = 20,
    TOP = 18,
    BOTTOM = 46,
    TICKS = 4,
    RADIUS = 9
};

typedef struct {
    const char *timers;
    const CaseRuns *crash, *blip;
} TimerPoint;

static gboolean is_known(const TimerPoint *point) {
    return point->crash->downtime_s.spread.n && !point->crash->harms[HARM_DOWN_THROUGHOUT].runs &&
           point->blip->harms[HARM_NEEDLESS_FAILOVER].of;
}

static void draw_axes(GString *svg, double longest) {
    for (int tick = 0; tick <= TICKS; tick++) {
        double x = LEFT + (WIDTH - LEFT - RIGHT) * tick / (double)TICKS;
        double y = HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * tick / (double)TICKS;
        page_printf(svg,
                    "<path d=\"M%d %.1fH%dM%.1f %dV%d\" stroke=\"var(--line)\"/>"
                    "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%d%%</text>"
                    "<text x=\"%.1f\" y=\"%d\">%.0f s</text>",
                    LEFT, y, WIDTH - RIGHT, x, TOP, HEIGHT - BOTTOM, LEFT - 6, y + 4,
                    100 * tick / TICKS, x, HEIGHT - BOTTOM + 22, longest * tick / TICKS);
    }
    page_printf(
        svg,
        "<text x=\"%d\" y=\"%d\">Downtime when the primary crashes</text>"
        "<text transform=\"translate(12 %d) rotate(-90)\">Blips that end in a failover</text>",
        (WIDTH + LEFT - RIGHT) / 2, HEIGHT - 4, (HEIGHT + TOP - BOTTOM) / 2);
}

typedef struct {
    double x, y;
} Marker;

/* Where it covers none of the others: at its point, or else nearer to the middle of the plot. */
static double place_marker(GArray *markers, double x, double y) {
    double step = (y < (HEIGHT + TOP - BOTTOM) / 2.0 ? 2 : -2) * (RADIUS + 1);
    for (guint i = 0; i < markers->len;) {
        const Marker *other = &g_array_index(markers, Marker, i++);
        if (hypot(other->x - x, other->y - y) < 2 * RADIUS) {
            y += step;
            i = 0;
        }
    }
    ARRAY_ADD(Marker, markers, x, y);
    return y;
}

static void draw_point(GString *svg, const TimerPoint *point, char letter, double longest,
                       GArray *markers) {
    const Spread *down = &point->crash->downtime_s.spread;
    Rate rate = point->blip->harms[HARM_NEEDLESS_FAILOVER];
    double unit = (WIDTH - LEFT - RIGHT) / longest;
    double x = LEFT + down->median * unit;
    double y = HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * (double)rate.runs / (double)rate.of;
    const char *colour = letter == 'A' ? "var(--ink)" : "var(--accent)";
    double marker = place_marker(markers, x, y);
    page_printf(
        svg,
        "<g><title>%s</title><path d=\"M%.1f %.1fH%.1fM%.1f %.1fV%.1f\" stroke=\"%s\" "
        "stroke-width=\"2\"/>"
        "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\" stroke=\"var(--card)\"/>"
        "<text x=\"%.1f\" y=\"%.1f\" fill=\"var(--card)\" font-weight=\"700\">%c</text></g>",
        point->timers, LEFT + down->min * unit, y, LEFT + down->max * unit, x, marker,
        y + copysign(MIN(RADIUS, fabs(marker - y)), marker - y), colour, x, marker, RADIUS, colour,
        x, marker + 4, letter);
}

static const char *draw(const GArray *points, Arena *arena) {
    double longest = 0;
    ARRAY_EACH(const TimerPoint, point, points) {
        if (is_known(point))
            longest = MAX(longest, ceil(point->crash->downtime_s.spread.max / 20) * 20);
    }
    if (longest == 0)
        return "";
    g_autoptr(GString) svg = g_string_new(NULL);
    page_printf(svg,
                "<svg class=\"card\" width=\"600\" viewBox=\"0 0 %d %d\" role=\"img\" "
                "aria-label=\"The table below, drawn\" font-size=\"12\" fill=\"var(--muted)\" "
                "text-anchor=\"middle\">",
                WIDTH, HEIGHT);
    draw_axes(svg, longest);
    char letter = 'A';
    GArray *markers = arena_array(arena, sizeof(Marker));
    ARRAY_EACH(const TimerPoint, point, points) {
        if (is_known(point))
            draw_point(svg, point, letter, longest, markers);
        letter++;
    }
    return arena_text(arena, g_string_append(svg, "</svg>\n")->str);
}

void add_timers(Document *document, const Assessment *assessment) {
    Arena *arena = document->arena;
    int crash = assessment->crash, blip = assessment->blip;
    if (crash < 0 || blip < 0)
        return;
    GArray *points = arena_array(arena, sizeof(TimerPoint));
    ARRAY_ADD(TimerPoint, points, arena_printf(arena, "Yours: %s", assessment->timers ?: ""),
              &assessment_case(assessment, crash)->given,
              &assessment_case(assessment, blip)->given);
    ARRAY_EACH(const TriedChange, tried, assessment->changes) {
        if (tried->change.aim == AIM_TIMERS && tried->after[crash].cell && tried->after[blip].cell)
            ARRAY_ADD(TimerPoint, points, tried->change.title, &tried->after[crash],
                      &tried->after[blip]);
    }
    if (points->len == 1)
        return;
    document_say(document, BLOCK_HEADING, "The timers");
    document->background = TRUE;
    document_say(
        document, BLOCK_PARAGRAPH,
        "Shorter timers replace a dead primary sooner, and more often replace one that was "
        "only out of reach for a moment. Each setting met the same blips.");
    document_add(document, BLOCK_DRAWING, (Phrase){.text = draw(points, arena)});
    document->background = FALSE;
    GArray *table = document_add_table(document, STRV("Timers", "Downtime in a crash",
                                                      "Failovers in a blip", "Downtime in a blip"));
    char letter = 'A';
    ARRAY_EACH(const TimerPoint, point, points) {
        Phrase row[] = {{.text = arena_printf(arena, "%c. %s", letter++, point->timers)},
                        words_of_aspect(point->crash, ASPECT_DOWNTIME, arena),
                        words_of_aspect(point->blip, ASPECT_NEEDLESS_FAILOVER, arena),
                        words_of_aspect(point->blip, ASPECT_DOWNTIME, arena)};
        g_array_append_vals(table, row, G_N_ELEMENTS(row));
    }
}
