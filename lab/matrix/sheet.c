#include "lab/matrix/sheet.h"

#include "common/error.h"
#include "common/text.h"
#include "common/yaml.h"
#include "lab/matrix/cell.h"
#include "lab/matrix/tally.h"

enum { SCENARIOS, STACKS, CONFIGS, AXES };

static const char *const axis_keys[AXES] = {"scenarios", "stacks", "configs"};
static const char *const request_keys[AXES] = {"scenario", "stack", "cluster"};

/* One value of an axis: its part of a request, and where it was written. */
typedef struct {
    json_t *request;
    const char *name; /* a config's own, or NULL */
    const Yaml *node; /* NULL if it is from the command line */
} Choice;

typedef struct {
    const Sheet *sheet;
    const Yaml *top;
    json_t *matrix;
    json_t *by_key;
    int first_seed, runs;
} Expansion;

static void choice_clear(gpointer data) {
    json_decref(((Choice *)data)->request);
}

/* A file that the matrix file names is looked for beside it. */
static json_t *located_value(const Yaml *node) {
    g_autofree char *folder = g_path_get_dirname(node->file);
    g_autofree char *beside = g_build_filename(folder, node->text, NULL);
    gboolean is_path = strpbrk(node->text, "/.") && !g_path_is_absolute(node->text) &&
                       g_file_test(beside, G_FILE_TEST_EXISTS);
    return json_text(is_path ? beside : node->text);
}

static gboolean check_keys(const Yaml *map, const char *const *own, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) flags = cell_flag_names();
    g_strv_builder_addv(builder, (const char **)own);
    g_strv_builder_addv(builder, (const char **)flags);
    g_strv_builder_addv(builder, (const char **)cell_map_names);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    return yaml_check_keys(map, (const char *const *)known, error);
}

static gboolean read_text(const Yaml *map, const char *key, json_t *request, GError **error) {
    const Yaml *node = yaml_get(map, key);
    if (node && yaml_expect(node, YAML_SCALAR, error))
        json_object_set_new(request, key, located_value(node));
    return !node || node->kind == YAML_SCALAR;
}

static gboolean read_pairs(const Yaml *map, const char *key, json_t *request, GError **error) {
    const Yaml *pairs = yaml_get(map, key);
    if (pairs && !yaml_expect(pairs, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; pairs && i < pairs->count; i++) {
        if (!yaml_expect(pairs->items[i], YAML_SCALAR, error))
            return error_hint(error, "write a nested key with dots, as a.b: value");
        g_autoptr(json_t) one =
            json_pack("{s:{s:s}}", key, pairs->keys[i]->text, pairs->items[i]->text);
        json_object_update_recursive(request, one);
    }
    return TRUE;
}

static gboolean read_flags(const Yaml *map, json_t *request, GError **error) {
    g_auto(GStrv) flags = cell_flag_names();
    gboolean ok = TRUE;
    for (char **flag = flags; ok && *flag; flag++)
        ok = read_text(map, *flag, request, error);
    for (const char *const *key = cell_map_names; ok && *key; key++)
        ok = read_pairs(map, *key, request, error);
    return ok;
}

static gboolean read_choice(const Yaml *node, int axis, Choice *choice, GError **error) {
    if (axis == CONFIGS && node->kind == YAML_MAP)
        return check_keys(node, STRV("name", "cluster"), error) &&
               yaml_text(yaml_get(node, "name"), &choice->name, error) &&
               read_text(node, "cluster", choice->request, error) &&
               read_flags(node, choice->request, error);
    if (!yaml_expect(node, YAML_SCALAR, error))
        return FALSE;
    json_object_set_new(choice->request, request_keys[axis], located_value(node));
    return TRUE;
}

static Choice *add_choice(GArray *choices, const Yaml *node) {
    Choice choice = {json_object(), NULL, node};
    g_array_append_val(choices, choice);
    return &g_array_index(choices, Choice, choices->len - 1);
}

/* A grid's own value, or else the file's. */
static const Yaml *inherited(const Expansion *expansion, const Yaml *grid, const char *key) {
    return yaml_get(grid, key) ?: yaml_get(expansion->top, key);
}

/* An axis that nobody gave has one choice, which leaves it to the scenario. */
static GArray *read_axis(const Expansion *expansion, const Yaml *grid, int axis, GError **error) {
    const Sheet *sheet = expansion->sheet;
    const char *const *given[AXES] = {sheet->scenarios, sheet->stacks, sheet->clusters};
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(Choice));
    g_array_set_clear_func(choices, choice_clear);
    for (const char *const *name = given[axis]; name && *name; name++)
        json_object_set_new(add_choice(choices, NULL)->request, request_keys[axis],
                            json_text(*name));
    const Yaml *list = choices->len ? NULL : inherited(expansion, grid, axis_keys[axis]);
    for (guint i = 0; list && i < (list->kind == YAML_LIST ? list->count : 1); i++) {
        const Yaml *node = list->kind == YAML_LIST ? list->items[i] : list;
        if (!read_choice(node, axis, add_choice(choices, node), error))
            return NULL;
    }
    if (choices->len == 0 && (list || axis == SCENARIOS)) {
        error_set(error, ERROR_INPUT, "the matrix has no %s", axis_keys[axis]);
        if (list || grid)
            yaml_locate(list ?: grid, error);
        error_hint(error, "list them under '%s' in a matrix file, or with --%s A,B",
                   axis_keys[axis], request_keys[axis]);
        return NULL;
    }
    if (choices->len == 0)
        add_choice(choices, NULL);
    return g_steal_pointer(&choices);
}

