/* What is shipped. */
#include <stdio.h>

#include "common/file.h"
#include "common/text.h"
#include "lab/command.h"
#include "lab/run/plan.h"
#include "workload/workload.h"

static void add(json_t *list, const char *name, const char *summary) {
    json_array_append_new(list,
                          json_pack("{ss ss}", "name", name, "summary", summary ? summary : ""));
}

static void list_scenarios(json_t *list) {
    g_auto(GStrv) names = plan_scenario_names();
    for (char **name = names; *name; name++) {
        g_autoptr(Yaml) scenario = yaml_load_named("scenario", "scenarios", *name, NULL);
        const char *description = NULL;
        yaml_text(yaml_get(scenario, "description"), &description, NULL);
        add(list, *name, description);
    }
}

static void list_stacks(json_t *list) {
    for (const Stack *const *stack = stack_table(); *stack; stack++) {
        g_auto(GStrv) clusters = shipped_list((*stack)->clusters, ".yaml");
        json_array_append_new(list, json_pack("{ss ss ss so}", "name", (*stack)->name, "summary",
                                              (*stack)->summary, "site", (*stack)->site, "clusters",
                                              json_from_strv((const char *const *)clusters)));
    }
}

static void list_faults(json_t *list) {
    g_auto(GStrv) names = nemesis_step_names();
    for (char **name = names; *name; name++)
        add(list, *name, nemesis_step_summary(*name));
}

static void list_workloads(json_t *list) {
    for (const Workload *const *workload = workload_table; *workload; workload++)
        add(list, (*workload)->name, (*workload)->summary);
    for (LoadKind kind = LOAD_KIND_CDC; kind <= LOAD_KIND_COMMAND; kind++)
        add(list, load_rows[kind].usage, load_rows[kind].summary);
}

static void list_routes(json_t *list) {
    for (const Route *const *route = route_table; *route; route++)
        add(list, (*route)->name, (*route)->summary);
}

static const char *const topics[] = {"scenarios", "stacks", "faults", "workloads", "routes", NULL};
static void (*const listers[])(json_t *list) = {list_scenarios, list_stacks, list_faults,
                                                list_workloads, list_routes};

static void print_topic(const char *topic, const json_t *list) {
    int width = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        width = MAX(width, (int)strlen(json_text_at(json_array_get(list, i), "name")));
    printf("%c%s\n", g_ascii_toupper(*topic), topic + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        g_autofree char *summary =
            g_strstrip(g_strdelimit(g_strdup(json_text_at(item, "summary")), "\n", ' '));
        printf("  %-*s  %s\n", width, json_text_at(item, "name"), summary);
        g_auto(GStrv) clusters = json_to_strv(json_at(item, "clusters"));
        g_autofree char *all = g_strjoinv(", ", clusters);
        if (json_at(item, "site"))
            printf("  %-*s    on the %s site; clusters: %s\n", width, "",
                   json_text_at(item, "site"), all);
    }
    putchar('\n');
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    gboolean as_json = FALSE;
    gboolean names_only = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {"names", 0, 0, G_OPTION_ARG_NONE, &names_only, "Print only the names, one a line", NULL},
        {0},
    };
    if (!command_parse(self, options, 0, 1, &argc, &argv, error) ||
        (argc > 1 && !g_strv_contains(topics, argv[1]) &&
         !error_unknown(error, "topic", argv[1], topics)))
        return STATUS_BAD_INPUT;
    g_autoptr(json_t) all = json_object();
    for (size_t i = 0; topics[i]; i++) {
        if (argc > 1 && !g_str_equal(argv[1], topics[i]))
            continue;
        json_t *list = json_array();
        json_object_set_new(all, topics[i], list);
        listers[i](list);
        for (size_t j = 0; names_only && !as_json && j < json_array_size(list); j++)
            puts(json_text_at(json_array_get(list, j), "name"));
        if (!as_json && !names_only)
            print_topic(topics[i], list);
    }
    g_autofree char *text = as_json ? json_pretty(all) : NULL;
    if (text)
        puts(text);
    return STATUS_OK;
}

const Command command_list = {
    .name = "list",
    .arguments = "[scenarios|stacks|faults|workloads|routes]",
    .summary = "Show the scenarios, stacks, faults, workloads and routes that are shipped",
    .run = run,
};
