#include "checker/run.h"

#include "checker/ledger/judge.h"

/* The keys that a reader looks for come first. */
static json_t *new_report(const Evidence *run) {
    json_t *report =
        json_pack("{si sn sn s[] s[] s{sn sn sn sn sn} sn}", "format", 1, "verdict", "summary",
                  "violations", "reasons", "invariants", "durability", "single_acker",
                  "unexpected_row", "recovery", "convergence", "advice");
    static const char *const copied[] = {"scenario", "stack", "site", "cluster", "seed"};
    const RawEvent *start = events_last(&run->events, "scenario_start");
    const json_t *source = run->meta || !start ? run->meta : start->fields;
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(report, copied[i], json_at(source, copied[i]));
    json_put(report, "evidence", json_object());
    return report;
}

static json_t *list_faults(const Judge *judge) {
    json_t *faults = json_array();
    ARRAY_EACH(const Fault, fault, judge->run->faults) {
        list_add(faults,
                 json_pack("{sI so so so so}", "number", (json_int_t)json_array_size(faults) + 1,
                           "kind", json_text(fault->kind), "text", json_text(fault->text),
                           "start_s", judge_offset(judge, fault->applied), "seconds",
                           fault->healed == TIME_NEVER
                               ? json_null()
                               : json_seconds(fault->healed - fault->applied)));
    }
    return faults;
}

static void decide(Judge *judge) {
    json_t *report = judge->report;
    g_autoptr(json_t) violations = json_array();
    gboolean open = FALSE;
    const char *invariant;
    json_t *outcome;
    json_object_foreach (json_at(report, "invariants"), invariant, outcome) {
        if (strcmp(json_string_value(outcome), "violated") == 0)
            json_array_append_new(violations, json_string(invariant));
        open |= strcmp(json_string_value(outcome), "inconclusive") == 0;
    }
    json_object_set(report, "violations", violations);
    if (open && !json_array_size(json_at(report, "reasons")))
        judge_reason(judge, "the evidence is incomplete");
    const char *verdict = json_array_size(violations)                   ? "violated"
                          : json_array_size(json_at(report, "reasons")) ? "inconclusive"
                                                                        : "holds";
    json_put(report, "verdict", json_string(verdict));
}

json_t *checker_judge_run(const char *run_dir, GError **error) {
    g_autoptr(Evidence) run = evidence_load(run_dir, error);
    if (!run)
        return NULL;
    g_autoptr(json_t) report = new_report(run);
    Judge judge = {.run = run, .report = report};
    judge_completeness(&judge);
    judge_rows(&judge);
    judge_ackers(&judge);
    judge_recovery(&judge);
    judge_convergence(&judge);
    if (!judge_isolation(&judge, error))
        return NULL;
    json_put(report, "faults", list_faults(&judge));
    measure_availability(&judge);
    measure_failovers(&judge);
    measure_reads(&judge);
    measure_roles(&judge);
    measure_unreplicated_acks(&judge);
    decide(&judge);
    judge_summarize(&judge);
    return g_steal_pointer(&report);
}

ExitStatus checker_status(const json_t *report) {
    const char *verdict = json_text_at(report, "verdict");
    if (g_strcmp0(verdict, "holds") == 0)
        return STATUS_OK;
    return g_strcmp0(verdict, "violated") == 0 ? STATUS_FAILED : STATUS_INCONCLUSIVE;
}
