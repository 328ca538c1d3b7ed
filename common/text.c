#include "common/text.h"

#include <string.h>

char **text_strv(GPtrArray *strings) {
    g_ptr_array_add(strings, NULL);
    g_ptr_array_steal_index(strings, strings->len - 1);
    return (char **)strings->pdata;
}

char *text_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        g_string_append_unichar(out, g_unichar_iscntrl(c) && c != '\n' && c != '\t' ? '?' : c);
    }
    return g_string_free(out, FALSE);
}

gboolean text_is_name(const char *name) {
    static const char allowed[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.";
    return g_ascii_isalnum(name[0]) && name[strspn(name, allowed)] == '\0';
}

gboolean text_is_secret(const char *key) {
    return g_regex_match_simple("^[^=]*(password|secret|token)(=|$)", key,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

int text_compare(gconstpointer a, gconstpointer b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *text_count(guint64 count, const char *one, const char *many) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    const char *word = count == 1 ? one : many;
    if (*word)
        g_string_append_printf(text, " %s", word);
    return g_string_free(text, FALSE);
}
