#include "lab/run/stage.h"

#include <stdio.h>

static const char *const stage_names[] = {"other", "started", "ready", "failed", NULL};

static const Field stage_fields[] = {
    FIELD(StageReport, stage, "stage", CHOICE, .names = stage_names),
    FIELD(StageReport, run_dir, "run_dir", TEXT, .optional = TRUE),
    FIELD(StageReport, time, "time", CHOICE, .names = lab_time_names, .optional = TRUE),
    FIELD(StageReport, error, "error", TEXT, .optional = TRUE),
    {0},
};

void stage_write(int fd, const StageReport *report) {
    if (!fd)
        return;
    g_autoptr(json_t) object = fields_write(stage_fields, report, json_object());
    g_autofree char *line = json_line(object);
    dprintf(fd, "%s\n", line);
}

StageReport stage_read(const char *line, Arena *arena) {
    StageReport report;
    fields_read(stage_fields, &report, arena_json(arena, json_loads(line, 0, NULL)), arena);
    return report;
}
