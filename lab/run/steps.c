#include "lab/run/steps.h"

#include "common/debug_trace.h"
#include "common/error.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/run/observer.h"
#include "lab/run/recovery.h"
#include "suite/step.h"

enum { MOST_REPEATS = 1000, MOST_STEPS = 100000 };

/* What conditions are measured from: the cluster just before the latest fault. */
typedef struct {
    Run *run;
    int done, total;
    gboolean shifted;
    Micros marked, began;
    AckingNode leader;
    int primary;
    GRand *lengths; /* of the waits that are drawn */
} Progress;

static gboolean has_taken_over(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const Progress *progress = data;
    return observer_taken_over(progress->run->observer, &progress->leader, progress->marked);
}

static gboolean is_demoted(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const Progress *progress = data;
    return progress->primary < 0 ||
           observer_node(progress->run->observer, progress->primary)->instance.state.role !=
               ROLE_PRIMARY;
}

static gboolean has_rewound(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const Progress *progress = data;
    return progress->run->rewound > progress->marked;
}

static gboolean has_acked(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const Progress *progress = data;
    return observer_acked(progress->run->observer) > progress->began;
}

static gboolean has_converged(gpointer data, GError **why_not) {
    return has_acked(data, why_not) && recovery_is_whole(((Progress *)data)->run, why_not);
}

static const char *const condition_names[] = {"takeover",  "demotion", "rewind",
                                              "converged", "ack",      NULL};
static const LoopCondition conditions[] = {has_taken_over, is_demoted, has_rewound, has_converged,
                                           has_acked};

typedef struct {
    int condition; /* -1 for none */
    Micros length; /* -1 for the horizon */
    Micros spread; /* up to this much more, as the seed decides */
    gboolean optional;
} Wait;

static gboolean read_between(const Yaml *args, Wait *wait, GError **error) {
    const Yaml *ends = yaml_get(args, "between");
    Micros most = 0;
    if (args->count > 1)
        return yaml_error(args, error, "a wait with 'between' takes no other key");
    if (ends->kind != YAML_LIST || ends->count != 2)
        return yaml_error(ends, error, "'between' takes two durations, such as [1s, 8s]");
    if (!yaml_duration(ends->items[0], &wait->length, error) ||
        !yaml_duration(ends->items[1], &most, error))
        return FALSE;
    if (most < wait->length)
        return yaml_error(ends, error, "give the shorter duration first");
    wait->spread = most - wait->length;
    return TRUE;
}

static gboolean read_wait(const Yaml *args, Wait *wait, GError **error) {
    *wait = (Wait){.condition = -1, .length = -1, .optional = TRUE};
    if (args->kind == YAML_MAP && yaml_get(args, "between"))
        return read_between(args, wait, error);
    const Yaml *length = args->kind == YAML_MAP ? yaml_get(args, "at_most") : args;
    if (args->kind == YAML_MAP &&
        !(yaml_check_keys(args, STRV("until", "at_most", "optional", "between"), error) &&
          yaml_require(args, "until", error) &&
          yaml_choice(yaml_get(args, "until"), "condition", condition_names, &wait->condition,
                      error) &&
          yaml_bool(yaml_get(args, "optional"), &wait->optional, error)))
        return FALSE;
    return (length && g_strcmp0(length->text, "horizon") == 0) ||
           yaml_duration(length, &wait->length, error) ||
           error_hint(error, "a wait can also be 'horizon', or {until: takeover, at_most: 120s}");
}

static gboolean read_repeat(const Yaml *args, int *times, const Yaml **steps, GError **error) {
    return yaml_check_keys(args, STRV("times", "steps"), error) &&
           yaml_require(args, "times", error) &&
           yaml_int(yaml_get(args, "times"), 1, MOST_REPEATS, times, error) &&
           (*steps = yaml_require(args, "steps", error));
}

