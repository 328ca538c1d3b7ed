#include "report/run/story.h"

#include <math.h>

#include "common/text.h"
#include "history/logs.h"
#include "report/run/facts.h"

enum { MOST_ENTRIES = 80, MOST_LINES_READ = 5000, LONGEST_LINE = 200 };

/* A program logs what it does shortly before, or once it has done it. */
#define LOGGED_BEFORE SECONDS(2)
#define LOGGED_AFTER SECONDS(1.5)

#define LOCK_WORDS "\\block\\b|new primary|leader"

#define SAY(...) arena_printf(story->arena, __VA_ARGS__)

typedef struct {
    const Evidence *run;
    Arena *arena;
    GArray *entries;
    const GArray *key_lines, *lock_lines; /* LogRecord */
    GHashTable *quoted;                   /* "FILE TIME" */
} Story;

static double offset_of(const Story *story, Micros time) {
    return IN_SECONDS(time - story->run->origin);
}

static StoryEntry *add(Story *story, double at_s, gboolean harm, const char *text) {
    ARRAY_ADD(StoryEntry, story->entries, .at_s = isnan(at_s) ? 0 : at_s, .text = text ?: "",
              .harm = harm);
    return &g_array_index(story->entries, StoryEntry, story->entries->len - 1);
}

static StoryEntry *add_event(Story *story, const Event *event, const char *text) {
    return add(story, offset_of(story, event->time), FALSE, text);
}

/* Adds up to `most` lines that the node logged in the span, and that nothing has quoted yet. */
static void quote_span(Story *story, StoryEntry *entry, const GArray *lines, const char *node,
                       Span span, guint most) {
    guint count = g_strv_length((char **)entry->lines);
    ARRAY_EACH(const LogRecord, line, lines) {
        if (count >= most || line->time > span.end)
            break;
        if (line->time < span.start || !log_is_of(line, node) || log_is_continuation(line) ||
            !g_hash_table_add(story->quoted,
                              g_strdup_printf("%s %" G_GINT64_FORMAT, line->file, line->time)))
            continue;
        g_autofree char *file = facts_clip(line->file, LONGEST_LINE);
        g_autofree char *text = facts_clip(line->text, LONGEST_LINE);
        entry->lines[count++] = SAY("%s %+.1f s: %s", file, offset_of(story, line->time), text);
    }
}

/* From about the entry's own time. */
static void quote(Story *story, StoryEntry *entry, const GArray *lines, const char *node,
                  guint most) {
    Micros time = story->run->origin + SECONDS(entry->at_s);
    quote_span(story, entry, lines, node, (Span){time - LOGGED_BEFORE, time + LOGGED_AFTER}, most);
}

static void tell_claim(Story *story, const Event *event, const char *before) {
    const char *primary = event->claim.primary;
    if (g_strcmp0(primary, before) == 0)
        return;
    StoryEntry *entry = add_event(
        story, event,
        primary ? SAY("The stack names %s as the primary.", primary)
                : SAY("The stack no longer names %s, or anybody, as the primary.", before));
    quote(story, entry, story->lock_lines, primary, 1);
}

static void tell_role(Story *story, const Event *event) {
    const InstanceState *now = &event->instance;
    const InstanceState *was = evidence_state_at(story->run, event->node, event->time - 1);
    if (!was ||
        (was->role == now->role && (now->role != ROLE_PRIMARY || was->timeline == now->timeline)))
        return;
    const char *text = now->role == ROLE_PRIMARY
                           ? SAY("%s %s on timeline %d.", event->node,
                                 was->role == ROLE_STANDBY ? "is promoted, and is a primary"
                                                           : "answers as a primary",
                                 (int)now->timeline)
                       : now->role == ROLE_STANDBY
                           ? SAY("%s answers as a standby.", event->node)
                           : SAY("%s, a %s, %s.", event->node, instance_role_names[was->role],
                                 now->unreachable ? "no longer answers" : "is down");
    quote(story, add_event(story, event, text), story->key_lines, event->node, STORY_MOST_LINES);
}

