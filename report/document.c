#include "report/document.h"

#include "common/array.h"

Document document_new(const char *title, Arena *arena) {
    return (Document){.arena = arena, .title = title, .blocks = arena_array(arena, sizeof(Block))};
}

void document_add(Document *document, BlockKind kind, Phrase phrase) {
    ARRAY_ADD(Block, document->blocks, kind, phrase, .background = document->background);
}

void document_say(Document *document, BlockKind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    document_add(document, kind, (Phrase){.text = arena_take(document->arena, text, g_free)});
}

static GArray *add_cells(Document *document, BlockKind kind, guint columns) {
    GArray *cells = arena_array(document->arena, sizeof(Phrase));
    ARRAY_ADD(Block, document->blocks, kind, .cells = cells, .columns = columns,
              .background = document->background);
    return cells;
}

GArray *document_add_table(Document *document, const char *const *headings) {
    GArray *cells = add_cells(document, BLOCK_TABLE, g_strv_length((char **)headings));
    for (; *headings; headings++)
        ARRAY_ADD(Phrase, cells, .text = *headings);
    return cells;
}

GArray *document_add_tiles(Document *document) {
    return add_cells(document, BLOCK_TILES, 0);
}
