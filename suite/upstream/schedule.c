#include "suite/upstream/schedule.h"

#include "common/file.h"
#include "common/text.h"

static Schedule *schedule_new(void) {
    Schedule *schedule = g_new(Schedule, 1);
    *schedule =
        (Schedule){g_array_new(FALSE, FALSE, sizeof(DriverTest)),
                   g_array_new(FALSE, FALSE, sizeof(guint)), g_string_chunk_new(1024), FALSE};
    return schedule;
}

void schedule_free(Schedule *schedule) {
    g_array_unref(schedule->tests);
    g_array_unref(schedule->groups);
    g_string_chunk_free(schedule->names);
    g_free(schedule);
}

static void append(Schedule *schedule, const char *name, gboolean new_group) {
    DriverTest test = {.name = g_string_chunk_insert(schedule->names, name)};
    g_array_append_val(schedule->tests, test);
    if (new_group)
        g_array_append_vals(schedule->groups, &(guint){0}, 1);
    g_array_index(schedule->groups, guint, schedule->groups->len - 1)++;
}

void schedule_add(Schedule *schedule, const char *name) {
    append(schedule, name, TRUE);
}

DriverTest *schedule_test(const Schedule *schedule, guint index) {
    return &g_array_index(schedule->tests, DriverTest, index);
}

Schedule *schedule_read(const char *folder, const char *file, GError **error) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *text = file_read_text(path, 1 << 20, error);
    if (!text)
        return NULL;
    g_autoptr(Schedule) schedule = schedule_new();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint i = 0; lines[i]; i++) {
        if (!g_str_has_prefix(lines[i], "test:"))
            continue;
        g_auto(GStrv) words = g_strsplit_set(lines[i] + strlen("test:"), " \t\r", -1);
        guint before = schedule->tests->len;
        for (char **word = words; *word; word++) {
            if (text_is_name(*word)) {
                append(schedule, *word, schedule->tests->len == before);
            } else if (**word) {
                error_set(error, ERROR_INPUT, "%s:%u: '%s' is not a test's name", path, i + 1,
                          *word);
                return NULL;
            }
        }
    }
    if (schedule->tests->len)
        return g_steal_pointer(&schedule);
    error_set(error, ERROR_INPUT, "%s names no test", path);
    return NULL;
}

Schedule *schedule_filter(const Schedule *schedule,
                          gboolean (*keep)(guint index, const char *name, gpointer data),
                          gpointer data) {
    Schedule *kept = schedule_new();
    kept->has_gaps = schedule->has_gaps;
    for (guint group = 0, i = 0; group < schedule->groups->len; group++) {
        guint before = kept->tests->len;
        for (guint end = i + g_array_index(schedule->groups, guint, group); i < end; i++)
            if (!keep || keep(i, schedule_test(schedule, i)->name, data))
                append(kept, schedule_test(schedule, i)->name, kept->tests->len == before);
    }
    return kept;
}

void schedule_reset(Schedule *schedule) {
    for (guint i = 0; i < schedule->tests->len; i++)
        if (!schedule_test(schedule, i)->settled)
            schedule_test(schedule, i)->outcome = DRIVER_NOT_RUN;
}

gboolean schedule_run(Schedule *schedule, Driver *driver, const Target *target, guint width,
                      gboolean *tangled, GError **error) {
    g_autofree const Target **lanes = g_new(const Target *, width);
    for (guint i = 0; i < width; i++)
        lanes[i] = target;
    schedule_reset(schedule);
    for (guint group = 0, i = 0; group < schedule->groups->len; group++) {
        guint size = g_array_index(schedule->groups, guint, group);
        if (!driver_run(driver, schedule_test(schedule, i), size, lanes, width, error))
            return FALSE;
        guint broken = 0;
        for (guint end = i + size; i < end; i++)
            broken += schedule_test(schedule, i)->outcome >= DRIVER_BROKE;
        if (tangled && broken > 1) {
            *tangled = TRUE;
            break;
        }
    }
    return TRUE;
}
