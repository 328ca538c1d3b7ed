/* How far a run has come, for the program that started it: a JSON line for each stage, on the
 * descriptor that --progress-fd names. */
#pragma once

#include "history/run_info.h"

typedef enum { RUN_STAGE_OTHER, RUN_STAGE_STARTED, RUN_STAGE_READY, RUN_STAGE_FAILED } RunStage;

typedef struct {
    RunStage stage;
    const char *run_dir; /* once it has started */
    LabTime time;        /* the same. A run that falls back to real time starts a second time */
    const char *error;   /* why it ends with no verdict */
} StageReport;

/* Does nothing if `fd` is 0. */
void stage_write(int fd, const StageReport *report);

/* A line that is no report is of RUN_STAGE_OTHER. */
StageReport stage_read(const char *line, Arena *arena);
