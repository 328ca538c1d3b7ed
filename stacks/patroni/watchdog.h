/* Patroni's watchdog on the local site: its `testing` driver, on a device that resets the node.
 * `section` is a member's `watchdog` section with --set applied, or NULL. */
#pragma once

#include "stacks/stack.h"

/* Whether the member is to have a device. With `automatic`, Patroni silently goes without one that
 * it cannot open, and no file says whether it can. So only `required`, or a --set, gets one. */
gboolean patroni_watchdog_is_wanted(const Deployment *deployment, const json_t *section);

/* Refuses a watchdog with which Patroni would never lead, at the timers of `dynamic`. */
gboolean patroni_watchdog_check(const Deployment *deployment, const json_t *section,
                                const json_t *dynamic, GError **error);

/* Adds to the differences what the lab assumes of a user's patroni.yml. */
void patroni_watchdog_note(Deployment *deployment, const json_t *section);

/* Makes the node's device, if it gets one, and sets `watchdog` in the member's configuration. */
gboolean patroni_watchdog_attach(const Deployment *deployment, Node *node, const json_t *section,
                                 json_t *member, GError **error);
