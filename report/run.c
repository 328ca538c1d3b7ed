#include "report/run.h"

#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "report/run/sheet.h"

static gboolean write_text(const char *folder, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, text, -1, error);
}

gboolean report_write(const Verdict *verdict, const char *folder, GError **error) {
    g_autofree char *json_path = g_build_filename(folder, "report.json", NULL);
    g_autoptr(json_t) json = verdict_to_json(verdict);
    g_autofree char *text = report_text(verdict, verdict->status, FALSE);
    if (!json_write_file(json_path, json, error) || !write_text(folder, "report.txt", text, error))
        return FALSE;
    g_autoptr(Evidence) run = evidence_load(verdict->run_dir, error);
    if (!run)
        return FALSE;
    g_autofree char *html = sheet_render(run, verdict);
    return write_text(folder, "report.html", html, error);
}

void report_print(const Verdict *verdict, ExitStatus status, gboolean as_json) {
    gboolean colour = isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR");
    g_autoptr(json_t) json = as_json ? verdict_to_json(verdict) : NULL;
    g_autofree char *text = json ? json_pretty(json) : report_text(verdict, status, colour);
    printf("%s%s", text, as_json ? "\n" : "");
}
