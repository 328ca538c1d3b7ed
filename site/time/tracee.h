/* A traced thread's memory and registers: all that the timekeeper knows of the processor. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The AUDIT_ARCH_ of the programs that can be traced; 0 where none can. */
extern const guint32 tracee_arch;

typedef struct {
    gint64 number; /* negative outside a system call */
    guint64 args[6];
    gint64 result;
    guint64 stack, next_instruction;
} Syscall;

gboolean tracee_read(pid_t tid, guint64 address, void *into, size_t size);
gboolean tracee_write(pid_t tid, guint64 address, const void *from, size_t size);

/* These need the thread stopped, and fail only if it has been killed. */

gboolean tracee_get(pid_t tid, Syscall *call);
gboolean tracee_set(pid_t tid, const Syscall *call);

/* Ends the call that the thread is about to make, or was interrupted in, with this result. */
void tracee_answer(pid_t tid, gint64 result);

/* Of a program that has just been executed: lets its execve return, and goes no further. */
gboolean tracee_finish_exec(pid_t tid);

/* Then has it make a call, by an instruction of its kernel's vDSO, and gives the result. */
gint64 tracee_call(pid_t tid, guint64 vdso, Syscall call);
