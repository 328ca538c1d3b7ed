#include "history/ledger/names.h"

G_STATIC_ASSERT(NAMES_SLOTS == 1 << (64 - 50));

guint16 names_find_string(const Names *names, const char *name) {
    return name ? names_find(names, (ScanText){name, strlen(name)}) : NAME_NONE;
}

guint16 names_add(Names *names, ScanText name) {
    guint16 known = names_find(names, name);
    if (G_LIKELY(known != NAME_NONE))
        return known;
    g_autoptr(GString) plain = g_string_new(NULL);
    scan_unescape(name, plain);
    guint slot = names_slot(names, (ScanText){plain->str, plain->len});
    if (!names->slots[slot] && names->count < NAMES_LIMIT && plain->len <= LONGEST_NAME) {
        names->texts[names->count] = (ScanText){g_memdup2(plain->str, plain->len + 1), plain->len};
        names->slots[slot] = ++names->count;
    }
    return (guint16)(names->slots[slot] - 1);
}

void names_clear(Names *names) {
    for (guint i = 0; i < names->count; i++)
        g_free((char *)names->texts[i].text);
}
