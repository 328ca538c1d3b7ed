#include "history/scan.h"

static const char ESCAPES[] = "\"\\/bfnrt";
static const char ESCAPED[] = "\"\\/\b\f\n\r\t";

gboolean scan_fail(Scan *scan, const char *problem) {
    if (!scan->problem) {
        scan->problem = problem;
        scan->problem_at = scan->at;
    }
    scan->at = scan->end;
    return FALSE;
}

char scan_peek_past_space(Scan *scan) {
    for (; scan->at < scan->end; scan->at++) {
        char byte = *scan->at;
        if (byte != ' ' && byte != '\t' && byte != '\n' && byte != '\r')
            return byte;
    }
    return 0;
}

/* Passes over the escape whose backslash is at scan->at. */
static gboolean skip_escape(Scan *scan) {
    if (++scan->at == scan->end)
        return FALSE;
    if (*scan->at != 'u')
        return memchr(ESCAPES, *scan->at++, sizeof ESCAPES - 1) != NULL;
    scan->at++;
    for (int i = 0; i < 4; i++, scan->at++) {
        if (scan->at == scan->end || !g_ascii_isxdigit(*scan->at))
            return FALSE;
    }
    return TRUE;
}

ScanText scan_string_from(Scan *scan, const char *at) {
    const char *start = scan->at;
    scan->at = at;
    while (scan->at < scan->end && (guchar)*scan->at >= ' ') {
        if (*scan->at == '"')
            return (ScanText){start, (size_t)(scan->at++ - start)};
        if (*scan->at != '\\')
            scan->at++;
        else if (!skip_escape(scan))
            scan_fail(scan, "a string has a bad escape");
    }
    scan_fail(scan, "a string is not closed");
    return (ScanText){"", 0};
}

static gboolean take(Scan *scan, char byte) {
    if (scan->at == scan->end || *scan->at != byte)
        return FALSE;
    scan->at++;
    return TRUE;
}

/* Adds a run of digits to *value, which sticks at its maximum, and says how many there were. */
static size_t take_digits(Scan *scan, guint64 *value) {
    const char *start = scan->at;
    const char *at = start;
    guint64 sum = *value;
    for (; at < scan->end && (guchar)(*at - '0') <= 9; at++)
        sum = sum < G_MAXUINT64 / 10 ? sum * 10 + (guint64)(*at - '0') : G_MAXUINT64;
    if (at == start)
        scan_fail(scan, "expected a number");
    else
        scan->at = at;
    *value = sum;
    return (size_t)(at - start);
}

/* The sign and whole part of a number. Returns whether it is negative. */
static gboolean take_whole(Scan *scan, guint64 *value) {
    scan_peek(scan);
    gboolean negative = take(scan, '-');
    if (!take(scan, '0'))
        take_digits(scan, value);
    return negative;
}

gint64 scan_long_integer(Scan *scan) {
    guint64 value = 0;
    gboolean negative = take_whole(scan, &value);
    if (value > (guint64)G_MAXINT64 + negative)
        return scan_fail(scan, "a number does not fit 64 bits");
    return (gint64)(negative ? 0 - value : value);
}

double scan_number(Scan *scan) {
    guint64 digits = 0;
    scan_peek(scan);
    const char *start = scan->at;
    gboolean negative = take_whole(scan, &digits);
    size_t places = take(scan, '.') ? take_digits(scan, &digits) : 0;
    gboolean exponent = take(scan, 'e') || take(scan, 'E');
    if (exponent) {
        if (!take(scan, '+'))
            take(scan, '-');
        take_digits(scan, &digits);
    }
    if (scan->problem)
        return 0;
    /* Both sides of the division are exact, so it rounds as strtod would. */
    if (!exponent && digits < (guint64)1 << 53 && places <= 22) {
        double scale = 1;
        while (places--)
            scale *= 10;
        return (negative ? -(double)digits : (double)digits) / scale;
    }
    char copy[128] = {0};
    if ((size_t)(scan->at - start) >= sizeof copy)
        return scan_fail(scan, "a number is too long");
    memcpy(copy, start, (size_t)(scan->at - start));
    return g_ascii_strtod(copy, NULL);
}

static gboolean take_word(Scan *scan, const char *word) {
    while (*word && take(scan, *word))
        word++;
    return !*word || scan_fail(scan, "expected a value");
}

gboolean scan_boolean(Scan *scan) {
    gboolean value = scan_peek(scan) == 't';
    return take_word(scan, value ? "true" : "false") && value;
}

static void skip(Scan *scan, int depth) {
    char next = scan_peek(scan);
    ScanText key;
    if (next == '"') {
        scan_string(scan);
    } else if (next == '-' || g_ascii_isdigit(next)) {
        scan_number(scan);
    } else if (next != '[' && next != '{') {
        take_word(scan, next == 't' ? "true" : next == 'f' ? "false" : "null");
    } else if (depth == SCAN_MAX_DEPTH) {
        scan_fail(scan, SCAN_TOO_DEEP);
    } else if (next == '[') {
        for (scan_array(scan); scan_item(scan);)
            skip(scan, depth + 1);
    } else {
        for (scan_object(scan); scan_key(scan, &key);)
            skip(scan, depth + 1);
    }
}

void scan_skip(Scan *scan) {
    skip(scan, 0);
}

static gunichar hex_unit(const char *digits) {
    gunichar unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit << 4 | (gunichar)g_ascii_xdigit_value(digits[i]);
    return unit;
}

/* Undoes the \u escape at `at`, and gives its end. */
static const char *append_unicode(const char *at, const char *end, GString *out) {
    gunichar code = hex_unit(at + 2);
    at += 6;
    if (code >> 10 == 0x36 && end - at >= 6 && at[0] == '\\' && at[1] == 'u' &&
        hex_unit(at + 2) >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (hex_unit(at + 2) & 0x3ff));
        at += 6;
    }
    g_string_append_unichar(out, code && g_unichar_validate(code) ? code : 0xfffd);
    return at;
}

void scan_unescape(ScanText text, GString *out) {
    const char *at = text.text ?: ""; /* a key that was absent */
    const char *end = at + text.length;
    for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at)));) {
        g_string_append_len(out, at, slash - at);
        if (slash[1] == 'u') {
            at = append_unicode(slash, end, out);
        } else {
            g_string_append_c(out, ESCAPED[strchr(ESCAPES, slash[1]) - ESCAPES]);
            at = slash + 2;
        }
    }
    g_string_append_len(out, at, end - at);
}
