/* A run directory, judged and drawn. Form feeds part the input into its files. */
#include <stdio.h>
#include <stdlib.h>

#include "checker/run.h"
#include "common/file.h"
#include "common/text.h"
#include "report/run.h"
#include "report/run/sheet.h"

static char *dir;

static void remove_dir(void) {
    file_remove_tree(dir);
}

static void write_part(const char *name, const guint8 *data, size_t size) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    remove(path);
    if (size)
        g_assert_true(file_make_dir(folder, NULL) &&
                      g_file_set_contents_full(path, (const char *)data, (gssize)size,
                                               G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (!dir) {
        dir = g_dir_make_tmp("pglab-fuzz-XXXXXX", NULL);
        atexit(remove_dir);
    }
    const char *const *names =
        STRV("history/a.jsonl", "events.jsonl", "final_ids.txt", "run.json", "final/n1.txt",
             "stack/n1-a.log", "load/cdc-n1.jsonl", "load/script-n1.jsonl");
    for (size_t at = 0; *names; names++) {
        const guint8 *end = at < size ? memchr(data + at, '\f', size - at) : NULL;
        size_t length = end ? (size_t)(end - data) - at : size - at;
        write_part(*names, data + at, length);
        at = MIN(at + length + 1, size);
    }
    g_autoptr(Verdict) report = checker_judge_run(dir, NULL);
    if (!report)
        return 0;
    g_autoptr(Evidence) run = evidence_load(dir, NULL);
    g_autofree char *text = report_text(report, report->status, FALSE);
    g_autofree char *page = sheet_render(run, report);
    g_assert_true(g_utf8_validate(page, -1, NULL) && !strchr(text, '\033'));
    return 0;
}
