/* The form of a scenario's steps, whoever carries them out: a list of `name: value` pairs, in which
 * `wait` and `repeat` always mean the same. */
#pragma once

#include "common/yaml.h"

typedef gboolean (*ScriptStep)(const char *name, const Yaml *args, gpointer data, GError **error);

typedef struct {
    const char *const *names;      /* of the steps besides `wait` and `repeat` */
    const char *const *conditions; /* that a `wait` may be `until` */
    ScriptStep check;              /* of each of those steps */
    gpointer data;

    /* Optional: of an `until` that is a map. */
    gboolean (*check_query)(const Yaml *query, gpointer data, GError **error);
} ScriptWords;

gboolean script_check(const Yaml *steps, const ScriptWords *words, GError **error);

/* The rest are for checked steps. How many there are, with repeats written out. */
int script_count(const Yaml *steps);

/* Gives each of them to `step`, until one fails. */
gboolean script_walk(const Yaml *steps, ScriptStep step, gpointer data, GError **error);

/* The step as it would be written on one line. */
char *script_step_text(const char *name, const Yaml *args);

typedef struct {
    int condition; /* its place among the conditions; -1 for none */
    Micros length;
    gboolean drawn; /* the length, from a range */
    gboolean optional;
    const Yaml *query; /* an `until` that is a map, or NULL */
} ScriptWait;

/* Over consecutive seeds, the lengths that one wait draws spread evenly, as the phases do. */
typedef struct {
    guint32 seed;
    int count; /* so far */
} ScriptDraws;

ScriptWait script_wait(const Yaml *args, const char *const *conditions, Micros horizon,
                       ScriptDraws *draws);

/* The part of the stack's `loop` that passes before the first fault. Consecutive seeds spread
 * evenly over it, so that the worst of a few runs is near the worst that there is. */
Micros script_phase(guint32 seed, Micros loop);
