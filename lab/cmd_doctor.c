/* What this machine can run, found by the checks that a run itself begins with. */
#include <stdio.h>
#include <unistd.h>

#include "common/text.h"
#include "lab/command.h"
#include "lab/run/options.h"
#include "lab/run/plan.h"
#include "stacks/archive/archive.h"

static void add_finding(json_t *findings, const char *subject, const char *detail,
                        const GError *lack) {
    json_array_append_new(findings, json_pack("{ss sb so}", "subject", subject, "ok", !lack,
                                              "detail", json_text(lack ? lack->message : detail)));
}

static char *versions_text(json_t *versions) {
    GString *text = g_string_new(NULL);
    const char *program = NULL;
    json_t *version = NULL;
    json_object_foreach (versions, program, version)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", program,
                               json_string_value(version));
    return g_string_free(text, FALSE);
}

static void examine_stack(json_t *findings, const Stack *stack, json_t *options) {
    g_autoptr(GError) lack = NULL;
    g_autoptr(Plan) plan = plan_create(
        &(RunSpec){.stack = stack->name, .site = stack->site, .options = options}, &lack);
    Deployment *deployment = plan ? &plan->deployment : NULL;
    /* In this order, --install works where a lab cannot run, as when an image is built. */
    if (plan && (!stack->prepare || stack->prepare(deployment, &lack)))
        deployment->site->kind->check(deployment->site, &lack);
    g_autofree char *subject = g_strdup_printf("%s on the %s site", stack->name, stack->site);
    g_autofree char *versions = plan ? versions_text(deployment->versions) : NULL;
    add_finding(findings, subject, versions, lack);
}

static void examine_route(json_t *findings, const Route *route, json_t *options) {
    g_autoptr(GError) lack = NULL;
    g_autoptr(Plan) plan = plan_create(&(RunSpec){.route = route->name, .options = options}, &lack);
    if (plan)
        route->prepare(&plan->deployment, &lack);
    g_autofree char *subject = g_strdup_printf("the route %s", route->name);
    add_finding(findings, subject, "", lack);
}

static void examine_archive(json_t *findings) {
    g_autoptr(GError) lack = NULL;
    if (!archive_is_installed()) {
        error_set(&lack, ERROR_INPUT, "pgBackRest is not installed");
        error_hint(&lack, "apt-get install pgbackrest");
    }
    add_finding(findings, "a WAL archive", "", lack);
}

static void print_findings(const json_t *findings) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        g_autofree char *printable = text_printable(json_text_at(finding, "detail"));
        g_autoptr(GString) detail = g_string_new(printable);
        g_string_replace(detail, "\n", "\n          ", 0);
        printf("%-8s%s%s%s\n", json_is_true(json_at(finding, "ok")) ? "ready" : "lacking",
               json_text_at(finding, "subject"), detail->len ? ": " : "", detail->str);
    }
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    gboolean as_json = FALSE;
    gboolean install = FALSE;
    const GOptionEntry own[] = {
        {"install", 0, 0, G_OPTION_ARG_NONE, &install,
         "Also fetch what a first run would, such as Patroni", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_autoptr(json_t) values = json_object();
    g_autofree GOptionEntry *options = run_option_entries(own, values);
    if (!command_parse_into(self, options, values, 0, 0, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    if (!install)
        json_object_set_new(values, OPTION_DRY_RUN, json_true());
    g_autoptr(json_t) findings = json_array();
    for (const Stack *const *stack = stack_table(); *stack; stack++)
        examine_stack(findings, *stack, values);
    for (const Route *const *route = route_table; *route; route++)
        if ((*route)->prepare)
            examine_route(findings, *route, values);
    examine_archive(findings);
    g_autoptr(GError) not_root = geteuid() == 0
                                     ? NULL
                                     : g_error_new_literal(PGLAB_ERROR, ERROR_UNSUPPORTED,
                                                           "it needs root, for a loop device");
    add_finding(findings, "the fault power_loss", "", not_root);

    g_autofree char *text = as_json ? json_pretty(findings) : NULL;
    if (text)
        puts(text);
    else
        print_findings(findings);
    return json_is_true(json_at(json_array_get(findings, 0), "ok")) ? STATUS_OK : STATUS_BAD_INPUT;
}

const Command command_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "Say what this machine can run, and what it lacks for the rest",
    .details = "Exit status: 0 if Patroni can run on the local site, else 2.",
    .run = run,
};
