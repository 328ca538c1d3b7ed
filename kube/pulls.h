/* How a pod's images are coming along, by the kubelet's events. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

/* Fails, with the remedy, once waiting for them is hopeless: the registry has said no, or has
 * failed three times. Otherwise *pulling is the kubelet's word on a pull that is under way or will
 * be tried again, borrowed from `events`, or NULL. */
gboolean pulls_check(const json_t *pod, const json_t *events, const char **pulling, GError **error);

/* Fails likewise if a pull has brought next to nothing in a long `time`. */
gboolean pulls_check_heard(const char *pulling, int megabytes, Micros time, GError **error);
