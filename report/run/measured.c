/* A run's figures in words: the three answers, and the rest. */
#include <math.h>

#include "common/text.h"
#include "report/run/facts.h"
#include "report/run/loads.h"

enum { MOST_TOLD = 4, LONGEST_ERROR = 120 };

/* Each appends its text, or nothing, and gives its tone. */
typedef struct {
    const char *label;
    Tone (*say)(GString *text, const Verdict *verdict);
} MeasuredTopic;

static void add_count(GString *text, gint64 count, const char *one, const char *many) {
    g_autofree char *words = text_count(count, one, many);
    g_string_append(text, words);
}

static void add_part(GString *text, gint64 count, const char *one, const char *many) {
    if (count <= 0)
        return;
    g_string_append(text, text->len ? ", " : "");
    add_count(text, count, one, many);
}

/* Begins the line of a list's item; or, past the first few, ends the list and gives FALSE. */
static gboolean next_line(GString *text, guint index, guint count) {
    if (index == MOST_TOLD)
        g_string_append_printf(text, "\nand %u more", count - index);
    else if (text->len && index < MOST_TOLD)
        g_string_append_c(text, '\n');
    return index < MOST_TOLD;
}

static Tone say_loss(GString *text, const Verdict *verdict) {
    if (isnan(verdict->loss_window_s)) {
        g_string_append(text, "unknown");
        return TONE_WARN;
    }
    if (!verdict->lost_clean_acks) {
        g_string_append(text, "nothing, of ");
        add_count(text, verdict_acks(verdict), "acknowledged write", "acknowledged writes");
        return facts_tone(verdict->invariants[INVARIANT_DURABILITY].ruling) == TONE_GOOD
                   ? TONE_GOOD
                   : TONE_WARN;
    }
    g_string_append_printf(text, "%.1f s of acknowledged writes: ", verdict->loss_window_s);
    add_count(text, verdict->lost_clean_acks, "of", "of");
    g_string_append_c(text, ' ');
    add_count(text, verdict_acks(verdict), "", "");
    return TONE_BAD;
}

static Tone say_two_primaries(GString *text, const Verdict *verdict) {
    gboolean outside = site_is_outside(verdict->site);
    if (isnan(verdict->two_primaries_s)) {
        g_string_append(text, outside ? "unknown: not every instance could be seen" : "");
        return TONE_MUTED;
    }
    Ruling ruling = verdict->invariants[INVARIANT_SINGLE_ACKER].ruling;
    if (verdict->two_primaries_s == 0) {
        g_string_append(text, ruling == RULING_VIOLATED ? "not at once, but the old one came back"
                              : ruling == RULING_HOLDS && !outside ? "never"
                                                                   : "none seen");
        return facts_tone(ruling);
    }
    g_string_append_printf(text, "%.1f s", verdict->two_primaries_s);
    if (verdict->two_primaries->len)
        g_string_append_printf(text, ", from %+.1f s",
                               g_array_index(verdict->two_primaries, Period, 0).start_s);
    if (verdict->dual_ack_s > 0)
        g_string_append_printf(text, "; both acknowledged writes for %.1f s", verdict->dual_ack_s);
    else if (ruling != RULING_VIOLATED)
        g_string_append(text, outside ? "; only one acknowledged ours"
                                      : "; only one acknowledged writes");
    return ruling == RULING_VIOLATED ? TONE_BAD : TONE_WARN;
}

static void add_outage(GString *text, const Outage *outage) {
    static const char *const whose[] = {[ON_ALL_CONNECTIONS] = "",
                                        [ON_OPEN_CONNECTIONS] = " on open connections",
                                        [ON_NEW_CONNECTIONS] = " on new connections"};
    static const char *const endings[] = {
        [ENDED_BY_NONE] = "",
        [ENDED_BY_FAILOVER] = "until the failover",
        [ENDED_BY_ITSELF] = "until the same primary came back",
        [ENDED_BY_HEAL] = "until after the heal",
        [ENDED_BY_NEVER] = "to the end of the run",
    };
    gboolean bound = outage_is_lower_bound(outage);
    g_string_append_printf(text, "%.1f s%s%s, from %+.1f s %s", outage->seconds,
                           bound ? " or more" : "", whose[outage->connections], outage->start_s,
                           endings[outage->ended_by]);
    if (!isnan(outage->failed_percent))
        g_string_append_printf(text, "; %.0f%% of writes failed", outage->failed_percent);
    /* While a failover is under way, the errors are the expected ones. */
    if (outage->error && outage->ended_by != ENDED_BY_FAILOVER) {
        g_autofree char *error = facts_clip(outage->error, LONGEST_ERROR);
        g_string_append_printf(text, ": %s", error);
    }
}

