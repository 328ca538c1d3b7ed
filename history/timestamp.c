#include "history/timestamp.h"

#include <string.h>

/* Two digits' value; anything else gives more than any field allows. */
static inline unsigned pair(const char *text) {
    unsigned tens = (guchar)text[0] - (unsigned)'0';
    unsigned ones = (guchar)text[1] - (unsigned)'0';
    return tens > 9 || ones > 9 ? 10000 : tens * 10 + ones;
}

static inline gboolean days_since_epoch(const char *text, gint64 *days) {
    static const guint16 before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    unsigned year = pair(text) * 100 + pair(text + 2);
    unsigned month = pair(text + 5);
    unsigned day = pair(text + 8);
    if (text[4] != '-' || text[7] != '-' || year - 1 > 9998 || month - 1 > 11)
        return FALSE;
    unsigned leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    unsigned past = year - 1;
    *days = (gint64)(past * 365 + past / 4 - past / 100 + past / 400 + before[month - 1] +
                     (month > 2 ? leap : 0) + day) -
            719163;
    return day - 1 < (unsigned)(before[month] - before[month - 1]) + (month == 2 ? leap : 0);
}

static inline const char *read_fraction(const char *at, const char *end, Timestamp *stamp) {
    static const Micros worth[] = {1000000, 100000, 10000, 1000, 100, 10, 1};
    Micros value = 0;
    size_t digits = 0;
    if (end - at > 1 && *at == '.' && g_ascii_isdigit(at[1]))
        for (at++; at < end && (guchar)(*at - '0') <= 9; at++)
            if (digits < 6) {
                value = value * 10 + (*at - '0');
                digits++;
            }
    stamp->resolution = worth[digits];
    stamp->time += value * stamp->resolution;
    return at;
}

/* Reads "YYYY-MM-DDTHH:MM". Records come in order, so it is nearly always the one before's. */
static inline gboolean read_minute(const char *text, gint64 *minutes) {
    static _Thread_local char known[16] = "1970-01-01T00:00";
    static _Thread_local gint64 known_minutes;
    if (G_UNLIKELY(memcmp(text, known, sizeof known) != 0)) {
        gint64 days = 0;
        unsigned hour = pair(text + 11), minute = pair(text + 14);
        if (!days_since_epoch(text, &days) || ((text[10] | 32) != 't' && text[10] != ' ') ||
            text[13] != ':' || hour > 23 || minute > 59)
            return FALSE;
        memcpy(known, text, sizeof known);
        known_minutes = days * 1440 + hour * 60 + minute;
    }
    *minutes = known_minutes;
    return TRUE;
}

size_t timestamp_parse(const char *text, size_t length, Timestamp *stamp) {
    gint64 minutes = 0;
    if (length < 20 || !read_minute(text, &minutes) || text[16] != ':' || pair(text + 17) > 60)
        return 0;
    stamp->time = (minutes * 60 + pair(text + 17)) * G_USEC_PER_SEC;

    const char *end = text + length;
    const char *at = read_fraction(text + 19, end, stamp);
    if (at < end && (*at | 32) == 'z')
        return at + 1 - text;
    if (end - at < 6 || (*at != '+' && *at != '-') || at[3] != ':' || pair(at + 1) > 23 ||
        pair(at + 4) > 59)
        return 0;
    Micros offset = (Micros)(pair(at + 1) * 60 + pair(at + 4)) * 60 * G_USEC_PER_SEC;
    stamp->time += *at == '+' ? -offset : offset;
    return at + 6 - text;
}
