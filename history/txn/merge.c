#include "history/txn/merge.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/file.h"
#include "history/source.h"
#include "history/txn/record.h"

/* Small, so that a witness which has one of these transactions is short. */
enum { KEYS_PER_FINAL_READ = 4 };

typedef struct {
    gint64 time;
    gboolean completes;
    const char *fields; /* the record without its opening brace */
} Operation;

typedef struct {
    TxnFolder *folder;
    GStringChunk *texts;
    VECTOR(Operation) operations;
    Atoms atoms;
    TxnRecord record;
    gint64 last_process;
    IdMap key_ids;
    VECTOR(Atom) keys; /* that were written, or are in the final state */
    GPtrArray *values; /* by key: its final value, or NULL */
    json_int_t nodes, started, rows;
    json_t *final; /* the mark that ends the final state */
} TxnMerge;

void txn_folder_clear(TxnFolder *folder) {
    g_clear_pointer(&folder->model, g_free);
    g_clear_pointer(&folder->last_error, g_free);
    g_clear_pointer(&folder->doubts, g_ptr_array_unref);
}

#define DOUBT(merge, ...) g_ptr_array_add((merge)->folder->doubts, g_strdup_printf(__VA_ARGS__))

static Id key_id(TxnMerge *merge, Atom key) {
    Id *id = id_map_at(&merge->key_ids, 0, key);
    if (*id == NO_ID) {
        *id = VECTOR_ADD(merge->keys, key);
        g_ptr_array_add(merge->values, NULL);
    }
    return *id;
}

static void add_operation(TxnMerge *merge, const SourceLine *line) {
    const TxnRecord *record = &merge->record;
    const char *fields = (const char *)memchr(line->text, '{', line->length) + 1;
    VECTOR_ADD(merge->operations,
               (Operation){record->head.time, record->head.type != RECORD_INVOKE,
                           g_string_chunk_insert_len(merge->texts, fields,
                                                     line->text + line->length - fields)});
    merge->last_process = MAX(merge->last_process, MIN(record->head.process, G_MAXINT32));
    for (Id i = 0; i < record->micros.count; i++) {
        if (record->micros.at[i].kind != MICRO_READ)
            key_id(merge, record->micros.at[i].key);
    }
}

/* What one file has had so far. */
typedef struct {
    json_int_t records;
    json_int_t promised; /* by its stop mark; -1 without one */
} FileTally;

static gboolean add_mark(TxnMerge *merge, const SourceLine *line, FileTally *tally) {
    g_autoptr(json_t) mark = json_loadb(line->text, line->length, 0, NULL);
    const char *kind = json_text_at(mark, "mark");
    json_int_t key = 0;
    json_t *value = NULL;
    if (g_strcmp0(kind, "start") == 0) {
        merge->started++;
        merge->nodes = MAX(merge->nodes, json_integer_value(json_at(mark, "nodes")));
        if (!merge->folder->model)
            merge->folder->model = g_strdup(json_text_at(mark, "model"));
        return TRUE;
    }
    if (g_strcmp0(kind, "stop") == 0) {
        if (!merge->folder->last_error)
            merge->folder->last_error = g_strdup(json_text_at(mark, "last_error"));
        return json_unpack(mark, "{sI}", "records", &tally->promised) == 0;
    }
    if (g_strcmp0(kind, "row") == 0 &&
        json_unpack(mark, "{sI so}", "key", &key, "value", &value) == 0) {
        Id id = key_id(merge, key);
        g_free(merge->values->pdata[id]);
        merge->values->pdata[id] = json_line(value);
        merge->rows++;
        return TRUE;
    }
    if (g_strcmp0(kind, "final") != 0 && g_strcmp0(kind, "final_failed") != 0)
        return FALSE;
    json_decref(merge->final);
    merge->final = g_steal_pointer(&mark);
    return TRUE;
}

static gboolean add_line(TxnMerge *merge, const SourceLine *line, FileTally *tally) {
    Scan scan = scan_start(line->text, line->length);
    if (scan_peek(&scan) == 0 && scan.at == scan.end)
        return TRUE;
    txn_record_scan(&merge->record, &scan, FALSE, &merge->atoms);
    if (!scan_finish(&scan))
        return line->torn;
    if (merge->record.head.type == RECORD_UNTYPED)
        return add_mark(merge, line, tally);
    add_operation(merge, line);
    tally->records++;
    return TRUE;
}

