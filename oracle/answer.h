/* What one server said to each question of a suite, as text that can be compared as it stands. */
#pragma once

#include "common/clock.h"
#include "oracle/exclusion.h"

typedef struct {
    char *name;       /* the same on every server */
    char *question;   /* for the report, or NULL */
    char *text;       /* lines, each with its newline */
    char sqlstate[6]; /* of the first error, or "" */
    Exclusions used;
    gboolean broken;    /* the server hung, could not be reached or spoke out of turn: no answer */
    Exclusion withheld; /* why the question was not asked */
    const char *unscored;  /* another reason not to score it; static */
    gboolean must_succeed; /* an error from the oracle shows only that the question is at fault */
    gboolean transcribed;  /* the text is a transcript's */
    int status;            /* of the program that gave it */
    Micros took;
} Answer;

/* The text of a test that judges itself, when it passes. */
#define ANSWER_PASSED "passed\n"

/* Takes `text`. */
Answer *answer_new(char *text);
Answer *answer_broken(const char *why);
void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

gboolean answer_equal(const Answer *a, const Answer *b);

/* Whether two transcripts have the same rows, and both or neither an error. */
gboolean answer_same_rows(const Answer *a, const Answer *b);

/* The message of a transcript's first error, or NULL. */
char *answer_error(const Answer *answer);

/* In the order of asking. */
typedef struct {
    GPtrArray *list;
    GHashTable *by_name;
} Answers;

Answers *answers_new(void);
void answers_free(Answers *answers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answers, answers_free)

/* Takes `answer`, and returns it. A name that is taken gets a number. */
Answer *answers_add(Answers *answers, Answer *answer, const char *question, const char *name, ...)
    G_GNUC_PRINTF(4, 5);
const Answer *answers_get(const Answers *answers, const char *name);
