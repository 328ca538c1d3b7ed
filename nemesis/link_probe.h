/* Whether links behave as the active faults say that they should. */
#pragma once

#include "nemesis/ping.h"

/* Judges evenly spaced datagrams against `due`. `lifted` is what was just healed, or NULL. A busy
 * machine only ever adds time, so times are held to upper bounds only after a heal. */
gboolean link_judge(const Echo *echo, const Impairment *due, const Impairment *lifted,
                    GError **error);

/* The probe of a `link` fault. */
gboolean link_probe(Fault *fault, gboolean applied, GString *seen, GError **error);
