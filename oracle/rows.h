/* One result's rows as lines, in an order that depends only on what the statement promises. */
#pragma once

#include "oracle/exclusion.h"
#include "oracle/wire/message.h"

typedef struct Rows Rows;

/* `columns` is a RowDescription's list and `formats` a Bind's; either may be NULL. */
Rows *rows_new(const char *sql, gboolean unordered, const json_t *columns, const json_t *formats);
void rows_free(Rows *rows);

gboolean rows_add(Rows *rows, const Message *data_row, GError **error);

/* Appends the lines. Rows that the ORDER BY leaves tied are sorted, as are all rows without one. */
Exclusions rows_write(Rows *rows, GString *out);

/* In double quotes, with every byte that is not printable text escaped. */
void append_quoted(GString *out, const char *bytes, size_t length);