/* The innermost value or key at or below `node` that the message quotes. */
static const Yaml *quoted_in(const Yaml *node, const char *message) {
    if (node && node->kind == YAML_SCALAR)
        return *node->text && strstr(message, node->text) ? node : NULL;
    const Yaml *found = NULL;
    for (guint i = 0; node && !found && i < node->count; i++)
        found = quoted_in(node->items[i], message)
                    ?: (node->keys ? quoted_in(node->keys[i], message) : NULL);
    return found;
}

/* Points a refusal at the line of the matrix file that caused it. */
static gboolean locate(const Choice *const *chosen, const Yaml *grid, GError **error) {
    if (!grid || !error)
        return FALSE;
    g_autofree char *said = g_strndup((*error)->message, strcspn((*error)->message, "\n"));
    g_auto(GStrv) parts = g_strsplit(said, "'", 3);
    const char *quoted = g_strv_length(parts) == 3 ? parts[1] : said;
    const Yaml *node = NULL;
    for (int axis = 0; axis < AXES && !node; axis++)
        node = quoted_in(chosen[axis]->node, quoted);
    return yaml_locate(node ?: quoted_in(grid, quoted) ?: chosen[CONFIGS]->node ?: grid, error);
}

static gboolean add_cell(Expansion *expansion, json_t *cell, int repeat, GError **error) {
    g_autofree char *key = tally_key(cell);
    json_t *twin = json_object_get(expansion->by_key, key);
    if (twin && g_strcmp0(json_text_at(twin, "digest"), json_text_at(cell, "digest")) != 0) {
        error_set(error, ERROR_INPUT, "two different cells are both called %s on %s, '%s'",
                  json_text_at(cell, "scenario"), json_text_at(cell, "stack"),
                  json_text_at(cell, "config"));
        return error_hint(error, "give each config and each file a name of its own");
    }
    if (!twin) {
        json_object_set_new(cell, "seeds", json_array());
        json_object_set(expansion->by_key, key, twin = cell);
        json_array_append(json_at(expansion->matrix, "cells"), cell);
    }
    json_t *seeds = json_at(twin, "seeds");
    for (int i = (int)json_array_size(seeds); i < repeat && !json_at(cell, "unsupported"); i++)
        json_array_append_new(seeds, json_integer(expansion->first_seed + i));
    return TRUE;
}

static gboolean expand_cell(Expansion *expansion, const json_t *shared, const Choice *const *chosen,
                            int repeat, GError **error) {
    g_autoptr(json_t) request = json_deep_copy(shared);
    for (int axis = 0; axis < AXES; axis++) {
        g_autoptr(json_t) part = json_deep_copy(chosen[axis]->request);
        json_object_update_recursive(request, part);
    }
    json_object_update_recursive(request, expansion->sheet->flags);
    g_autoptr(json_t) cell = cell_new(request, error);
    if (cell && chosen[CONFIGS]->name) {
        /* The name stands for the config's own settings. */
        g_autoptr(json_t) others = json_deep_copy(shared);
        json_object_update_recursive(others, expansion->sheet->flags);
        json_object_set_new(cell, "config", json_text(chosen[CONFIGS]->name));
        json_object_set_new(cell, "variant", cell_variant(others));
    }
    return cell && add_cell(expansion, cell, repeat, error);
}

