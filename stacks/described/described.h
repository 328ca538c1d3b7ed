/* Stacks that are described by a YAML file, shipped or the user's. */
#pragma once

#include "stacks/stack.h"

typedef struct {
    Stack stack;
    Yaml *root; /* the user's file; NULL for the shipped one of the stack's name */
} DescribedStack;

extern const DescribedStack described_rupg_local, described_rupg_kind;

#define DESCRIBED_RUPG_CLUSTERS "stacks/described/servers/rupg"
#define DESCRIBED_BINDIR_OPTION \
    { "bindir", "DIR", "Where a described server's programs are, if not on PATH" }

/* The stack that the file describes, on `site`, or on the local site for NULL. It lasts as long as
 * the process. */
const Stack *described_load(const Yaml *root, const char *site, GError **error);

/* The description of a deployment's stack. */
Yaml *described_root(const Deployment *deployment, GError **error);
