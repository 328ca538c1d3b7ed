#include "site/time/tasks.h"

#include <signal.h>
#include <unistd.h>

#include "common/procfs.h"

GQueue threads;
static GHashTable *by_tid;
static gboolean strays_count;
static char *stray;

Thread *thread_find(pid_t tid) {
    return by_tid ? g_hash_table_lookup(by_tid, GINT_TO_POINTER(tid)) : NULL;
}

Thread *thread_add(pid_t tid) {
    if (!by_tid)
        by_tid = g_hash_table_new(NULL, NULL);
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){.tid = tid, .syscall_fd = -1, .stat_fd = -1, .link.data = thread};
    g_hash_table_insert(by_tid, GINT_TO_POINTER(tid), thread);
    g_queue_push_head_link(&threads, &thread->link);
    return thread;
}

static void clear_program(gpointer program) {
    vdso_unref(((Program *)program)->vdso);
}

void thread_remove(Thread *thread) {
    g_hash_table_remove(by_tid, GINT_TO_POINTER(thread->tid));
    g_queue_unlink(&threads, &thread->link);
    if (thread->program)
        g_rc_box_release_full(thread->program, clear_program);
    close(thread->syscall_fd);
    close(thread->stat_fd);
    g_free(thread->forged);
    g_free(thread);
}

void thread_adopt(Thread *thread, Program *parent) {
    if (parent && tgkill(parent->pid, thread->tid, 0) == 0) {
        thread->program = g_rc_box_acquire(parent);
        return;
    }
    thread->program = g_rc_box_new(Program);
    *thread->program = (Program){.pid = thread->tid,
                                 .vdso = parent ? vdso_ref(parent->vdso) : NULL,
                                 .gained_at_birth = lab_gained(),
                                 .alarm_due = NEVER};
    clock_getcpuclockid(thread->tid, &thread->program->processor_clock);
}

static void blame(const Program *program) {
    if (!strays_count || stray || !program || !program->strayed)
        return;
    g_autofree char *name = procfs_read(program->pid, "comm", NULL);
    stray = g_strdup_printf("%s does not follow the lab's clock: it %s",
                            name ? g_strchomp(name) : "a program", program->strayed);
}

void stray_note(const Thread *thread, const char *how) {
    thread->program->strayed = thread->program->strayed ?: how;
    blame(thread->program);
}

void strays_begin_to_count(void) {
    strays_count = TRUE;
    for (GList *item = threads.head; item; item = item->next)
        blame(((Thread *)item->data)->program);
}

const char *stray_text(void) {
    return stray;
}
