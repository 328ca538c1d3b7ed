/* The faults and moments that schedules are drawn from, and the drawing. */
#pragma once

#include "common/yaml.h"

typedef struct Vocabulary Vocabulary;

/* Refuses a schedule as plan_create does: ERROR_UNSUPPORTED if only this stack cannot do it. */
typedef gboolean (*VocabularyCheck)(const json_t *schedule, gpointer data, GError **error);

/* The shipped vocabulary, with the parts that the user's `file` has replaced; it may be NULL. What
 * the stack cannot do is left out. */
Vocabulary *vocabulary_new(const Yaml *file, VocabularyCheck check, gpointer data, GError **error);
void vocabulary_free(Vocabulary *vocabulary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vocabulary, vocabulary_free)

/* How many different faults there are, and an object of those left out, each with the reason. */
int vocabulary_size(const Vocabulary *vocabulary);
json_t *vocabulary_left_out(const Vocabulary *vocabulary);

/* A new schedule. Faults are dealt like cards, so that each kind opens a schedule, and follows
 * another, before any repeats. */
json_t *vocabulary_draw(Vocabulary *vocabulary, GRand *rand);

/* A schedule for each fault by itself, in the order of sweep.h. */
json_t *vocabulary_singles(const Vocabulary *vocabulary, GRand *rand);

/* A new schedule by one of the plots, or NULL if there is none. */
json_t *vocabulary_plot(const Vocabulary *vocabulary, GRand *rand);

/* The schedule with one fault or moment changed or added, or with a fault aimed at one of the
 * `cues` of its run, which may be NULL. */
json_t *vocabulary_vary(Vocabulary *vocabulary, const json_t *schedule, const json_t *cues,
                        GRand *rand);

/* Whether a schedule of an earlier search has only this vocabulary's faults, and can be run. */
gboolean vocabulary_covers(const json_t *schedule, gpointer vocabulary);
