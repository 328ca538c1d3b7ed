/* Walking and sorting arrays. */
#pragma once

#include <glib.h>

/* Gives `item` the address of each element of a GArray, which must not grow meanwhile. */
#define ARRAY_EACH(Type, item, array)                                  \
    for (Type *item = (Type *)(void *)(array)->data,                   \
              *item##_end = (array)->len ? item + (array)->len : item; \
         item != item##_end; item++)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
