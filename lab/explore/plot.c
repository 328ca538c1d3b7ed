#include "lab/explore/plot.h"

#include "lab/explore/schedule.h"

static gboolean names(const json_t *value, const char *role) {
    const char *key = NULL;
    size_t index = 0;
    json_t *member = NULL;
    gboolean found = g_strcmp0(json_string_value(value), role) == 0;
    json_object_foreach ((json_t *)value, key, member)
        found |= names(member, role);
    json_array_foreach (value, index, member)
        found |= names(member, role);
    return found;
}

static json_t *rows_naming(const json_t *faults, const char *role) {
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(faults); i++) {
        g_autoptr(json_t) row = json_array();
        size_t index = 0;
        json_t *fault = NULL;
        json_array_foreach (json_array_get(faults, i), index, fault)
            if (!schedule_is_operation(fault) && names(fault, role))
                json_array_append(row, fault);
        if (json_array_size(row))
            json_array_append(rows, row);
    }
    return rows;
}

json_t *plot_fill(const json_t *plot, const json_t *faults, GRand *rand) {
    g_autoptr(json_t) schedule = json_array();
    size_t index = 0;
    json_t *step = NULL;
    json_array_foreach (plot, index, step) {
        const char *role = json_text_at(step, "fault");
        g_autoptr(json_t) rows = role ? rows_naming(faults, role) : NULL;
        if (rows && !json_array_size(rows))
            return NULL;
        if (!json_is_object(step) || json_object_size(step))
            json_array_append(schedule,
                              rows ? schedule_pick(schedule_pick(rows, rand), rand) : step);
    }
    return g_steal_pointer(&schedule);
}
