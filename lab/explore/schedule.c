#include "lab/explore/schedule.h"

#include "common/text.h"
#include "common/yaml.h"
#include "nemesis/trigger.h"

#define SHORTEST_HALVED SECONDS(4)

gboolean schedule_is_fault(const json_t *step) {
    return !json_object_get(step, "wait") && !json_object_get(step, "when") &&
           !json_object_get(step, "heal");
}

gboolean schedule_is_operation(const json_t *fault) {
    return json_at(json_object_iter_value(json_object_iter((json_t *)fault)), "may_fail") != NULL;
}

size_t schedule_pick_index(const json_t *array, GRand *rand) {
    return g_rand_int_range(rand, 0, (int)json_array_size(array));
}

json_t *schedule_pick(const json_t *array, GRand *rand) {
    return json_array_get(array, schedule_pick_index(array, rand));
}

json_t *schedule_retarget(const json_t *fault, const char *const *from, const char *to) {
    json_t *copy = json_deep_copy(fault);
    json_t *args = json_object_iter_value(json_object_iter(copy));
    for (const char *const *key = STRV("node", "isolate"); *key; key++)
        if (g_strv_contains(from, json_text_at(args, *key) ?: ""))
            json_put(args, *key, json_string(to));
    return copy;
}

json_t *schedule_trigger(const json_t *cue) {
    return json_pack("{s:{s:o, s:b}}", "when", "log", json_text(json_text_at(cue, "log")),
                     "optional", TRUE);
}

json_t *schedule_split(const json_t *schedule) {
    json_t *episodes = json_array();
    json_t *episode = NULL;
    size_t index = 0;
    json_t *step = NULL;
    json_array_foreach (schedule, index, step) {
        if (schedule_is_fault(step))
            json_array_append_new(episodes, episode = json_array());
        if (episode)
            json_array_append(episode, step);
    }
    return episodes;
}

json_t *schedule_join(const json_t *episodes) {
    json_t *schedule = json_array();
    size_t index = 0;
    json_t *episode = NULL;
    json_array_foreach (episodes, index, episode)
        json_array_extend(schedule, episode);
    /* A fault that has lost its trigger has no node that it fired on. */
    for (size_t i = 0;
         i < json_array_size(schedule) && !json_at(json_array_get(schedule, i), "when"); i++)
        json_array_set_new(
            schedule, i,
            schedule_retarget(json_array_get(schedule, i), STRV(TRIGGER_NODE), "primary"));
    while (json_object_get(json_array_get(schedule, json_array_size(schedule) - 1), "heal"))
        json_array_remove(schedule, json_array_size(schedule) - 1);
    return schedule;
}

gboolean schedule_includes(const json_t *schedule, const json_t *other) {
    size_t at = 0;
    size_t index = 0;
    json_t *step = NULL;
    json_array_foreach (other, index, step) {
        if (!schedule_is_fault(step))
            continue;
        while (at < json_array_size(schedule) && !json_equal(json_array_get(schedule, at), step))
            at++;
        if (at++ == json_array_size(schedule))
            return FALSE;
    }
    return TRUE;
}

static json_t *without(const json_t *array, size_t index) {
    json_t *rest = json_copy((json_t *)array);
    json_array_remove(rest, index);
    return rest;
}

/* The episodes of one shorter schedule. */
static json_t *cut_at(const json_t *schedule, const json_t *episodes, ScheduleCut cut,
                      size_t index) {
    if (cut == CUT_TO_ONE_FAULT)
        return json_pack("[[O, {s:s}]]", json_array_get(json_array_get(episodes, index), 0), "wait",
                         "horizon");
    if (cut == CUT_EPISODE)
        return without(episodes, index);
    g_autoptr(json_t) rest = without(schedule, index);
    return schedule_split(rest);
}

static void add_shorter(json_t *smaller, const json_t *schedule, ScheduleCut cut) {
    g_autoptr(json_t) episodes = schedule_split(schedule);
    for (size_t i = 0; i < json_array_size(cut == CUT_STEP ? schedule : episodes); i++) {
        g_autoptr(json_t) kept = cut_at(schedule, episodes, cut, i);
        g_autoptr(json_t) candidate = schedule_join(kept);
        if (json_array_size(candidate) && json_array_size(candidate) < json_array_size(schedule))
            json_array_append(smaller, candidate);
    }
}

