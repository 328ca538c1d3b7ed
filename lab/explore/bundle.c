#include "lab/explore/bundle.h"

#include "checker/run.h"
#include "common/text.h"
#include "report/run/story.h"

/* As a block of code, in which whatever a log or a user wrote stays text. */
static void append_block(GString *page, const char *text) {
    g_autofree char *safe = text_printable(text);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(safe), "\n", -1);
    g_string_append_c(page, '\n');
    for (char **line = lines; *line; line++)
        g_string_append_printf(page, "    %s\n", *line);
}

static void append_versions(GString *page, json_t *versions) {
    g_autoptr(GString) text = g_string_new("pglab " PGLAB_VERSION "\n");
    const char *program = NULL;
    json_t *version = NULL;
    json_object_foreach (versions, program, version)
        g_string_append_printf(text, "%s %s\n", program, json_string_value(version) ?: "");
    g_string_append(page, "\n## Versions\n");
    append_block(page, text->str);
}

static void append_story(GString *page, const Evidence *run, const Verdict *verdict) {
    g_autoptr(GString) text = g_string_new(NULL);
    const GArray *story = story_tell(run, verdict, run->arena);
    ARRAY_EACH(const StoryEntry, entry, story) {
        g_string_append_printf(text, "%+7.1f s  %s%s\n", entry->at_s, entry->harm ? "! " : "",
                               entry->text);
        for (const char *const *line = entry->lines; *line; line++)
            g_string_append_printf(text, "%13s%s\n", "| ", *line);
    }
    g_string_append_printf(text, "\nThe verdict: %s\nThe logs and the clients' history: %s\n",
                           verdict->summary, verdict->run_dir);
    g_string_append(page, "\n## What happened\n\nIn one run, in seconds from the first fault. Each "
                          "line after a bar is from the stack's own logs.\n");
    append_block(page, text->str);
}

char *bundle_evidence(const char *run_dir) {
    g_autoptr(Evidence) run = run_dir ? evidence_load(run_dir, NULL) : NULL;
    g_autoptr(Verdict) verdict = run ? checker_judge(run, NULL) : NULL;
    if (!verdict)
        return g_strdup("\nThe directory of the run that showed it cannot be read.\n");
    GString *page = g_string_new(NULL);
    append_story(page, run, verdict);
    append_versions(page, run->info->versions);
    return g_string_free(page, FALSE);
}

char *bundle_text(const ExploreRecord *record, const FindingSummary *finding, const char *scenario,
                  const char *evidence) {
    GString *page = g_string_new(NULL);
    g_autofree char *rates = explore_rates(record, finding);
    g_autofree char *head = g_strdup_printf(
        "Cause:    %s\nCluster:  %s on %s %s\nRate:     %s", finding->cause, record->subject.config,
        record->subject.stack, record->subject.variant ?: "", rates);
    g_string_printf(page, "# A finding of pglab explore: %s\n", finding->invariant);
    append_block(page, head);
    g_string_append(page, evidence);
    g_string_append(page, "\n## How to see it\n");
    append_block(page, finding->command);
    g_string_append(page, "\nThat file is:\n");
    append_block(page, strchr(scenario, '\n') + 1);
    if (json_array_size(finding->also)) {
        g_auto(GStrv) schedules = json_to_strv(finding->also);
        g_autofree char *lines = g_strjoinv("\n", schedules);
        g_string_append(page, "\nThese schedules failed by the same cause:\n");
        append_block(page, lines);
    }
    return g_string_free(page, FALSE);
}
