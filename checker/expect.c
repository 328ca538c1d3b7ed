#include "checker/expect.h"

#include <math.h>

#include "checker/no_failover.h"
#include "checker/verdict.h"

const char *const expected_ruling_names[] = {"holds", "violated", "any", NULL};

static const Field expect_fields[] = {
    FIELD(Expectations, failover, "failover", MAYBE, .optional = TRUE),
    FIELD(Expectations, ended_by, "ended_by", FLAGS, .names = ended_by_names, .optional = TRUE),
    FIELD(Expectations, caveats, "caveats", FLAGS, .names = caveat_names, .optional = TRUE),
    {0},
};

static const Field bounds_fields[] = {
    FIELD(FigureBounds, at_least, "at_least", NUMBER, .optional = TRUE),
    FIELD(FigureBounds, at_most, "at_most", NUMBER, .optional = TRUE),
    {0},
};

json_t *expect_to_json(const Expectations *expect) {
    json_t *object = json_object();
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        json_put(object, invariant_names[id],
                 json_string(expected_ruling_names[expect->invariants[id]]));
    g_autoptr(json_t) figures = json_object();
    ARRAY_EACH(const FigureBounds, bounds, expect->figures) {
        json_object_set_new(figures, bounds->path,
                            fields_write(bounds_fields, bounds, json_object()));
    }
    if (json_object_size(figures))
        json_object_set(object, "figures", figures);
    return fields_write(expect_fields, expect, object);
}

Expectations expect_from_json(const json_t *object, Arena *arena) {
    Expectations expect = {.figures = arena_array(arena, sizeof(FigureBounds))};
    fields_read(expect_fields, &expect, object, arena);
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        expect.invariants[id] =
            MAX(fields_choice(expected_ruling_names, json_text_at(object, invariant_names[id])),
                EXPECT_HOLDS);
    const char *path = NULL;
    json_t *given = NULL;
    json_object_foreach (json_at(object, "figures"), path, given) {
        FigureBounds bounds = {.path = path};
        fields_read(bounds_fields, &bounds, given, arena);
        g_array_append_val(expect.figures, bounds);
    }
    return expect;
}

typedef struct {
    Verdict *verdict;
    gboolean open; /* something that was expected is neither shown nor refuted */
} ExpectCheck;

G_GNUC_PRINTF(3, 4)
static void mismatch(ExpectCheck *comparison, gboolean proven, const char *format, ...) {
    comparison->open |= !proven;
    if (!proven)
        return;
    va_list args;
    va_start(args, format);
    g_ptr_array_add(comparison->verdict->mismatches,
                    arena_take(comparison->verdict->arena, g_strdup_vprintf(format, args), g_free));
    va_end(args);
}

static void compare_invariant(ExpectCheck *comparison, InvariantId id, ExpectedRuling wanted) {
    const char *name = invariant_names[id];
    Ruling found = comparison->verdict->invariants[id].ruling;
    if (wanted == EXPECT_ANY)
        return;
    if (found == RULING_INCONCLUSIVE)
        comparison->open = TRUE;
    else if (found == RULING_VIOLATED && wanted == EXPECT_HOLDS)
        mismatch(comparison, TRUE, "%s is violated; expected it to hold", name);
    else if (found != RULING_VIOLATED && wanted == EXPECT_VIOLATED)
        mismatch(comparison, TRUE, "%s %s; expected it to be violated", name,
                 found == RULING_HOLDS  ? "holds"
                 : found == RULING_NONE ? "was not judged"
                                        : "does not apply");
}

/* Figures from incomplete evidence prove no surprise. */
static void compare_figures(ExpectCheck *comparison, const GArray *figures, gboolean sound) {
    g_autoptr(json_t) report = figures->len ? verdict_to_json(comparison->verdict) : NULL;
    ARRAY_EACH(const FigureBounds, bounds, figures) {
        const json_t *found = json_at(report, bounds->path);
        double value =
            json_is_array(found) ? (double)json_array_size(found) : json_number_value(found);
        if (!json_is_number(found) && !json_is_array(found))
            mismatch(comparison, sound, "the report has no figure %s", bounds->path);
        else if (value < bounds->at_least)
            mismatch(comparison, sound, "%s is %g; expected at least %g", bounds->path, value,
                     bounds->at_least);
        else if (value > bounds->at_most)
            mismatch(comparison, sound, "%s is %g; expected at most %g", bounds->path, value,
                     bounds->at_most);
    }
}

static void compare_course(ExpectCheck *comparison, const Evidence *run, const Expectations *expect,
                           gboolean sound) {
    Verdict *verdict = comparison->verdict;
    if (expect->failover == MAYBE_NO &&
        (verdict->failovers->len || verdict->silent_promotions->len))
        mismatch(comparison, !verdict_doubt(verdict, DOUBT_STALL),
                 "a failover came; expected none");
    if (expect->failover == MAYBE_YES && !verdict_failed_over(verdict) && !run->info->any_node_acks)
        mismatch(comparison, sound && no_failover_is_proven(run),
                 "no failover came%s; expected one",
                 verdict->failovers->len ? " while the fault lasted" : "");
    if (expect->ended_by && !(expect->ended_by & 1U << verdict->downtime.ended_by))
        mismatch(comparison, sound, "downtime.ended_by is %s; expected %s",
                 ended_by_names[verdict->downtime.ended_by],
                 ended_by_names[g_bit_nth_lsf(expect->ended_by, -1)]);
    for (CaveatCode code = 0; code < CAVEAT_COUNT; code++)
        if (expect->caveats & 1U << code && !verdict_caveat(verdict, code))
            mismatch(comparison, sound, "there is no caveat %s; expected it", caveat_names[code]);
}

void expect_judge(const Evidence *run, Verdict *verdict) {
    verdict->status = verdict_check_status(verdict);
    if (!run->info->expect)
        return;
    Expectations expect = expect_from_json(run->info->expect, run->arena);
    ExpectCheck comparison = {verdict, verdict->ruling == RULING_INCONCLUSIVE ||
                                           verdict_doubt(verdict, DOUBT_CUT_SHORT)};
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        compare_invariant(&comparison, id, expect.invariants[id]);
    gboolean sound = !verdict->doubts->len;
    compare_course(&comparison, run, &expect, sound);
    compare_figures(&comparison, expect.figures, sound);
    ARRAY_EACH(const Event, event, run->events->list) {
        if (event->kind == EVENT_SUITE && !event->suite.passed)
            mismatch(&comparison, TRUE, "the suite failed: %s", event->suite.summary ?: "");
        if (event->kind == EVENT_OPERATION && event->fault.mismatch)
            mismatch(&comparison, TRUE, "%s", event->fault.mismatch);
    }
    verdict->status = verdict->mismatches->len ? STATUS_FAILED
                      : comparison.open        ? STATUS_INCONCLUSIVE
                                               : STATUS_OK;
    verdict->expected = MAYBE(verdict->status == STATUS_OK);
}
