#include "common/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/loop.h"

enum { QUOTED_BYTES = 1500 };

typedef struct {
    GSubprocess *process;
    GCancellable *cancel;
    pid_t group;
    guint timer;
    gboolean timed_out;
    ProcessDone done;
    gpointer data;
} RunningProcess;

void process_result_clear(ProcessResult *result) {
    g_clear_pointer(&result->out, g_free);
    g_clear_pointer(&result->err, g_free);
}

static void set_up_child(gpointer data) {
    const ProcessSpec *spec = data;
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
    if (spec->in_child)
        spec->in_child(spec->in_child_data);
    /* Last, because a change of user clears it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A file, not a pipe: a program that exits without reading it still gets to say why. */
static gboolean give_input(GSubprocessLauncher *launcher, const char *input, GError **error) {
    int fd = memfd_create("input", MFD_CLOEXEC);
    g_subprocess_launcher_take_stdin_fd(launcher, fd);
    return pwrite(fd, input, strlen(input), 0) == (ssize_t)strlen(input) ||
           error_from_errno(error, "cannot hold a program's input");
}

GSubprocess *process_spawn(const ProcessSpec *spec, GSubprocessFlags flags, GError **error) {
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(flags);
    if (spec->extra_fd)
        g_subprocess_launcher_take_fd(launcher, spec->extra_fd, PROCESS_EXTRA_FD);
    if (spec->input && !(flags & G_SUBPROCESS_FLAGS_STDIN_PIPE) &&
        !give_input(launcher, spec->input, error))
        return NULL;
    for (const char *const *entry = spec->env; entry && *entry; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);
        if (pair[1])
            g_subprocess_launcher_setenv(launcher, pair[0], pair[1], TRUE);
        else
            g_subprocess_launcher_unsetenv(launcher, pair[0]);
    }
    g_subprocess_launcher_set_cwd(launcher, spec->directory);
    g_subprocess_launcher_set_child_setup(launcher, set_up_child, (gpointer)spec, NULL);
    g_autoptr(GError) cause = NULL;
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, spec->argv, &cause);
    if (!process)
        error_set(error, ERROR_INPUT, "%s", cause->message);
    return process;
}

static void cut_lifeline(gpointer data) {
    g_autofree int *ends = data;
    for (int i = 0; i < 2; i++)
        fcntl(ends[i], F_SETFL, 0);
    for (int i = 0; i < 2; i++)
        close(ends[i]);
}

/* When pglab dies the kernel closes one end of the pipe, and tells the owner of the other. */
pid_t process_tie_group(GSubprocess *process) {
    const char *id = g_subprocess_get_identifier(process);
    pid_t group = id ? (pid_t)g_ascii_strtoll(id, NULL, 10) : 0;
    int ends[2];
    if (!group || pipe2(ends, O_CLOEXEC) != 0)
        return group;
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETOWN, -group);
        fcntl(ends[i], F_SETSIG, SIGKILL);
        fcntl(ends[i], F_SETFL, O_ASYNC);
    }
    g_object_set_data_full(G_OBJECT(process), "lifeline", g_memdup2(ends, sizeof ends),
                           cut_lifeline);
    return group;
}

static char *take_text(GBytes *bytes) {
    G_GNUC_UNUSED g_autoptr(GBytes) owned = bytes;
    size_t size = bytes ? g_bytes_get_size(bytes) : 0;
    return size ? g_strndup(g_bytes_get_data(bytes, NULL), size) : g_strdup("");
}

static void on_end(GObject *source G_GNUC_UNUSED, GAsyncResult *async, gpointer data) {
    g_autofree RunningProcess *job = data;
    GBytes *out = NULL;
    GBytes *err = NULL;
    gboolean ended = g_subprocess_communicate_finish(job->process, async, &out, &err, NULL);
    g_auto(ProcessResult) result = {128 + SIGKILL, take_text(out), take_text(err), job->timed_out};
    if (ended)
        result.status = g_subprocess_get_if_exited(job->process)
                            ? g_subprocess_get_exit_status(job->process)
                            : 128 + g_subprocess_get_term_sig(job->process);
    loop_cancel(&job->timer);
    g_object_unref(job->process);
    g_object_unref(job->cancel);
    if (job->done)
        job->done(&result, job->data);
}

