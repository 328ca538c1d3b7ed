#include "history/edn.h"

enum { SPACE = 1, MARK };

static const guint8 ENDS_TOKEN[256] = {
    [' '] = SPACE, [','] = SPACE, ['\t'] = SPACE, ['\n'] = SPACE, ['\r'] = SPACE,
    ['('] = MARK,  [')'] = MARK,  ['['] = MARK,   [']'] = MARK,   ['{'] = MARK,
    ['}'] = MARK,  ['"'] = MARK,  [';'] = MARK,   [0] = MARK,
};

static void skip(Scan *scan, int depth);

static ScanText token(Scan *scan) {
    const char *start = scan->at;
    const char *at = start;
    while (at < scan->end && !ENDS_TOKEN[(guchar)*at])
        at++;
    scan->at = at;
    if (at == start)
        scan_fail(scan, "expected a value");
    return (ScanText){start, (size_t)(at - start)};
}

static char peek(Scan *scan, int depth) {
    while (scan->at < scan->end) {
        char byte = *scan->at;
        if (ENDS_TOKEN[(guchar)byte] == SPACE) {
            scan->at++;
        } else if (byte == ';') {
            const char *newline = memchr(scan->at, '\n', (size_t)(scan->end - scan->at));
            scan->at = newline ? newline : scan->end;
        } else if (byte != '#' || scan->end - scan->at < 2 || scan->at[1] == '#') {
            return byte;
        } else if (scan->at[1] == '_') {
            scan->at += 2;
            skip(scan, depth + 1);
        } else {
            token(scan); /* a tag, or the mark of a set */
        }
    }
    return 0;
}

char edn_peek(Scan *scan) {
    return peek(scan, 0);
}

char edn_sequence(Scan *scan) {
    char opener = peek(scan, 0);
    if (opener == '[' || opener == '(')
        scan->at++;
    else
        scan_fail(scan, "expected a vector");
    return opener == '(' ? ')' : ']';
}

void edn_map(Scan *scan) {
    if (peek(scan, 0) == '{')
        scan->at++;
    else
        scan_fail(scan, "expected an operation, as a JSON object or an EDN map");
}

static gboolean more(Scan *scan, char closer, int depth) {
    char next = peek(scan, depth);
    if (next != closer)
        return next || scan_fail(scan, "a bracket is not closed");
    scan->at++;
    return FALSE;
}

gboolean edn_more(Scan *scan, char closer) {
    return more(scan, closer, 0);
}

static ScanText string(Scan *scan) {
    const char *start = ++scan->at;
    for (; scan->at < scan->end; scan->at++) {
        if (*scan->at == '"')
            return (ScanText){start, (size_t)(scan->at++ - start)};
        if (*scan->at == '\\' && scan->end - scan->at > 1)
            scan->at++;
    }
    scan_fail(scan, "a string is not closed");
    return (ScanText){"", 0};
}

ScanText edn_word(Scan *scan) {
    char next = peek(scan, 0);
    if (next == '"')
        return string(scan);
    scan->at += next == ':';
    return token(scan);
}

static gboolean token_ends(const Scan *scan, const char *at) {
    return at == scan->end || ENDS_TOKEN[(guchar)*at];
}

gint64 edn_integer(Scan *scan) {
    peek(scan, 0);
    gint64 value = scan_integer(scan);
    if (scan->at < scan->end && *scan->at == 'N')
        scan->at++;
    return token_ends(scan, scan->at) ? value : scan_fail(scan, "expected a whole number");
}

gboolean edn_nil(Scan *scan) {
    if (peek(scan, 0) != 'n' || scan->end - scan->at < 3 || memcmp(scan->at, "nil", 3) != 0 ||
        !token_ends(scan, scan->at + 3))
        return FALSE;
    scan->at += 3;
    return TRUE;
}

static void skip(Scan *scan, int depth) {
    if (depth > SCAN_MAX_DEPTH) {
        scan_fail(scan, SCAN_TOO_DEEP);
        return;
    }
    char next = peek(scan, depth);
    if (next == '"') {
        string(scan);
    } else if (next == '[' || next == '(' || next == '{') {
        scan->at++;
        while (more(scan, next == '[' ? ']' : next == '(' ? ')' : '}', depth))
            skip(scan, depth + 1);
    } else if (next == '\\' && scan->end - scan->at > 1 && token_ends(scan, scan->at + 1)) {
        scan->at += 2; /* a character such as \] */
    } else {
        token(scan);
    }
}

void edn_skip(Scan *scan) {
    skip(scan, 0);
}
