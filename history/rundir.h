/* Makes a run directory and appends to its files. docs/run-directory.md has the format. */
#pragma once

#include "history/event.h"
#include "history/run_info.h"

typedef struct RunDir RunDir;

/* A new folder in `results`, named after `name` and the time. */
RunDir *rundir_create(const char *results, const char *name, GError **error);
void rundir_free(RunDir *dir);

/* Points `latest`, beside it, at it. */
void rundir_point_latest(const RunDir *dir);

const char *rundir_path(const RunDir *dir);

/* `file` comes from a node, so a name other than events.jsonl or FOLDER/NAME is a failure. */
void rundir_append(RunDir *dir, const char *file, const char *line, size_t length);

void rundir_record(RunDir *dir, const Event *event);

/* Makes `file` exist and be empty. */
void rundir_restart(RunDir *dir, const char *file);

/* Writes out what is buffered. Once anything has failed to be written, this always fails. */
gboolean rundir_flush(RunDir *dir, GError **error);

/* Replaces run.json. */
gboolean rundir_describe(RunDir *dir, const RunInfo *info, GError **error);

/* Makes a node's dump the final state. */
gboolean rundir_choose_final(RunDir *dir, const char *file, GError **error);
