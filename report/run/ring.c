#include "report/run/ring.h"

#include <math.h>

#include "report/page.h"
#include "report/run/facts.h"

void ring_begin(GString *page, const char *description) {
    g_autofree char *label = facts_clip(description, 200);
    page_printf(page,
                "<svg class=\"plot ring\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
                RING_WIDTH, RING_HEIGHT, label);
}

Point ring_point(guint index, guint count) {
    double first = count % 2 ? -G_PI / 2 : -G_PI / 2 - G_PI / count;
    double angle = first + 2 * G_PI * index / count;
    return (Point){RING_WIDTH / 2.0 + (RING_WIDTH - RING_BOX_WIDTH - 8) / 2.0 * cos(angle),
                   RING_HEIGHT / 2.0 + (RING_HEIGHT - RING_BOX_HEIGHT - 8) / 2.0 * sin(angle)};
}

/* Where a line from a box's centre towards a point leaves the box. */
static Point leave_box(Point centre, Point towards) {
    double dx = towards.x - centre.x, dy = towards.y - centre.y;
    double part = 1 / MAX(MAX(fabs(dx) / (RING_BOX_WIDTH / 2.0 + 3), 1),
                          fabs(dy) / (RING_BOX_HEIGHT / 2.0 + 3));
    return (Point){centre.x + dx * part, centre.y + dy * part};
}

Point ring_edge(GString *page, const char *style, Point from, Point to, double bow,
                gboolean arrow) {
    double length = MAX(hypot(to.x - from.x, to.y - from.y), 1);
    Point pull = {(from.x + to.x) / 2 + bow * (to.y - from.y) / length,
                  (from.y + to.y) / 2 - bow * (to.x - from.x) / length};
    Point start = leave_box(from, bow != 0 ? pull : to),
          end = leave_box(to, bow != 0 ? pull : from);
    page_printf(page, "<path class=\"edge %s\" d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\"/>", style,
                start.x, start.y, pull.x, pull.y, end.x, end.y);
    if (arrow)
        page_printf(page,
                    "<path class=\"arrow %s\" d=\"M0 0l-10 4.5v-9z\" "
                    "transform=\"translate(%.1f %.1f) rotate(%.0f)\"/>\n",
                    style, end.x, end.y, atan2(to.y - pull.y, to.x - pull.x) * 180 / G_PI);
    return (Point){(start.x + end.x) / 4 + pull.x / 2, (start.y + end.y) / 4 + pull.y / 2};
}

void ring_box(GString *page, const char *style, Point at, const char *name, const char *note) {
    g_autofree char *whole = facts_clip(name, 100);
    g_autofree char *brief = facts_clip(name, 20);
    g_autofree char *below = facts_clip(note, 14);
    page_printf(page,
                "<g class=\"box %s\" transform=\"translate(%.1f %.1f)\"><title>%s</title>"
                "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"8\"/>"
                "<text class=\"name\" y=\"%d\"",
                style, at.x, at.y, whole, -RING_BOX_WIDTH / 2, -RING_BOX_HEIGHT / 2, RING_BOX_WIDTH,
                RING_BOX_HEIGHT, *below ? -2 : 5);
    if (g_utf8_strlen(brief, -1) > 9)
        page_printf(page, " textLength=\"%d\" lengthAdjust=\"spacingAndGlyphs\"",
                    RING_BOX_WIDTH - 8);
    page_printf(page, ">%s</text><text class=\"note\" y=\"12\">%s</text></g>\n", brief, below);
}
