/* Whether a lab can carry out a scenario's steps, found out before deployment. */
#pragma once

#include "nemesis/nemesis.h"

/* What a `wait` can wait for. */
enum { UNTIL_TAKEOVER, UNTIL_DEMOTION, UNTIL_REWIND, UNTIL_CONVERGED, UNTIL_ACK, UNTIL_COUNT };
extern const char *const until_names[];

gboolean steps_check(Nemesis *nemesis, const Yaml *steps, GError **error);
