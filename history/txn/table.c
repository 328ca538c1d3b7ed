#include "history/txn/table.h"

#include <string.h>

typedef struct IdMapSlot {
    gint64 number;
    Id scope; /* plus one; 0 in an empty slot */
    Id id;
} TableSlot;

Id *ids_new(size_t count) {
    return memset(g_new(Id, count + 1), 0xff, (count + 1) * sizeof(Id));
}

static TableSlot *find(const IdMap *map, Id scope, gint64 number) {
    /* Numbers mostly come in runs, so four neighbours share a cache line. */
    guint64 hash = (((guint64)number >> 2) ^ map->seed) * 0x9e3779b97f4a7c15;
    hash = ((hash ^ hash >> 32) + scope) * 0xd6e8feb86659fd93;
    for (size_t i = (hash >> 32 << 2) + ((guint64)number & 3);; i++) {
        TableSlot *slot = &map->slots[i & map->mask];
        if (!slot->scope || (slot->scope == scope && slot->number == number))
            return slot;
    }
}

static void grow(IdMap *map) {
    TableSlot *old = map->slots;
    size_t size = old ? map->mask + 1 : 0;
    if (!old)
        map->seed = (guint64)g_random_int() << 32 | g_random_int();
    map->mask = MAX(64, 2 * size) - 1;
    map->slots = g_new0(TableSlot, map->mask + 1);
    for (size_t i = 0; i < size; i++) {
        if (old[i].scope)
            *find(map, old[i].scope, old[i].number) = old[i];
    }
    g_free(old);
}

Id *id_map_at(IdMap *map, Id scope, gint64 number) {
    if (map->count >= map->mask / 3 * 2)
        grow(map);
    TableSlot *slot = find(map, scope + 1, number);
    if (!slot->scope) {
        *slot = (TableSlot){number, scope + 1, NO_ID};
        map->count++;
    }
    return &slot->id;
}

void id_map_clear(IdMap *map) {
    g_free(map->slots);
    *map = (IdMap){0};
}
