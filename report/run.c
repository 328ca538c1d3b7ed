#include "report/run.h"

#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "report/run/sheet.h"

static gboolean write_text(const char *folder, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, text, -1, error);
}

gboolean report_write(const char *run_dir, const json_t *report, GError **error) {
    return report_write_into(run_dir, run_dir, report, error);
}

gboolean report_write_into(const char *folder, const char *run_dir, const json_t *report,
                           GError **error) {
    g_autofree char *json_path = g_build_filename(folder, "report.json", NULL);
    g_autofree char *text = report_text(report, FALSE);
    if (!json_write_file(json_path, report, error) ||
        !write_text(folder, "report.txt", text, error))
        return FALSE;
    g_autoptr(Evidence) run = evidence_load(run_dir, error);
    if (!run)
        return FALSE;
    g_autofree char *html = sheet_render(run, report);
    return write_text(folder, "report.html", html, error);
}

void report_print(const json_t *report, gboolean as_json) {
    gboolean colour = isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR");
    g_autofree char *text = as_json ? json_pretty(report) : report_text(report, colour);
    printf("%s%s", text, as_json ? "\n" : "");
}
