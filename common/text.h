/* Small conversions of text that came from users or servers. */
#pragma once

#include <glib.h>

/* A NULL-ended argv or list of names, in place. */
#define STRV(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The array's strings, NULL-ended. They last until it is changed. */
char **text_strv(GPtrArray *strings);

/* Valid UTF-8 with no control characters but newline and tab: safe to print on a terminal. */
char *text_printable(const char *text);

/* Whether `name` is safe as a file name and in a command: letters, digits, '-', '_' and inner '.'.
 */
gboolean text_is_name(const char *name);

/* Whether the value of KEY, or of KEY=VALUE, must stay out of results. */
gboolean text_is_secret(const char *key);

/* "1 row" or "1,200 rows"; `many` is the plural. Without words, the number alone. */
char *text_count(guint64 count, const char *one, const char *many);

/* For sorting an array of strings. */
int text_compare(gconstpointer a, gconstpointer b);
