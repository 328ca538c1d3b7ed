/* The changes of a cluster's settings that a stack offers, for `pglab assess` to try. */
#pragma once

#include "stacks/stack.h"

/* Every stack's title for what makes replication synchronous. */
#define OFFER_SYNCHRONOUS "Make every commit wait for a standby"

/* Adds the change, which is to set the KEY=VALUE `pairs`; one with the same title takes them in.
 * Gives them as a remedy's sentence, "Set KEY: VALUE and ...". */
const char *offer_change(Deployment *deployment, SettingChange change, const char *const *pairs);