static gboolean check_name(const Yaml *step, GError **error) {
    if (step->kind != YAML_MAP || step->count != 1) {
        yaml_error(step->count > 1 && step->keys ? step->keys[1] : step, error,
                   "a step is one 'name: value' pair");
        return error_hint(
            error,
            "begin each step with '- ', as in '- heal: all', and indent its options below it");
    }
    g_auto(GStrv) faults = nemesis_step_names();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "wait", "repeat", "suite", NULL);
    g_strv_builder_addv(builder, (const char **)faults);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    int index = 0;
    return yaml_choice(step->keys[0], "step", (const char *const *)names, &index, error);
}

/* Of checked steps, with repeats written out; it stops counting past the limit. */
static int count_steps(const Yaml *steps) {
    int total = 0;
    for (guint i = 0; i < steps->count && total <= MOST_STEPS; i++) {
        const Yaml *inner = NULL;
        int times = 0;
        const Yaml *repeat = yaml_get(steps->items[i], "repeat");
        total +=
            repeat && read_repeat(repeat, &times, &inner, NULL) ? times * count_steps(inner) : 1;
    }
    return MIN(total, MOST_STEPS + 1);
}

static gboolean check_step(Plan *plan, const char *name, const Yaml *args, GError **error) {
    Wait wait;
    int times = 0;
    const Yaml *inner = NULL;
    if (g_str_equal(name, "wait"))
        return read_wait(args, &wait, error);
    if (g_str_equal(name, "repeat"))
        return read_repeat(args, &times, &inner, error) && steps_check(plan, inner, error);
    if (g_str_equal(name, "suite"))
        return suite_step_check(args, error);
    return nemesis_check(plan->nemesis, name, args, error);
}

gboolean steps_check(Plan *plan, const Yaml *steps, GError **error) {
    gboolean ok = yaml_expect(steps, YAML_LIST, error) &&
                  (steps->count || yaml_error(steps, error, "there are no steps; add one"));
    for (guint i = 0; ok && i < steps->count; i++) {
        const Yaml *step = steps->items[i];
        ok =
            check_name(step, error) && check_step(plan, step->keys[0]->text, step->items[0], error);
    }
    return ok && (count_steps(steps) <= MOST_STEPS ||
                  yaml_error(steps, error, "more than %d steps, repeats included", MOST_STEPS));
}

/* A value as it would be written on one line. */
static void append_flow(GString *text, const Yaml *node) {
    if (node->kind == YAML_SCALAR) {
        g_string_append(text, node->text);
        return;
    }
    g_string_append_c(text, node->keys ? '{' : '[');
    for (guint i = 0; i < node->count; i++) {
        g_string_append(text, i ? ", " : "");
        if (node->keys)
            g_string_append_printf(text, "%s: ", node->keys[i]->text);
        append_flow(text, node->items[i]);
    }
    g_string_append_c(text, node->keys ? '}' : ']');
}

static void announce(Progress *progress, const char *name, const Yaml *args) {
    g_autoptr(GString) text = g_string_new(name);
    append_flow(g_string_append(text, ": "), args);
    run_record(progress->run, &(Event){.kind = EVENT_STEP, .text = text->str});
    debug_trace("step %d: %s", progress->done + 1, name);
    progress_say("[%d/%d] %s", ++progress->done, progress->total, text->str);
    progress->began = clock_now();
}

static gboolean run_wait_step(Progress *progress, const Yaml *args, GError **error) {
    Run *run = progress->run;
    Wait wait;
    read_wait(args, &wait, NULL);
    Micros length = wait.length < 0 ? run_horizon(run) : wait.length;
    if (wait.spread) {
        length += (Micros)(g_rand_double(progress->lengths) * (double)wait.spread);
        progress_say("    %.3f s", IN_SECONDS(length));
    }
    if (wait.condition < 0)
        return run_wait(run, NULL, NULL, length, error);

    const char *until = condition_names[wait.condition];
    g_autoptr(GError) why = NULL;
    run_await(run, until);
    gboolean came = run_wait(run, conditions[wait.condition], progress, length, &why);
    run_await(run, NULL);
    if (came || !run_pause(run, 0, error))
        return came;
    run_record(
        run, &(Event){.kind = EVENT_WAIT_MISSED, .missed = {until, clock_now() - progress->began}});
    if (!wait.optional)
        return error_set(error, ERROR_TIMEOUT, "%s:%d: waiting for %s: %s", args->file, args->line,
                         until, why->message);
    progress_say("    no %s in that time; going on", until);
    return TRUE;
}

