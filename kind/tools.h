/* Running docker and kind, with errors that say what is missing. */
#pragma once

#include "common/process.h"

/* The program's standard output, or NULL unless it exits 0. */
char *tool_output(const ProcessSpec *spec, Micros timeout, GError **error);

/* For a short command whose output does not matter. */
gboolean tool_run(const char *const *argv, GError **error);

/* The ids of the containers, running or not, that have the label KEY=VALUE. */
char **tool_containers(const char *key, const char *value, GError **error);

/* Runs a command with more arguments after it. */
char *tool_output_on(const char *const *argv, char **more, Micros timeout, GError **error);
