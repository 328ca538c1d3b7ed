/* Which system calls stop for the timekeeper. All others run at full speed. */
#pragma once

#include "site/time/tasks.h"

typedef enum { ANY, POSITIVE, NOT_NULL, MASKED } TestKind;

/* Of one argument. POSITIVE and MASKED look at an int. */
typedef struct {
    TestKind kind;
    int arg;
    guint32 mask, value;
} ArgTest;

#define ARG_IS(arg, value) \
    { MASKED, arg, G_MAXUINT32, value }

typedef struct Trap Trap;
struct Trap {
    int number; /* the call's */
    ArgTest tests[2];
    void (*handle)(Thread *thread, const Syscall *call, const Trap *trap);
    const void *data; /* the handler's */
};

/* Collects the rows of NULL-ended tables, each ended by a row with no handler. */
void filter_build(const Trap *const *tables);

/* For this process and all that it starts. Safe between fork and exec. */
gboolean filter_install(void);

/* The row that has stopped a thread; NULL for a program built for another processor. */
const Trap *filter_trap(guint32 data);
