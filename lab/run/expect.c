#include "lab/run/expect.h"

#include "common/file.h"
#include "common/text.h"
#include "stacks/stack.h"

const char *const expect_invariants[] = {
    "durability", "single_acker", "unexpected_row", "recovery", "convergence", "isolation", NULL};

static gboolean read_figures(json_t *expect, const Yaml *map, GError **error) {
    if (!yaml_expect(map, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; i < map->count; i++) {
        const Yaml *bounds = map->items[i];
        if (!yaml_check_keys(bounds, STRV("at_least", "at_most"), error))
            return FALSE;
        for (guint j = 0; j < bounds->count; j++) {
            g_autoptr(json_t) bound = yaml_to_json(bounds->items[j]);
            if (!json_is_number(bound))
                return yaml_error(bounds->items[j], error, "expected a number, with no unit");
        }
        json_object_set_new(json_at(expect, "figures"), map->keys[i]->text, yaml_to_json(bounds));
    }
    return TRUE;
}

static gboolean is_scope(const Yaml *key, const Yaml *value) {
    return value->kind == YAML_MAP && !g_str_equal(key->text, "figures") &&
           !g_strv_contains(expect_invariants, key->text);
}

/* Reads one level, passing over the scopes in it if it may have any. */
static gboolean read_level(json_t *expect, const Yaml *map, gboolean has_scopes, GError **error) {
    const char *const *words = STRV("holds", "violated", "any");
    gboolean ok = !map || yaml_expect(map, YAML_MAP, error);
    for (guint i = 0; ok && map && i < map->count; i++) {
        int invariant = 0;
        int word = 0;
        if (g_str_equal(map->keys[i]->text, "figures")) {
            ok = read_figures(expect, map->items[i], error);
        } else if (!has_scopes || !is_scope(map->keys[i], map->items[i])) {
            ok = yaml_choice(map->keys[i], "invariant", expect_invariants, &invariant, error) &&
                 yaml_choice(map->items[i], "expectation", words, &word, error);
            json_object_set_new(expect, expect_invariants[invariant], json_string(words[word]));
        }
    }
    return ok;
}

static void add_scopes(GStrvBuilder *scopes, const char *stack, const char *cluster) {
    g_autofree char *both = g_strconcat(stack, "/", cluster, NULL);
    g_strv_builder_add_many(scopes, stack, cluster, both, NULL);
}

/* A misspelt scope would silently never apply. */
static gboolean check_scopes(const Yaml *map, const char *stack, const char *cluster,
                             GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_scopes(builder, stack, cluster);
    for (const Stack *const *row = stack_table; *row; row++) {
        g_auto(GStrv) clusters = shipped_list((*row)->clusters, ".yaml");
        for (char **name = clusters; *name; name++)
            add_scopes(builder, (*row)->name, *name);
    }
    g_auto(GStrv) scopes = g_strv_builder_end(builder);
    g_autoptr(json_t) unused = json_pack("{s{}}", "figures");
    gboolean ok = TRUE;
    for (guint i = 0; ok && map && i < map->count; i++) {
        int index = 0;
        ok = !is_scope(map->keys[i], map->items[i]) ||
             (yaml_choice(map->keys[i], "stack or cluster", (const char *const *)scopes, &index,
                          error) &&
              read_level(unused, map->items[i], FALSE, error));
    }
    return ok;
}

json_t *expect_read(const Yaml *map, const char *stack, const char *cluster, GError **error) {
    g_autoptr(json_t) expect = json_pack("{s{}}", "figures");
    for (const char *const *name = expect_invariants; *name; name++)
        json_object_set_new(expect, *name, json_string("holds"));
    if (!read_level(expect, map, TRUE, error) || !check_scopes(map, stack, cluster, error))
        return NULL;
    g_autofree char *both = g_strconcat(stack, "/", cluster, NULL);
    for (const char *const *scope = STRV(stack, cluster, both); *scope; scope++)
        read_level(expect, yaml_get(map, *scope), FALSE, NULL);
    if (json_object_size(json_at(expect, "figures")) == 0)
        json_object_del(expect, "figures");
    return g_steal_pointer(&expect);
}

static void judge_figures(json_t *figures, const json_t *report, json_t *mismatches) {
    const char *path = NULL;
    json_t *bounds = NULL;
    json_object_foreach (figures, path, bounds) {
        const json_t *found = json_at(report, path);
        const json_t *least = json_at(bounds, "at_least");
        const json_t *most = json_at(bounds, "at_most");
        double value =
            json_is_array(found) ? (double)json_array_size(found) : json_number_value(found);
        if (!json_is_number(found) && !json_is_array(found))
            json_array_append_new(mismatches, json_sprintf("the report has no figure %s", path));
        else if (least && value < json_number_value(least))
            json_array_append_new(mismatches, json_sprintf("%s is %g; expected at least %g", path,
                                                           value, json_number_value(least)));
        else if (most && value > json_number_value(most))
            json_array_append_new(mismatches, json_sprintf("%s is %g; expected at most %g", path,
                                                           value, json_number_value(most)));
    }
}

ExitStatus expect_judge(const json_t *expect, const json_t *report, json_t *mismatches) {
    gboolean doubt = g_strcmp0(json_text_at(report, "verdict"), "inconclusive") == 0;
    for (const char *const *name = expect_invariants; *name; name++) {
        const char *wanted = json_text_at(expect, *name);
        const char *found = json_text_at(json_at(report, "invariants"), *name);
        if (!found && g_str_equal(wanted, "violated"))
            json_array_append_new(
                mismatches, json_sprintf("%s was not judged; expected it to be violated", *name));
        if (!found || g_str_equal(wanted, "any") || g_str_equal(found, "not_applicable") ||
            g_str_equal(found, wanted))
            continue;
        if (g_str_equal(found, "inconclusive"))
            doubt = TRUE;
        else if (g_str_equal(found, "violated"))
            json_array_append_new(mismatches,
                                  json_sprintf("%s is violated; expected it to hold", *name));
        else
            json_array_append_new(mismatches,
                                  json_sprintf("%s holds; expected it to be violated", *name));
    }
    /* Figures from incomplete evidence prove no surprise. */
    g_autoptr(json_t) off = json_array();
    judge_figures(json_at(expect, "figures"), report, off);
    if (doubt || json_array_size(json_at(report, "reasons")))
        doubt |= json_array_size(off) > 0;
    else
        json_array_extend(mismatches, off);
    return json_array_size(mismatches) ? STATUS_FAILED : doubt ? STATUS_INCONCLUSIVE : STATUS_OK;
}
