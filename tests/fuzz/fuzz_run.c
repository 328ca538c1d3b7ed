/* A run directory, judged and drawn. */
#include "checker/run.h"
#include "common/text.h"
#include "report/run.h"
#include "report/run/sheet.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const char *dir = input_folder(
        data, size,
        STRV("history/a.jsonl", "events.jsonl", "final_ids.txt", "run.json", "final/n1.txt",
             "stack/n1-a.log", "load/cdc-n1.jsonl", "load/script-n1.jsonl", "txn/n1.jsonl",
             "txn/_final.jsonl", "final/archive.txt", "final/_route.txt"));
    g_autoptr(Verdict) report = checker_judge_run(dir, NULL);
    if (!report)
        return 0;
    g_autoptr(Evidence) run = evidence_load(dir, NULL);
    g_autofree char *text = report_text(report, report->status, FALSE);
    g_autofree char *page = sheet_render(run, report);
    g_assert_true(g_utf8_validate(page, -1, NULL) && !strchr(text, '\033'));
    return 0;
}