static void read_file(TxnMerge *merge, const char *run_dir, const char *name) {
    g_autofree char *path = g_build_filename(run_dir, name, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_open(path, &error);
    FileTally tally = {0, -1};
    guint64 damaged = 0;
    for (SourceLine line; source && source_next_line(source, &line, &error);) {
        if (!add_line(merge, &line, &tally) && !damaged)
            damaged = line.number;
    }
    gboolean of_node = !g_str_equal(name, TXN_FINAL_FILE);
    if (error)
        DOUBT(merge, "%s", error->message);
    else if (damaged)
        DOUBT(merge, "%s:%" G_GUINT64_FORMAT " is damaged", name, damaged);
    else if (of_node && tally.promised < 0)
        DOUBT(merge, "%s ends before its clients stopped", name);
    else if (of_node && tally.promised != tally.records)
        DOUBT(merge, "%s has %lld records, not %lld", name, tally.records, tally.promised);
    merge->folder->partial |= of_node && tally.promised != tally.records;
}

static void read_folder(TxnMerge *merge, const char *run_dir) {
    g_autofree char *path = g_build_filename(run_dir, TXN_FOLDER, NULL);
    g_auto(GStrv) names = file_list(path);
    for (char **name = names; *name; name++) {
        g_autofree char *file = g_build_filename(TXN_FOLDER, *name, NULL);
        if (g_str_has_suffix(file, ".jsonl") && **name != '.')
            read_file(merge, run_dir, file);
    }
    if (merge->started != merge->nodes || !merge->started) {
        merge->folder->partial = TRUE;
        if (merge->started)
            DOUBT(merge, "%lld of %lld nodes left transactions", merge->started, merge->nodes);
        else
            DOUBT(merge, "no node left transactions");
    }
}

static gboolean final_state_is_whole(TxnMerge *merge) {
    const char *failure = json_text_at(merge->final, "err");
    json_t *rows = json_at(merge->final, "rows");
    if (failure)
        DOUBT(merge, "the final read of the transactions failed: %s", failure);
    else if (!rows || json_integer_value(rows) != merge->rows)
        DOUBT(merge, "the final read of the transactions is %s", rows ? "incomplete" : "missing");
    else
        return TRUE;
    return FALSE;
}

/* At the same instant invocations go first, which claims no order between the two. */
static int compare_operations(gconstpointer a, gconstpointer b) {
    const Operation *first = a;
    const Operation *second = b;
    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return first->completes - second->completes;
}

static void add_final_read(TxnMerge *merge, Id first_key, gboolean completes) {
    gint64 time = json_integer_value(json_at(merge->final, "time"));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "\"time\":%" G_GINT64_FORMAT ",\"type\":\"%s\",\"process\":%" G_GINT64_FORMAT
                    ",\"f\":\"txn\",\"value\":[",
                    time, completes ? "ok" : "invoke", merge->last_process + 1);
    for (Id key = first_key; key < MIN(first_key + KEYS_PER_FINAL_READ, merge->keys.count); key++) {
        const char *value = completes ? merge->values->pdata[key] : NULL;
        g_string_append_printf(text, "%s[\"r\",%" G_GINT64_FORMAT ",%s]",
                               key > first_key ? "," : "", merge->keys.at[key],
                               value ? value : "null");
    }
    g_string_append(text, "],\"pglab\":{\"final\":true}}");
    VECTOR_ADD(merge->operations,
               (Operation){time, completes, g_string_chunk_insert(merge->texts, text->str)});
}

static void merge_clear(TxnMerge *merge) {
    g_string_chunk_free(merge->texts);
    g_free(merge->operations.at);
    atoms_clear(&merge->atoms);
    txn_record_clear(&merge->record);
    id_map_clear(&merge->key_ids);
    g_free(merge->keys.at);
    g_ptr_array_unref(merge->values);
    json_decref(merge->final);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TxnMerge, merge_clear)

gboolean txn_merge_lines(const char *run_dir, TxnFolder *folder, TxnLineFunc each, gpointer data,
                         GError **error) {
    *folder = (TxnFolder){.doubts = g_ptr_array_new_with_free_func(g_free)};
    g_auto(TxnMerge) merge = {.folder = folder,
                              .texts = g_string_chunk_new(1 << 16),
                              .values = g_ptr_array_new_with_free_func(g_free)};
    atoms_init(&merge.atoms);
    read_folder(&merge, run_dir);
    if (merge.operations.count)
        qsort(merge.operations.at, merge.operations.count, sizeof(Operation), compare_operations);
    Id final_keys = final_state_is_whole(&merge) ? merge.keys.count : 0;
    for (Id key = 0; key < final_keys; key += KEYS_PER_FINAL_READ) {
        add_final_read(&merge, key, FALSE);
        add_final_read(&merge, key, TRUE);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (Id i = 0; i < merge.operations.count; i++) {
        g_string_printf(line, "{\"index\":%u,%s\n", i, merge.operations.at[i].fields);
        if (!each(line, data, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_line(const GString *line, gpointer file, GError **error) {
    return fwrite(line->str, line->len, 1, file) == 1 ||
           error_from_errno(error, "cannot write " TXN_MERGED_FILE);
}

gboolean txn_merge(const char *run_dir, GError **error) {
    g_autofree char *source = g_build_filename(run_dir, TXN_FOLDER, NULL);
    if (!g_file_test(source, G_FILE_TEST_IS_DIR))
        return TRUE;
    g_autofree char *path = g_build_filename(run_dir, TXN_MERGED_FILE, NULL);
    FILE *file = fopen(path, "we");
    if (!file)
        return error_from_errno(error, "cannot write %s", path);
    g_auto(TxnFolder) folder = {0};
    gboolean written = txn_merge_lines(run_dir, &folder, write_line, file, error);
    if (fclose(file) != 0 && written)
        return error_from_errno(error, "cannot write %s", path);
    return written;
}
