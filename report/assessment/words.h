/* The words that every form of an assessment shares. */
#pragma once

#include "report/assessment.h"
#include "report/document.h"

extern const char *const aspect_headings[ASPECT_COUNT];

/* What the runs showed of one aspect, with links to the runs behind it. */
Phrase words_of_aspect(const CaseRuns *runs, Aspect aspect, Arena *arena);

/* The result in a sentence, whose first word agrees with the exit status. */
Phrase words_of_result(const Assessment *assessment, Arena *arena);

/* "4.2 s", or "31 s". */
const char *words_of_seconds(double seconds, Arena *arena);

/* The rate, in percent, that no event in so many runs rules out with 95% confidence. */
double rate_ruled_out(gint64 runs);

/* The lines of YAML that make the change. */
const char *words_of_change(const SettingChange *change, Arena *arena);

/* Adds a table with a row for each case that has runs; NULL `runs` means those as it was given. */
void add_case_table(Document *document, const Assessment *assessment, const CaseRuns *runs);

/* Adds a row for each aspect in which two sets of runs differ by more than luck, to a table that is
 * begun when *table is NULL. */
void add_comparison(Document *document, GArray **table, const AssessedCase *assessed,
                    const CaseRuns *before, const CaseRuns *after);

/* Each adds its section, if there is anything to say. */
void add_advice(Document *document, const Assessment *assessment);
void add_timers(Document *document, const Assessment *assessment);