static Tone say_downtime(GString *text, const Verdict *verdict) {
    const Outage *longest = &verdict->downtime;
    if (isnan(longest->seconds)) {
        g_string_append(text, "unknown");
        return TONE_WARN;
    }
    if (longest->ended_by == ENDED_BY_NONE) {
        g_string_append(text, "never for over 1 s");
        return verdict->doubts->len ? TONE_PLAIN : TONE_GOOD;
    }
    add_outage(text, longest);
    guint told = 1;
    ARRAY_EACH(const Outage, outage, verdict->outages) {
        if (outage->start_s == longest->start_s && outage->connections == longest->connections)
            continue;
        if (next_line(text, told++, verdict->outages->len))
            add_outage(g_string_append(text, "also "), outage);
    }
    return longest->ended_by == ENDED_BY_NEVER  ? TONE_BAD
           : longest->ended_by == ENDED_BY_HEAL ? TONE_WARN
                                                : TONE_PLAIN;
}

static Tone say_faults(GString *text, const Verdict *verdict) {
    for (guint i = 0; i < verdict->faults->len && next_line(text, i, verdict->faults->len); i++) {
        const FaultSummary *fault = &g_array_index(verdict->faults, FaultSummary, i);
        g_string_append(text, fault->text);
        if (fault->start_s != 0)
            g_string_append_printf(text, ", at %+.1f s", fault->start_s);
        if (isnan(fault->seconds))
            g_string_append(text, ", never healed");
        else if (fault->seconds > 0)
            g_string_append_printf(text, ", for %.1f s", fault->seconds);
    }
    return TONE_PLAIN;
}

static Tone say_resets(GString *text, const Verdict *verdict) {
    for (guint i = 0; i < verdict->resets->len && next_line(text, i, verdict->resets->len); i++) {
        const Reset *reset = &g_array_index(verdict->resets, Reset, i);
        g_string_append_printf(text, "reset %s at %+.1f s", reset->node, reset->at_s);
    }
    return TONE_PLAIN;
}

static void add_fate(GString *text, const Verdict *verdict, Fate fate, const char *gone) {
    if (verdict->final_rows < 0 || !(fate.kept + fate.erased))
        return;
    add_count(g_string_append(text, " ("), fate.kept, "kept", "kept");
    add_count(g_string_append(text, ", "), fate.erased, gone, gone);
    g_string_append_c(text, ')');
}

static Tone say_writes(GString *text, const Verdict *verdict) {
    add_count(text, verdict_acks(verdict), "acknowledged", "acknowledged");
    add_part(text, verdict->writes.ok_warning, "with a warning", "with a warning");
    add_fate(text, verdict, verdict->cancelled_sync, "erased");
    add_part(text, verdict->writes.info, "unknown", "unknown");
    add_fate(text, verdict, verdict->indeterminate, "absent");
    add_part(text, verdict->writes.fail, "refused", "refused");
    return TONE_PLAIN;
}

static Tone say_errors(GString *text, const Verdict *verdict) {
    for (guint i = 0; i < MIN(verdict->errors->len, MOST_TOLD - 1); i++) {
        const ErrorCount *error = &g_array_index(verdict->errors, ErrorCount, i);
        g_autofree char *message = facts_clip(error->message, LONGEST_ERROR);
        add_count(g_string_append(text, i ? "\n" : ""), error->count, "×", "×");
        g_string_append_printf(text, " %s", message);
        if (error->sqlstate)
            g_string_append_printf(text, " (%s)", error->sqlstate);
    }
    return TONE_PLAIN;
}

static Tone say_failovers(GString *text, const Verdict *verdict) {
    guint count = verdict->failovers->len, silent = verdict->silent_promotions->len;
    if (!count && !silent && verdict->reigns->len &&
        (!isnan(verdict->two_primaries_s) || site_is_outside(verdict->site)))
        g_string_append(text, "none");
    for (guint i = 0; i < count && next_line(text, i, count); i++) {
        const Failover *failover = &g_array_index(verdict->failovers, Failover, i);
        g_string_append_printf(text, "%s → %s", failover->from.server, failover->to.server);
        if (failover->at_s - failover->promoted_s > 2)
            g_string_append_printf(text, ", promoted at %+.1f s; its first write came",
                                   failover->promoted_s);
        g_string_append_printf(text, " at %+.1f s", failover->at_s);
        if (failover->old_primary_serving_s > 0)
            g_string_append_printf(text, "; the old primary answered for %.1f s more",
                                   failover->old_primary_serving_s);
        if (failover->needless)
            g_string_append(text, "; needless: the old one ran, and reached most instances");
    }
    for (guint i = 0; i < silent && next_line(text, i, silent); i++) {
        const SilentPromotion *promotion =
            &g_array_index(verdict->silent_promotions, SilentPromotion, i);
        g_string_append_printf(text, "%s was promoted at %+.1f s, and acknowledged no write",
                               promotion->node, promotion->promoted_s);
    }
    return TONE_PLAIN;
}

