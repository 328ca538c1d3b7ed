/* Probes: small tests in YAML, in a tree of DOMAIN/TOPIC.yaml, in postgres-compat's format. */
#pragma once

#include "common/yaml.h"

typedef enum {
    VALIDATE_NOTHING,
    VALIDATE_RETURNS_VALUE,
    VALIDATE_EXPLAIN_USES,
    VALIDATE_EXPLAIN_CONTAINS,
} ValidateKind;

/* The lists are never NULL. */
typedef struct {
    Yaml *source; /* which the single strings are borrowed from */
    char *domain, *topic;
    const char *id, *description, *extension, *expect_error;
    gboolean core, alter, serial;
    char **setup, **probe, **teardown;
    ValidateKind validate;
    char **validate_setup, **contains, **excludes;
    const char *sql, *equals, *node_type, *index_name;
} Probe;

/* An empty list that owns its probes. */
GPtrArray *probes_new(void);

/* Adds those of one file. */
gboolean probes_add(GPtrArray *probes, const Yaml *file, const char *domain, const char *topic,
                    GError **error);

/* Those of a tree or of one file in it; the shipped ones for NULL. */
GPtrArray *probes_load(const char *path, GError **error);

gboolean probe_supports(const Probe *probe, int major);
