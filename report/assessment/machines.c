/* An assessment for programs: JSON, and JUnit XML with a test for each case. */
#include <math.h>

#include "report/assessment/words.h"
#include "report/junit.h"

enum { ASSESSMENT_FORMAT = 1 };

static const char *const result_names[] = {"inconclusive", "passed", "failed", "cannot_run", NULL};

static const char *const harm_names[HARM_COUNT] = {
    [HARM_LOSS] = "lost_writes",        [HARM_DOWN_THROUGHOUT] = "down_throughout",
    [HARM_NO_RECOVERY] = "no_recovery", [HARM_TWO_PRIMARIES] = "two_primaries",
    [HARM_SPLIT_BRAIN] = "split_brain", [HARM_NEEDLESS_FAILOVER] = "needless_failover",
    [HARM_OTHER] = "other_violation",
};

static const Field limit_fields[] = {
    FIELD(CaseLimits, loss_s, "max_loss_s", NUMBER),
    FIELD(CaseLimits, downtime_s, "max_downtime_s", NUMBER),
    {0},
};

static const Field case_fields[] = {
    FIELD(AssessedCase, name, "name", TEXT),
    FIELD(AssessedCase, title, "title", TEXT),
    FIELD(AssessedCase, result, "result", CHOICE, .names = result_names),
    FIELD(AssessedCase, why, "why", TEXT, .optional = TRUE),
    FIELD(AssessedCase, limits, "limits", STRUCT, .fields = limit_fields),
    {0},
};

static const Field tried_fields[] = {
    FIELD(TriedChange, recommended, "recommended", BOOL),
    FIELD(TriedChange, why_not, "why_not", TEXT, .optional = TRUE),
    {0},
};

static const Field head_fields[] = {
    FIELD(Assessment, cluster, "cluster", TEXT),
    FIELD(Assessment, baseline, "baseline", TEXT, .optional = TRUE),
    FIELD(Assessment, limits, "limits", STRUCT, .fields = limit_fields),
    FIELD(Assessment, wall_s, "timing.wall_s", NUMBER),
    {0},
};

/* What is unknown is null, and never 0. */
static json_t *write_figure(const CaseFigure *figure) {
    Spread spread = figure->spread.n ? figure->spread : (Spread){NAN, NAN, NAN, 0};
    json_t *object = fields_write(spread_fields, &spread, json_object());
    json_put(object, "worst_run", json_text(figure->worst ? figure->worst->page : NULL));
    return object;
}

static json_t *write_rate(Rate rate) {
    json_t *object = json_object();
    json_put(object, "runs", json_integer(rate.runs));
    json_put(object, "of", json_integer(rate.of));
    if (rate.of && !rate.runs)
        json_put(object, "rules_out_percent", json_integer((json_int_t)rate_ruled_out(rate.of)));
    return object;
}

static json_t *write_runs(const CaseRuns *runs, json_t *object) {
    json_put(object, "runs", json_integer(runs->downtime_s.spread.n));
    json_put(object, "missing", json_integer(runs->missing));
    json_put(object, "loss_window_s", write_figure(&runs->loss_s));
    json_put(object, "lost_writes", write_figure(&runs->lost_writes));
    json_put(object, "downtime_s", write_figure(&runs->downtime_s));
    json_put(object, "two_primaries_s", write_figure(&runs->two_primaries_s));
    json_put(object, "commit_latency_ms", write_figure(&runs->commit_ms));
    json_put(object, "ended_by",
             runs->cell ? json_counts(ended_by_names, runs->cell->tally.ended_by) : json_object());
    json_t *rates = json_object();
    for (Harm harm = 0; harm < HARM_COUNT; harm++)
        json_put(rates, harm_names[harm], write_rate(runs->harms[harm]));
    json_put(object, "rates", rates);
    return object;
}

static json_t *write_case(const AssessedCase *assessed) {
    json_t *object =
        write_runs(&assessed->given, fields_write(case_fields, assessed, json_object()));
    if (assessed->in_real_time.cell)
        json_put(object, "in_real_time", write_runs(&assessed->in_real_time, json_object()));
    if (assessed->baseline.cell)
        json_put(object, "baseline", write_runs(&assessed->baseline, json_object()));
    return object;
}

static json_t *write_tried(const Assessment *assessment, const TriedChange *tried, json_t *object) {
    json_t *cases = json_array();
    for (guint i = 0; i < assessment->cases->len; i++) {
        if (!tried->after[i].cell)
            continue;
        json_t *one = json_object();
        json_put(one, "name", json_text(assessment_case(assessment, i)->name));
        json_array_append_new(cases, write_runs(&tried->after[i], one));
    }
    json_put(object, "cases", cases);
    return object;
}

char *assessment_json(const Assessment *assessment) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) document = json_object();
    const MatrixRun *sample = assessment_sample_run(assessment);
    json_put(document, "format", json_integer(ASSESSMENT_FORMAT));
    json_put(document, "pglab", json_string(PGLAB_VERSION));
    json_put(document, "exit", json_integer(assessment->status));
    json_put(document, "summary", json_text(words_of_result(assessment, arena).text));
    json_put(document, "runs", json_integer(assessment->matrix->runs->len));
    fields_write(head_fields, assessment, document);
    json_t *cases = json_array(), *changes = json_array(), *differences = json_array();
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        json_array_append_new(cases, write_case(assessed));
    }
    ARRAY_EACH(const TriedChange, tried, assessment->changes) {
        json_t *one = fields_write(setting_change_fields, &tried->change, json_object());
        json_array_append_new(
            changes, write_tried(assessment, tried, fields_write(tried_fields, tried, one)));
    }
    ARRAY_EACH(const Difference, difference, sample ? sample->verdict->differences : NULL) {
        json_array_append_new(differences,
                              fields_write(difference_fields, difference, json_object()));
    }
    json_put(document, "cases", cases);
    json_put(document, "changes", changes);
    if (assessment->together.after) {
        json_t *together = json_object();
        json_object_set(together, "set", assessment->together.change.set);
        json_put(document, "recommended", write_tried(assessment, &assessment->together, together));
    }
    json_put(document, "differences", differences);
    if (sample && sample->versions)
        json_object_set(document, "versions", sample->versions);
    return json_pretty(document);
}

char *assessment_junit(const Assessment *assessment) {
    static const JunitOutcome outcomes[] = {[CASE_INCONCLUSIVE] = JUNIT_ERROR,
                                            [CASE_PASSED] = JUNIT_PASSED,
                                            [CASE_FAILED] = JUNIT_FAILED,
                                            [CASE_CANNOT_RUN] = JUNIT_SKIPPED};
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Junit) junit = junit_new(assessment->matrix->title);
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        g_autoptr(GString) detail = g_string_new(assessed->title);
        for (Aspect aspect = 0; assessed->given.cell && aspect <= ASPECT_SPLIT_BRAIN; aspect++)
            g_string_append_printf(detail, "\n%s: %s", aspect_headings[aspect],
                                   words_of_aspect(&assessed->given, aspect, arena).text);
        junit_add(junit, &(JunitCase){.suite = assessment->cluster,
                                      .name = assessed->name,
                                      .outcome = outcomes[assessed->result],
                                      .message = assessed->why,
                                      .detail = detail->str});
    }
    return junit_render(junit);
}
