/* What the runner asked and decided, for whoever debugs a run. While no trace is open, nothing is
 * written. */
#pragma once

#include <glib.h>

#define DEBUG_TRACE_VARIABLE "PGLAB_TRACE"

/* Opens `dir`/trace.log if the environment asks for a trace. */
gboolean debug_trace_open(const char *dir, GError **error);
void debug_trace_close(void);

/* One line, with the time. Whatever may be a password is left out. */
void debug_trace(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Keeps this text out of the trace, also where nothing says that it is a secret. */
void debug_trace_hide(const char *secret);
