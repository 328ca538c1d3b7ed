#include "site/time/start_times.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/procfs.h"
#include "site/time/strays.h"

static void locate(Program *program) {
    if (program->inner_pid)
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/pid", program->pid);
    g_autofree char *status = procfs_read(program->pid, "status", NULL);
    char *pids = status ? strstr(status, "\nNSpid:") : NULL;
    struct stat namespace;
    if (!pids || stat(path, &namespace) != 0)
        return;
    *strchrnul(pids + 1, '\n') = '\0';
    program->namespace = namespace.st_ino;
    program->inner_pid = (pid_t)g_ascii_strtoll(strrchr(pids, '\t'), NULL, 10);
}

static const Program *known_to(Program *asker, pid_t inner_pid) {
    locate(asker);
    for (GList *item = threads.head; item; item = item->next) {
        Thread *thread = item->data;
        if (!thread_leads(thread))
            continue;
        locate(thread->program);
        if (thread->program->namespace == asker->namespace &&
            thread->program->inner_pid == inner_pid)
            return thread->program;
    }
    return NULL;
}

static const Program *subject_of(const Thread *thread, const char *path) {
    if (g_str_equal(path, "/proc/self/stat"))
        return thread->program;
    char *end = NULL;
    gint64 pid = g_str_has_prefix(path, "/proc/") ? g_ascii_strtoll(path + 6, &end, 10) : 0;
    return pid > 0 && g_str_equal(end, "/stat") ? known_to(thread->program, (pid_t)pid) : NULL;
}

static char *shifted_stat(const Thread *thread, const Program *subject) {
    locate(thread->program);
    g_autofree char *name = g_strdup_printf("root/proc/%d/stat", subject->inner_pid);
    g_autofree char *stat = procfs_read(thread->tid, name, NULL);
    const char *born = procfs_stat_field(stat, STAT_BORN);
    if (!born)
        return NULL;
    char *rest = NULL;
    gint64 ticks = g_ascii_strtoll(born, &rest, 10) +
                   subject->gained_at_birth * sysconf(_SC_CLK_TCK) / G_USEC_PER_SEC;
    return g_strdup_printf("%.*s%" G_GINT64_FORMAT "%s", (int)(born - stat), stat, ticks, rest);
}

static void on_open(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    /* A path that ends just before unmapped memory is read in part, which is enough. */
    char path[sizeof "/proc/4194304/stat" + 1] = "";
    tracee_read(thread->tid, call->args[1], path, sizeof path - 1);
    if (g_str_equal(path, "/proc/self/auxv"))
        stray_note(thread, FINDS_THE_KERNELS_VDSO);
    const Program *subject = subject_of(thread, path);
    if (!subject || !tracee_get(thread->tid, &thread->opening) ||
        !(thread->forged = shifted_stat(thread, subject)))
        return;
    Syscall instead = thread->opening;
    instead.number = SYS_memfd_create;
    instead.args[0] = call->args[1];
    instead.args[1] = MFD_CLOEXEC;
    tracee_set(thread->tid, &instead);
}

/* As Python, Go and Rust open files. C's `ps` sets the real start against the real uptime. */
const Trap start_time_traps[] = {
    {SYS_openat,
     {{MASKED, 2, O_ACCMODE | O_DIRECTORY | O_PATH | O_CLOEXEC, O_RDONLY | O_CLOEXEC}},
     on_open,
     NULL},
    {0},
};

void start_time_finish(Thread *thread) {
    g_autofree char *text = g_steal_pointer(&thread->forged);
    Syscall made;
    if (!text || !tracee_get(thread->tid, &made))
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", thread->tid, (int)made.result);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    gboolean filled = made.result < 0 || write(fd, text, strlen(text)) > 0;
    close(fd);
    thread->opening.result = made.result;
    if (tracee_set(thread->tid, &thread->opening) && !filled)
        stray_note(thread, "reads a process's start, which cannot be put right");
}