static void tell_trigger(Story *story, const Event *event) {
    const TriggerEvent *trigger = &event->trigger;
    g_autofree char *seen = facts_clip(trigger->seen ?: "", LONGEST_LINE);
    add_event(story, event,
              SAY("A trigger fires on %s, at %s. The stack is stopped %.1f ms later, for %.1f ms.",
                  event->node ?: "a node", trigger->text ?: "", trigger->delay_ms,
                  trigger->held_ms))
        ->lines[0] = *seen ? arena_text(story->arena, seen) : NULL;
}

/* The primary says why it turns one down. */
static void tell_operation(Story *story, const Event *event) {
    const FaultEvent *fault = &event->fault;
    Micros began = fault->began ?: event->time;
    const ClaimEvent *claim = evidence_claim_at(story->run, began);
    StoryEntry *entry = add(
        story, offset_of(story, began), FALSE,
        SAY("Asked for: %s.%s%s", fault->text ?: "", fault->error ? " " : "", fault->error ?: ""));
    if (fault->error && claim)
        quote(story, entry, story->key_lines, claim->primary, STORY_MOST_LINES);
}

static void tell_step(Story *story, const Event *event) {
    const FaultEvent *fault = &event->fault;
    switch (event->kind) {
    case EVENT_FAULT_APPLY:
        add_event(story, event, SAY("Fault: %s.", fault->text ?: ""));
        break;
    case EVENT_FAULT_HEAL:
        add_event(story, event, SAY("Healed: %s.", fault->text ?: ""));
        break;
    case EVENT_OPERATION:
        tell_operation(story, event);
        break;
    case EVENT_TRIGGER:
        tell_trigger(story, event);
        break;
    case EVENT_WATCHDOG_RESET:
        add_event(story, event, SAY("Its watchdog resets %s.", event->node ?: "a node"));
        break;
    default:
        break;
    }
}

static void tell_events(Story *story) {
    const ClaimEvent *claim = NULL;
    ARRAY_EACH(const Event, event, story->run->events->list) {
        if (event->time > story->run->end || story->entries->len >= MOST_ENTRIES)
            break;
        if (event->kind == EVENT_CLAIM && claim)
            tell_claim(story, event, claim->primary);
        else if (event->kind == EVENT_ROLE && event->node)
            tell_role(story, event);
        else
            tell_step(story, event);
        claim = event->kind == EVENT_CLAIM ? &event->claim : claim;
    }
    if (story->entries->len >= MOST_ENTRIES)
        add(story, g_array_index(story->entries, StoryEntry, story->entries->len - 1).at_s, FALSE,
            "Later faults and changes of role are left out.");
}

/* Each client has its own ranges of lost writes. Those of one server and timeline are one loss. */
static void tell_losses(Story *story, const Verdict *verdict) {
    const json_t *ranges = json_at(verdict->invariants[INVARIANT_DURABILITY].evidence, "lost");
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_t *first = json_array_get(ranges, i);
        if (g_hash_table_contains(told, first))
            continue;
        json_int_t count = 0;
        double from = INFINITY, to = -INFINITY;
        const char *example = NULL;
        for (size_t j = i; j < json_array_size(ranges); j++) {
            json_t *range = json_array_get(ranges, j);
            if (!json_equal(json_at(range, "server"), json_at(first, "server")) ||
                json_integer_value(json_at(range, "timeline")) !=
                    json_integer_value(json_at(first, "timeline")))
                continue;
            g_hash_table_add(told, range);
            count += json_integer_value(json_at(range, "count"));
            if (json_number_value(json_at(range, "first_s")) < from)
                example = facts_text(range, "first");
            from = fmin(from, json_number_value(json_at(range, "first_s")));
            to = fmax(to, json_number_value(json_at(range, "last_s")));
        }
        g_autofree char *writes = text_count(count, "write", "writes");
        if (example)
            add(story, from, TRUE,
                SAY("Until %+.1f s, %s acknowledges %s on timeline %d that will be erased. The "
                    "first is the row %s.",
                    to, facts_text(first, "server"), writes,
                    (int)json_integer_value(json_at(first, "timeline")), example));
    }
}

