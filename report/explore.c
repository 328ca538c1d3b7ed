#include "report/explore.h"

#include "common/text.h"
#include "report/run/facts.h"

static const char *plural(int number) {
    return number == 1 ? "" : "s";
}

char *explore_headline(const json_t *record) {
    int findings = (int)json_array_size(json_at(record, "findings"));
    int runs = (int)facts_number(record, "totals.runs");
    int sequences = (int)facts_number(record, "totals.sequences");
    return g_strdup_printf("%d finding%s in %d run%s (%d inconclusive), %d sequence%s of roles",
                           findings, plural(findings), runs, plural(runs),
                           (int)facts_number(record, "totals.inconclusive"), sequences,
                           plural(sequences));
}

static void append_finding(GString *out, const json_t *finding) {
    int found = (int)facts_number(finding, "found_s");
    int shrunk = (int)facts_number(finding, "shrunk_s");
    g_string_append_printf(out, "\n%s, found at %d:%02d", json_text_at(finding, "invariant"),
                           found / 60, found % 60);
    if (json_is_true(json_at(finding, "shrunk")))
        g_string_append_printf(out, ", shrunk by %d:%02d", shrunk / 60, shrunk % 60);
    else
        g_string_append(out, ", not fully shrunk");
    if (facts_number(finding, "of") > 0)
        g_string_append_printf(out, ", reproduces in %d of %d runs",
                               (int)facts_number(finding, "reproduced"),
                               (int)facts_number(finding, "of"));
    g_autoptr(GString) steps = g_string_new(json_text_at(finding, "text"));
    g_string_replace(steps, "; ", "\n  - ", 0);
    g_string_append_printf(out, ":\n  - %s\n  pglab run %s\n", steps->str,
                           json_text_at(finding, "file"));
}

char *explore_text(const json_t *record) {
    g_autofree char *headline = explore_headline(record);
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s on %s, seed %d: %s.\n", json_text_at(record, "config"),
                    json_text_at(record, "stack"), (int)facts_number(record, "seed"), headline);
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_at(record, "findings"), index, item)
        append_finding(out, item);
    size_t others = json_array_size(json_at(record, "not_shrunk"));
    if (others)
        g_string_append_printf(
            out, "\nFailures that these do not explain, and were not shrunk: %zu\n", others);
    const char *invariant = NULL;
    json_object_foreach (json_at(record, "totals.accepted"), invariant, item)
        g_string_append_printf(out, "\nAccepted violations of %s: %d\n", invariant,
                               (int)json_integer_value(item));
    if (json_array_size(json_at(record, "findings")) == 0)
        g_string_append(out,
                        "\nThat a search found nothing does not prove that there is nothing.\n");
    g_string_append_printf(out, "\n%s/explore.json lists every run.\n",
                           json_text_at(record, "folder"));
    return text_printable(out->str);
}
