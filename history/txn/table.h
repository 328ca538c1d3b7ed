/* The two containers of the transaction checker. GLib's cost a call or an allocation for each of
 * its tens of millions of entries. */
#pragma once

#include <glib.h>

/* An index into a vector. */
typedef guint32 Id;
#define NO_ID G_MAXUINT32

/* Starts zeroed; g_free its `at`. */
#define VECTOR(Type)       \
    struct {               \
        Type *at;          \
        Id count, reserve; \
    }

/* Appends the value, and gives its index. */
#define VECTOR_ADD(vector, ...)                                                            \
    ({                                                                                     \
        __auto_type vector_ = &(vector);                                                   \
        __auto_type item_ = (__VA_ARGS__);                                                 \
        if (G_UNLIKELY(vector_->count == vector_->reserve)) {                              \
            vector_->reserve = MAX(16, 2 * vector_->reserve);                              \
            vector_->at = g_realloc_n(vector_->at, vector_->reserve, sizeof *vector_->at); \
        }                                                                                  \
        vector_->at[vector_->count] = item_;                                               \
        vector_->count++;                                                                  \
    })

/* `count` times NO_ID, for g_free. */
Id *ids_new(size_t count);

/* From a pair to an Id. Starts zeroed. */
typedef struct {
    struct IdMapSlot *slots;
    size_t mask, count;
    guint64 seed;
} IdMap;

/* The pair's place, which holds NO_ID if it is new and lasts until the next call. */
Id *id_map_at(IdMap *map, Id scope, gint64 number);
void id_map_clear(IdMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IdMap, id_map_clear)