/* The step's last message, or its last key message if it has any. */
static json_t *trigger_for(const json_t *cues, size_t step) {
    const json_t *last = NULL;
    for (size_t i = 0; i < json_array_size(cues); i++) {
        const json_t *cue = json_array_get(cues, i);
        if (json_integer_value(json_at(cue, "step")) == (json_int_t)step &&
            (json_is_true(json_at(cue, "key")) || !json_is_true(json_at(last, "key"))))
            last = cue;
    }
    return last ? schedule_trigger(last) : NULL;
}

static json_t *half_of(const char *wait) {
    Micros length = 0;
    if (!duration_parse(wait, &length, NULL) || length < SHORTEST_HALVED)
        return NULL;
    return json_pack("{s:o}", "wait", json_sprintf("%ds", (int)(length / SECONDS(2))));
}

json_t *schedule_smaller(const json_t *schedule, ScheduleCut cut, const json_t *cues) {
    json_t *smaller = json_array();
    size_t count = json_array_size(schedule);
    if (cut < CUT_TO_TRIGGER)
        add_shorter(smaller, schedule, cut);
    for (size_t i = 0; cut >= CUT_TO_TRIGGER && i < count; i++) {
        const char *wait = json_text_at(json_array_get(schedule, i), "wait");
        json_t *step = !wait                ? NULL
                       : cut == CUT_IN_HALF ? half_of(wait)
                       : i + 1 < count      ? trigger_for(cues, i)
                                            : NULL;
        if (!step)
            continue;
        json_t *candidate = json_copy((json_t *)schedule);
        json_array_set_new(candidate, i, step);
        json_array_append_new(smaller, candidate);
    }
    return smaller;
}

/* yaml_from_json knows which words would read back as another type; anything odder is JSON. */
static void append_scalar(GString *out, const json_t *value) {
    const char *text = json_string_value(value);
    gboolean word = text && g_regex_match_simple("^-?\\w[\\w.%-]*\\z", text, 0, 0);
    g_autofree char *shown = word ? yaml_from_json(value) : json_line(value);
    g_string_append_len(out, shown, (gssize)strcspn(shown, "\n"));
}

static void append_flow(GString *out, const json_t *value, gboolean braces) {
    const char *separator = "";
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    if (json_is_array(value)) {
        g_string_append_c(out, '[');
        json_array_foreach (value, index, item) {
            g_string_append(out, index ? ", " : "");
            append_flow(out, item, TRUE);
        }
        g_string_append_c(out, ']');
    } else if (json_is_object(value)) {
        g_string_append(out, braces ? "{" : "");
        json_object_foreach ((json_t *)value, key, item) {
            g_autoptr(json_t) name = json_text(key);
            g_string_append(out, separator);
            append_scalar(out, name);
            g_string_append(out, ": ");
            append_flow(out, item, TRUE);
            separator = ", ";
        }
        g_string_append(out, braces ? "}" : "");
    } else {
        append_scalar(out, value);
    }
}

char *schedule_text(const json_t *schedule, const char *separator) {
    GString *out = g_string_new(NULL);
    size_t index = 0;
    json_t *step = NULL;
    json_array_foreach (schedule, index, step) {
        g_string_append(out, index ? separator : "");
        append_flow(out, step, json_object_size(step) != 1);
    }
    return g_string_free(out, FALSE);
}

char *schedule_scenario(const json_t *schedule, const json_t *head, const json_t *expect) {
    g_autofree char *start = yaml_from_json(head);
    g_autofree char *steps = schedule_text(schedule, "\n  - ");
    g_autoptr(json_t) tail = json_pack("{s:O*}", "expect", expect);
    g_autofree char *end = expect ? yaml_from_json(tail) : NULL;
    return g_strconcat(start, "allow_misses: true\nsteps:\n  - ", steps, "\n  - heal: all\n", end,
                       NULL);
}