/* Its commonest complaint, if it had one, and the last that it said of its role. */
static void quote_left_out(Story *story, StoryEntry *entry, const Incident *incident) {
    if (incident->cause && !g_str_has_suffix(incident->text ?: "", incident->cause))
        entry->lines[0] =
            arena_take(story->arena, facts_clip(incident->cause, LONGEST_LINE), g_free);
    Micros last = TIME_NEVER;
    ARRAY_EACH(const LogRecord, line, story->key_lines) {
        if (log_is_of(line, incident->node) && !log_is_continuation(line))
            last = line->time;
    }
    if (last != TIME_NEVER)
        quote_span(story, entry, story->key_lines, incident->node,
                   (Span){last - LOGGED_BEFORE, last}, STORY_MOST_LINES);
}

static gboolean tells_of(const Story *story, double from_s, double to_s) {
    ARRAY_EACH(const StoryEntry, entry, story->entries) {
        if (entry->at_s > from_s && entry->at_s <= to_s)
            return TRUE;
    }
    return FALSE;
}

/* Those with nothing else between them are told as one, so this comes last. */
static void tell_outages(Story *story, const GArray *outages) {
    const Outage *all = (const Outage *)outages->data;
    for (guint i = 0, next = 0; i < outages->len; i = next) {
        const char *subject = outage_subject(&all[i]);
        double down_s = all[i].seconds;
        for (next = i + 1; next < outages->len && outage_subject(&all[next]) == subject &&
                           !tells_of(story, all[i].start_s, all[next].start_s);
             next++)
            down_s += all[next].seconds;
        const Outage *last = &all[next - 1];
        add(story, all[i].start_s, FALSE,
            last == &all[i]
                ? SAY("For %.1f s, %s are down: they fail, or do not survive.", down_s, subject)
                : SAY("For %.1f of the next %.1f s, in %u spells, %s are down: they fail, or do "
                      "not survive.",
                      down_s, last->start_s + last->seconds - all[i].start_s, next - i, subject));
    }
}

static void tell_harm(Story *story, const Verdict *verdict) {
    tell_losses(story, verdict);
    ARRAY_EACH(const Period, period, verdict->dual_acks) {
        add(story, period->start_s, TRUE,
            SAY("For %.1f s, two primaries acknowledge writes.", period->seconds));
    }
    ARRAY_EACH(const TimelineRegression, back, verdict->timeline_regressions) {
        add(story, back->at_s, TRUE,
            SAY("The cluster has gone back from timeline %d to %d, on %s.", (int)back->from,
                (int)back->to, back->node ?: "a node"));
    }
    ARRAY_EACH(const Incident, incident, verdict->incidents) {
        StoryEntry *entry = add(story, incident->at_s, !incident->design,
                                incident->design ? SAY("By design: %s. That is because %s.",
                                                       incident->text ?: "", incident->design)
                                                 : SAY("Finding: %s.", incident->text ?: ""));
        if (incident->kind == INCIDENT_NEVER_REJOINED && incident->node)
            quote_left_out(story, entry, incident);
    }
    tell_outages(story, verdict->outages);
}

static int compare_entries(gconstpointer a, gconstpointer b) {
    return ORDER(((const StoryEntry *)a)->at_s, ((const StoryEntry *)b)->at_s);
}

static const GArray *read_lines(const Evidence *run, const char *words, Arena *arena) {
    LogFilter filter = {run->start, run->end, words, MOST_LINES_READ};
    return words ? logs_read(run->recording.dir, filter, arena) : NULL;
}

GArray *story_tell(const Evidence *run, const Verdict *verdict, Arena *arena) {
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Story story = {run,
                   arena,
                   arena_array(arena, sizeof(StoryEntry)),
                   read_lines(run, run->info->log_words, arena),
                   read_lines(run, LOCK_WORDS, arena),
                   quoted};
    tell_events(&story);
    tell_harm(&story, verdict);
    g_array_sort(story.entries, compare_entries);
    return story.entries;
}
