/* One run's report, for a terminal and as files. */
#pragma once

#include "checker/verdict.h"

/* A screenful. Its first word agrees with `status`, which the command will exit with. */
char *report_text(const Verdict *verdict, ExitStatus status, gboolean colour);

/* Writes report.txt, report.json and report.html into `folder`. The verdict's run directory is read
 * again, for the page's timeline. */
gboolean report_write(const Verdict *verdict, const char *folder, GError **error);

/* Prints it on standard output: as JSON, or as text, in colour on a terminal. */
void report_print(const Verdict *verdict, ExitStatus status, gboolean as_json);
