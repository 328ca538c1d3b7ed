/* Other programs, run from an argv with no shell. They die when pglab does. */
#pragma once

#include <gio/gio.h>

#include "common/clock.h"

typedef struct {
    const char *const *argv;
    const char *const *env; /* "NAME=value" sets, "NAME" unsets; the rest is inherited */
    const char *directory;
    const char *input;             /* standard input; none if NULL */
    gboolean merge_err;            /* standard error goes into `out` */
    GSpawnChildSetupFunc in_child; /* runs before exec, for instance to change user */
    gpointer in_child_data;
    int extra_fd; /* if not 0, it is taken, and is PROCESS_EXTRA_FD in the program */
} ProcessSpec;

/* An `in_child` for an installer, since servers run as another user. */
void process_let_others_read(gpointer unused);

enum { PROCESS_EXTRA_FD = 3 };

typedef struct {
    int status; /* the exit status, or 128 plus the signal */
    char *out, *err;
    gboolean timed_out;
} ProcessResult;

void process_result_clear(ProcessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessResult, process_result_clear)

/* Starts it in a process group of its own, so that Ctrl-C reaches pglab alone. A program that
 * cannot be started is ERROR_INPUT. `merge_err` is ignored: `flags` say the same. */
GSubprocess *process_spawn(const ProcessSpec *spec, GSubprocessFlags flags, GError **error);

/* While `process` is held, what it starts dies with pglab too, as with the functions below. Returns
 * its process group; 0 if it has ended. */
pid_t process_tie_group(GSubprocess *process);

/* Starts it and calls `done` from the loop. At the deadline its whole group is killed. `done` may
 * steal from the result. */
typedef void (*ProcessDone)(ProcessResult *result, gpointer data);
gboolean process_start(const ProcessSpec *spec, Micros timeout, ProcessDone done, gpointer data,
                       GError **error);

/* Runs it to its end while the loop goes on. Any exit status is a success; a time-out is not, but
 * still fills in the result. */
gboolean process_run(const ProcessSpec *spec, Micros timeout, ProcessResult *result,
                     GError **error);

/* Its standard output; or NULL unless it exits 0, with the end of what it said as the error. */
char *process_output(const ProcessSpec *spec, Micros timeout, GError **error);

/* Fails, as process_output does, unless `result` is a success. */
gboolean process_check(const char *program, const ProcessResult *result, GError **error);

/* The program on PATH or in the sbin folders, which ordinary users often lack. */
char *process_find(const char *program);

/* The path of the running pglab. */
char *process_self(void);

/* How many cores this process may use, by its affinity and its container's quota. */
int process_usable_cores(void);