/* A child that left the group may hold the pipes open for ever. */
static gboolean stop_reading(gpointer data) {
    RunningProcess *job = data;
    job->timer = 0;
    g_cancellable_cancel(job->cancel);
    return G_SOURCE_REMOVE;
}

static gboolean on_deadline(gpointer data) {
    RunningProcess *job = data;
    job->timed_out = TRUE;
    if (job->group > 1)
        kill(-job->group, SIGKILL);
    job->timer = loop_after(SECONDS(2), stop_reading, job);
    return G_SOURCE_REMOVE;
}

static RunningProcess *start_job(const ProcessSpec *spec, Micros timeout, ProcessDone done,
                                 gpointer data, GError **error) {
    GSubprocessFlags flags =
        G_SUBPROCESS_FLAGS_STDOUT_PIPE |
        (spec->merge_err ? G_SUBPROCESS_FLAGS_STDERR_MERGE : G_SUBPROCESS_FLAGS_STDERR_PIPE);
    GSubprocess *process = process_spawn(spec, flags, error);
    if (!process)
        return NULL;
    RunningProcess *job = g_new(RunningProcess, 1);
    *job = (RunningProcess){process,
                            g_cancellable_new(),
                            process_tie_group(process),
                            loop_after(timeout, on_deadline, job),
                            FALSE,
                            done,
                            data};
    g_subprocess_communicate_async(process, NULL, job->cancel, on_end, job);
    return job;
}

gboolean process_start(const ProcessSpec *spec, Micros timeout, ProcessDone done, gpointer data,
                       GError **error) {
    return start_job(spec, timeout, done, data, error) != NULL;
}

typedef struct {
    ProcessResult *result;
    gboolean ended;
} Waiter;

static void keep_result(ProcessResult *result, gpointer data) {
    Waiter *waiter = data;
    *waiter->result = *result;
    *result = (ProcessResult){0};
    waiter->ended = TRUE;
}

gboolean process_run(const ProcessSpec *spec, Micros timeout, ProcessResult *result,
                     GError **error) {
    Waiter waiter = {result, FALSE};
    RunningProcess *job = start_job(spec, timeout, keep_result, &waiter, error);
    if (!job)
        return FALSE;
    if (!loop_wait(&waiter.ended, timeout + SECONDS(10), error)) {
        job->done = NULL;
        loop_cancel(&job->timer);
        on_deadline(job);
        return FALSE;
    }
    return !result->timed_out || error_set(error, ERROR_TIMEOUT, "%s did not end in %g s",
                                           spec->argv[0], IN_SECONDS(timeout));
}

gboolean process_check(const char *program, const ProcessResult *result, GError **error) {
    if (result->status == 0)
        return TRUE;
    const char *said = *result->err ? result->err : result->out;
    size_t length = strlen(said);
    g_autofree char *tail = g_utf8_make_valid(said + length - MIN(length, QUOTED_BYTES), -1);
    if (result->timed_out)
        return error_set(error, ERROR_TIMEOUT, "%s did not end in time: %s", program,
                         g_strstrip(tail));
    return error_set(error, ERROR_FAILED, "%s exited with status %d: %s", program, result->status,
                     g_strstrip(tail));
}

char *process_output(const ProcessSpec *spec, Micros timeout, GError **error) {
    g_auto(ProcessResult) result = {0};
    if (!process_run(spec, timeout, &result, error) ||
        !process_check(spec->argv[0], &result, error))
        return NULL;
    return g_steal_pointer(&result.out);
}

char *process_find(const char *program) {
    static const char *const folders[] = {"/usr/sbin", "/sbin"};
    char *found = g_find_program_in_path(program);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], program, NULL);
        found = g_find_program_in_path(path);
    }
    return found;
}

char *process_self(void) {
    return g_file_read_link("/proc/self/exe", NULL);
}

int process_usable_cores(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : (int)g_get_num_processors();
    /* "QUOTA PERIOD", or "max PERIOD". */
    g_autofree char *limit = NULL;
    char *rest = NULL;
    if (!g_file_get_contents("/sys/fs/cgroup/cpu.max", &limit, NULL, NULL))
        return cores;
    gint64 quota = g_ascii_strtoll(limit, &rest, 10);
    gint64 period = g_ascii_strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? (int)CLAMP(quota / period, 1, cores) : cores;
}

void process_let_others_read(gpointer unused G_GNUC_UNUSED) {
    umask(022);
}
