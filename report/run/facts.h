/* A report's findings in words, shared by the terminal and the page. */
#pragma once

#include "checker/verdict.h"

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_WARN, TONE_MUTED } Tone;

typedef struct {
    const char *label;
    char *text;
    Tone tone;
} Fact;

/* Arrays of Fact: what was lost, whether there were two primaries and for how long clients were
 * down; and the other measurements that are worth a line in this run. */
GArray *facts_answers(const Verdict *verdict);
GArray *facts_measured(const Verdict *verdict);

/* The first word and sentence, which agree with the exit status. */
typedef struct {
    const char *word, *sentence;
    Tone tone;
    const char *against_scenario; /* such as "as the scenario expects"; or NULL */
} Headline;
Headline facts_headline(const Verdict *verdict, ExitStatus status);

Tone facts_tone(Ruling ruling);
const char *facts_mark(Tone tone);

/* "holds", "does not apply", and so on. */
const char *facts_ruling(Ruling ruling);

/* The sentence of a violated invariant, with who and when; NULL for any other. */
char *facts_violation(const Judgement *judgement);

/* "async01-baseline on patroni, async-3", or as much of it as is known. */
char *facts_title(const Verdict *verdict);

/* How its clock went, in a sentence. */
char *facts_time(const Verdict *verdict);

/* A text of a JSON document, or "" if it is absent. */
const char *facts_text(const json_t *root, const char *path);

/* Printable text of at most `most` characters, ending in "…" if it was longer. */
char *facts_clip(const char *text, glong most);
