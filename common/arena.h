/* Owns many small things that end together, so that a struct of them needs no clean-up. */
#pragma once

#include "common/json.h"

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Takes `thing`, which may be NULL, and gives it back. */
gpointer arena_take(Arena *arena, gpointer thing, GDestroyNotify destroy);

const char *arena_text(Arena *arena, const char *text);
const char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *const *arena_strv(Arena *arena, char **taken);
json_t *arena_json(Arena *arena, json_t *taken);

/* Its new elements are zeroed. */
GArray *arena_array(Arena *arena, size_t element_size);
