#include "lab/run/expect.h"

#include <math.h>

#include "checker/verdict.h"
#include "common/file.h"
#include "common/text.h"
#include "stacks/stack.h"

static gboolean read_bound(const Yaml *node, double *bound, GError **error) {
    g_autoptr(json_t) number = node ? yaml_to_json(node) : NULL;
    *bound = json_is_number(number) ? json_number_value(number) : NAN;
    return !node || !isnan(*bound) || yaml_error(node, error, "expected a number, with no unit");
}

static gboolean read_figure(Expectations *expect, const Yaml *path, const Yaml *map,
                            GError **error) {
    FigureBounds bounds = {.path = path->text};
    if (!verdict_check_figure(bounds.path, error))
        return yaml_locate(path, error);
    if (!yaml_check_keys(map, STRV("at_least", "at_most"), error) ||
        !read_bound(yaml_get(map, "at_least"), &bounds.at_least, error) ||
        !read_bound(yaml_get(map, "at_most"), &bounds.at_most, error))
        return FALSE;
    if (bounds.at_least > bounds.at_most)
        return yaml_error(map, error, "at_least is above at_most, so no run could pass");
    ARRAY_EACH(FigureBounds, known, expect->figures) {
        if (g_str_equal(known->path, bounds.path)) {
            *known = bounds;
            return TRUE;
        }
    }
    g_array_append_val(expect->figures, bounds);
    return TRUE;
}

static gboolean read_figures(Expectations *expect, const Yaml *map, GError **error) {
    gboolean ok = yaml_expect(map, YAML_MAP, error);
    for (guint i = 0; ok && i < map->count; i++)
        ok = read_figure(expect, map->keys[i], map->items[i], error);
    return ok;
}

static gboolean read_failover(Expectations *expect, const Yaml *value, GError **error) {
    gboolean wanted = FALSE;
    expect->failover = MAYBE_UNKNOWN;
    if (g_strcmp0(value->text, "any") == 0)
        return TRUE;
    if (!yaml_bool(value, &wanted, error))
        return error_hint(error, "write yes, no or any");
    expect->failover = MAYBE(wanted);
    return TRUE;
}

/* One of `names`, or a list of them. "any" is the empty list. */
static gboolean read_names(const Yaml *value, const char *what, const char *const *names,
                           unsigned *bits, GError **error) {
    *bits = 0;
    if (g_strcmp0(value->text, "any") == 0)
        return TRUE;
    gboolean is_list = value->kind == YAML_LIST;
    for (guint i = 0; i < (is_list ? value->count : 1); i++) {
        int index = 0;
        if (!yaml_choice(is_list ? value->items[i] : value, what, names, &index, error))
            return FALSE;
        *bits |= 1U << index;
    }
    return TRUE;
}

#define OTHER_KEYS "figures", "failover", "ended_by", "caveats"

static gboolean read_pair(Expectations *expect, const Yaml *key, const Yaml *value,
                          GError **error) {
    if (g_str_equal(key->text, "figures"))
        return read_figures(expect, value, error);
    if (g_str_equal(key->text, "failover"))
        return read_failover(expect, value, error);
    if (g_str_equal(key->text, "ended_by"))
        return read_names(value, "ending", ended_by_names, &expect->ended_by, error);
    if (g_str_equal(key->text, "caveats"))
        return read_names(value, "caveat", caveat_names, &expect->caveats, error);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)invariant_names);
    g_strv_builder_add_many(builder, OTHER_KEYS, NULL);
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    int invariant = 0, word = 0;
    if (!yaml_choice(key, "invariant", (const char *const *)keys, &invariant, error) ||
        !yaml_choice(value, "expectation", expected_ruling_names, &word, error))
        return FALSE;
    expect->invariants[invariant] = word;
    return TRUE;
}

static gboolean is_scope(const Yaml *key, const Yaml *value) {
    return value->kind == YAML_MAP && !g_strv_contains(STRV(OTHER_KEYS), key->text) &&
           !g_strv_contains(invariant_names, key->text);
}

/* Reads one level, passing over the scopes in it if it may have any. */
static gboolean read_level(Expectations *expect, const Yaml *map, gboolean has_scopes,
                           GError **error) {
    gboolean ok = !map || yaml_expect(map, YAML_MAP, error);
    for (guint i = 0; ok && map && i < map->count; i++)
        if (!has_scopes || !is_scope(map->keys[i], map->items[i]))
            ok = read_pair(expect, map->keys[i], map->items[i], error);
    return ok;
}

static void add_scopes(GStrvBuilder *scopes, const char *stack, const char *cluster) {
    g_autofree char *both = g_strconcat(stack, "/", cluster, NULL);
    g_strv_builder_add_many(scopes, stack, cluster, both, NULL);
}

/* A misspelt scope would silently never apply. */
static gboolean check_scopes(const Yaml *map, const ExpectScope *scope, Arena *arena,
                             GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_scopes(builder, scope->stack, scope->cluster);
    for (const Stack *const *row = stack_table(); *row; row++) {
        g_auto(GStrv) clusters = shipped_list((*row)->clusters, ".yaml");
        for (char **name = clusters; *name; name++)
            add_scopes(builder, (*row)->name, *name);
    }
    g_auto(GStrv) scopes = g_strv_builder_end(builder);
    Expectations unused = expect_from_json(NULL, arena);
    for (guint i = 0; map && i < map->count; i++) {
        int index = 0;
        if (is_scope(map->keys[i], map->items[i]) &&
            (!yaml_choice(map->keys[i], "stack or cluster", (const char *const *)scopes, &index,
                          error) ||
             !read_level(&unused, map->items[i], FALSE, error)))
            return FALSE;
    }
    return TRUE;
}

/* Keeps only what any sound cluster must meet. A floor under a figure describes a failure. */
static void forget_excuses(Expectations *expect) {
    GArray *figures = expect->figures;
    guint kept = 0;
    ARRAY_EACH(const FigureBounds, bounds, figures) {
        if (isnan(bounds->at_least))
            g_array_index(figures, FigureBounds, kept++) = *bounds;
    }
    *expect = (Expectations){.failover = expect->failover == MAYBE_YES ? MAYBE_YES : MAYBE_UNKNOWN,
                             .figures = g_array_set_size(figures, kept)};
}

gboolean expect_read(const Yaml *map, const ExpectScope *scope, Expectations *expect, Arena *arena,
                     GError **error) {
    *expect = expect_from_json(NULL, arena);
    if (!read_level(expect, map, TRUE, error) || !check_scopes(map, scope, arena, error))
        return FALSE;
    read_level(expect, yaml_get(map, scope->stack), FALSE, NULL);
    if (scope->foreign)
        forget_excuses(expect);
    if (scope->cluster) {
        g_autofree char *both = g_strconcat(scope->stack, "/", scope->cluster, NULL);
        read_level(expect, yaml_get(map, scope->cluster), FALSE, NULL);
        read_level(expect, yaml_get(map, both), FALSE, NULL);
    }
    return TRUE;
}
