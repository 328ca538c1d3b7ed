/* Server settings that a run of probes changes: by ALTER SYSTEM in a probe, and to preload the
 * libraries that probes need. */
#pragma once

#include "suite/run.h"

typedef struct Settings Settings;

/* Notes what postgresql.auto.conf says of the settings that these probes may change. */
Settings *settings_save(const SuiteRun *run, const GPtrArray *probes);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* If the run may restart the server, makes it load the libraries. */
gboolean settings_preload(Settings *settings, GError **error);

/* Puts everything back, with another restart if there was one. */
gboolean settings_restore(Settings *settings, GError **error);
