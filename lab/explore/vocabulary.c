#include "lab/explore/vocabulary.h"

#include "common/error.h"
#include "common/text.h"
#include "lab/explore/plot.h"
#include "lab/explore/schedule.h"
#include "lab/explore/sweep.h"
#include "nemesis/trigger.h"

enum { MOST_FAULTS = 4, MOST_VARIANTS = 1000 };

/* The roles in whose place a fault may strike the node on which a trigger fired. */
#define AIMABLE STRV("primary", "standby")

/* Each part is an array of rows, and a row an array of its variants. */
struct Vocabulary {
    json_t *faults, *moments, *endings, *plots;
    json_t *openings, *deck; /* the rows of faults that have yet to come first, and later */
    json_t *usable;          /* by text */
    json_t *left_out;        /* text to reason */
    VocabularyCheck check;
    gpointer data;
    gboolean shipped; /* the list that is being read is: it may name what this cluster lacks */
};

static json_t *expand(const json_t *template);

/* Every combination of a container so far with a variant of its next member. Takes `partial`. */
static json_t *combine(json_t *partial, const char *key, const json_t *member) {
    g_autoptr(json_t) starts = partial;
    g_autoptr(json_t) variants = expand(member);
    json_t *combined = json_array();
    size_t count = json_array_size(variants);
    for (size_t i = 0; i < json_array_size(starts) * count && i <= MOST_VARIANTS; i++) {
        json_t *container = json_copy(json_array_get(starts, i / count));
        if (key)
            json_object_set(container, key, json_array_get(variants, i % count));
        else
            json_array_append(container, json_array_get(variants, i % count));
        json_array_append_new(combined, container);
    }
    return combined;
}

/* The template with each {one_of: [...]} in it replaced in every possible way. */
static json_t *expand(const json_t *template) {
    const json_t *choices = json_object_get(template, "one_of");
    const char *key = NULL;
    size_t index = 0;
    json_t *member = NULL;
    if (json_is_array(choices)) {
        json_t *variants = json_array();
        json_array_foreach (choices, index, member) {
            g_autoptr(json_t) more = expand(member);
            json_array_extend(variants, more);
        }
        return variants;
    }
    if (!json_is_object(template) && !json_is_array(template))
        return json_pack("[O]", template);
    json_t *variants = json_pack(json_is_object(template) ? "[{}]" : "[[]]");
    json_object_foreach ((json_t *)template, key, member)
        variants = combine(variants, key, member);
    json_array_foreach (template, index, member)
        variants = combine(variants, NULL, member);
    return variants;
}

/* A schedule that has the variant, to be checked; NULL for a plot that no fault fits. */
static json_t *sample_of(const Vocabulary *vocabulary, const json_t *part, json_t *variant) {
    if (part == vocabulary->plots) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(1);
        return plot_fill(variant, vocabulary->faults, rand);
    }
    json_t *first = json_array_get(json_array_get(vocabulary->faults, 0), 0);
    json_t *schedule = json_pack("[O]", part == vocabulary->faults ? variant : first);
    json_array_extend(schedule, variant);
    return schedule;
}

