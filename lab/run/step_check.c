#include "lab/run/step_check.h"

#include "lab/run/script.h"
#include "nemesis/query.h"
#include "nemesis/trigger.h"
#include "suite/step.h"

const char *const until_names[UNTIL_COUNT + 1] = {[UNTIL_TAKEOVER] = "takeover",
                                                  [UNTIL_DEMOTION] = "demotion",
                                                  [UNTIL_REWIND] = "rewind",
                                                  [UNTIL_CONVERGED] = "converged",
                                                  [UNTIL_ACK] = "ack"};

static gboolean check_step(const char *name, const Yaml *args, gpointer nemesis, GError **error) {
    if (g_str_equal(name, "suite"))
        return suite_step_check(args, error);
    if (g_str_equal(name, "when"))
        return trigger_check(nemesis, args, error);
    return nemesis_check(nemesis, name, args, error);
}

static gboolean check_query(const Yaml *query, gpointer nemesis, GError **error) {
    return query_check_condition(nemesis, query, error);
}

gboolean steps_check(Nemesis *nemesis, const Yaml *steps, GError **error) {
    g_auto(GStrv) faults = nemesis_step_names();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "suite", "when", NULL);
    g_strv_builder_addv(builder, (const char **)faults);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return script_check(
        steps,
        &(ScriptWords){(const char *const *)names, until_names, check_step, nemesis, check_query},
        error);
}
