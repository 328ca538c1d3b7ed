/* Numbers with a unit, as steps write them. For a NULL node these leave *value as it is. */
#pragma once

#include "common/yaml.h"

/* "12.5%" as 0.125; `least` and `most` are in percent. */
gboolean quantity_percent(const Yaml *node, double least, double most, double *value,
                          GError **error);

/* "64kbit", "10mbit" or "1gbit" as bits a second. */
gboolean quantity_rate(const Yaml *node, gint64 *value, GError **error);

/* A duration from `least` to `most`, which may have a sign. */
gboolean quantity_duration(const Yaml *node, Micros least, Micros most, Micros *value,
                           GError **error);
