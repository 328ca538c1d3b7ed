#include "history/events.h"

#include "history/source.h"

static RecordKind add_event(Events *events, const SourceLine *line, Arena *arena) {
    g_autoptr(json_t) object = json_loadb(line->text, line->length, 0, NULL);
    if (!json_is_object(object))
        return record_of_unreadable(line, "\"event\":");
    if (!json_text_at(object, "event"))
        return RECORD_NOISE;
    Event event = event_from_json(arena_json(arena, g_steal_pointer(&object)), arena);
    if (!event.time)
        return RECORD_DAMAGED;
    g_array_append_val(events->list, event);
    return RECORD_START;
}

static int compare_events(gconstpointer a, gconstpointer b) {
    return ORDER(((const Event *)a)->time, ((const Event *)b)->time);
}

void events_sort(Events *events) {
    g_array_sort(events->list, compare_events);
}

gboolean events_read(Events *events, const char *run_dir, Arena *arena, GError **error) {
    g_autofree char *path = g_build_filename(run_dir, "events.jsonl", NULL);
    *events = (Events){.present = g_file_test(path, G_FILE_TEST_IS_REGULAR),
                       .list = arena_array(arena, sizeof(Event))};
    if (!events->present)
        return TRUE;
    GError *cause = NULL;
    g_autoptr(Source) source = source_open(path, &cause);
    SkippedFile file = {&events->skipped, "events.jsonl", 0};
    SourceLine line;
    while (source && source_next_line(source, &line, &cause))
        if (line.length)
            skipped_line(&file, add_event(events, &line, arena), line.number);
    arena_take(arena, events->skipped.first_damage, g_free);
    events_sort(events);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

const Event *events_last(const Events *events, EventKind kind) {
    for (guint i = events->list->len; i--;)
        if (g_array_index(events->list, Event, i).kind == kind)
            return &g_array_index(events->list, Event, i);
    return NULL;
}

gboolean event_is_of(const Event *event, EventKind kind, const char *node) {
    return event->kind == kind && g_strcmp0(event->node, node) == 0;
}

gboolean event_has_fault(const Event *event) {
    return event->kind == EVENT_FAULT_APPLY || event->kind == EVENT_FAULT_HEAL ||
           event->kind == EVENT_OPERATION;
}
