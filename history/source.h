/* Streams a history file, plain or gzipped, in blocks of whole lines or line by line.
 * A byte-order mark is dropped, and so is the CR of a CRLF. */
#pragma once

#include <glib.h>

/* A longer line is refused. */
#define SOURCE_MAX_LINE (16 * 1024 * 1024)
#define SOURCE_TOO_LONG "a line or record is longer than the limit of 16 MiB"

typedef struct Source Source;

/* Whole lines. Starts zeroed; each thread keeps one and has it filled again and again. */
typedef struct {
    char *data;
    size_t length, capacity;
    size_t at;    /* where the next line starts */
    guint64 line; /* the next line's number, from 1 */
} SourceBlock;

typedef struct {
    const char *text; /* not NUL-ended; lasts until its block is filled again */
    size_t length;    /* without the line end; 0 for a blank line */
    guint64 number;
    gboolean torn; /* the file ended before this line's newline */
} SourceLine;

/* Errors name the path. A gzip stream that is damaged or cut short is an error, and so is UTF-16.
 */
Source *source_open(const char *path, GError **error);
void source_free(Source *source);

/* The next line. FALSE at the end, or with *error set. */
gboolean source_next_line(Source *source, SourceLine *line, GError **error);

/* Fills `block` with the next lines. FALSE at the end, or with *error set; after an error, later
 * calls give the end. Several threads may call it at once. */
gboolean source_next_block(Source *source, SourceBlock *block, GError **error);

/* The block's next line; FALSE when it is used up. */
gboolean source_block_line(SourceBlock *block, SourceLine *line);
void source_block_clear(SourceBlock *block);

/* For records that are not lines: keeps the block's bytes from `at` on, moved to the front, and
 * adds more. Starting from a zeroed block, `line` stays the number of the line at data[0]. FALSE
 * at the end, or with *error set, as when the kept part is past the limit. */
gboolean source_extend(Source *source, SourceBlock *block, GError **error);

/* The number of newlines in the bytes. */
size_t source_count_lines(const char *text, size_t length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceBlock, source_block_clear)
