#include "lab/matrix/child.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <unistd.h>

#include "common/error.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "lab/run/stage.h"

enum { LAST_LINES = 4, CLEAN_UP_S = 240 };

struct Child {
    GSubprocess *process;
    GOutputStream *out;
    GDataInputStream *err, *stages;
    Arena *arena;
    const char *run_dir, *error; /* as its stages tell */
    GCancellable *cancel;
    GPtrArray *last_words;
    guint timer;
    int pending; /* of its exit and the ends of its three pipes */
    Micros timeout;
    gboolean *news;
    gboolean skips, ready, stopped, timed_out;
};

static gboolean on_deadline(gpointer data);

static void set_timer(Child *child, Micros delay, GSourceFunc function) {
    loop_cancel(&child->timer);
    child->timer = loop_after(delay, function, child);
}

static void note_end(Child *child) {
    *child->news |= --child->pending == 0;
}

/* A run that falls back to real time begins anew, and gets all of its time again. */
static void note_start(Child *child, LabTime time) {
    if (child->run_dir && !child->stopped)
        set_timer(child, child->timeout, on_deadline);
    child->skips = time == LAB_TIME_SKIP;
    child->ready = FALSE;
    child->error = NULL;
}

static void on_line(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer data) {
    Child *child = data;
    g_autofree char *line = g_data_input_stream_read_line_finish(child->err, result, NULL, NULL);
    if (!line) {
        note_end(child);
        return;
    }
    if (child->last_words->len == LAST_LINES)
        g_ptr_array_remove_index(child->last_words, 0);
    g_ptr_array_add(child->last_words, text_printable(line));
    g_data_input_stream_read_line_async(child->err, 0, child->cancel, on_line, child);
}

static void on_stage(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer data) {
    Child *child = data;
    g_autofree char *line = g_data_input_stream_read_line_finish(child->stages, result, NULL, NULL);
    if (!line) {
        note_end(child);
        return;
    }
    StageReport report = stage_read(line, child->arena);
    if (report.stage == RUN_STAGE_STARTED)
        note_start(child, report.time);
    *child->news = TRUE;
    child->ready |= report.stage == RUN_STAGE_READY;
    child->run_dir = report.run_dir ?: child->run_dir;
    child->error = report.error ?: child->error;
    g_data_input_stream_read_line_async(child->stages, 0, child->cancel, on_stage, child);
}

static void on_output(GObject *source, GAsyncResult *result, gpointer data) {
    g_output_stream_splice_finish(G_OUTPUT_STREAM(source), result, NULL);
    note_end(data);
}

static gboolean stop_reading(gpointer data) {
    Child *child = data;
    child->timer = 0;
    g_cancellable_cancel(child->cancel);
    return G_SOURCE_REMOVE;
}

static void on_exit_status(GObject *source, GAsyncResult *result, gpointer data) {
    Child *child = data;
    g_subprocess_wait_finish(G_SUBPROCESS(source), result, NULL);
    note_end(child);
    child->stopped = TRUE;
    /* Something that it started may hold the pipes open. */
    set_timer(child, SECONDS(5), stop_reading);
}

static gboolean kill_child(gpointer data) {
    Child *child = data;
    child->timer = 0;
    g_subprocess_force_exit(child->process);
    return G_SOURCE_REMOVE;
}

void child_stop(Child *child) {
    if (child->stopped)
        return;
    child->stopped = TRUE;
    g_subprocess_send_signal(child->process, SIGTERM);
    set_timer(child, SECONDS(CLEAN_UP_S), kill_child);
}

static gboolean on_deadline(gpointer data) {
    Child *child = data;
    child->timer = 0;
    child->timed_out = TRUE;
    child_stop(child);
    return G_SOURCE_REMOVE;
}

static char **argv_of(const RunSpec *spec) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *program = process_self();
    g_autofree char *results = g_strconcat("--results=", spec->results, NULL);
    g_autofree char *progress = g_strdup_printf("--progress-fd=%d", PROCESS_EXTRA_FD);
    g_auto(GStrv) options = run_spec_arguments(spec, SECRETS_SHOWN);
    g_strv_builder_add_many(argv, program, "run", results, progress, "--json", NULL);
    g_strv_builder_addv(argv, (const char **)options);
    g_strv_builder_add(argv, spec->scenario);
    return g_strv_builder_end(argv);
}

