/* One run's report, for a terminal and as files. */
#pragma once

#include "common/json.h"

/* A screenful that leads with the verdict. */
char *report_text(const json_t *report, gboolean colour);

/* Writes report.txt, report.json and report.html into the run directory, or into `folder`. */
gboolean report_write(const char *run_dir, const json_t *report, GError **error);
gboolean report_write_into(const char *folder, const char *run_dir, const json_t *report,
                           GError **error);

/* Prints it on standard output: as JSON, or as text, in colour on a terminal. */
void report_print(const json_t *report, gboolean as_json);
