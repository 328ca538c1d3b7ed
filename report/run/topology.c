/* The cluster at each fault, with what the fault cut or struck. */
#include "report/run/ring.h"
#include "report/run/sheet.h"

enum { MOST_PICTURES = 6, MOST_NODES = 10 };

static void add_name(GPtrArray *nodes, const char *name) {
    if (*name && nodes->len <= MOST_NODES &&
        !g_ptr_array_find_with_equal_func(nodes, name, g_str_equal, NULL))
        g_ptr_array_add(nodes, (char *)name);
}

/* Those that run something; where none are listed, those that the fault cuts. */
static GPtrArray *list_nodes(const Evidence *run, const TimedFault *fault) {
    GPtrArray *nodes = g_ptr_array_new();
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        if (node->database || node->control || fault_names(fault, node->name))
            add_name(nodes, node->name);
    }
    ARRAY_EACH(const NamePair, cut, run->info->nodes->len ? NULL : fault->event->cuts) {
        add_name(nodes, cut->from);
        add_name(nodes, cut->to);
    }
    return nodes;
}

static void draw_link(GString *page, const TimedFault *fault, const GPtrArray *nodes, guint a,
                      guint b) {
    gboolean forth = fault_cuts(fault, nodes->pdata[a], nodes->pdata[b]);
    gboolean back = fault_cuts(fault, nodes->pdata[b], nodes->pdata[a]);
    Point from = ring_point(back && !forth ? b : a, nodes->len);
    Point to = ring_point(back && !forth ? a : b, nodes->len);
    Point middle = ring_edge(page, forth || back ? "cut" : "", from, to, 0, forth != back);
    if (!forth && !back)
        return;
    /* Off the middle, where the diagonals cross, and towards the node that the fault is about. */
    Point near =
        fault_names(fault, nodes->pdata[b]) ? ring_point(b, nodes->len) : ring_point(a, nodes->len);
    gboolean neighbours = b - a == 1 || b - a == nodes->len - 1;
    double pull = neighbours ? 0 : 0.3;
    page_printf(page,
                "<g class=\"snip\" transform=\"translate(%.1f %.1f)\"><circle r=\"9\"/>"
                "<path d=\"%s\"/></g>\n",
                middle.x + (near.x - middle.x) * pull, middle.y + (near.y - middle.y) * pull,
                fault_is(fault, TRAIT_PARTS) ? "M-4-4l8 8m0-8l-8 8" : "M-5 0q2.5-6 5 0t5 0");
}

static void draw_fault(const Sheet *sheet, const TimedFault *fault, const GPtrArray *nodes) {
    GString *page = sheet->page;
    page_printf(page, "<figure class=\"card\">");
    ring_begin(page, fault->text);
    for (guint a = 0; a < nodes->len; a++)
        for (guint b = a + 1; b < nodes->len; b++)
            draw_link(page, fault, nodes, a, b);
    for (guint i = 0; i < nodes->len; i++) {
        const InstanceState *state = evidence_state_at(sheet->run, nodes->pdata[i], fault->began);
        const char *role = state ? instance_role_names[state->role] : "";
        gboolean struck = !fault_has_cuts(fault) && fault_names(fault, nodes->pdata[i]);
        g_autofree char *name = g_strconcat(struck ? "✗ " : "", nodes->pdata[i], NULL);
        ring_box(page,
                 struck                         ? "struck"
                 : strcmp(role, "primary") == 0 ? "primary"
                                                : "",
                 ring_point(i, nodes->len), name, role);
    }
    g_autofree char *name = sheet_fault_name(sheet, fault);
    page_printf(page, "</svg><figcaption>");
    sheet_text(sheet, name);
    if (fault_has_cuts(fault))
        page_printf(page, "<br><small class=\"muted\">Dashed links are %s.</small>",
                    fault_is(fault, TRAIT_PARTS) ? "cut" : "degraded");
    page_printf(page, "</figcaption></figure>\n");
}

void sheet_topology(const Sheet *sheet) {
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
    ARRAY_EACH(const TimedFault, fault, sheet->run->outside ? NULL : sheet->run->faults) {
        if (g_hash_table_size(drawn) == MOST_PICTURES || g_hash_table_contains(drawn, fault->text))
            continue;
        g_autoptr(GPtrArray) nodes = list_nodes(sheet->run, fault);
        if (nodes->len < 2 || nodes->len > MOST_NODES)
            continue;
        if (!g_hash_table_size(drawn))
            page_printf(sheet->page,
                        "<section class=\"%s\"><h2>What was broken</h2>\n<div class=\"figures\">\n",
                        sheet->run->faults->len > 1 ? "several" : "single");
        g_hash_table_add(drawn, (char *)fault->text);
        draw_fault(sheet, fault, nodes);
    }
    if (g_hash_table_size(drawn))
        page_printf(sheet->page, "</div></section>\n");
}
