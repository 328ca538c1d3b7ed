/* The first anomaly of each type among the transactions, with its cycle as a graph. */
#include "report/run/ring.h"
#include "report/run/sheet.h"

/* A longer cycle is drawn with its middle as one box. */
enum { MOST_BOXES = 8, MOST_STEPS = 40 };

static void draw_cycle(GString *page, const json_t *edges, const char *description) {
    guint length = json_array_size(edges);
    guint count = MIN(length, MOST_BOXES);
    ring_begin(page, description);
    for (guint i = 0; i < count; i++) {
        gboolean folded = length > count && i == count - 1;
        const json_t *edge = json_array_get(edges, folded ? length - 1 : i);
        Point at = ring_point(i, count);
        Point middle = ring_edge(page, "order", at, ring_point((i + 1) % count, count),
                                 count == 2 ? 80 : 14, TRUE);
        page_printf(page, "<text class=\"kind\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", middle.x,
                    middle.y + 4, facts_text(edge, "kind"));
        g_autofree char *rest = g_strdup_printf("%u more", length - i);
        ring_box(page, "", at, folded ? rest : facts_text(edge, "from"), "");
    }
    page_printf(page, "</svg>\n");
}

static void list_steps(const Sheet *sheet, const json_t *edges) {
    page_printf(sheet->page, "<ol>\n");
    for (size_t i = 0; i < MIN(json_array_size(edges), MOST_STEPS); i++) {
        const json_t *edge = json_array_get(edges, i);
        page_printf(sheet->page, "<li><code>%s</code> ", facts_text(edge, "kind"));
        sheet_text(sheet, facts_text(edge, "text"));
        page_printf(sheet->page, "</li>\n");
    }
    page_printf(sheet->page, "</ol>\n");
}

static void list_transactions(const Sheet *sheet, const json_t *transactions) {
    page_printf(sheet->page, "<pre>");
    for (size_t i = 0; i < MIN(json_array_size(transactions), MOST_STEPS); i++) {
        const json_t *txn = json_array_get(transactions, i);
        page_printf(sheet->page, "%s (%s)  ", facts_text(txn, "name"), facts_text(txn, "outcome"));
        sheet_text(sheet, facts_text(txn, "text"));
        page_printf(sheet->page, "\n");
    }
    page_printf(sheet->page, "</pre>\n");
}

static void add_anomaly(const Sheet *sheet, const json_t *anomaly) {
    const json_t *edges = json_at(anomaly, "edges");
    page_printf(
        sheet->page,
        "<div class=\"card anomaly\">\n<div><h3>%s <span class=\"muted\">%s</span></h3>\n<p>",
        facts_text(anomaly, "type"), facts_text(anomaly, "meaning"));
    sheet_text(sheet, facts_text(anomaly, "text"));
    page_printf(sheet->page, "</p>\n");
    if (json_array_size(edges))
        list_steps(sheet, edges);
    list_transactions(sheet, json_at(anomaly, "transactions"));
    page_printf(sheet->page, "</div>\n");
    if (json_array_size(edges))
        draw_cycle(sheet->page, edges, facts_text(anomaly, "text"));
    page_printf(sheet->page, "</div>\n");
}

void sheet_anomalies(const Sheet *sheet) {
    const json_t *anomalies = json_at(sheet->verdict->isolation, "anomalies");
    if (!json_array_size(anomalies))
        return;
    page_printf(sheet->page,
                "<h2>Transaction anomalies</h2>\n<p class=\"muted\">One example of each kind that "
                "%s forbids. An arrow says that one transaction must come before another, so a "
                "circle of arrows cannot be put in any order.</p>\n",
                facts_text(sheet->verdict->isolation, "model"));
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i;
    json_t *anomaly;
    json_array_foreach (anomalies, i, anomaly) {
        if (g_hash_table_add(shown, (char *)facts_text(anomaly, "type")))
            add_anomaly(sheet, anomaly);
    }
}
