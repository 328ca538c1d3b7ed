/* A two-way byte stream on the main loop that never blocks: what cannot be written yet is kept. */
#pragma once

#include <glib.h>

typedef struct Wire Wire;

/* Gets each line, NUL-ended in place of its newline, or each block; then NULL, once, at the end. */
typedef void (*WireInput)(char *bytes, size_t length, gpointer data);

/* Takes the descriptors. `out` may be -1, or the same as `in`. */
Wire *wire_new(int in, int out, gboolean by_line, WireInput input, gpointer data);

/* Written within a tenth of a second, so that many records share one system call. */
void wire_write(Wire *wire, const char *bytes, size_t length);
void wire_flush(Wire *wire);

/* Ends the input at once, and closes when the output has drained. Allowed in the callback. */
void wire_close(Wire *wire);
