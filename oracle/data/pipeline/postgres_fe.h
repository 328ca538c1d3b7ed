/* What libpq_pipeline.c takes from PostgreSQL's server headers, so that it builds with libpq's
 * alone. */
#pragma once

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

typedef int64_t int64;

enum { INT8OID = 20, INT4OID = 23, TEXTOID = 25, INTERVALOID = 1186, NUMERICOID = 1700 };

#define Assert assert
#define INT64_FORMAT "%ld"
#define PG_IOLBF _IOLBF
#define lengthof(array) (sizeof(array) / sizeof(*(array)))
#define pg_attribute_noreturn()
#define pg_attribute_printf(format, first)
#define pg_noreturn
#define pg_malloc malloc
#define pg_malloc0(size) calloc(1, size)
#define pg_free free
#define pfree free
#define pg_strdup strdup
#define pg_usleep usleep

static inline char *psprintf(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    return text;
}
