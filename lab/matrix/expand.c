#include "lab/matrix/expand.h"

#include "common/error.h"
#include "common/text.h"
#include "common/yaml.h"
#include "lab/matrix/cell.h"

enum { SCENARIOS, STACKS, CONFIGS, AXES };

static const char *const axis_keys[AXES] = {"scenarios", "stacks", "configs"};
static const char *const option_names[AXES] = {"scenario", "stack", "cluster"};

/* One value of an axis: its part of a spec, and where it was written. */
typedef struct {
    RunSpec spec;
    const char *name; /* a config's own, or NULL */
    const Yaml *node; /* NULL if it is from the command line */
} Choice;

typedef struct {
    const MatrixRequest *request;
    const Yaml *top;
    Matrix *matrix;
    int first_seed, runs;
} Expansion;

/* A file that the matrix file names is looked for beside it. */
static const char *located_value(const Yaml *node, Arena *arena) {
    g_autofree char *folder = g_path_get_dirname(node->file);
    g_autofree char *beside = g_build_filename(folder, node->text, NULL);
    gboolean is_path = strpbrk(node->text, "/.") && !g_path_is_absolute(node->text) &&
                       g_file_test(beside, G_FILE_TEST_EXISTS);
    return arena_text(arena, is_path ? beside : node->text);
}

static gboolean check_keys(const Yaml *map, const char *const *own, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) flags = run_spec_names(SPEC_VALUES);
    g_auto(GStrv) maps = run_spec_names(SPEC_PAIRS);
    g_strv_builder_addv(builder, (const char **)own);
    g_strv_builder_addv(builder, (const char **)flags);
    g_strv_builder_addv(builder, (const char **)maps);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    return yaml_check_keys(map, (const char *const *)known, error);
}

static gboolean read_text(const Yaml *map, const char *key, RunSpec *spec, GError **error) {
    const Yaml *node = yaml_get(map, key);
    if (!node)
        return TRUE;
    return yaml_expect(node, YAML_SCALAR, error) &&
           (run_spec_set(spec, key, located_value(node, spec->arena), error) ||
            yaml_locate(node, error));
}

