#include "lab/run/dry_run.h"

#include <stdio.h>

#include "common/array.h"
#include "common/loop.h"
#include "common/text.h"
#include "lab/run/programs.h"
#include "lab/run/script.h"

static void add_row(GString *out, const char *title, guint index, const char *text) {
    g_string_append_printf(out, "  %-9s %s\n", index ? "" : title, text);
}

static void add_nodes(GString *out, const RunInfo *info) {
    guint index = 0;
    ARRAY_EACH(const NodeInfo, node, info->nodes) {
        g_autoptr(GString) text = g_string_new(node->name);
        if (node->alias)
            g_string_append_printf(text, ", your %s", node->alias);
        if (node->database && node->control)
            g_string_append(text, ", with a member of the control store");
        if (node->zone)
            g_string_append_printf(text, ", in the zone %s", node->zone);
        add_row(out, "Nodes", index++, text->str);
    }
}

static void add_differences(GString *out, const RunInfo *info, gboolean deciding) {
    guint index = 0;
    ARRAY_EACH(const Difference, one, info->differences) {
        g_autofree char *text =
            g_strdup_printf("  %s: yours %s; the lab's %s\n", one->key, one->yours, one->lab);
        if (!one->may_change_verdict != !deciding)
            continue;
        if (!index++)
            g_string_append(out, deciding ? "\nDifferences that may change the verdict\n"
                                          : "\nOther differences\n");
        g_string_append(out, text);
    }
}

static char *plan_text(const RunInfo *info, const json_t *steps) {
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s: %s on the %s site, cluster %s. Nothing was deployed.\n\n",
                    info->scenario, info->stack, info->site, info->cluster);
    guint index = 0;
    const char *program = NULL;
    json_t *version = NULL;
    json_object_foreach (info->versions, program, version) {
        g_autofree char *text = g_strdup_printf("%s %s", program, json_string_value(version));
        add_row(out, "Programs", index++, text);
    }
    add_nodes(out, info);
    add_row(out, "Route", 0, info->route);
    add_row(out, "Workload", 0, run_info_workload(info));
    for (index = 0; index < json_array_size(steps); index++)
        add_row(out, "Steps", index, json_string_value(json_array_get(steps, index)));
    add_differences(out, info, TRUE);
    add_differences(out, info, FALSE);
    return text_printable(out->str);
}

static json_t *steps_of(const Plan *plan) {
    json_t *steps = json_array();
    for (guint i = 0; i < plan->steps->count; i++) {
        const Yaml *step = plan->steps->items[i];
        g_autofree char *text = script_step_text(step->keys[0]->text, step->items[0]);
        json_array_append_new(steps, json_text(text));
    }
    return steps;
}

gboolean dry_run_print(Plan *plan, gboolean as_json, GError **error) {
    Deployment *deployment = &plan->deployment;
    loop_catch_interrupts();
    if ((deployment->stack->prepare && !deployment->stack->prepare(deployment, error)) ||
        !programs_prepare(plan, error) || !nemesis_install(plan->nemesis, error))
        return FALSE;
    g_autoptr(Arena) arena = arena_new();
    RunInfo info = plan_describe(plan, arena);
    info.time = run_spec_skips(&plan->request) ? LAB_TIME_SKIP : LAB_TIME_REAL;
    g_autoptr(json_t) steps = steps_of(plan);
    g_autoptr(json_t) whole = run_info_to_json(&info);
    json_object_set(whole, "steps", steps);
    if (!json_at(whole, "differences"))
        json_put(whole, "differences", json_array());
    g_autofree char *text = as_json ? json_pretty(whole) : plan_text(&info, steps);
    puts(g_strchomp(text));
    return TRUE;
}
