/* What the steps that ask something of the stack have in common. */
#pragma once

#include "nemesis/fault.h"

/* Refuses the step unless the stack has the ability, and the fault's node, if any, an instance. */
gboolean operation_possible(const Fault *fault, gboolean able, GError **error);

/* As roles_resolve, for nodes that must host an instance. */
GPtrArray *operation_instances(Roles *roles, const Yaml *words, GError **error);

/* Runs SQL on the instance of `node` (NULL for the primary), from that node, as `account`. */
json_t *operation_sql(Deployment *deployment, Node *node, const char *account, const char *sql,
                      Micros timeout, GError **error);

/* Whether the step should wait for the effect. In mid-fault, what comes of a request is the
 * experiment's question. */
gboolean operation_is_awaited(const Fault *fault);

/* The same for a probe, which otherwise has measured nothing. */
gboolean operation_effect_is_due(Fault *fault, GString *seen);

/* The probe that waits until an instance (NULL for the primary) finds `condition` true. */
gboolean operation_await(Fault *fault, Node *node, const char *what, const char *condition,
                         GString *seen, GError **error);

/* The same, in mid-fault too. */
gboolean operation_see(Fault *fault, Node *node, const char *what, const char *condition,
                       GString *seen, GError **error);

/* The probe of a stack's function that itself returns only once it has worked. */
gboolean operation_confirmed(Fault *fault, gboolean applied, GString *seen, GError **error);

/* For a step whose state is its Victims: notes the node's postmaster, and sees it end. */
gboolean operation_note_postmaster(Fault *fault, GError **error);
gboolean operation_probe_replaced(Fault *fault, gboolean applied, GString *seen, GError **error);

/* Longer than a pod's default smart shutdown. */
#define OPERATION_TIMEOUT SECONDS(240)
