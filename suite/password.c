#include "suite/password.h"

enum { SHORTEST_TELLING = 5, LONGER_THAN_WORDS = 12 };

void password_mask_places(GString *text, const char *mask) {
    static GRegex *places;
    if (!places)
        places = g_regex_new("password\"?\\s*(?:[=:]\\s*)?e?'\\K(?:[^'\\\\\\n]++|\\\\.|'')++(?=')|"
                             "password\\s*=\\s*\\K[^\\s'&]+|"
                             "password\"\\s*:\\s*\"\\K(?:[^\"\\\\\\n]++|\\\\.)++|"
                             "://[^:/@\\s]*:\\K[^@\\s]+(?=@)|"
                             "SCRAM-SHA-256\\$[\\w:$+/=]+|\\bmd5[0-9a-f]{32}\\b",
                             G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *masked = g_regex_replace_literal(places, text->str, -1, 0, mask, 0, NULL);
    g_string_assign(text, masked ? masked : mask);
}

static gboolean is_word_byte(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

static gboolean might_be_ordinary(const char *password) {
    size_t length = strlen(password);
    gboolean plain = strspn(password, G_CSET_a_2_z G_CSET_A_2_Z "_") == length ||
                     strspn(password, G_CSET_DIGITS ".") == length;
    return length < (plain ? LONGER_THAN_WORDS : SHORTEST_TELLING);
}

gboolean password_mask_known(GString *text, const char *password, const char *mask) {
    if (!password || might_be_ordinary(password))
        return FALSE;
    size_t length = strlen(password);
    gboolean found = FALSE;
    for (const char *at = text->str; (at = strstr(at, password));) {
        gssize start = at - text->str;
        if ((start && is_word_byte(at[-1])) || is_word_byte(at[length])) {
            at++;
            continue;
        }
        g_string_insert(g_string_erase(text, start, (gssize)length), start, mask);
        at = text->str + start + strlen(mask);
        found = TRUE;
    }
    return found;
}
