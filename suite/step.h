/* A scenario's `suite:` step: is this lab's primary still a whole PostgreSQL? */
#pragma once

#include "common/yaml.h"

gboolean suite_step_check(const Yaml *args, GError **error);

/* `conninfo` reaches a superuser. Writes the reports in `run_dir`/suite/, and gives
 * {"passed": bool, "summary": "one line"}; NULL if it could not say either. */
json_t *suite_step_run(const Yaml *args, const char *conninfo, const char *run_dir, GError **error);
