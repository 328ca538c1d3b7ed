#include "checker/faults.h"

static TimedFault fault_of(const Event *event) {
    const FaultEvent *what = &event->fault;
    TimedFault fault = {.event = what,
                        .kind = what->kind ?: "",
                        .text = what->text ?: what->kind ?: "a fault",
                        .operation = event->kind == EVENT_OPERATION,
                        .began = MIN(what->began ?: event->time, event->time),
                        .applied = event->time,
                        .lifting = TIME_NEVER,
                        .healed = TIME_NEVER};
    if (fault.operation) {
        fault.applied = fault.began;
        fault.lifting = fault.healed = event->time;
    }
    return fault;
}

static int compare_faults(gconstpointer a, gconstpointer b) {
    return ORDER(((const TimedFault *)a)->applied, ((const TimedFault *)b)->applied);
}

GArray *faults_from_events(const Events *events, Arena *arena) {
    GArray *faults = arena_array(arena, sizeof(TimedFault));
    g_autoptr(GHashTable) active = g_hash_table_new(g_int64_hash, g_int64_equal);
    ARRAY_EACH(Event, event, events->list) {
        gpointer index = NULL;
        if (event->kind == EVENT_FAULT_APPLY)
            g_hash_table_replace(active, &event->fault.number, GUINT_TO_POINTER(faults->len));
        if (event->kind == EVENT_FAULT_APPLY || event->kind == EVENT_OPERATION) {
            TimedFault fault = fault_of(event);
            g_array_append_val(faults, fault);
        } else if (event->kind == EVENT_FAULT_HEAL &&
                   g_hash_table_steal_extended(active, &event->fault.number, NULL, &index)) {
            TimedFault *fault = &g_array_index(faults, TimedFault, GPOINTER_TO_UINT(index));
            fault->lifting = CLAMP(event->fault.began ?: event->time, fault->applied, event->time);
            fault->healed = event->time;
        }
    }
    g_array_sort(faults, compare_faults);
    return faults;
}

gboolean fault_has_cuts(const TimedFault *fault) {
    return fault->event->cuts->len > 0;
}

gboolean fault_names(const TimedFault *fault, const char *node) {
    return node && g_strv_contains(fault->event->nodes, node);
}

gboolean fault_cuts(const TimedFault *fault, const char *from, const char *to) {
    ARRAY_EACH(const NamePair, cut, fault->event->cuts) {
        if (g_str_equal(cut->from, from) && g_str_equal(cut->to, to))
            return TRUE;
    }
    return FALSE;
}

gboolean fault_separates(const TimedFault *fault, const char *a, const char *b) {
    return fault_cuts(fault, a, b) || fault_cuts(fault, b, a);
}
