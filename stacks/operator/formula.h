/* Numbers that a description works out from a cluster's object, as in
 * "spec.period * spec.failures + 15 or 30". `or` gives the first alternative whose fields are all
 * there, and a list gives the greatest. */
#pragma once

#include "common/yaml.h"
#include "history/run_info.h"

/* `names`, which may be NULL, has the other numbers that it may use. */
gboolean formula_check(const Yaml *formula, const json_t *names, GError **error);

/* Of a checked formula. It fails if the object lacks a field. */
gboolean formula_value(const Yaml *formula, const json_t *object, const json_t *names,
                       double *value, GError **error);

/* A map of formulas in seconds, each of which may use `node_grace` and those before it. */
gboolean formula_check_timers(const Yaml *timers, GError **error);
gboolean formula_timers(const Yaml *formulas, const json_t *object, Micros node_grace,
                        Timers *timers, GError **error);
