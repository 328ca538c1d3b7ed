/* What a run is asked to be. One table of its options gives the command lines of `run`, `matrix`
 * and `explore`, the keys of a matrix file, a child's argv, and run.json's `command`. */
#pragma once

#include "common/arena.h"
#include "common/yaml.h"
#include "history/run_info.h"

/* Whatever is NULL comes from the scenario. It owns nothing that it points to. */
typedef struct RunSpec {
    const char *scenario; /* NULL for a cluster with no steps */
    const Yaml *parsed;   /* if not NULL, the scenario itself, and `scenario` is only its name */
    const RunInfo *again; /* if not NULL, `scenario` is the directory of this run; see again.h */

    const char *stack, *site, *cluster, *route, *workload, *hold;
    const char *const *more_clusters; /* the files of a repeated --cluster, after the first */
    const char *time;                 /* "real", which NULL means too, or "skip" */
    const char *const *sets, *const *workload_sets; /* "KEY=VALUE" */
    guint32 seed;
    gboolean seeded; /* the seed is among its options */
    json_t *options; /* the stacks' and the sites', by name */

    /* These do not change what the run shows. */
    const char *results;
    gboolean keep;
    gboolean thorough;    /* a plan that fails may install programs, to find its other problems */
    int progress_fd;      /* for lab/run/stage.h, or 0 */
    const char *why_real; /* why a run that was asked to skip is made in real time, or NULL */

    Arena *arena; /* for what run_spec_set copies */
} RunSpec;

/* Sets the option --`name`. A KEY=VALUE is added, or replaces the one with its key. Copies of the
 * spec are not changed. */
gboolean run_spec_set(RunSpec *spec, const char *name, const char *value, GError **error);

/* Each --cluster, in order. For g_strfreev. */
char **run_spec_clusters(const RunSpec *spec);

/* Whether it is asked to skip idle time. skip_has_keeper() tells whether a run does. */
gboolean run_spec_skips(const RunSpec *spec);

/* Sets the scenario and the options that `over` has. */
void run_spec_merge(RunSpec *spec, const RunSpec *over);

typedef enum { SPEC_VALUES, SPEC_PAIRS, SPEC_OF_STACKS } SpecOptionKind;

/* The names of the options that take one value, but for the stack, the cluster and the seed; of
 * those that take KEY=VALUE; or of the stacks' and the sites' alone. */
char **run_spec_names(SpecOptionKind kind);

/* A command's own options, then those of the spec that it lacks. Parse them with
 * command_parse_into and the spec. For g_free. */
GOptionEntry *run_spec_entries(const GOptionEntry *own, RunSpec *spec);

typedef enum { SECRETS_HIDDEN, SECRETS_SHOWN } Secrets;

/* Its options, each as --NAME=VALUE. */
char **run_spec_arguments(const RunSpec *spec, Secrets secrets);

/* run.json's `command`, which has no secrets: "pglab", "run", the scenario and the options. */
char **run_spec_to_command(const RunSpec *spec);
RunSpec run_spec_from_command(const char *const *command, Arena *arena);
