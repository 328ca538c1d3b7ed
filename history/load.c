#include "history/load.h"

#include "common/array.h"
#include "common/file.h"
#include "history/source.h"

#define SUFFIX ".jsonl"

const char *const slot_kind_names[] = {"plain", "permanent", "failover", NULL};
static const char *const kind_names[] = {"", "start", "ok", "error", "restart", "stop", NULL};
const char *const stream_end_names[] = {"unfinished", "drained", "slot_missing", "slot_invalid",
                                        NULL};

const Field load_record_fields[] = {
    FIELD(LoadRecord, time, "t", TIME),
    FIELD(LoadRecord, kind, "type", CHOICE, .names = kind_names),
    FIELD(LoadRecord, since, "since", TIME, .optional = TRUE),
    FIELD(LoadRecord, count, "count", INT, .optional = TRUE),
    FIELD(LoadRecord, text, "err", TEXT, .optional = TRUE),
    FIELD(LoadRecord, sqlstate, "sqlstate", TEXT, .optional = TRUE),
    FIELD(LoadRecord, row, "row", TEXT, .optional = TRUE),
    FIELD(LoadRecord, slot, "slot", TEXT, .optional = TRUE),
    FIELD(LoadRecord, slot_kind, "slot_kind", CHOICE, .names = slot_kind_names, .optional = TRUE),
    FIELD(LoadRecord, keeps_offset, "keeps_offset", BOOL, .optional = TRUE),
    FIELD(LoadRecord, end, "end", CHOICE, .names = stream_end_names, .optional = TRUE),
    {0},
};

LoadWriter load_writer_new(const char *name, const char *node,
                           void (*sink)(const char *file, const char *line, size_t length)) {
    return (LoadWriter){g_strdup_printf(LOAD_FOLDER "/%s-%s" SUFFIX, name, node), sink, 0};
}

void load_write(LoadWriter *writer, LoadRecord record) {
    record.time = clock_now();
    if (record.kind == LOAD_STOP)
        record.count = writer->records;
    g_autoptr(json_t) object = fields_write(load_record_fields, &record, json_object());
    g_autofree char *line = json_line(object);
    writer->sink(writer->file, line, strlen(line));
    writer->records++;
}

/* FALSE for a line that is no record. */
static gboolean read_record(const SourceLine *line, LoadRecord *record, Arena *arena) {
    g_autoptr(json_t) object = json_loadb(line->text, line->length, 0, NULL);
    fields_read(load_record_fields, record, object, arena);
    record->text = arena_text(arena, record->text);
    record->sqlstate = arena_text(arena, record->sqlstate);
    record->row = arena_text(arena, record->row);
    record->slot = arena_text(arena, record->slot);
    return record->kind != LOAD_UNKNOWN && record->time;
}

static gboolean read_log(const char *path, LoadLog *log, Arena *arena, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(Source) source = source_open(path, &failure);
    SourceLine line;
    LoadRecord record = {0};
    while (source && source_next_line(source, &line, &failure))
        if (read_record(&line, &record, arena))
            g_array_append_val(log->records, record);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    log->whole = record.kind == LOAD_STOP && log->records->len > 1 &&
                 record.count == log->records->len - 1 &&
                 g_array_index(log->records, LoadRecord, 0).kind == LOAD_START;
    return TRUE;
}

GArray *load_logs_read(const char *run_dir, Arena *arena, GError **error) {
    GArray *logs = arena_array(arena, sizeof(LoadLog));
    g_autofree char *folder = g_build_filename(run_dir, LOAD_FOLDER, NULL);
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++) {
        const char *dash = strchr(*name, '-');
        if (!dash || !g_str_has_suffix(dash, SUFFIX))
            continue;
        LoadLog log = {
            .name = arena_printf(arena, "%.*s", (int)(dash - *name), *name),
            .node = arena_printf(arena, "%.*s", (int)(strlen(dash + 1) - strlen(SUFFIX)), dash + 1),
            .records = arena_array(arena, sizeof(LoadRecord))};
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!read_log(path, &log, arena, error))
            return NULL;
        g_array_append_val(logs, log);
    }
    return logs;
}