Child *child_start(const RunSpec *spec, Micros timeout, gboolean *news, GError **error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_from_errno(error, "cannot make a pipe");
        return NULL;
    }
    g_autoptr(GInputStream) stages = g_unix_input_stream_new(ends[0], TRUE);
    g_auto(GStrv) argv = argv_of(spec);
    GSubprocess *process =
        process_spawn(&(ProcessSpec){.argv = (const char *const *)argv, .extra_fd = ends[1]},
                      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, error);
    if (!process)
        return NULL;
    Child *child = g_new(Child, 1);
    *child = (Child){.process = process,
                     .out = g_memory_output_stream_new_resizable(),
                     .err = g_data_input_stream_new(g_subprocess_get_stderr_pipe(process)),
                     .cancel = g_cancellable_new(),
                     .last_words = g_ptr_array_new_with_free_func(g_free),
                     .stages = g_data_input_stream_new(stages),
                     .arena = arena_new(),
                     .pending = 4,
                     .timeout = timeout,
                     .news = news,
                     .skips = run_spec_skips(spec)};
    g_output_stream_splice_async(child->out, g_subprocess_get_stdout_pipe(process),
                                 G_OUTPUT_STREAM_SPLICE_NONE, 0, child->cancel, on_output, child);
    g_data_input_stream_read_line_async(child->err, 0, child->cancel, on_line, child);
    g_data_input_stream_read_line_async(child->stages, 0, child->cancel, on_stage, child);
    g_subprocess_wait_async(process, NULL, on_exit_status, child);
    set_timer(child, timeout, on_deadline);
    return child;
}

void child_free(Child *child) {
    loop_cancel(&child->timer);
    g_object_unref(child->out);
    g_object_unref(child->err);
    g_object_unref(child->stages);
    arena_free(child->arena);
    g_object_unref(child->cancel);
    g_object_unref(child->process);
    g_ptr_array_unref(child->last_words);
    g_free(child);
}

gboolean child_booting(const Child *child) {
    return !child->ready;
}

gboolean child_skips(const Child *child) {
    return child->skips;
}

gboolean child_ended(const Child *child) {
    return child->pending == 0;
}

static char *why_no_report(const Child *child) {
    g_autofree char *said = g_strjoinv("\n", text_strv(child->last_words));
    if (child->timed_out)
        return g_strdup("the run was stopped at --timeout");
    if (g_subprocess_get_if_signaled(child->process))
        return g_strdup_printf("the run crashed with signal %d",
                               g_subprocess_get_term_sig(child->process));
    return child->error ? g_strdup(child->error)
                        : g_strdup_printf("the run gave no report: %s", said);
}

/* It has no figures, so none can be read as 0. */
static json_t *report_of_failure(const Child *child) {
    g_autofree char *reason = why_no_report(child);
    json_t *report = json_object();
    json_put(report, "verdict", json_string(ruling_names[RULING_INCONCLUSIVE]));
    json_put(report, "violations", json_array());
    json_put(report, "reasons", json_from_strv(STRV(reason)));
    json_put(report, "time",
             json_string(lab_time_names[child->skips ? LAB_TIME_SKIP : LAB_TIME_REAL]));
    json_put(report, "run_dir", json_text(child->run_dir));
    return report;
}

MatrixRun child_result(const Child *child, Arena *arena) {
    GMemoryOutputStream *out = G_MEMORY_OUTPUT_STREAM(child->out);
    gboolean exited = g_subprocess_get_if_exited(child->process);
    int status = exited ? g_subprocess_get_exit_status(child->process) : STATUS_INCONCLUSIVE;
    g_autoptr(json_t) report = json_loadb(g_memory_output_stream_get_data(out),
                                          g_memory_output_stream_get_data_size(out), 0, NULL);
    g_autoptr(Verdict) said = verdict_from_json(report);
    /* What a run has proved stands, however it ended. */
    gboolean proved = said && said->ruling == RULING_VIOLATED;
    if (!said || (!proved && (!exited || child->timed_out))) {
        json_decref(report);
        report = report_of_failure(child);
        status = status == STATUS_BAD_INPUT ? status : STATUS_INCONCLUSIVE;
    } else if (!exited && said->status == STATUS_FAILED) {
        status = STATUS_FAILED;
    }
    json_put(report, "exit", json_integer(status));
    return matrix_run_from_json(report, arena);
}
