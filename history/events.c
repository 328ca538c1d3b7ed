#include "history/events.h"

#include "history/source.h"

static gboolean parse_time(const char *text, Micros *time) {
    Timestamp stamp;
    if (!text || !*text || timestamp_parse(text, strlen(text), &stamp) != strlen(text))
        return FALSE;
    *time = stamp.time;
    return TRUE;
}

static RecordKind add_event(Events *events, const SourceLine *line) {
    g_autoptr(json_t) fields = json_loadb(line->text, line->length, 0, NULL);
    if (!json_is_object(fields))
        return record_of_unreadable(line, "\"event\":");
    RawEvent event = {.name = json_text_at(fields, "event")};
    if (!event.name)
        return RECORD_NOISE;
    if (!parse_time(json_text_at(fields, "t"), &event.time))
        return RECORD_DAMAGED;
    event.fields = g_steal_pointer(&fields);
    g_array_append_val(events->list, event);
    return RECORD_OTHER;
}

static int compare_events(gconstpointer a, gconstpointer b) {
    return ORDER(((const RawEvent *)a)->time, ((const RawEvent *)b)->time);
}

gboolean events_read(Events *events, const char *run_dir, GError **error) {
    g_autofree char *path = g_build_filename(run_dir, "events.jsonl", NULL);
    events->list = g_array_new(FALSE, FALSE, sizeof(RawEvent));
    events->present = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (!events->present)
        return TRUE;
    GError *cause = NULL;
    g_autoptr(Source) source = source_open(path, &cause);
    SkippedFile file = {&events->skipped, "events.jsonl", 0};
    SourceLine line;
    while (source && source_next_line(source, &line, &cause))
        if (line.length)
            skipped_line(&file, add_event(events, &line), line.number);
    g_array_sort(events->list, compare_events);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

void events_clear(Events *events) {
    if (!events->list)
        return;
    ARRAY_EACH(RawEvent, event, events->list) {
        json_decref(event->fields);
    }
    g_array_unref(events->list);
    g_free(events->skipped.first_damage);
}

const RawEvent *events_last(const Events *events, const char *name) {
    for (guint i = events->list->len; i--;)
        if (event_is(&g_array_index(events->list, RawEvent, i), name))
            return &g_array_index(events->list, RawEvent, i);
    return NULL;
}

gboolean event_is(const RawEvent *event, const char *name) {
    return strcmp(event->name, name) == 0;
}

const char *event_text(const RawEvent *event, const char *field) {
    const char *text = json_text_at(event->fields, field);
    return text ? text : "";
}

json_int_t event_timeline(const RawEvent *event) {
    return json_integer_value(json_at(event->fields, "timeline"));
}

Micros event_time(const RawEvent *event, const char *field) {
    Micros time = event->time;
    parse_time(json_text_at(event->fields, field), &time);
    return time;
}
