/* The stack of a described operator, on the kind site. */
#pragma once

#include "stacks/kube/pods.h"
#include "stacks/operator/description.h"

/* The stack that `root` describes, which lasts as long as the process. A shipped operator whose
 * manifests need code of their own replaces some of its functions. */
Stack *operator_stack_new(const Yaml *root, const char *stack_name, GError **error);

/* The same for stacks/NAME/operator.yaml; NULL if there is none. */
Stack *operator_stack_shipped(const char *name);

/* NULL if it is another kind of stack. */
const Operator *operator_of(const Stack *stack);

/* With which the deployment's state begins. */
typedef struct {
    const Operator *op;
    const Yaml *given; /* the user's object */
    json_t *asked;     /* what the lab takes of it */
    int instances;
    Node *node; /* the operator's */
    PodsClaims *asking;
    Micros rested;
} OperatorLab;

static inline OperatorLab *operator_lab_of(const Deployment *deployment) {
    return deployment->state;
}

/* manifest.c */

gboolean operator_plan(Deployment *deployment, GError **error);

/* The one cluster among the deployment's files, or the one that --set cluster names. */
const Yaml *operator_find_cluster(Deployment *deployment, GError **error);

/* The --set pairs that are not the lab's own, by their keys below `spec`. */
json_t *operator_overrides(const Deployment *deployment, const char *const *own_keys);

/* Once the site has started: adds the heading and the template to `asked`. */
void operator_complete(Deployment *deployment);

/* deploy.c: the steps of `deploy`, in order. */

gboolean operator_begin(Deployment *deployment, GError **error);

/* What the operator makes of `asked`, with its defaults; nothing is made yet. */
json_t *operator_try(Deployment *deployment, GError **error);

/* Waits until clients can write through this Service, and the standbys are as they were asked. */
gboolean operator_await(Deployment *deployment, const char *service, GError **error);
gboolean operator_rest(const Deployment *deployment, GError **error);
gboolean operator_deploy(Deployment *deployment, GError **error);

gboolean operator_place(Deployment *deployment, Node *node, GError **error);
void operator_collect(Deployment *deployment);
void operator_destroy(Deployment *deployment, gboolean keep);

/* status.c */

/* The cluster's object as it is now. */
json_t *operator_live(const Deployment *deployment, GError **error);

void operator_claims(Deployment *deployment);

/* Whether the operator calls it healthy, and the pods are ready. */
gboolean operator_is_up(Deployment *deployment, GError **why_not);
gboolean operator_is_replicating(Deployment *deployment, GError **why_not);
gboolean operator_converged(Deployment *deployment, GError **why_not);

/* `read_settings`, given that object. */
gboolean operator_read_live(Deployment *deployment, const json_t *live, json_t *settings,
                            Timers *timers, GError **error);
gboolean operator_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                                GError **error);

/* operations.c: fills in those that the description has. */
void operator_add_operations(const Operator *op, Stack *stack);
