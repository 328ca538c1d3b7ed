#include "site/time/filter.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "common/array.h"

/* A jump to the next row, until that row's place is known. */
enum { MISS = 0xff };

static GArray *program;
static GPtrArray *traps;

static void emit(guint16 code, guint32 value, guint8 if_so, guint8 if_not) {
    ARRAY_ADD(struct sock_filter, program, code, if_so, if_not, value);
}

static void load(size_t offset) {
    emit(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

static void emit_test(const ArgTest *test) {
    size_t low = offsetof(struct seccomp_data, args) + test->arg * sizeof(guint64);
    if (test->kind != ANY)
        load(low);
    if (test->kind == POSITIVE) {
        emit(BPF_JMP | BPF_JEQ, 0, MISS, 0);
        emit(BPF_JMP | BPF_JGT, G_MAXINT32, MISS, 0);
    } else if (test->kind == NOT_NULL) {
        emit(BPF_JMP | BPF_JEQ, 0, 0, 2);
        load(low + sizeof(guint32));
        emit(BPF_JMP | BPF_JEQ, 0, MISS, 0);
    } else if (test->kind == MASKED) {
        emit(BPF_ALU | BPF_AND, test->mask, 0, 0);
        emit(BPF_JMP | BPF_JEQ, test->value, 0, MISS);
    }
}

static void emit_trap(const Trap *trap) {
    guint first = program->len;
    load(offsetof(struct seccomp_data, nr));
    emit(BPF_JMP | BPF_JEQ, trap->number, 0, MISS);
    for (size_t i = 0; i < G_N_ELEMENTS(trap->tests); i++)
        emit_test(&trap->tests[i]);
    emit(BPF_RET, SECCOMP_RET_TRACE | traps->len, 0, 0);
    g_ptr_array_add(traps, (gpointer)trap);
    for (guint i = first; i < program->len; i++) {
        struct sock_filter *jump = &g_array_index(program, struct sock_filter, i);
        jump->jt = jump->jt == MISS ? program->len - i - 1 : jump->jt;
        jump->jf = jump->jf == MISS ? program->len - i - 1 : jump->jf;
    }
}

void filter_build(const Trap *const *tables) {
    program = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    traps = g_ptr_array_new();
    load(offsetof(struct seccomp_data, arch));
    emit(BPF_JMP | BPF_JEQ, tracee_arch, 1, 0);
    emit(BPF_RET, SECCOMP_RET_TRACE | SECCOMP_RET_DATA, 0, 0);
    for (; *tables; tables++)
        for (const Trap *trap = *tables; trap->handle; trap++)
            emit_trap(trap);
    emit(BPF_RET, SECCOMP_RET_ALLOW, 0, 0);
}

gboolean filter_install(void) {
    struct sock_fprog filter = {program->len, (struct sock_filter *)program->data};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

const Trap *filter_trap(guint32 data) {
    return data < traps->len ? traps->pdata[data] : NULL;
}