/* Upstream's tests make tablespaces in place, with which a standby that is being rewound or
 * restarted cannot finish its recovery. So the suite gives a cluster that can become whole the time
 * to. */
static gboolean await_rejoining(Progress *progress, GError **error) {
    Run *run = progress->run;
    if (!run->fault_began || nemesis_has_active(run->plan->nemesis))
        return TRUE;
    run_await(run, "a whole cluster");
    run_wait(run, has_converged, progress, run->timers.recovery, NULL);
    run_await(run, NULL);
    return run_pause(run, 0, error);
}

static gboolean run_suite_step(Progress *progress, const Yaml *args, GError **error) {
    Run *run = progress->run;
    if (!await_rejoining(progress, error))
        return FALSE;
    g_autoptr(Forward) forward = NULL;
    g_autofree char *conninfo = run_forward_to_primary(run, &forward, error);
    g_autoptr(json_t) result =
        conninfo ? suite_step_run(args, conninfo, rundir_path(run->dir), error) : NULL;
    if (!result)
        return FALSE;
    SuiteEvent suite = {.passed = json_is_true(json_at(result, "passed")),
                        .summary = json_text_at(result, "summary"),
                        .details = result};
    progress_say("    %s", suite.summary);
    run_record(run, &(Event){.kind = EVENT_SUITE, .suite = suite});
    return TRUE;
}

/* The same fault does different harm at different points of the stack's loop. */
static gboolean shift_phase(Progress *progress, GError **error) {
    Run *run = progress->run;
    if (progress->shifted)
        return TRUE;
    progress->shifted = TRUE;
    g_autoptr(GRand) rand = g_rand_new_with_seed(run->plan->request.seed);
    run->phase = MILLIS((gint64)(g_rand_double(rand) * (double)run->timers.loop / 1000));
    return run_describe(run, error) && run_wait(run, NULL, NULL, run->phase, error);
}

static void mark(Progress *progress) {
    const Observer *observer = progress->run->observer;
    const Claims *claims = observer_claims(observer);
    const Instance *primary = claims_primary(claims, NULL);
    progress->marked = clock_now();
    progress->leader = observer_leader(observer);
    progress->primary = primary ? (int)(primary - claims->instances) : -1;
}

static gboolean run_list(Progress *progress, const Yaml *steps, GError **error);

static gboolean run_step(Progress *progress, const char *name, const Yaml *args, GError **error) {
    int times = 0;
    const Yaml *inner = NULL;
    if (g_str_equal(name, "repeat")) {
        gboolean ok = read_repeat(args, &times, &inner, error);
        while (ok && times-- > 0)
            ok = run_list(progress, inner, error);
        return ok;
    }
    gboolean harms = nemesis_step_harms(name);
    if (harms && !shift_phase(progress, error))
        return FALSE;
    if (harms)
        mark(progress);
    announce(progress, name, args);
    if (g_str_equal(name, "wait"))
        return run_wait_step(progress, args, error);
    if (g_str_equal(name, "suite"))
        return run_suite_step(progress, args, error);
    return nemesis_step(progress->run->plan->nemesis, name, args, error);
}

static gboolean run_list(Progress *progress, const Yaml *steps, GError **error) {
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < steps->count; i++)
        ok = run_step(progress, steps->items[i]->keys[0]->text, steps->items[i]->items[0], error);
    return ok;
}

gboolean steps_run(Run *run, GError **error) {
    /* A stream of its own, so that a wait does not follow the phase or the choice of victims. */
    g_autoptr(GRand) lengths =
        g_rand_new_with_seed_array((guint32[]){run->plan->request.seed, g_str_hash("wait")}, 2);
    Progress progress = {.run = run, .total = count_steps(run->plan->steps), .lengths = lengths};
    mark(&progress);
    return run_list(&progress, run->plan->steps, error);
}
