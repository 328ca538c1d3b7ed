/* The parts of the Patroni stack that go through its REST API and SQL, and so serve every site.
 * They find the instances by the stack's `claims`, and expect the deployment's `state` to begin
 * with its PatroniConfig. */
#pragma once

#include "stacks/patroni/config.h"

enum { PATRONI_API_PORT = 8008 };

/* The restart policy is that of Patroni's extras/startup-scripts/patroni.service. */
#define PATRONI_PART                                                                        \
    {                                                                                       \
        .name = PART_AGENT, .pattern = "(^|[ /])patroni( |$)", .ports = {PATRONI_API_PORT}, \
        .log_words = PATRONI_LOG_WORDS, .restart = {                                        \
            .when = RESTART_ON_FAILURE                                                      \
        }                                                                                   \
    }
#define PATRONI_LOG_WORDS                                                           \
    "demot|fail ?over|switch ?over|watchdog|new leader|communicating with DCS|"     \
    "(acquired|lost|released?|update) (session|leader) lock|synchronous privilege|" \
    "because failsafe|is behind last known|is still alive"

gboolean patroni_converged(Deployment *deployment, GError **why_not);
gboolean patroni_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                               GError **error);
gboolean patroni_switchover(Deployment *deployment, Node *to, GError **error);
gboolean patroni_begin_switchover(Deployment *deployment, Node *to, GError **error);
gboolean patroni_set_synchronous(Deployment *deployment, int standbys, GError **error);
gboolean patroni_recreate(Deployment *deployment, Node *node, GError **error);
gboolean patroni_restart(Deployment *deployment, Node *node, GError **error);
gboolean patroni_failover(Deployment *deployment, Node *to, GError **error);

/* A GET, and a POST that takes `body`. */
json_t *patroni_get(const Instance *instance, const char *path, GError **error);
gboolean patroni_tell(Deployment *deployment, Node *node, const char *path, json_t *body,
                      GError **error);

/* Changes the dynamic configuration, and the deployment's copy of it, by a merge patch. */
gboolean patroni_patch_config(Deployment *deployment, json_t *patch, GError **error);

gboolean patroni_reaches_store(Node *node, const Claims *claims);
