/* Walking and sorting arrays. */
#pragma once

#include <glib.h>

static inline gpointer array_at(const GArray *array, gboolean end, size_t size) {
    return array && array->len ? array->data + (end ? array->len * size : 0) : NULL;
}

/* Gives `item` the address of each element of a GArray, which may be NULL and must not grow. */
#define ARRAY_EACH(Type, item, array)                            \
    for (Type *item = array_at(array, FALSE, sizeof(Type)),      \
              *item##_end = array_at(array, TRUE, sizeof(Type)); \
         item != item##_end; item++)

/* Appends a struct, given as its designated members. */
#define ARRAY_ADD(Type, array, ...) g_array_append_vals(array, &(Type){__VA_ARGS__}, 1)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