/* Adds a fault, or a list of steps, to its row unless the stack cannot do it. */
static gboolean add_variant(Vocabulary *vocabulary, json_t *part, json_t *row, json_t *variant,
                            GError **error) {
    gboolean fault = part == vocabulary->faults;
    if (fault ? !json_is_object(variant) || !schedule_is_fault(variant) : !json_is_array(variant))
        return error_set(error, ERROR_INPUT, "expected %s",
                         fault ? "a fault, such as 'kill: {node: primary}'" : "a list of steps");
    g_autoptr(json_t) schedule = sample_of(vocabulary, part, variant);
    if (!schedule)
        return vocabulary->shipped ||
               error_set(error, ERROR_INPUT, "no fault names the role that this plot asks for");
    if (!json_array_size(schedule) || !schedule_is_fault(json_array_get(schedule, 0)))
        return error_set(error, ERROR_INPUT, "begin a plot with a fault, such as 'fault: primary'");
    g_autofree char *text = schedule_text(schedule, "; ");
    g_autoptr(GError) refusal = NULL;
    if (json_object_get(vocabulary->usable, text) ||
        vocabulary->check(schedule, vocabulary->data, &refusal)) {
        json_array_append(row, variant);
        if (fault)
            json_object_set_new(vocabulary->usable, text, json_true());
    } else if (vocabulary->shipped || g_error_matches(refusal, PGLAB_ERROR, ERROR_UNSUPPORTED)) {
        json_object_set_new(vocabulary->left_out, text, json_text(refusal->message));
    } else {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    return TRUE;
}

static gboolean read_part(Vocabulary *vocabulary, json_t *part, const Yaml *list, GError **error) {
    if (!yaml_expect(list, YAML_LIST, error))
        return FALSE;
    for (guint i = 0; i < list->count; i++) {
        g_autoptr(json_t) template = yaml_to_json(list->items[i]);
        g_autoptr(json_t) variants = expand(template);
        g_autoptr(json_t) row = json_array();
        if (json_array_size(variants) > MOST_VARIANTS)
            return yaml_error(list->items[i], error, "this has over %d variants", MOST_VARIANTS);
        for (size_t j = 0; j < json_array_size(variants); j++)
            if (!add_variant(vocabulary, part, row, json_array_get(variants, j), error))
                return yaml_locate(list->items[i], error);
        if (json_array_size(row))
            json_array_append(part, row);
    }
    return json_array_size(part) || part == vocabulary->plots ||
           yaml_error(list, error, "this list has nothing that the stack can do");
}

Vocabulary *vocabulary_new(const Yaml *file, VocabularyCheck check, gpointer data, GError **error) {
    const char *const *keys = STRV("faults", "moments", "endings", "plots");
    g_autoptr(Yaml) shipped = yaml_load_named("vocabulary", "lab/explore", "vocabulary", error);
    if (!shipped || (file && !yaml_check_keys(file, keys, error)))
        return NULL;
    g_autoptr(Vocabulary) vocabulary = g_new(Vocabulary, 1);
    *vocabulary = (Vocabulary){.faults = json_array(),
                               .moments = json_array(),
                               .endings = json_array(),
                               .plots = json_array(),
                               .openings = json_array(),
                               .deck = json_array(),
                               .usable = json_object(),
                               .left_out = json_object(),
                               .check = check,
                               .data = data};
    json_t *parts[] = {vocabulary->faults, vocabulary->moments, vocabulary->endings,
                       vocabulary->plots};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        vocabulary->shipped = !yaml_get(file, keys[i]);
        /* The shipped plots would bring moments that the user's file leaves out. */
        if (file && vocabulary->shipped && parts[i] == vocabulary->plots)
            continue;
        const Yaml *list = yaml_get(vocabulary->shipped ? shipped : file, keys[i]);
        if (!read_part(vocabulary, parts[i], list, error))
            return NULL;
    }
    return g_steal_pointer(&vocabulary);
}

void vocabulary_free(Vocabulary *vocabulary) {
    json_decref(vocabulary->faults);
    json_decref(vocabulary->moments);
    json_decref(vocabulary->endings);
    json_decref(vocabulary->plots);
    json_decref(vocabulary->openings);
    json_decref(vocabulary->deck);
    json_decref(vocabulary->usable);
    json_decref(vocabulary->left_out);
    g_free(vocabulary);
}

int vocabulary_size(const Vocabulary *vocabulary) {
    return (int)json_object_size(vocabulary->usable);
}

json_t *vocabulary_left_out(const Vocabulary *vocabulary) {
    return vocabulary->left_out;
}

/* An episode so far: only its fault. */
static json_t *deal(const Vocabulary *vocabulary, json_t *deck, GRand *rand) {
    if (json_array_size(deck) == 0)
        json_array_extend(deck, vocabulary->faults);
    size_t card = schedule_pick_index(deck, rand);
    json_t *episode = json_pack("[O]", schedule_pick(json_array_get(deck, card), rand));
    json_array_remove(deck, card);
    return episode;
}

/* Half of the faults that follow a trigger strike where it fired. Operations need their roles. */
static void aim(json_t *episodes, size_t index, GRand *rand) {
    json_t *episode = json_array_get(episodes, index), *fault = json_array_get(episode, 0);
    const json_t *before = index ? json_array_get(episodes, index - 1) : NULL;
    if (fault && json_at(json_array_get(before, json_array_size(before) - 1), "when") &&
        !schedule_is_operation(fault) && g_rand_boolean(rand))
        json_array_set_new(episode, 0, schedule_retarget(fault, AIMABLE, TRIGGER_NODE));
}

/* Draws anew what follows the fault of an episode. */
static void draw_moment(const Vocabulary *vocabulary, json_t *episodes, size_t index, GRand *rand) {
    json_t *episode = json_array_get(episodes, index);
    gboolean last = index + 1 == json_array_size(episodes);
    while (json_array_size(episode) > 1)
        json_array_remove(episode, 1);
    json_array_extend(
        episode,
        schedule_pick(schedule_pick(last ? vocabulary->endings : vocabulary->moments, rand), rand));
}

json_t *vocabulary_draw(Vocabulary *vocabulary, GRand *rand) {
    static const int lengths[] = {1, 2, 2, 2, 3, 3};
    g_autoptr(json_t) episodes = json_pack("[o]", deal(vocabulary, vocabulary->openings, rand));
    for (int left = lengths[g_rand_int_range(rand, 0, G_N_ELEMENTS(lengths))]; left > 1; left--)
        json_array_append_new(episodes, deal(vocabulary, vocabulary->deck, rand));
    for (size_t i = 0; i < json_array_size(episodes); i++) {
        draw_moment(vocabulary, episodes, i, rand);
        aim(episodes, i, rand);
    }
    return schedule_join(episodes);
}

