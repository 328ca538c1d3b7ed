/* Errors that say what failed and what to do, and the exit status that each kind gives. */
#pragma once

#include <glib.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_INCONCLUSIVE = 3,
} ExitStatus;

#define PGLAB_ERROR (error_quark())
GQuark error_quark(void);

typedef enum {
    ERROR_INPUT,       /* a bad call, bad input or a missing prerequisite */
    ERROR_UNSUPPORTED, /* sound input that this stack, site or user cannot carry out */
    ERROR_FAILED,      /* something went wrong while working */
    ERROR_TIMEOUT,
    ERROR_INTERRUPTED,
    ERROR_MIXED_CLOCKS, /* a program does not follow the clock of a lab that skips time */
} ErrorKind;

/* Sets *error and returns FALSE, so that a failure is one statement. */
gboolean error_set(GError **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* As error_set, with errno's text after the message. */
gboolean error_from_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "context: " before a set *error. Returns FALSE. */
gboolean error_context(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds the remedy to a set *error, on a line of its own. Returns FALSE. */
gboolean error_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Moves *problem, if it is set, to the end of *all, which may be set already and then keeps its
 * kind. So bad input is refused with all of its problems at once. Returns whether there was none.
 */
gboolean error_collect(GError **all, GError **problem);

/* Refuses `name` as an unknown `what`, with the nearest of the NULL-ended `known`. */
gboolean error_unknown(GError **error, const char *what, const char *name,
                       const char *const *known);

/* Prints the error on standard error and gives its exit status. */
ExitStatus error_report(const GError *error);
