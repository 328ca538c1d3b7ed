/* A report that is worded once, and shown in a terminal, as Markdown and as a page. */
#pragma once

#include "common/arena.h"

/* All but `text` may be NULL. A terminal shows `text` alone. */
typedef struct {
    const char *text, *link; /* a link is a path from the report's folder */
    const char *note, *note_link;
    const char *tone; /* as in report/page.h */
} Phrase;

typedef enum {
    BLOCK_BANNER,
    BLOCK_HEADING,
    BLOCK_SUBHEADING,
    BLOCK_PARAGRAPH,
    BLOCK_ITEM,
    BLOCK_CODE,
    BLOCK_TABLE,
    BLOCK_TILES,   /* only on the page: each cell is a figure, and its note says of what */
    BLOCK_DRAWING, /* only on the page: its text is markup of our own */
} BlockKind;

typedef struct {
    BlockKind kind;
    Phrase phrase;
    GArray *cells; /* Phrase; of a table row by row, the headings first */
    guint columns;
    gboolean background;
} Block;

typedef struct {
    Arena *arena; /* for its texts, which it does not copy */
    const char *title;
    GArray *blocks;
    gboolean background; /* what is added while this is set is left out in a terminal */
} Document;

Document document_new(const char *title, Arena *arena);
void document_add(Document *document, BlockKind kind, Phrase phrase);
void document_say(Document *document, BlockKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Each gives the array to which the cells are to be added. */
GArray *document_add_table(Document *document, const char *const *headings);
GArray *document_add_tiles(Document *document);

char *document_text(const Document *document);
char *document_markdown(const Document *document);
char *document_html(const Document *document);
