/* Threads scan blocks of lines side by side, and take turns to add them to the ledger in the
 * files' order, so the result never depends on the scheduling. */
#include "common/error.h"
#include "common/file.h"
#include "history/ledger/ledger.h"
#include "history/source.h"

enum { MOST_THREADS = 4 };

typedef struct {
    char *name; /* below the run directory */
    SkippedFile skipped;
    gboolean has_records;
} File;

typedef struct {
    const char *run_dir;
    Ledger *ledger;
    GArray *files;

    GMutex reading; /* guards the next four */
    Source *source;
    guint file, tickets;
    GError *read_error;

    GMutex adding; /* guards the ledger and the next two */
    GCond turn_taken;
    guint turn;
    File *overflowed;
} LedgerReader;

typedef struct {
    Record record;
    guint64 line;
} Scanned;

typedef struct {
    SourceBlock block;
    File *file;
    guint ticket;
    Scanned *records;
    size_t count, capacity;
    RecordEntries entries;
} ScanBatch;

/* A pipe or a device might never end. */
static Source *open_file(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return source_open(path, error);
    error_set(error, ERROR_INPUT, "%s is not a regular file", path);
    return NULL;
}

static gboolean take_block(LedgerReader *reader, ScanBatch *batch) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&reader->reading);
    while (!reader->read_error && reader->file < reader->files->len) {
        batch->file = &g_array_index(reader->files, File, reader->file);
        if (!reader->source) {
            g_autofree char *path = g_build_filename(reader->run_dir, batch->file->name, NULL);
            reader->source = open_file(path, &reader->read_error);
        } else if (source_next_block(reader->source, &batch->block, &reader->read_error)) {
            batch->ticket = reader->tickets++;
            return TRUE;
        } else {
            g_clear_pointer(&reader->source, source_free);
            reader->file++;
        }
    }
    return FALSE;
}

static void scan_block(ScanBatch *batch) {
    batch->count = 0;
    batch->entries.count = batch->entries.last_map = 0;
    SourceLine line;
    while (source_block_line(&batch->block, &line)) {
        Scan blank = scan_start(line.text, line.length);
        scan_peek(&blank);
        if (blank.at == blank.end)
            continue;
        if (batch->count == batch->capacity) {
            batch->capacity = MAX(256, 2 * batch->capacity);
            batch->records = g_renew(Scanned, batch->records, batch->capacity);
        }
        Scanned *scanned = &batch->records[batch->count++];
        scanned->line = line.number;
        record_scan(&line, &scanned->record, &batch->entries);
    }
}

static void add_batch(LedgerReader *reader, const ScanBatch *batch) {
    File *file = batch->file;
    size_t entry = 0;
    for (size_t i = 0; i < batch->count && !reader->overflowed; i++) {
        const Record *record = &batch->records[i].record;
        gboolean usable = record->kind > RECORD_DAMAGED;
        if (G_UNLIKELY(!usable || file->skipped.suspect))
            skipped_line(&file->skipped, record->kind, batch->records[i].line);
        RecordEntry *entries = record->entries ? &batch->entries.at[entry] : NULL;
        if (usable && !ledger_add(reader->ledger, record, entries))
            reader->overflowed = file;
        file->has_records |= usable;
        entry += record->entries;
    }
}

static gpointer work(gpointer data) {
    LedgerReader *reader = data;
    ScanBatch batch = {0};
    for (gboolean going = TRUE; going && take_block(reader, &batch);) {
        scan_block(&batch);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&reader->adding);
        while (reader->turn != batch.ticket)
            g_cond_wait(&reader->turn_taken, &reader->adding);
        add_batch(reader, &batch);
        going = !reader->overflowed;
        reader->turn++;
        g_cond_broadcast(&reader->turn_taken);
    }
    source_block_clear(&batch.block);
    g_free(batch.records);
    g_free(batch.entries.at);
    return NULL;
}

static void file_clear(gpointer file) {
    g_free(((File *)file)->name);
}

static GArray *list_files(const char *run_dir, Skipped *totals) {
    GArray *files = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(files, file_clear);
    g_autofree char *folder = g_build_filename(run_dir, "history", NULL);
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++) {
        if (**name == '.' ||
            !(g_str_has_suffix(*name, ".jsonl") || g_str_has_suffix(*name, ".jsonl.gz")))
            continue;
        File file = {.name = g_build_filename("history", *name, NULL)};
        file.skipped = (SkippedFile){totals, file.name, 0};
        g_array_append_val(files, file);
    }
    return files;
}

static void read_files(LedgerReader *reader) {
    GThread *helpers[MOST_THREADS - 1];
    guint count = MIN(g_get_num_processors(), MOST_THREADS) - 1;
    for (guint i = 0; i < count; i++)
        helpers[i] = g_thread_new("ledger", work, reader);
    work(reader);
    for (guint i = 0; i < count; i++)
        g_thread_join(helpers[i]);
    g_clear_pointer(&reader->source, source_free);
}

Ledger *ledger_read(const char *run_dir, GError **error) {
    g_autoptr(Ledger) ledger = ledger_new();
    g_autoptr(GArray) files = list_files(run_dir, &ledger->skipped);
    LedgerReader reader = {.run_dir = run_dir, .ledger = ledger, .files = files};
    read_files(&reader);
    if (reader.read_error) {
        g_propagate_error(error, reader.read_error);
        return NULL;
    }
    if (reader.overflowed) {
        error_set(
            error, ERROR_INPUT,
            "%s/%s: a run may have %d clients and as many servers, with names of up to %d bytes",
            run_dir, reader.overflowed->name, NAMES_LIMIT, LONGEST_NAME);
        return NULL;
    }
    ARRAY_EACH(File, file, files) {
        if (!file->has_records)
            g_ptr_array_add(ledger->empty_files, g_strdup(file->name));
    }
    ledger_settle(ledger);
    return g_steal_pointer(&ledger);
}
