#include "lab/explore/schedule.h"

#include "common/text.h"
#include "common/yaml.h"

gboolean schedule_is_fault(const json_t *step) {
    return !json_object_get(step, "wait") && !json_object_get(step, "heal");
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

/* The episodes of one smaller schedule. */
static json_t *cut_at(const json_t *schedule, const json_t *episodes, int cut, size_t index) {
    if (cut == 0)
        return json_pack("[[O, {s:s}]]", json_array_get(json_array_get(episodes, index), 0), "wait",
                         "horizon");
    if (cut == 1)
        return without(episodes, index);
    g_autoptr(json_t) rest = without(schedule, index);
    return schedule_split(rest);
}

json_t *schedule_smaller(const json_t *schedule, int cut) {
    g_autoptr(json_t) episodes = schedule_split(schedule);
    json_t *smaller = json_array();
    for (size_t i = 0; i < json_array_size(cut < 2 ? episodes : schedule); i++) {
        g_autoptr(json_t) kept = cut_at(schedule, episodes, cut, i);
        g_autoptr(json_t) candidate = schedule_join(kept);
        if (json_array_size(candidate) && json_array_size(candidate) < json_array_size(schedule))
            json_array_append(smaller, candidate);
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
    return g_strconcat(start, "steps:\n  - ", steps, "\n  - heal: all\n", end, NULL);
}
