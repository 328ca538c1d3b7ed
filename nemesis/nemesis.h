/* Faults and operations as scenario steps. Each fault is applied, proven to have taken effect,
 * healed and proven to have lifted, and each of these is an event. */
#pragma once

#include "site/agent.h"
#include "stacks/stack.h"

typedef struct Nemesis Nemesis;

typedef void (*NemesisRecord)(const Event *event, gpointer data);

/* Only the seed decides what is drawn at random. */
Nemesis *nemesis_new(Deployment *deployment, guint32 seed, NemesisRecord record, gpointer data);
void nemesis_free(Nemesis *nemesis);

/* From now on a fault that finds no such process has measured nothing, and is no failure. */
void nemesis_allow_misses(Nemesis *nemesis);

/* The steps that it knows, `heal` among them, for g_strfreev; and a line about one. */
char **nemesis_step_names(void);
const char *nemesis_step_summary(const char *name);

/* Whether a step of this name does something to the cluster, as a heal, a label and the steps that
 * the nemesis does not know do not. */
gboolean nemesis_step_harms(const char *name);

/* Checks one step, in the scenario's order, after the stack's plan and before deployment. What this
 * stack, site or user cannot do is ERROR_UNSUPPORTED. */
gboolean nemesis_check(Nemesis *nemesis, const char *name, const Yaml *args, GError **error);

/* Finds or installs the programs that the checked steps name, after the stack's `prepare`. */
gboolean nemesis_install(Nemesis *nemesis, GError **error);

/* Readies the nodes for the checked steps, after the site's start and before deployment. */
gboolean nemesis_prepare(Nemesis *nemesis, GError **error);

/* Called once after deployment, before the clients start. */
gboolean nemesis_begin(Nemesis *nemesis, GError **error);

/* Carries out a checked step. A failure, such as a role that nobody has held or a probe that shows
 * no effect, makes the run inconclusive. */
gboolean nemesis_step(Nemesis *nemesis, const char *name, const Yaml *args, GError **error);

gboolean nemesis_has_active(const Nemesis *nemesis);

/* Heals whatever is active, the newest first, going on after a failure. */
gboolean nemesis_heal_all(Nemesis *nemesis, GError **error);

/* The operations that faults need on the nodes: NULL-ended tables, for agent_serve. */
extern const AgentOp *const nemesis_agent_ops[];
