/* Small numbers for the names of clients and servers, found without copying the name. */
#pragma once

#include "history/scan.h"

enum { LONGEST_NAME = 255 };
enum { NAMES_LIMIT = 4096, NAMES_SLOTS = 4 * NAMES_LIMIT, NAME_NONE = G_MAXUINT16 };

/* Starts zeroed. */
typedef struct {
    guint count;
    ScanText texts[NAMES_LIMIT]; /* NUL-ended */
    guint16 slots[NAMES_SLOTS];  /* a number plus one */
} Names;

/* The slot that holds `name`, or else the free one where it belongs. */
SCAN_INLINE guint names_slot(const Names *names, ScanText name) {
    guint64 head = 0, tail = 0;
    if (name.length >= 8) {
        memcpy(&head, name.text, 8);
        memcpy(&tail, name.text + name.length - 8, 8);
    } else {
        for (size_t i = 0; i < name.length; i++)
            head = head << 8 | (guchar)name.text[i];
    }
    const guint64 odd = 0x9e3779b97f4a7c15;
    guint slot = (guint)(((head * odd + name.length) ^ tail) * odd >> 50);
    for (; names->slots[slot]; slot = (slot + 1) % NAMES_SLOTS) {
        const ScanText *known = &names->texts[names->slots[slot] - 1];
        if (known->length == name.length && memcmp(known->text, name.text, name.length) == 0)
            break;
    }
    return slot;
}

/* NAME_NONE if it is not there. */
SCAN_INLINE guint16 names_find(const Names *names, ScanText name) {
    return (guint16)(names->slots[names_slot(names, name)] - 1);
}

guint16 names_find_string(const Names *names, const char *name);

/* Finds or adds a name as JSON spells it. NAME_NONE past either limit. */
guint16 names_add(Names *names, ScanText name);
guint16 names_add_string(Names *names, const char *name);

void names_clear(Names *names);
