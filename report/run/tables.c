/* The page's reference part: the evidence in tables, the settings, and the command. */
#include "checker/judge.h"
#include "common/text.h"
#include "report/run/sheet.h"

enum { MOST_SETTINGS = 300, DEEPEST_SETTING = 8 };

static void add_value(const Sheet *sheet, const json_t *value) {
    g_autofree char *text = !value || json_is_null(value) ? g_strdup("")
                            : json_is_string(value)       ? g_strdup(json_string_value(value))
                                                          : json_line(value);
    g_autofree char *clipped = facts_clip(text, 200);
    page_text(sheet->page, clipped);
}

static gboolean any_has(const json_t *rows, const char *key) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value = json_at(json_array_get(rows, i), key);
        if (value && !json_is_null(value))
            return TRUE;
    }
    return FALSE;
}

static void add_cell(const Sheet *sheet, const json_t *row, const char *key) {
    const json_t *value = json_at(row, key);
    page_printf(sheet->page, "<td>");
    if (json_is_number(value) && g_str_has_suffix(key, "_s"))
        page_printf(sheet->page, "%+.1f s", json_number_value(value));
    else
        add_value(sheet, value);
    page_printf(sheet->page, "</td>");
}

/* `columns` alternates headings and keys. An empty column is left out. */
static void add_table(const Sheet *sheet, const char *title, const json_t *rows,
                      const char *const *columns) {
    size_t count = json_array_size(rows);
    if (!count)
        return;
    GString *page = sheet->page;
    page_printf(page, "<details%s><summary>%s%s</summary>\n<div class=\"scroll\"><table>\n<tr>",
                count <= 6 ? " open" : "", title, count == MOST_LISTED ? " (the first 100)" : "");
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const char *const *column = columns; *column; column += 2)
        if (any_has(rows, column[1])) {
            page_printf(page, "<th>%s</th>", *column);
            g_ptr_array_add(keys, (char *)column[1]);
        }
    for (size_t i = 0; i < count; i++) {
        page_printf(page, "</tr>\n<tr>");
        for (guint k = 0; k < keys->len; k++)
            add_cell(sheet, json_array_get(rows, i), keys->pdata[k]);
    }
    page_printf(page, "</tr>\n</table></div></details>\n");
}

#define ERROR_COLUMNS                                                                              \
    STRV("Error", "message", "SQLSTATE", "sqlstate", "Times", "count", "First", "first_s", "Last", \
         "last_s")

void sheet_evidence(const Sheet *sheet) {
    if (!sheet->verdict->reigns->len)
        return;
    /* The tables show report.json as it is. */
    g_autoptr(json_t) report = verdict_to_json(sheet->verdict);
    page_printf(sheet->page, "<h2>The evidence</h2>\n");
    add_table(sheet, "Acknowledged writes that were erased",
              json_at(report, "evidence.durability.lost"),
              STRV("From", "first", "To", "last", "Writes", "count", "Acknowledged by", "server",
                   "Timeline", "timeline", "First", "first_s", "Last", "last_s"));
    add_table(sheet, "Rows stored more than once",
              json_at(report, "evidence.durability.duplicated"),
              STRV("Row", "id", "Copies", "copies"));
    add_table(sheet, "Rows that should not be there",
              json_at(report, "evidence.unexpected_row.rows"), STRV("Row", "id", "Why not", "why"));
    if (json_array_size(json_at(report, "faults")) > 1)
        add_table(sheet, "The faults", json_at(report, "faults"),
                  STRV("", "number", "Fault", "text", "At", "start_s", "Seconds", "seconds"));
    add_table(sheet, "What clients were told", json_at(report, "errors"), ERROR_COLUMNS);
    add_table(sheet, "Surviving writes that the consumer never got",
              json_at(report, "evidence.change_stream.missed"),
              STRV("From", "first", "To", "last", "Writes", "count", "First", "first_s", "Last",
                   "last_s"));
    for (size_t i = 0; i < json_array_size(json_at(report, "loads")); i++) {
        const json_t *load = json_array_get(json_at(report, "loads"), i);
        g_autofree char *title = g_strdup_printf(
            "What %s on %s was told", json_text_at(load, "name"), json_text_at(load, "node"));
        add_table(sheet, title, json_at(load, "errors"), ERROR_COLUMNS);
    }
    add_table(sheet, "How the lab differs from your files", json_at(report, "differences"),
              STRV("Key", "key", "Yours", "yours", "The lab's", "lab", "May change the verdict",
                   "may_change_verdict"));
    add_table(sheet, "Who acknowledged writes", json_at(report, "reigns"),
              STRV("Server", "server", "Timeline", "timeline", "Writes", "acks", "First answered",
                   "first_acked", "At", "first_ack_s", "Last called", "last_called", "At",
                   "last_called_s"));
    add_table(sheet, "Writes that no synchronous standby could have had",
              json_at(report, "unreplicated_acks_by_server"),
              STRV("Server", "server", "Writes", "count", "First", "first_s", "Last", "last_s"));
    add_table(sheet, "The instances at the end", json_at(report, "instances"),
              STRV("Node", "node", "Role", "role", "Timeline", "timeline", "Rows", "rows",
                   "Missing rows", "missing_rows", "Extra rows", "extra_rows", "Error", "err"));
}

