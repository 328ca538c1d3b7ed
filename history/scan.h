/* A pull scanner for the JSON of histories. It allocates nothing and shares nothing, so each thread
 * can have its own. The first problem sticks and ends every loop, so ask once, at the end:
 *
 *     Scan scan = scan_start(line.text, line.length);
 *     ScanText key;
 *     scan_object(&scan);
 *     while (scan_key(&scan, &key)) {
 *         if (SCAN_IS(key, "seq"))
 *             seq = scan_integer(&scan);
 *         else
 *             scan_skip(&scan);
 *     }
 *     if (!scan_finish(&scan))
 *         ... scan.problem
 *
 * It holds to RFC 8259, except that bytes above 127 pass unchecked. */
#pragma once

#include <glib.h>
#include <string.h>

/* A value that scan_skip finds nested deeper than this is a problem. */
#define SCAN_MAX_DEPTH 64
#define SCAN_TOO_DEEP "nested deeper than the limit of " G_STRINGIFY(SCAN_MAX_DEPTH)

typedef struct {
    const char *at, *end;
    gboolean fresh;         /* just inside a bracket, where no comma comes */
    const char *problem;    /* a constant, such as "expected a string"; NULL so far */
    const char *problem_at; /* equal to `end` if the text stopped early */
} Scan;

/* A string's bytes as written, without the quotes. */
typedef struct {
    const char *text;
    size_t length;
} ScanText;

/* Compares with a string literal. */
#define SCAN_IS(scanned, literal)               \
    ((scanned).length == sizeof(literal) - 1 && \
     memcmp((scanned).text, literal, sizeof(literal) - 1) == 0)

/* Notes the problem, unless there is one, and moves to the end. Returns FALSE. */
gboolean scan_fail(Scan *scan, const char *problem);

/* Passes over one value of any kind, checking it. */
void scan_skip(Scan *scan);

double scan_number(Scan *scan);
gboolean scan_boolean(Scan *scan);

/* Appends a scanned string with its escapes undone. \u0000 and lone surrogates become U+FFFD. */
void scan_unescape(ScanText text, GString *out);

/* The less common halves of the inline functions below. */
char scan_peek_past_space(Scan *scan);
ScanText scan_string_from(Scan *scan, const char *at);
gint64 scan_long_integer(Scan *scan);

#define SCAN_INLINE static inline __attribute__((always_inline, unused))

SCAN_INLINE Scan scan_start(const char *text, size_t length) {
    return (Scan){.at = text, .end = text + length};
}

/* The first byte of what comes next, or 0 at the end. */
SCAN_INLINE char scan_peek(Scan *scan) {
    if (G_LIKELY(scan->at < scan->end && (guchar)*scan->at > ' '))
        return *scan->at;
    return scan_peek_past_space(scan);
}

SCAN_INLINE gboolean scan_expect(Scan *scan, char byte, const char *problem) {
    if (G_UNLIKELY(scan_peek(scan) != byte))
        return scan_fail(scan, problem);
    scan->at++;
    return TRUE;
}

/* Whether all went well and only white space is left. */
SCAN_INLINE gboolean scan_finish(Scan *scan) {
    scan_peek(scan);
    return scan->at == scan->end ? !scan->problem : scan_fail(scan, "text follows the record");
}

/* Takes a null, if that is what comes next. */
SCAN_INLINE gboolean scan_null(Scan *scan) {
    if (scan_peek(scan) != 'n' || scan->end - scan->at < 4 || memcmp(scan->at, "null", 4) != 0)
        return FALSE;
    scan->at += 4;
    return TRUE;
}

SCAN_INLINE ScanText scan_string(Scan *scan) {
    if (!scan_expect(scan, '"', "expected a string"))
        return (ScanText){"", 0};
    const guint64 ones = 0x0101010101010101;
    const char *start = scan->at;
    const char *at = start;
    /* Eight bytes at a time, up to the first quote, backslash or control character. */
    for (; scan->end - at >= 8; at += 8) {
        guint64 word;
        memcpy(&word, at, 8);
        word = GUINT64_FROM_LE(word);
        guint64 stops = (((word ^ ones * 2) - ones * 0x21) | ((word ^ ones * '\\') - ones)) &
                        ~word & ones * 0x80;
        if (stops) {
            at += __builtin_ctzll(stops) >> 3;
            if (G_UNLIKELY(*at != '"'))
                break;
            scan->at = at + 1;
            return (ScanText){start, (size_t)(at - start)};
        }
    }
    return scan_string_from(scan, at);
}

/* A whole number of 64 bits, written with no fraction or exponent. */
SCAN_INLINE gint64 scan_integer(Scan *scan) {
    const char *start = scan->at;
    const char *at = start;
    guint64 value = 0;
    while (at < scan->end && (guchar)(*at - '0') <= 9)
        value = value * 10 + (guint64)(*at++ - '0');
    size_t digits = (size_t)(at - start);
    if (G_UNLIKELY(digits - 1 >= 18 || (*start == '0' && digits > 1)))
        return scan_long_integer(scan);
    scan->at = at;
    return (gint64)value;
}

SCAN_INLINE gboolean scan_object(Scan *scan) {
    scan->fresh = TRUE;
    return scan_expect(scan, '{', "expected an object");
}

SCAN_INLINE gboolean scan_array(Scan *scan) {
    scan->fresh = TRUE;
    return scan_expect(scan, '[', "expected an array");
}

SCAN_INLINE gboolean scan_member(Scan *scan, char closer, const char *problem) {
    char next = scan_peek(scan);
    gboolean fresh = scan->fresh;
    scan->fresh = FALSE;
    if (next == closer || (next == ',' && !fresh)) {
        scan->at++;
        return next == ',';
    }
    return (fresh && next) || scan_fail(scan, problem);
}

/* Whether the array has another item, which the caller must then scan or skip. */
SCAN_INLINE gboolean scan_item(Scan *scan) {
    return scan_member(scan, ']', "expected ',' or ']'");
}

/* Whether the object has another key, whose value the caller must then scan or skip. */
SCAN_INLINE gboolean scan_key(Scan *scan, ScanText *key) {
    if (!scan_member(scan, '}', "expected ',' or '}'"))
        return FALSE;
    *key = scan_string(scan);
    return scan_expect(scan, ':', "expected ':'");
}
