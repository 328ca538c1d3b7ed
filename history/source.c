#include "history/source.h"

#include <string.h>
#include <zlib.h>

#include "common/error.h"

/* Small enough to stay in a core's cache between the read and the scan. */
#define READ_SIZE ((size_t)256 * 1024)

struct Source {
    char *path;
    gzFile file;
    GMutex lock;
    GString *rest; /* read, but not yet handed out */
    guint64 line;  /* of the first byte of `rest` */
    gboolean ended;
    SourceBlock own; /* for source_next_line */
};

size_t source_count_lines(const char *text, size_t length) {
    /* The compiler does a group of fixed size in a few instructions, however short the lines. */
    enum { GROUP = 128 };
    size_t lines = 0, at = 0;
    for (; at + GROUP <= length; at += GROUP) {
        guint8 in_group = 0;
        for (int i = 0; i < GROUP; i++)
            in_group += text[at + i] == '\n';
        lines += in_group;
    }
    for (; at < length; at++)
        lines += text[at] == '\n';
    return lines;
}

static void reserve(SourceBlock *block, size_t more) {
    if (block->length + more <= block->capacity)
        return;
    block->capacity = 2 * (block->length + more);
    block->data = g_realloc(block->data, block->capacity);
}

/* Adds up to `size` bytes of the file. FALSE if there were none. */
static gboolean read_more(Source *source, SourceBlock *block, size_t size, GError **error) {
    if (source->ended)
        return FALSE;
    reserve(block, size);
    int got = gzread(source->file, block->data + block->length, (unsigned)size);
    if (got > 0) {
        block->length += (size_t)got;
        return TRUE;
    }
    source->ended = TRUE;
    int code = Z_OK;
    const char *problem = gzerror(source->file, &code);
    if (code != Z_OK)
        error_set(error, ERROR_INPUT, "cannot read %s", problem);
    return FALSE;
}

static void take_rest(Source *source, SourceBlock *block) {
    reserve(block, source->rest->len + 1);
    memcpy(block->data + block->length, source->rest->str, source->rest->len);
    block->length += source->rest->len;
    g_string_truncate(source->rest, 0);
}

static gboolean too_long(Source *source, guint64 line, GError **error) {
    source->ended = TRUE;
    return error_set(error, ERROR_INPUT, "%s:%" G_GUINT64_FORMAT ": " SOURCE_TOO_LONG, source->path,
                     line);
}

static gboolean read_mark(Source *source, GError **error) {
    g_auto(SourceBlock) start = {0};
    GError *failure = NULL;
    read_more(source, &start, 3, &failure);
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    g_string_append_len(source->rest, start.data, (gssize)start.length);
    const char *text = source->rest->str;
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff")) {
        error_set(error, ERROR_INPUT, "%s:1: the file is UTF-16", source->path);
        return error_hint(error, "save it as UTF-8");
    }
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        g_string_truncate(source->rest, 0);
    return TRUE;
}

Source *source_open(const char *path, GError **error) {
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        error_from_errno(error, "cannot read %s", path);
        return NULL;
    }
    gzbuffer(file, 64 * 1024);
    g_autoptr(Source) source = g_new0(Source, 1);
    source->path = g_strdup(path);
    source->file = file;
    source->rest = g_string_new(NULL);
    source->line = 1;
    g_mutex_init(&source->lock);
    return read_mark(source, error) ? g_steal_pointer(&source) : NULL;
}

void source_free(Source *source) {
    gzclose(source->file);
    g_mutex_clear(&source->lock);
    g_string_free(source->rest, TRUE);
    source_block_clear(&source->own);
    g_free(source->path);
    g_free(source);
}

/* Reads until the block holds a newline or the file's end, and leaves the open line for later. */
static gboolean fill(Source *source, SourceBlock *block, GError **error) {
    const char *first = NULL;
    size_t searched = 0;
    GError *failure = NULL;
    gboolean more = TRUE;
    while (!first && more && searched <= SOURCE_MAX_LINE) {
        more = read_more(source, block, READ_SIZE, &failure);
        first = memchr(block->data + searched, '\n', block->length - searched);
        searched = block->length;
    }
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if ((first ? (size_t)(first - block->data) : block->length) > SOURCE_MAX_LINE)
        return too_long(source, block->line, error);
    if (more) {
        const char *last = memrchr(block->data, '\n', block->length);
        size_t whole = (size_t)(last - block->data) + 1;
        g_string_append_len(source->rest, last + 1, (gssize)(block->length - whole));
        block->length = whole;
    }
    return block->length > 0;
}

gboolean source_next_block(Source *source, SourceBlock *block, GError **error) {
    g_mutex_lock(&source->lock);
    block->length = block->at = 0;
    block->line = source->line;
    take_rest(source, block);
    gboolean filled = fill(source, block, error);
    if (!filled)
        block->length = 0;
    source->line += source_count_lines(block->data, block->length);
    g_mutex_unlock(&source->lock);
    return filled;
}

gboolean source_block_line(SourceBlock *block, SourceLine *line) {
    if (block->at == block->length)
        return FALSE;
    const char *text = block->data + block->at;
    const char *newline = memchr(text, '\n', block->length - block->at);
    size_t length = newline ? (size_t)(newline - text) : block->length - block->at;
    block->at += length + (newline != NULL);
    if (length > 0 && text[length - 1] == '\r')
        length--;
    *line = (SourceLine){text, length, block->line++, newline == NULL};
    return TRUE;
}

gboolean source_next_line(Source *source, SourceLine *line, GError **error) {
    return source_block_line(&source->own, line) ||
           (source_next_block(source, &source->own, error) &&
            source_block_line(&source->own, line));
}

gboolean source_extend(Source *source, SourceBlock *block, GError **error) {
    if (!block->data) {
        block->line = source->line;
        reserve(block, READ_SIZE);
    }
    block->line += source_count_lines(block->data, block->at);
    size_t kept = block->length - block->at;
    memmove(block->data, block->data + block->at, kept);
    block->length = kept;
    block->at = 0;
    if (kept > SOURCE_MAX_LINE)
        return too_long(source, block->line, error);
    take_rest(source, block);
    /* Doubling keeps the rescans of a long record linear. */
    read_more(source, block, MAX(READ_SIZE, kept), error);
    return block->length > kept && !(error && *error);
}

void source_block_clear(SourceBlock *block) {
    g_free(block->data);
    *block = (SourceBlock){0};
}
