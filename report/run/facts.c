#include "report/run/facts.h"

#include "common/text.h"

const char *facts_text(const json_t *root, const char *path) {
    const char *text = json_text_at(root, path);
    return text ? text : "";
}

char *facts_clip(const char *text, glong most) {
    g_autofree char *safe = text_printable(text);
    if (g_utf8_strlen(safe, -1) <= most)
        return g_steal_pointer(&safe);
    *g_utf8_offset_to_pointer(safe, MAX(most - 1, 0)) = 0;
    return g_strconcat(safe, "…", NULL);
}

Tone facts_tone(Ruling ruling) {
    static const Tone tones[] = {[RULING_NONE] = TONE_MUTED,
                                 [RULING_HOLDS] = TONE_GOOD,
                                 [RULING_VIOLATED] = TONE_BAD,
                                 [RULING_INCONCLUSIVE] = TONE_WARN,
                                 [RULING_NOT_APPLICABLE] = TONE_MUTED};
    return tones[ruling];
}

const char *facts_mark(Tone tone) {
    static const char *const marks[] = {[TONE_PLAIN] = "•",
                                        [TONE_GOOD] = "✓",
                                        [TONE_BAD] = "✗",
                                        [TONE_WARN] = "?",
                                        [TONE_MUTED] = "–"};
    return marks[tone];
}

const char *facts_ruling(Ruling ruling) {
    return ruling == RULING_NOT_APPLICABLE ? "does not apply" : ruling_names[ruling];
}

Headline facts_headline(const Verdict *verdict, ExitStatus status) {
    gboolean violated = verdict->ruling == RULING_VIOLATED;
    if (status == STATUS_OK && violated)
        return (Headline){"EXPECTED", verdict->summary, TONE_PLAIN,
                          "VIOLATED, as the scenario expects"};
    if (status == STATUS_OK)
        return (Headline){"HOLDS", verdict->summary, TONE_GOOD,
                          verdict->expected == MAYBE_YES ? "as the scenario expects" : NULL};
    if (status == STATUS_FAILED && violated)
        return (Headline){"VIOLATED", verdict->summary, TONE_BAD,
                          verdict->expected == MAYBE_YES ? "as the scenario expects" : NULL};
    if (status == STATUS_FAILED)
        return (Headline){"UNEXPECTED", verdict->mismatches->pdata[0], TONE_BAD,
                          "no invariant is violated"};
    const char *why =
        verdict->doubts->len
            ? g_array_index(verdict->doubts, Doubt, 0).text
            : "no failover came, but no fault lasted long enough to be sure that none "
              "would";
    return (Headline){"INCONCLUSIVE", why, TONE_WARN, NULL};
}

char *facts_violation(const Judgement *judgement) {
    if (judgement->ruling != RULING_VIOLATED)
        return NULL;
    return judgement->where ? g_strdup_printf("%s (%s)", judgement->text, judgement->where)
                            : g_strdup(judgement->text);
}

char *facts_title(const Verdict *verdict) {
    GString *title = g_string_new(verdict->scenario ?: "A run");
    if (verdict->stack)
        g_string_append_printf(title, " on %s", verdict->stack);
    if (verdict->cluster)
        g_string_append_printf(title, ", %s", verdict->cluster);
    return g_string_free(title, FALSE);
}

char *facts_time(const Verdict *verdict) {
    if (verdict->time == LAB_TIME_SKIP)
        return g_strdup("Idle time was skipped, so its times are on the lab's own clock.");
    return verdict->why_real ? g_strdup_printf("It was made in real time, though asked to skip: %s",
                                               verdict->why_real)
                             : g_strdup("It was made in real time.");
}
