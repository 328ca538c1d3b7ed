#include "common/arena.h"

#include "common/array.h"

typedef struct {
    gpointer thing;
    GDestroyNotify destroy;
} Owned;

struct Arena {
    GArray *owned;
};

Arena *arena_new(void) {
    Arena *arena = g_new(Arena, 1);
    arena->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    return arena;
}

void arena_free(Arena *arena) {
    ARRAY_EACH(Owned, owned, arena->owned) {
        owned->destroy(owned->thing);
    }
    g_array_unref(arena->owned);
    g_free(arena);
}

gpointer arena_take(Arena *arena, gpointer thing, GDestroyNotify destroy) {
    if (thing)
        g_array_append_vals(arena->owned, &(Owned){thing, destroy}, 1);
    return thing;
}

const char *arena_text(Arena *arena, const char *text) {
    return arena_take(arena, g_strdup(text), g_free);
}

const char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return arena_take(arena, text, g_free);
}

const char *const *arena_strv(Arena *arena, char **taken) {
    return arena_take(arena, taken, (GDestroyNotify)g_strfreev);
}

static void release_json(gpointer value) {
    json_decref(value);
}

json_t *arena_json(Arena *arena, json_t *taken) {
    return arena_take(arena, taken, release_json);
}

GArray *arena_array(Arena *arena, size_t element_size) {
    return arena_take(arena, g_array_new(FALSE, TRUE, element_size), (GDestroyNotify)g_array_unref);
}