static void flatten(json_t *rows, const char *path, json_t *value, int depth) {
    const char *key;
    json_t *child;
    if (json_is_object(value) && depth < DEEPEST_SETTING) {
        json_object_foreach (value, key, child) {
            g_autofree char *longer = g_strconcat(path, *path ? "." : "", key, NULL);
            flatten(rows, longer, child, depth + 1);
        }
    } else if (value && !json_is_null(value) && json_array_size(rows) < MOST_SETTINGS) {
        gboolean empty = json_is_string(value) && !json_string_length(value);
        json_array_append_new(rows, json_pack("{ss so}", "name", path, "value",
                                              empty ? json_string("(empty)") : json_incref(value)));
    }
}

static void add_settings(const Sheet *sheet, const char *title, const char *const *keys) {
    g_autoptr(json_t) info = run_info_to_json(sheet->run->info);
    g_autoptr(json_t) rows = json_array();
    for (const char *const *key = keys; *key; key++)
        flatten(rows, keys[1] ? *key : "", json_at(info, *key), 0);
    if (!json_array_size(rows))
        return;
    page_printf(sheet->page, "<div><h3>%s</h3>\n<table class=\"settings\">\n", title);
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        page_printf(sheet->page, "<tr><th>");
        add_value(sheet, json_at(row, "name"));
        page_printf(sheet->page, "</th><td>");
        add_value(sheet, json_at(row, "value"));
        page_printf(sheet->page, "</td></tr>\n");
    }
    page_printf(sheet->page, "</table></div>\n");
}

static void add_command(const Sheet *sheet) {
    const char *const *argv = sheet->run->info->command;
    if (!*argv)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *word = argv; *word; word++) {
        gboolean plain =
            **word && !(*word)[strspn(*word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=:,+@%")];
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == argv ? "" : " ", quoted);
    }
    g_autofree char *shown = facts_clip(line->str, 20000);
    page_printf(sheet->page, "<pre class=\"command\">%s</pre>\n", shown);
}

void sheet_setup(const Sheet *sheet) {
    if (!sheet->run->info->format)
        return;
    page_printf(sheet->page, "<h2>How to repeat it</h2>\n");
    add_command(sheet);
    page_printf(sheet->page, "<div class=\"columns\">\n");
    add_settings(sheet, "The run",
                 STRV("scenario", "stack", "cluster", "site", "route", "seed", "time", "set",
                      "workload", "horizon_s", "settle_s"));
    add_settings(sheet, "Live settings before the first fault", STRV("settings"));
    add_settings(sheet, "Versions", STRV("versions"));
    page_printf(sheet->page, "</div>\n");
}
