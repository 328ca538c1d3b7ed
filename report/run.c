#include "report/run.h"

#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "report/page.h"
#include "report/run/facts.h"

static gboolean write_text(const char *run_dir, const char *name, const char *text,
                           GError **error) {
    g_autofree char *path = g_build_filename(run_dir, name, NULL);
    return file_write(path, text, -1, error);
}

gboolean report_write(const char *run_dir, const json_t *report, GError **error) {
    g_autofree char *json_path = g_build_filename(run_dir, "report.json", NULL);
    g_autofree char *text = report_text(report, FALSE);
    if (!json_write_file(json_path, report, error) ||
        !write_text(run_dir, "report.txt", text, error))
        return FALSE;
    g_autofree char *title = facts_title(report);
    GString *page = page_new(title, NULL);
    page_printf(page, "<pre>%s</pre>", text);
    g_autofree char *html = page_finish(page);
    return write_text(run_dir, "report.html", html, error);
}

void report_print(const json_t *report, gboolean as_json) {
    gboolean colour = isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR");
    g_autofree char *text = as_json ? json_pretty(report) : report_text(report, colour);
    printf("%s%s", text, as_json ? "\n" : "");
}
