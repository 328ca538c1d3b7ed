/* A struct as JSON. One table of its fields is both the reader and the writer, so a key is spelt
 * once, and the compiler checks each member's type:
 *
 *     static const Field stall[] = {FIELD(Stall, length, "seconds", SECONDS), {0}};
 */
#pragma once

#include <stddef.h>

#include "common/arena.h"
#include "common/clock.h"

/* For what may not have been found out. */
typedef enum { MAYBE_UNKNOWN, MAYBE_NO, MAYBE_YES } Maybe;

#define MAYBE(truth) ((truth) ? MAYBE_YES : MAYBE_NO)

typedef struct {
    const char *from, *to;
} NamePair;

/* Each type of field, and the C type of its member. What is absent, null or of another type is read
 * as zero; but a COUNT as -1, a NUMBER as NAN, and TEXTS and PAIRS as empty. */
typedef enum {
    FIELD_TEXT,
    FIELD_TEXTS, /* NULL-ended */
    FIELD_BOOL,
    FIELD_MAYBE,
    FIELD_INT,
    FIELD_COUNT,   /* -1 is null */
    FIELD_NUMBER,  /* NAN is null */
    FIELD_SECONDS, /* a length of time */
    FIELD_TIME,    /* RFC 3339 */
    FIELD_CHOICE,  /* an enum, by `names` */
    FIELD_FLAGS,   /* bits, as a list of `names` */
    FIELD_JSON,    /* for documents that are not ours, and details that are only shown */
    FIELD_PAIRS,   /* of NamePair, each as [from, to] */
    FIELD_LIST,    /* of structs, each `size` bytes, with `fields` */
    FIELD_STRUCT,  /* one struct in place, with `fields` */
} FieldType;

#define FIELD_C_TEXT const char *
#define FIELD_C_TEXTS const char *const *
#define FIELD_C_BOOL gboolean
#define FIELD_C_MAYBE Maybe
#define FIELD_C_INT gint64
#define FIELD_C_COUNT gint64
#define FIELD_C_NUMBER double
#define FIELD_C_SECONDS Micros
#define FIELD_C_TIME Micros
#define FIELD_C_CHOICE unsigned
#define FIELD_C_FLAGS unsigned
#define FIELD_C_JSON json_t *
#define FIELD_C_PAIRS GArray *
#define FIELD_C_LIST GArray *
#define FIELD_C_STRUCT default

typedef struct Field Field;
struct Field {
    const char *key; /* a dotted path; NULL ends a table */
    size_t offset;
    FieldType type;
    gboolean optional; /* left out when it is zero, empty or null; a LIST only when it is NULL */
    gboolean nullable; /* a STRUCT whose first member, a gboolean, says whether it is known */
    const char *const *names;
    const Field *fields;
    size_t size;
};

/* Designated members of Field may follow the type. */
#define FIELD(Struct, member, name, ...) FIELD_ROW(Struct, member, name, __VA_ARGS__, )
#define FIELD_ROW(Struct, member, name, kind, ...)               \
    {                                                            \
        .key = name,                                             \
        .offset = _Generic(((Struct *)0)->member, FIELD_C_##kind \
                           : offsetof(Struct, member)),          \
        .type = FIELD_##kind, __VA_ARGS__                        \
    }

/* A table in place. */
#define FIELDS(...) ((const Field[]){__VA_ARGS__, {0}})

/* Adds the fields of `value` to `object`, and returns that. */
json_t *fields_write(const Field *fields, gconstpointer value, json_t *object);

/* Sets every field of `value`. Its texts and JSON are borrowed from `object`. */
void fields_read(const Field *fields, gpointer value, const json_t *object, Arena *arena);

/* The field at a dotted path, or the JSON field that the path leads into; else NULL. */
const Field *fields_find(const Field *fields, const char *path);

/* Adds the path of each field, each after `prefix`. */
void fields_list_paths(const Field *fields, const char *prefix, GStrvBuilder *paths);

/* The place of `name` among the NULL-ended `names`, or -1. */
int fields_choice(const char *const *names, const char *name);