static gboolean read_pairs(const Yaml *map, const char *key, RunSpec *spec, GError **error) {
    const Yaml *pairs = yaml_get(map, key);
    if (pairs && !yaml_expect(pairs, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; pairs && i < pairs->count; i++) {
        if (!yaml_expect(pairs->items[i], YAML_SCALAR, error))
            return error_hint(error, "write a nested key with dots, as a.b: value");
        g_autofree char *pair = g_strconcat(pairs->keys[i]->text, "=", pairs->items[i]->text, NULL);
        if (!run_spec_set(spec, key, pair, error))
            return yaml_locate(pairs->keys[i], error);
    }
    return TRUE;
}

static gboolean read_options(const Yaml *map, RunSpec *spec, GError **error) {
    g_auto(GStrv) flags = run_spec_names(SPEC_VALUES);
    g_auto(GStrv) maps = run_spec_names(SPEC_PAIRS);
    gboolean ok = TRUE;
    for (char **flag = flags; ok && *flag; flag++)
        ok = read_text(map, *flag, spec, error);
    for (char **key = maps; ok && *key; key++)
        ok = read_pairs(map, *key, spec, error);
    return ok;
}

static void set_axis(RunSpec *spec, int axis, const char *value) {
    const char **members[AXES] = {&spec->scenario, &spec->stack, &spec->cluster};
    *members[axis] = value;
}

static gboolean read_choice(const Yaml *node, int axis, Choice *choice, GError **error) {
    if (axis == CONFIGS && node->kind == YAML_MAP)
        return check_keys(node, STRV("name", "cluster"), error) &&
               yaml_text(yaml_get(node, "name"), &choice->name, error) &&
               read_text(node, "cluster", &choice->spec, error) &&
               read_options(node, &choice->spec, error);
    if (!yaml_expect(node, YAML_SCALAR, error))
        return FALSE;
    set_axis(&choice->spec, axis, located_value(node, choice->spec.arena));
    return TRUE;
}

static Choice *add_choice(GArray *choices, const Yaml *node, Arena *arena) {
    ARRAY_ADD(Choice, choices, .spec.arena = arena, .node = node);
    return &g_array_index(choices, Choice, choices->len - 1);
}

/* A grid's own value, or else the file's. */
static const Yaml *inherited(const Expansion *expansion, const Yaml *grid, const char *key) {
    return yaml_get(grid, key) ?: yaml_get(expansion->top, key);
}

/* An axis that nobody gave has one choice, which leaves it to the scenario. */
static GArray *read_axis(const Expansion *expansion, const Yaml *grid, int axis, GError **error) {
    const MatrixRequest *request = expansion->request;
    const char *const *given[AXES] = {request->scenarios, request->stacks, request->clusters};
    Arena *arena = expansion->matrix->arena;
    GArray *choices = arena_array(arena, sizeof(Choice));
    for (const char *const *name = given[axis]; name && *name; name++)
        set_axis(&add_choice(choices, NULL, arena)->spec, axis, *name);
    const Yaml *list = choices->len ? NULL : inherited(expansion, grid, axis_keys[axis]);
    for (guint i = 0; list && i < (list->kind == YAML_LIST ? list->count : 1); i++) {
        const Yaml *node = list->kind == YAML_LIST ? list->items[i] : list;
        if (!read_choice(node, axis, add_choice(choices, node, arena), error))
            return NULL;
    }
    if (choices->len == 0 && (list || axis == SCENARIOS)) {
        error_set(error, ERROR_INPUT, "the matrix has no %s", axis_keys[axis]);
        if (list || grid)
            yaml_locate(list ?: grid, error);
        error_hint(error, "list them under '%s' in a matrix file, or with --%s A,B",
                   axis_keys[axis], option_names[axis]);
        return NULL;
    }
    if (choices->len == 0)
        add_choice(choices, NULL, arena);
    return choices;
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

static gboolean add_cell(Expansion *expansion, const Cell *described, int repeat, GError **error) {
    const CellName *name = &described->name;
    Cell *cell = cell_enter(expansion->matrix, described);
    if (!cell->digest != !described->digest || !cell_reads_the_same(cell, described)) {
        error_set(error, ERROR_INPUT, "two different cells are both called %s on %s, '%s'",
                  name->scenario, name->stack, name->config);
        return error_hint(error, "give each config and each file a name of its own");
    }
    for (int i = (int)cell->seeds->len; i < repeat && !cell->unsupported; i++)
        ARRAY_ADD(gint64, cell->seeds, expansion->first_seed + i);
    return TRUE;
}

static gboolean expand_cell(Expansion *expansion, const RunSpec *shared,
                            const Choice *const *chosen, int repeat, GError **error) {
    g_autoptr(Arena) scratch = arena_new();
    RunSpec spec = *shared;
    spec.arena = scratch;
    RunSpec unnamed = spec;
    for (int axis = 0; axis < AXES; axis++)
        run_spec_merge(&spec, &chosen[axis]->spec);
    run_spec_merge(&spec, &expansion->request->options);
    Cell cell;
    if (!cell_describe(&cell, &spec, expansion->matrix->arena, error))
        return FALSE;
    if (chosen[CONFIGS]->name) {
        /* The name stands for the config's own settings. */
        run_spec_merge(&unnamed, &expansion->request->options);
        cell.name.config = chosen[CONFIGS]->name;
        cell.name.variant = cell_variant(&unnamed, scratch);
    }
    return add_cell(expansion, &cell, repeat, error);
}

static gboolean expand_grid(Expansion *expansion, const Yaml *grid, GError **error) {
    int repeat = 1;
    RunSpec shared = {.arena = expansion->matrix->arena};
    if (!yaml_int(inherited(expansion, grid, "repeat"), 1, MATRIX_MOST_RUNS, &repeat, error) ||
        !read_options(expansion->top, &shared, error) || !read_options(grid, &shared, error))
        return FALSE;
    repeat = expansion->request->repeat ?: repeat;
    const GArray *axes[AXES];
    double cells = 1;
    for (int axis = 0; axis < AXES; axis++) {
        axes[axis] = read_axis(expansion, grid, axis, error);
        if (!axes[axis])
            return FALSE;
        cells *= axes[axis]->len;
    }
    if (expansion->runs + cells * repeat > MATRIX_MOST_RUNS) {
        error_set(error, ERROR_INPUT, "the matrix has over %d runs", MATRIX_MOST_RUNS);
        return error_hint(error, "split it into several, and merge them with 'pglab report'");
    }
    expansion->runs += (int)cells * repeat;
    for (guint i = 0; i < cells; i++) {
        const Choice *chosen[AXES];
        for (guint axis = AXES, rest = i; axis-- > 0;) {
            const GArray *choices = axes[axis];
            chosen[axis] = &g_array_index(choices, Choice, rest % choices->len);
            rest /= choices->len;
        }
        if (!expand_cell(expansion, &shared, chosen, repeat, error))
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

Matrix *matrix_expand(const MatrixRequest *request, GError **error) {
    const char *title = "pglab matrix";
    int seed = 1;
    g_autoptr(Yaml) top = NULL;
    if (request->file &&
        (!(top = yaml_load_named("matrix", "lab/matrix/matrices", request->file, error)) ||
         !check_keys(top,
                     STRV("title", "scenarios", "stacks", "configs", "repeat", "seed", "grids"),
                     error) ||
         !yaml_text(yaml_get(top, "title"), &title, error) ||
         !yaml_int(yaml_get(top, "seed"), 1, CELL_MOST_SEED, &seed, error)))
        return NULL;
    g_autoptr(Matrix) matrix = matrix_new(title);
    Expansion expansion = {request, top, matrix, .first_seed = request->seed ?: seed};
    return expand_grids(&expansion, error) ? g_steal_pointer(&matrix) : NULL;
}

gboolean matrix_shard(Matrix *matrix, const char *shard, GError **error) {
    g_auto(GStrv) parts = g_strsplit(shard, "/", 2);
    guint64 which = 0;
    guint64 count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, MATRIX_MOST_RUNS, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, count, &which, NULL)) {
        error_set(error, ERROR_INPUT, "--shard takes K/N, not '%.40s'", shard);
        return error_hint(error, "K counts from 1 to N, or from 0 to N-1, as in --shard 2/4");
    }
    guint64 run = 0;
    MATRIX_EACH(Cell, cell, matrix->cells) {
        cell->all_seeds = cell->seeds;
        cell->seeds = arena_array(matrix->arena, sizeof(gint64));
        ARRAY_EACH(const gint64, seed, cell->all_seeds) {
            if (++run % count == which % count)
                g_array_append_val(cell->seeds, *seed);
        }
    }
    matrix->shard = arena_text(matrix->arena, shard);
    return TRUE;
}
