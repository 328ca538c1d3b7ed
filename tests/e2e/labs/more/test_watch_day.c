/* A day of `pglab watch` at its default rate, generated: judging it must fit in 100 MiB. */
#include <sys/resource.h>

#include "history/record_write.h"
#include "history/rundir.h"
#include "tests/support/sample_run.h"

#define START SECONDS(1767225600)
#define HOUR SECONDS(3600)
#define END (START + 24 * HOUR)
#define FINAL "final/_route.txt"

enum { MOST_KIB = 100 * 1024, LARGEST_PAGE = 1 << 20 };

typedef struct {
    RunDir *dir;
    Micros down; /* at the end of each hour but the last, after which another server takes over */
    gint64 rows;
} Day;

static void add(const Day *day, RecordOut *record, const char *op, const char *result) {
    g_autoptr(GString) line = g_string_new(NULL);
    record->op = op;
    record->result = result;
    record->answered = record->called + MILLIS(2);
    record_begin(line, record);
    record_end(line);
    rundir_append(day->dir, "history/watch.jsonl", line->str, line->len);
    record->number++;
}

/* The last 2 s of each reign are erased. While it is down, writes are refused: the largest records.
 */
static void add_client(Day *day, const char *name, Micros pause) {
    static const char *const servers[] = {"10.0.0.1@1000", "10.0.0.2@2000"};
    RecordOut record = {.client = name, .node = "watch", .mode = "probe", .called = START};
    add(day, &record, "start", "ok");
    for (; record.called < END; record.called += record.error ? MILLIS(500) : pause) {
        int hour = (int)((record.called - START) / HOUR);
        Micros left = hour == 23 ? HOUR : START + (hour + 1) * HOUR - day->down - record.called;
        g_autofree char *timeline = g_strdup_printf("%d", hour + 1);
        g_autofree char *id = g_strdup_printf("%s-%" G_GINT64_FORMAT, name, ++record.seq);
        record.server = left > 0 ? servers[hour % 2] : NULL;
        record.timeline = left > 0 ? timeline : NULL;
        record.error = left > 0 ? NULL : "cannot execute INSERT in a read-only transaction";
        add(day, &record, "write", left > 0 ? "ok" : "fail");
        if (left > SECONDS(2)) {
            rundir_append(day->dir, FINAL, id, strlen(id));
            day->rows++;
        }
    }
    add(day, &(RecordOut){.client = name, .number = record.number, .called = END}, "stop", "ok");
}

static void test_day(gconstpointer seconds_down) {
    Day day = {rundir_create(testing_dir(), "watch", NULL), SECONDS(GPOINTER_TO_INT(seconds_down)),
               0};
    add_client(&day, "probe-watch", MILLIS(200));
    add_client(&day, "probe-fresh-watch", MILLIS(500));
    const Event events[] = {
        {.kind = EVENT_CLIENTS_STARTED,
         .time = START,
         .clients = STRV("probe-watch", "probe-fresh-watch")},
        {.kind = EVENT_RECOVERY_WAIT, .time = END, .wait.converged = TRUE},
        {.kind = EVENT_DUMP,
         .time = END,
         .instance = {.role = ROLE_PRIMARY,
                      .server = "10.0.0.2@2000",
                      .timeline = 24,
                      .rows = day.rows,
                      .final = TRUE}},
        {.kind = EVENT_SCENARIO_END, .time = END},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        rundir_record(day.dir, &events[i]);
    g_assert_true(rundir_choose_final(day.dir, FINAL, NULL));
    g_assert_true(rundir_describe(
        day.dir,
        &(RunInfo){.format = RUNDIR_FORMAT, .site = SITE_OUTSIDE, .timers.settle = SECONDS(5)},
        NULL));

    Micros began = clock_now();
    g_autoptr(json_t) report =
        testing_pglab_json(STRV("report", rundir_path(day.dir), "--json"), STATUS_OK);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    g_autofree char *path = g_build_filename(rundir_path(day.dir), "report.html", NULL);
    g_autoptr(GBytes) page = file_read(path, LARGEST_PAGE, NULL);
    g_assert_nonnull(page);
    g_test_message("%lld records in %.2f s and %ld MiB; the page has %zu KiB",
                   json_integer_value(json_at(report, "records")), IN_SECONDS(clock_now() - began),
                   usage.ru_maxrss / 1024, g_bytes_get_size(page) / 1024);
    g_assert_cmpint(usage.ru_maxrss, <, MOST_KIB);
    assert_report(report, "{'lost_clean_acks':322,'downtime.ended_by':'failover'}");
    g_assert_cmpuint(json_array_size(json_at(report, "failovers")), ==, 23);
    rundir_free(day.dir);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/watch-day/mostly-up", GINT_TO_POINTER(30), test_day);
    g_test_add_data_func("/watch-day/mostly-down", GINT_TO_POINTER(3540), test_day);
    return g_test_run();
}
