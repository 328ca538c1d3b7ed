#include "history/ledger/names.h"

G_STATIC_ASSERT(NAMES_SLOTS == 1 << (64 - 50));

guint16 names_find_string(const Names *names, const char *name) {
    return name ? names_find(names, (ScanText){name, strlen(name)}) : NAME_NONE;
}

guint16 names_add_string(Names *names, const char *name) {
    size_t length = strlen(name);
    guint slot = names_slot(names, (ScanText){name, length});
    if (!names->slots[slot] && names->count < NAMES_LIMIT && length <= LONGEST_NAME) {
        names->texts[names->count] = (ScanText){g_strdup(name), length};
        names->slots[slot] = ++names->count;
    }
    return (guint16)(names->slots[slot] - 1);
}

guint16 names_add(Names *names, ScanText name) {
    guint16 known = names_find(names, name);
    if (G_LIKELY(known != NAME_NONE))
        return known;
    g_autoptr(GString) plain = g_string_new(NULL);
    scan_unescape(name, plain);
    return names_add_string(names, plain->str);
}

void names_clear(Names *names) {
    for (guint i = 0; i < names->count; i++)
        g_free((char *)names->texts[i].text);
}
