#include "lab/run/script.h"

#include <math.h>

#include "common/error.h"
#include "common/text.h"

enum { MOST_REPEATS = 1000, MOST_STEPS = 100000 };

typedef struct {
    int condition; /* -1 for none */
    Micros length; /* -1 for the horizon */
    Micros spread; /* up to this much more, as the seed decides */
    gboolean optional;
    const Yaml *query;
} WaitStep;

static gboolean read_between(const Yaml *args, WaitStep *wait, GError **error) {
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

static gboolean read_wait(const Yaml *args, const char *const *conditions, WaitStep *wait,
                          GError **error) {
    *wait = (WaitStep){.condition = -1, .length = -1, .optional = TRUE};
    if (args->kind == YAML_MAP && yaml_get(args, "between"))
        return read_between(args, wait, error);
    const Yaml *length = args->kind == YAML_MAP ? yaml_get(args, "at_most") : args;
    const Yaml *until = yaml_get(args, "until");
    wait->query = until && until->kind == YAML_MAP ? until : NULL;
    if (args->kind == YAML_MAP &&
        !(yaml_check_keys(args, STRV("until", "at_most", "optional", "between"), error) &&
          yaml_require(args, "until", error) &&
          (wait->query || yaml_choice(until, "condition", conditions, &wait->condition, error)) &&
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

static gboolean check_name(const Yaml *step, const ScriptWords *words, GError **error) {
    if (step->kind != YAML_MAP || step->count != 1) {
        yaml_error(step->count > 1 && step->keys ? step->keys[1] : step, error,
                   "a step is one 'name: value' pair");
        return error_hint(
            error,
            "begin each step with '- ', as in '- heal: all', and indent its options below it");
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "wait", "repeat", NULL);
    g_strv_builder_addv(builder, (const char **)words->names);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    int index = 0;
    return yaml_choice(step->keys[0], "step", (const char *const *)names, &index, error);
}

/* It stops counting past the limit. */
int script_count(const Yaml *steps) {
    int total = 0;
    for (guint i = 0; i < steps->count && total <= MOST_STEPS; i++) {
        const Yaml *inner = NULL;
        int times = 0;
        const Yaml *repeat = yaml_get(steps->items[i], "repeat");
        total +=
            repeat && read_repeat(repeat, &times, &inner, NULL) ? times * script_count(inner) : 1;
    }
    return MIN(total, MOST_STEPS + 1);
}

static gboolean check_query(const ScriptWords *words, const Yaml *query, GError **error) {
    return words->check_query ? words->check_query(query, words->data, error)
                              : yaml_expect(query, YAML_SCALAR, error);
}

static gboolean check_step(const ScriptWords *words, const char *name, const Yaml *args,
                           GError **error) {
    WaitStep wait;
    int times = 0;
    const Yaml *inner = NULL;
    if (g_str_equal(name, "wait"))
        return read_wait(args, words->conditions, &wait, error) &&
               (!wait.query || check_query(words, wait.query, error));
    if (g_str_equal(name, "repeat"))
        return read_repeat(args, &times, &inner, error) && script_check(inner, words, error);
    return words->check(name, args, words->data, error);
}

gboolean script_check(const Yaml *steps, const ScriptWords *words, GError **error) {
    gboolean ok = yaml_expect(steps, YAML_LIST, error) &&
                  (steps->count || yaml_error(steps, error, "there are no steps; add one"));
    for (guint i = 0; steps->kind == YAML_LIST && i < steps->count; i++) {
        const Yaml *step = steps->items[i];
        GError *problem = NULL;
        /* These name what earlier steps did, so after a bad one they would only echo it. */
        if (!ok && (yaml_get(step, "heal") || yaml_get(step, "start")))
            continue;
        if (check_name(step, words, &problem))
            check_step(words, step->keys[0]->text, step->items[0], &problem);
        ok &= error_collect(error, &problem);
    }
    return ok && (script_count(steps) <= MOST_STEPS ||
                  yaml_error(steps, error, "more than %d steps, repeats included", MOST_STEPS));
}

gboolean script_walk(const Yaml *steps, ScriptStep step, gpointer data, GError **error) {
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < steps->count; i++) {
        const char *name = steps->items[i]->keys[0]->text;
        const Yaml *args = steps->items[i]->items[0], *inner = NULL;
        int times = 0;
        ok = g_str_equal(name, "repeat") ? read_repeat(args, &times, &inner, error)
                                         : step(name, args, data, error);
        while (ok && times-- > 0)
            ok = script_walk(inner, step, data, error);
    }
    return ok;
}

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

char *script_step_text(const char *name, const Yaml *args) {
    GString *text = g_string_new(name);
    append_flow(g_string_append(text, ": "), args);
    return g_string_free(text, FALSE);
}

/* Each wait steps by another irrational number, so that it follows neither the others nor the
 * phase. */
static double draw(ScriptDraws *draws) {
    double n = draws->count++;
    return fmod((draws->seed + n) * sqrt(4 * n + 2), 1);
}

ScriptWait script_wait(const Yaml *args, const char *const *conditions, Micros horizon,
                       ScriptDraws *draws) {
    WaitStep wait;
    read_wait(args, conditions, &wait, NULL);
    Micros length = wait.length < 0 ? horizon : wait.length;
    if (wait.spread)
        length += (Micros)(draw(draws) * (double)wait.spread);
    return (ScriptWait){wait.condition, length, wait.spread > 0, wait.optional, wait.query};
}

/* Steps of the golden ratio, here in 32 bits, always land in one of the widest gaps. */
Micros script_phase(guint32 seed, Micros loop) {
    const guint32 golden = 2654435769U, first = 4282876139U;
    double part = (first + (seed - 1) * golden) / (G_MAXUINT32 + 1.0);
    return MILLIS((gint64)(part * (double)loop / 1000));
}