static gboolean expand_grid(Expansion *expansion, const Yaml *grid, GError **error) {
    int repeat = 1;
    g_autoptr(json_t) shared = json_object();
    g_autoptr(GPtrArray) axes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (!yaml_int(inherited(expansion, grid, "repeat"), 1, SHEET_MOST_RUNS, &repeat, error) ||
        !read_flags(expansion->top, shared, error) || !read_flags(grid, shared, error))
        return FALSE;
    repeat = expansion->sheet->repeat ?: repeat;
    double cells = 1;
    for (int axis = 0; axis < AXES; axis++) {
        GArray *choices = read_axis(expansion, grid, axis, error);
        if (!choices)
            return FALSE;
        g_ptr_array_add(axes, choices);
        cells *= choices->len;
    }
    if (expansion->runs + cells * repeat > SHEET_MOST_RUNS) {
        error_set(error, ERROR_INPUT, "the matrix has over %d runs", SHEET_MOST_RUNS);
        return error_hint(error, "split it into several, and merge them with 'pglab report'");
    }
    expansion->runs += (int)cells * repeat;
    for (guint i = 0; i < cells; i++) {
        const Choice *chosen[AXES];
        for (guint axis = AXES, rest = i; axis-- > 0;) {
            const GArray *choices = axes->pdata[axis];
            chosen[axis] = &g_array_index(choices, Choice, rest % choices->len);
            rest /= choices->len;
        }
        if (!expand_cell(expansion, shared, chosen, repeat, error))
            return locate(chosen, grid, error);
    }
    return TRUE;
}

static gboolean expand_grids(Expansion *expansion, GError **error) {
    const Yaml *grids = yaml_get(expansion->top, "grids");
    if (!grids)
        return expand_grid(expansion, expansion->top, error);
    if (!yaml_expect(grids, YAML_LIST, error))
        return FALSE;
    for (guint i = 0; i < grids->count; i++)
        if (!check_keys(grids->items[i], STRV("scenarios", "stacks", "configs", "repeat"), error) ||
            !expand_grid(expansion, grids->items[i], error))
            return FALSE;
    return grids->count || yaml_error(grids, error, "this list is empty");
}

json_t *sheet_expand(const Sheet *sheet, GError **error) {
    const char *title = "pglab matrix";
    int seed = 1;
    g_autoptr(Yaml) top = NULL;
    if (sheet->file &&
        (!(top = yaml_load_named("matrix", "lab/matrix/matrices", sheet->file, error)) ||
         !check_keys(top,
                     STRV("title", "scenarios", "stacks", "configs", "repeat", "seed", "grids"),
                     error) ||
         !yaml_text(yaml_get(top, "title"), &title, error) ||
         !yaml_int(yaml_get(top, "seed"), 1, CELL_MOST_SEED, &seed, error)))
        return NULL;
    g_autoptr(json_t) matrix = tally_new(title);
    g_autoptr(json_t) by_key = json_object();
    Expansion expansion = {sheet, top, matrix, by_key, sheet->seed ?: seed, 0};
    return expand_grids(&expansion, error) ? g_steal_pointer(&matrix) : NULL;
}

gboolean sheet_shard(json_t *matrix, const char *shard, GError **error) {
    g_auto(GStrv) parts = g_strsplit(shard, "/", 2);
    guint64 which = 0;
    guint64 count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, SHEET_MOST_RUNS, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, count, &which, NULL)) {
        error_set(error, ERROR_INPUT, "--shard takes K/N, not '%.40s'", shard);
        return error_hint(error, "K counts from 1 to N, or from 0 to N-1, as in --shard 2/4");
    }
    guint64 run = 0;
    size_t index = 0;
    json_t *cell = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, cell) {
        json_t *all = json_at(cell, "seeds");
        json_t *own = json_array();
        for (size_t i = 0; i < json_array_size(all); i++)
            if (++run % count == which % count)
                json_array_append(own, json_array_get(all, i));
        json_object_set(cell, "all_seeds", all);
        json_object_set_new(cell, "seeds", own);
    }
    json_object_set_new(matrix, "shard", json_text(shard));
    return TRUE;
}
