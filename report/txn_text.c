#include "report/txn_text.h"

#include "common/text.h"

static json_int_t number_at(const json_t *json, const char *path) {
    return json_integer_value(json_at(json, path));
}

static void append_list(GString *out, const json_t *report, const char *field, const char *label) {
    const json_t *names = json_object_get(report, field);
    if (!json_array_size(names))
        return;
    g_auto(GStrv) strings = json_to_strv(names);
    g_autofree char *joined = g_strjoinv(", ", strings);
    g_string_append_printf(out, "  %-16s%s\n", label, joined);
}

static void append_field(GString *out, const json_t *report, const char *field, const char *label) {
    if (json_text_at(report, field))
        g_string_append_printf(out, "  %-16s%s\n", label, json_text_at(report, field));
}

static void append_summary(GString *out, const json_t *report) {
    const char *workload = json_text_at(report, "workload");
    g_string_append_printf(out, "%s: %s\n", json_text_at(report, "model"),
                           json_text_at(report, "verdict"));
    g_string_append_printf(
        out, "  %-16s%lld committed, %lld failed, %lld unknown\n",
        workload ? workload : "transactions", number_at(report, "transactions.ok"),
        number_at(report, "transactions.fail"), number_at(report, "transactions.info"));
    if (number_at(report, "cancelled_sync.commits"))
        g_string_append_printf(out,
                               "  %-16s%lld commits, not blamed on the stack; %lld of their "
                               "readers set aside\n",
                               "cancelled sync", number_at(report, "cancelled_sync.commits"),
                               number_at(report, "cancelled_sync.readers_set_aside"));
    append_list(out, report, "anomaly_types", "anomalies");
    append_list(out, report, "allowed_types", "allowed, seen");
    append_list(out, report, "reasons", "in doubt");
    append_field(out, report, "last_error", "last error");
    append_field(out, report, "history", "history");
}

static void append_witness(GString *out, const json_t *anomaly) {
    size_t i;
    const json_t *item;
    g_string_append_printf(out, "  %s\n", json_text_at(anomaly, "text"));
    json_array_foreach (json_object_get(anomaly, "transactions"), i, item) {
        g_autofree char *process = json_line(json_object_get(item, "process"));
        g_string_append_printf(out, "    %s (line %lld, process %s, %s) %s\n",
                               json_text_at(item, "name"), number_at(item, "line"), process,
                               json_text_at(item, "outcome"), json_text_at(item, "text"));
    }
    json_array_foreach (json_object_get(anomaly, "edges"), i, item) {
        g_string_append_printf(out, "    %s before %s: %s\n", json_text_at(item, "from"),
                               json_text_at(item, "to"), json_text_at(item, "text"));
    }
}

/* The first witness of each type; the JSON has a few more. */
static void append_anomalies(GString *out, const json_t *report) {
    const char *shown = NULL;
    size_t i;
    const json_t *anomaly;
    json_array_foreach (json_object_get(report, "anomalies"), i, anomaly) {
        if (g_strcmp0(shown, json_text_at(anomaly, "type")) == 0)
            continue;
        shown = json_text_at(anomaly, "type");
        g_string_append_printf(out, "\n%s: %s", shown, json_text_at(anomaly, "meaning"));
        if (number_at(anomaly, "cases") > 1)
            g_string_append_printf(out, " (the first of %lld cases)", number_at(anomaly, "cases"));
        g_string_append_c(out, '\n');
        append_witness(out, anomaly);
    }
}

static void append_models(GString *out, const json_t *report, const char *field) {
    size_t i;
    const json_t *name;
    json_array_foreach (json_object_get(report, field), i, name) {
        g_string_append_printf(out, "  %-16s%s\n", i ? "" : field, json_string_value(name));
    }
}

void txn_text_append(GString *out, const json_t *report) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_summary(text, report);
    append_models(text, report, "satisfies");
    append_models(text, report, "violates");
    append_anomalies(text, report);
    g_autofree char *printable = text_printable(text->str);
    g_string_append(out, printable);
}
