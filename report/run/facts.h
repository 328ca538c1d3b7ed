/* A report's findings in words, shared by the terminal and the page. */
#pragma once

#include "common/json.h"

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_WARN, TONE_MUTED } Tone;

typedef struct {
    const char *label;
    char *text;
    Tone tone;
} Fact;

/* An array of Fact: the measurements that are worth a line in this run. */
GArray *facts_measured(const json_t *report);

/* For "holds", "violated", "inconclusive" and "not_applicable". */
Tone facts_tone(const char *outcome);
const char *facts_mark(const char *outcome);

/* What an invariant promises, for a newcomer. */
const char *facts_promise(const char *invariant);

/* The sentence of a violated invariant, with who and when; NULL for any other. */
char *facts_violation(const json_t *report, const char *invariant);

/* "async01-baseline on patroni (async-3, local), seed 7", or as much of it as is known. */
char *facts_title(const json_t *report);

/* A number or a text of the report: 0 or "" if it is absent. */
double facts_number(const json_t *root, const char *path);
const char *facts_text(const json_t *root, const char *path);

/* The strings of an array, joined. */
char *facts_join(const json_t *array, const char *separator);

/* Printable text of at most `most` characters, ending in "…" if it was longer. */
char *facts_clip(const char *text, glong most);

/* "1,200 rows". */
char *facts_count(guint64 count, const char *one, const char *many);
