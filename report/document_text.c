/* A document for a terminal, and as Markdown. */
#include "common/array.h"
#include "common/text.h"
#include "report/document.h"
#include "report/plain.h"

/* Indented, which keeps it text in Markdown too. */
static void append_code(GString *out, const char *code) {
    g_autofree char *printable = g_strchomp(text_printable(code));
    g_auto(GStrv) lines = g_strsplit(printable, "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "    %s\n", *line);
}

static void append_aligned(GString *out, const Block *table) {
    guint columns = table->columns;
    g_autofree glong *widths = g_new0(glong, columns);
    g_autofree const char **texts = g_new(const char *, table->cells->len);
    for (guint i = 0; i < table->cells->len; i++) {
        texts[i] = g_array_index(table->cells, Phrase, i).text;
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(texts[i], -1));
    }
    for (guint i = 0; i < table->cells->len; i += columns)
        plain_append_row(out, texts + i, widths, columns);
}

static gboolean is_only_drawn(const Block *block) {
    return block->kind == BLOCK_TILES || block->kind == BLOCK_DRAWING;
}

/* A blank line parts the blocks, but not the items of a list. */
static void begin_block(GString *out, const Block *block, const Block **last) {
    if (*last && !(block->kind == BLOCK_ITEM && (*last)->kind == BLOCK_ITEM))
        g_string_append_c(out, '\n');
    *last = block;
}

char *document_text(const Document *document) {
    GString *out = g_string_new(NULL);
    const Block *last = NULL;
    ARRAY_EACH(const Block, block, document->blocks) {
        if (block->background || is_only_drawn(block))
            continue;
        begin_block(out, block, &last);
        if (block->kind == BLOCK_TABLE) {
            append_aligned(out, block);
        } else if (block->kind == BLOCK_CODE) {
            append_code(out, block->phrase.text);
        } else {
            g_string_append(out, block->kind == BLOCK_ITEM ? "- " : "");
            plain_append(out, block->phrase.text);
            g_string_append(out, block->kind == BLOCK_HEADING ? ":\n" : "\n");
        }
    }
    return g_string_free(out, FALSE);
}

static void append_linked(GString *out, const char *text, const char *link) {
    g_autofree char *target = link ? g_uri_escape_string(link, "/", FALSE) : NULL;
    g_string_append(out, link ? "[" : "");
    plain_append_markdown(out, text);
    if (link)
        g_string_append_printf(out, "](./%s)", target);
}

static void append_phrase(GString *out, const Phrase *phrase, const char *before_note) {
    append_linked(out, phrase->text, phrase->link);
    if (phrase->note)
        append_linked(g_string_append(out, before_note), phrase->note, phrase->note_link);
}

static void append_markdown_table(GString *out, const Block *table) {
    for (guint i = 0; i < table->cells->len; i++) {
        append_phrase(g_string_append(out, "| "), &g_array_index(table->cells, Phrase, i), "<br>");
        g_string_append(out, (i + 1) % table->columns ? " " : " |\n");
        for (guint column = 0; i + 1 == table->columns && column <= i; column++)
            g_string_append(out, column < i ? "|---" : "|---|\n");
    }
}

char *document_markdown(const Document *document) {
    static const char *const marks[] = {[BLOCK_BANNER] = "> ",
                                        [BLOCK_HEADING] = "## ",
                                        [BLOCK_SUBHEADING] = "### ",
                                        [BLOCK_PARAGRAPH] = "",
                                        [BLOCK_ITEM] = "- "};
    GString *out = g_string_new("# ");
    plain_append_markdown(out, document->title);
    g_string_append(out, "\n\n");
    const Block *last = NULL;
    ARRAY_EACH(const Block, block, document->blocks) {
        if (is_only_drawn(block))
            continue;
        begin_block(out, block, &last);
        if (block->kind == BLOCK_TABLE) {
            append_markdown_table(out, block);
        } else if (block->kind == BLOCK_CODE) {
            append_code(out, block->phrase.text);
        } else {
            append_phrase(g_string_append(out, marks[block->kind]), &block->phrase, " ");
            g_string_append_c(out, '\n');
        }
    }
    g_string_append(out, "\nWritten by pglab " PGLAB_VERSION ".\n");
    return g_string_free(out, FALSE);
}
