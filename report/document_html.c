/* A document as a page. On a phone each row of a table becomes a card. */
#include "common/array.h"
#include "report/document.h"
#include "report/page.h"

static const char css[] =
    "td a{color:inherit;text-decoration-color:var(--line)}td a:hover{text-decoration-color:inherit}"
    "td:first-child{font-weight:600}td.bad,td.warn{background:var(--soft)}"
    "td small{display:block;color:var(--muted);font-weight:400}"
    "h3{font-size:17px;margin-top:28px}pre{white-space:pre-wrap;overflow-wrap:anywhere}"
    "@media(max-width:700px){main,footer{padding:14px}thead{display:none}"
    "table{background:none}table,tbody,tr{display:block}"
    "tr{margin:10px 0;border:1px solid var(--line);border-radius:10px;overflow:hidden;"
    "background:var(--card)}td{display:grid;grid-template-columns:6.5em 1fr;gap:0 8px;border:0;"
    "padding:4px 12px;overflow-wrap:anywhere}td small{grid-column:2}"
    "td::before{content:attr(data-label);color:var(--muted)}"
    "td:first-child{display:block;padding-top:9px}td:first-child::before{content:none}}";

static void append_linked(GString *page, const char *text, const char *link) {
    g_autofree char *target = link ? g_uri_escape_string(link, "/", TRUE) : NULL;
    if (link)
        page_printf(page, "<a href=\"./%s\">", target);
    page_text(page, text);
    g_string_append(page, link ? "</a>" : "");
}

static void append_phrase(GString *page, const Phrase *phrase) {
    append_linked(page, phrase->text, phrase->link);
    if (!phrase->note)
        return;
    append_linked(g_string_append(page, " <small>"), phrase->note, phrase->note_link);
    g_string_append(page, "</small>");
}

static void append_table(GString *page, const Block *table) {
    const Phrase *cells = &g_array_index(table->cells, Phrase, 0);
    g_string_append(page, "<table><thead><tr>");
    for (guint i = 0; i < table->columns; i++)
        page_printf(page, "<th>%s</th>", cells[i].text);
    g_string_append(page, "</tr></thead><tbody>\n");
    for (guint row = table->columns; row < table->cells->len; row += table->columns) {
        g_string_append(page, "<tr>");
        for (guint i = 0; i < table->columns; i++) {
            page_printf(page, "<td class=\"%s\" data-label=\"%s\">", cells[row + i].tone ?: "",
                        cells[i].text);
            append_phrase(page, &cells[row + i]);
            g_string_append(page, "</td>");
        }
        g_string_append(page, "</tr>\n");
    }
    g_string_append(page, "</tbody></table>\n");
}

static void append_tiles(GString *page, const GArray *tiles) {
    g_string_append(page, "<div class=\"tiles\">");
    ARRAY_EACH(const Phrase, tile, tiles) {
        page_tile(page, tile->tone ?: "", tile->text, tile->note);
    }
    g_string_append(page, "</div>\n");
}

static void append_block(GString *page, const Block *block) {
    static const char *const tags[] = {[BLOCK_HEADING] = "h2",
                                       [BLOCK_SUBHEADING] = "h3",
                                       [BLOCK_PARAGRAPH] = "p",
                                       [BLOCK_ITEM] = "li",
                                       [BLOCK_CODE] = "pre"};
    const Phrase *phrase = &block->phrase;
    if (block->kind == BLOCK_BANNER) {
        page_printf(page, "<div class=\"banner %s\"><h2>%s</h2><p>%s</p></div>\n",
                    phrase->tone ?: "", phrase->text, phrase->note ?: "");
    } else if (block->kind == BLOCK_TABLE) {
        append_table(page, block);
    } else if (block->kind == BLOCK_TILES) {
        append_tiles(page, block->cells);
    } else if (block->kind == BLOCK_DRAWING) {
        g_string_append(page, phrase->text);
    } else {
        page_printf(page, "<%s>", tags[block->kind]);
        append_phrase(page, phrase);
        page_printf(page, "</%s>\n", tags[block->kind]);
    }
}

char *document_html(const Document *document) {
    GString *page = page_new(document->title, css);
    gboolean listing = FALSE;
    ARRAY_EACH(const Block, block, document->blocks) {
        if (listing != (block->kind == BLOCK_ITEM))
            g_string_append(page, listing ? "</ul>\n" : "<ul>\n");
        listing = block->kind == BLOCK_ITEM;
        append_block(page, block);
    }
    g_string_append(page, listing ? "</ul>\n" : "");
    return page_finish(page);
}
