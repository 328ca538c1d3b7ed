/* Users' text in a terminal's lines and in Markdown, where it stays text. */
#pragma once

#include <glib.h>

/* Each appends the text as one line's worth. */
void plain_append(GString *out, const char *text);
void plain_append_markdown(GString *out, const char *text);

/* Appends a table's row, with each text padded to its column's width. */
void plain_append_row(GString *out, const char *const *texts, const glong *widths, guint count);