json_t *vocabulary_singles(const Vocabulary *vocabulary, GRand *rand) {
    json_t *singles = json_array();
    g_autoptr(json_t) faults = sweep_order(vocabulary->faults, rand);
    for (size_t i = 0; i < json_array_size(faults); i++) {
        g_autoptr(json_t) episodes = json_pack("[[O]]", json_array_get(faults, i));
        draw_moment(vocabulary, episodes, 0, rand);
        json_array_append_new(singles, schedule_join(episodes));
    }
    return singles;
}

json_t *vocabulary_plot(const Vocabulary *vocabulary, GRand *rand) {
    if (!json_array_size(vocabulary->plots))
        return NULL;
    const json_t *plot = schedule_pick(schedule_pick(vocabulary->plots, rand), rand);
    return plot_fill(plot, vocabulary->faults, rand);
}

/* The schedule up to the wait in which a message came, and then a new fault at that message. Of two
 * cues, a key message wins. NULL if that would be too many faults. */
static json_t *aim_at_cue(Vocabulary *vocabulary, const json_t *schedule, const json_t *cues,
                          GRand *rand) {
    const json_t *cue = schedule_pick(cues, rand);
    if (!json_is_true(json_at(cue, "key")))
        cue = schedule_pick(cues, rand);
    size_t step = json_integer_value(json_at(cue, "step"));
    g_autoptr(json_t) start = json_copy((json_t *)schedule);
    if (step >= json_array_size(start))
        json_array_append_new(start, json_pack("{s:s}", "heal", "all"));
    while (json_array_size(start) > step + (step >= json_array_size(schedule)))
        json_array_remove(start, json_array_size(start) - 1);
    json_array_append_new(start, schedule_trigger(cue));
    g_autoptr(json_t) episodes = schedule_split(start);
    size_t count = json_array_size(episodes);
    if (!count || count >= MOST_FAULTS)
        return NULL;
    json_array_append_new(episodes, deal(vocabulary, vocabulary->deck, rand));
    aim(episodes, count, rand);
    draw_moment(vocabulary, episodes, count, rand);
    json_t *aimed = schedule_join(episodes);
    /* Not every site has triggers. */
    if (!vocabulary->check(aimed, vocabulary->data, NULL))
        g_clear_pointer(&aimed, json_decref);
    return aimed;
}

static json_t *change_one(Vocabulary *vocabulary, const json_t *schedule, GRand *rand) {
    enum { NEW_MOMENT, NEW_FAULT, ONE_BEFORE, ONE_AFTER, CHANGES };
    g_autoptr(json_t) episodes = schedule_split(schedule);
    size_t count = json_array_size(episodes);
    size_t at = schedule_pick_index(episodes, rand);
    int change = g_rand_int_range(rand, 0, count < MOST_FAULTS ? CHANGES : ONE_BEFORE);
    g_autoptr(json_t) fresh =
        change == NEW_MOMENT ? NULL : deal(vocabulary, vocabulary->deck, rand);
    if (change == NEW_FAULT)
        json_array_set(json_array_get(episodes, at), 0, json_array_get(fresh, 0));
    else if (fresh)
        json_array_insert(episodes, at + (change == ONE_AFTER), fresh);
    if (change != NEW_FAULT)
        draw_moment(vocabulary, episodes, at, rand);
    if (change == ONE_AFTER)
        draw_moment(vocabulary, episodes, at + 1, rand);
    aim(episodes, at + (change != NEW_FAULT), rand);
    return schedule_join(episodes);
}

json_t *vocabulary_vary(Vocabulary *vocabulary, const json_t *schedule, const json_t *cues,
                        GRand *rand) {
    json_t *aimed = json_array_size(cues) && g_rand_boolean(rand)
                        ? aim_at_cue(vocabulary, schedule, cues, rand)
                        : NULL;
    return aimed ?: change_one(vocabulary, schedule, rand);
}

static gboolean has_fault(const Vocabulary *vocabulary, const json_t *fault) {
    for (const char *const *role = AIMABLE; *role; role++) {
        g_autoptr(json_t) alone =
            json_pack("[o]", schedule_retarget(fault, STRV(TRIGGER_NODE), *role));
        g_autofree char *text = schedule_text(alone, "");
        if (json_object_get(vocabulary->usable, text))
            return TRUE;
    }
    return FALSE;
}

gboolean vocabulary_covers(const json_t *schedule, gpointer data) {
    const Vocabulary *vocabulary = data;
    const json_t *first = json_array_get(schedule, 0);
    for (size_t i = 0; i < json_array_size(schedule); i++) {
        const json_t *step = json_array_get(schedule, i);
        if (schedule_is_fault(step) && !has_fault(vocabulary, step))
            return FALSE;
    }
    return first && schedule_is_fault(first) && vocabulary->check(schedule, vocabulary->data, NULL);
}