static void add_staleness(GString *text, const Staleness *staleness, const char *where) {
    if (!staleness->stale)
        return;
    add_count(g_string_append_c(text, '\n'), staleness->stale, "was stale", "were stale");
    g_string_append_printf(text, " on %s, by up to %.1f s", where, MAX(staleness->worst_s, 0.1));
}

static Tone say_reads(GString *text, const Verdict *verdict) {
    add_part(text, verdict->reads, "answered", "answered");
    add_part(text, verdict->reads_of_erased_writes, "saw writes that were later erased",
             "saw writes that were later erased");
    add_part(text, verdict->reads_going_backwards, "went backwards", "went backwards");
    add_part(text, verdict->reads_with_holes, "had a hole", "had holes");
    add_staleness(text, &verdict->stale_on_primary, "a primary");
    add_staleness(text, &verdict->stale_on_standby, "standbys");
    return TONE_PLAIN;
}

static Tone say_unreplicated(GString *text, const Verdict *verdict) {
    add_part(text, verdict->unreplicated_acks,
             "write was acknowledged while no synchronous standby could have had it",
             "writes were acknowledged while no synchronous standby could have had them");
    return TONE_WARN;
}

static Tone say_claims(GString *text, const Verdict *verdict) {
    guint count = verdict->denied_claims->len;
    for (guint i = 0; i < count && next_line(text, i, count); i++) {
        const DeniedClaim *claim = &g_array_index(verdict->denied_claims, DeniedClaim, i);
        g_string_append_printf(text, "the stack called %s %s for %.1f s from %+.1f s; it was %s",
                               claim->node, claim->claimed, claim->seconds, claim->start_s,
                               claim->sql);
    }
    return TONE_PLAIN;
}

static Tone say_regressions(GString *text, const Verdict *verdict) {
    if (verdict->timeline_regressions->len) {
        const TimelineRegression *first =
            &g_array_index(verdict->timeline_regressions, TimelineRegression, 0);
        g_string_append_printf(
            text, "went back from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT " on %s at %+.1f s",
            first->from, first->to, first->node, first->at_s);
    }
    return TONE_WARN;
}

static Tone say_differences(GString *text, const Verdict *verdict) {
    guint count = verdict->differences ? verdict->differences->len : 0;
    for (guint i = 0; i < count && next_line(text, i, count); i++) {
        const Difference *difference = &g_array_index(verdict->differences, Difference, i);
        g_string_append_printf(text, "%s: yours %s; the lab's %s", difference->key,
                               difference->yours ?: "is set", difference->lab ?: "is not");
    }
    return TONE_PLAIN;
}

static Tone say_skipped(GString *text, const Verdict *verdict) {
    add_part(text, verdict->skipped.noise, "line of noise", "lines of noise");
    add_part(text, verdict->skipped.torn, "torn last line", "torn last lines");
    add_part(text, verdict->skipped.damaged, "damaged record", "damaged records");
    return TONE_MUTED;
}

static void fact_clear(gpointer fact) {
    g_free(((Fact *)fact)->text);
}

static GArray *tell(const MeasuredTopic *topics, const Verdict *verdict) {
    GArray *facts = g_array_new(FALSE, FALSE, sizeof(Fact));
    g_array_set_clear_func(facts, fact_clear);
    for (const MeasuredTopic *topic = topics; topic->label; topic++) {
        g_autoptr(GString) text = g_string_new(NULL);
        Tone tone = topic->say(text, verdict);
        if (text->len)
            ARRAY_ADD(Fact, facts, topic->label, g_strdup(text->str), tone);
    }
    return facts;
}

GArray *facts_answers(const Verdict *verdict) {
    static const MeasuredTopic topics[] = {
        {"Lost", say_loss}, {"Two primaries", say_two_primaries}, {"Down", say_downtime}, {0}};
    return tell(verdict->records ? topics : (const MeasuredTopic[]){{0}}, verdict);
}

GArray *facts_measured(const Verdict *verdict) {
    static const MeasuredTopic topics[] = {
        {"Fault", say_faults},         {"Watchdog", say_resets},
        {"Failover", say_failovers},   {"Writes", say_writes},
        {"Errors", say_errors},        {"Reads", say_reads},
        {"Load", say_loads},           {"Changes", say_changes},
        {"At risk", say_unreplicated}, {"Claims", say_claims},
        {"Timeline", say_regressions}, {"Differs", say_differences},
        {"Skipped", say_skipped},      {0},
    };
    return tell(topics, verdict);
}
