#include "stacks/operator/formula.h"

#include <math.h>

#include "common/error.h"
#include "common/text.h"

#define EACH ".*."
#define MOST 1e6

static double number_or(const json_t *value, double otherwise) {
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

/* What is absent is NAN, which sums and products pass on. */
static double field(const json_t *object, const char *path) {
    g_auto(GStrv) halves = g_strsplit(path, EACH, 2);
    const json_t *found = json_at(object, halves[0]);
    if (!halves[1])
        return number_or(found, NAN);
    double sum = json_is_array(found) ? 0 : NAN;
    for (size_t i = 0; i < json_array_size(found); i++)
        sum += number_or(json_at(json_array_get(found, i), halves[1]), 1);
    return sum;
}

static gboolean read_term(const char *word, const json_t *object, const json_t *names,
                          double *value) {
    char *end = NULL;
    if (g_ascii_isdigit(*word)) {
        *value = g_ascii_strtod(word, &end);
        return !*end;
    }
    *value = strchr(word, '.') ? field(object, word) : number_or(json_object_get(names, word), NAN);
    return strchr(word, '.') || json_object_get(names, word);
}

static gboolean evaluate_one(const Yaml *formula, const json_t *object, const json_t *names,
                             double *value, GError **error) {
    if (!yaml_expect(formula, YAML_SCALAR, error))
        return FALSE;
    g_auto(GStrv) words = g_regex_split_simple("\\s+", formula->text, G_REGEX_RAW, 0);
    double sum = 0, product = 1, term = 0;
    *value = NAN;
    for (char **word = words;; word += 2) {
        if (!*word || !read_term(*word, object, names, &term))
            return yaml_error(formula, error,
                              "expected a number, a field such as spec.x, or an earlier name, "
                              "not '%.40s'",
                              *word ?: "");
        const char *sign = word[1] ?: "or";
        if (!g_strv_contains(STRV("*", "+", "or"), sign))
            return yaml_error(formula, error, "expected *, + or 'or', not '%.40s'", sign);
        product *= term;
        if (*sign != '*') {
            sum += product;
            product = 1;
        }
        if (*sign == 'o') {
            *value = isnan(*value) ? sum : *value;
            sum = 0;
        }
        if (!word[1])
            return TRUE;
    }
}

static gboolean evaluate(const Yaml *formula, const json_t *object, const json_t *names,
                         double *value, GError **error) {
    if (formula->kind != YAML_LIST || !formula->count)
        return evaluate_one(formula, object, names, value, error);
    *value = 0;
    for (guint i = 0; i < formula->count; i++) {
        double one = 0;
        if (!evaluate_one(formula->items[i], object, names, &one, error))
            return FALSE;
        *value = isnan(one) || one > *value ? one : *value;
    }
    return TRUE;
}

gboolean formula_check(const Yaml *formula, const json_t *names, GError **error) {
    double unused = 0;
    return evaluate(formula, NULL, names, &unused, error);
}

gboolean formula_value(const Yaml *formula, const json_t *object, const json_t *names,
                       double *value, GError **error) {
    return evaluate(formula, object, names, value, error) &&
           ((*value >= 0 && *value <= MOST) ||
            yaml_error(formula, error, "the cluster's fields give no number from 0 to %.0f", MOST));
}

gboolean formula_check_timers(const Yaml *timers, GError **error) {
    g_autoptr(json_t) names = json_pack("{si}", "node_grace", 0);
    for (guint i = 0; i < timers->count; i++) {
        if (!formula_check(timers->items[i], names, error))
            return FALSE;
        json_object_set_new(names, timers->keys[i]->text, json_integer(0));
    }
    return yaml_require(timers, "horizon", error) && yaml_require(timers, "recovery", error);
}

static Micros timer(const json_t *names, const char *name, Micros otherwise) {
    const json_t *seconds = json_object_get(names, name);
    return seconds ? (Micros)(json_number_value(seconds) * SECONDS(1)) : otherwise;
}

gboolean formula_timers(const Yaml *formulas, const json_t *object, Micros node_grace,
                        Timers *timers, GError **error) {
    g_autoptr(json_t) names = json_pack("{sf}", "node_grace", IN_SECONDS(node_grace));
    for (guint i = 0; i < formulas->count; i++) {
        double seconds = 0;
        if (!formula_value(formulas->items[i], object, names, &seconds, error))
            return FALSE;
        json_object_set_new(names, formulas->keys[i]->text, json_real(seconds));
    }
    Micros horizon = timer(names, "horizon", 0);
    *timers = (Timers){.horizon = horizon,
                       .notice = timer(names, "notice", 0),
                       .loop = timer(names, "loop", 0),
                       .settle = timer(names, "settle", horizon),
                       .recovery = timer(names, "recovery", 0)};
    return TRUE;
}
