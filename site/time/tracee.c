#include "site/time/tracee.h"

#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#ifdef __x86_64__

const guint32 tracee_arch = AUDIT_ARCH_X86_64;
#define SYSCALL_INSTRUCTION "\x0f\x05"

gboolean tracee_get(pid_t tid, Syscall *call) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return FALSE;
    *call = (Syscall){r.orig_rax, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}, r.rax, r.rsp, r.rip};
    return TRUE;
}

gboolean tracee_set(pid_t tid, const Syscall *call) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return FALSE;
    unsigned long long *const args[] = {&r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9};
    for (size_t i = 0; i < G_N_ELEMENTS(args); i++)
        *args[i] = call->args[i];
    r.orig_rax = call->number;
    r.rax = call->result;
    r.rip = call->next_instruction;
    return ptrace(PTRACE_SETREGS, tid, 0, &r) == 0;
}

void tracee_answer(pid_t tid, gint64 result) {
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, orig_rax), -1L);
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), result);
}

#else

const guint32 tracee_arch = 0;
#define SYSCALL_INSTRUCTION ""

gboolean tracee_get(pid_t tid G_GNUC_UNUSED, Syscall *call G_GNUC_UNUSED) {
    return FALSE;
}

gboolean tracee_set(pid_t tid G_GNUC_UNUSED, const Syscall *call G_GNUC_UNUSED) {
    return FALSE;
}

void tracee_answer(pid_t tid G_GNUC_UNUSED, gint64 result G_GNUC_UNUSED) {
}

#endif

gboolean tracee_read(pid_t tid, guint64 address, void *into, size_t size) {
    return process_vm_readv(tid, &(struct iovec){into, size}, 1,
                            &(struct iovec){GSIZE_TO_POINTER(address), size}, 1,
                            0) == (ssize_t)size;
}

gboolean tracee_write(pid_t tid, guint64 address, const void *from, size_t size) {
    return process_vm_writev(tid, &(struct iovec){(void *)from, size}, 1,
                             &(struct iovec){GSIZE_TO_POINTER(address), size}, 1,
                             0) == (ssize_t)size;
}

/* To the next start or end of a call. Signals that come between are sent again afterwards, and an
 * exit is left for the timekeeper's own wait. */
static gboolean step(pid_t tid) {
    int deferred[8];
    size_t count = 0;
    siginfo_t stop = {0};
    while (ptrace(PTRACE_SYSCALL, tid, 0, 0) == 0 &&
           waitid(P_PID, tid, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL) == 0 &&
           stop.si_code == CLD_TRAPPED) {
        if (stop.si_status == (SIGTRAP | 0x80)) {
            for (size_t i = 0; i < count; i++)
                kill(tid, deferred[i]);
            return TRUE;
        }
        if (stop.si_status < NSIG && count < G_N_ELEMENTS(deferred))
            deferred[count++] = stop.si_status;
    }
    return FALSE;
}

gboolean tracee_finish_exec(pid_t tid) {
    return step(tid);
}

gint64 tracee_call(pid_t tid, guint64 vdso, Syscall call) {
    /* Ours is the same as the thread's. */
    const char *own = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    const char *found = memmem(own, 2 * 4096, SYSCALL_INSTRUCTION, strlen(SYSCALL_INSTRUCTION));
    Syscall before;
    if (!found || !tracee_get(tid, &before))
        return -ESRCH;
    /* An instruction takes the call's number where it leaves the result. */
    call.result = call.number;
    call.next_instruction = vdso + (found - own);
    gboolean ok = tracee_set(tid, &call) && step(tid) && step(tid) && tracee_get(tid, &call) &&
                  tracee_set(tid, &before);
    return ok ? call.result : -ESRCH;
}
