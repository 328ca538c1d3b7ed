#include "report/plain.h"

#include "common/text.h"

static char *one_line(const char *text) {
    return g_strdelimit(text_printable(text), "\n\t", ' ');
}

void plain_append(GString *out, const char *text) {
    g_autofree char *line = one_line(text);
    g_string_append(out, line);
}

void plain_append_markdown(GString *out, const char *text) {
    g_autofree char *line = one_line(text);
    for (const char *at = line; *at; at++) {
        gboolean in_word = at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|&~#$", *at) || (*at == '_' && !in_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

void plain_append_row(GString *out, const char *const *texts, const glong *widths, guint count) {
    for (guint i = 0; i < count; i++) {
        g_autofree char *text = one_line(texts[i]);
        int padding = i + 1 < count ? (int)(widths[i] - g_utf8_strlen(text, -1)) : 0;
        g_string_append_printf(out, "  %s%*s", text, MAX(padding, 0), "");
    }
    g_string_append_c(out, '\n');
}
