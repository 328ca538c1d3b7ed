/* A program as an agent starts it, from the arguments of an operation. */
#pragma once

#include "common/json.h"
#include "common/process.h"

/* A ProcessSpec, and the strings that it points to. */
typedef struct {
    ProcessSpec spec;
    char **argv, **env;
} Launch;

Launch launch_from(const json_t *args);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* Has every later unprivileged program load this library first. */
void launch_add_preload(const char *library);

/* Has `run` called between fork and exec, in every later unprivileged program of this part. */
void launch_set_hook(const char *part, void (*run)(void));
