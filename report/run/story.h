/* A run in order of time: the faults, who held the lock, who was promoted, and what was lost. SQL
 * and the clients' history say what happened; the stack's log lines beside it say why. */
#pragma once

#include "checker/evidence.h"
#include "checker/verdict.h"

enum { STORY_MOST_LINES = 3 };

typedef struct {
    double at_s;
    const char *text;
    gboolean harm;                           /* a violation, an outage or a finding */
    const char *lines[STORY_MOST_LINES + 1]; /* NULL-ended: "n2-patroni +31.0 s: promoted self" */
} StoryEntry;

/* An array of StoryEntry, which the arena owns. It is empty if nothing happened. */
GArray *story_tell(const Evidence *run, const Verdict *verdict, Arena *arena);
