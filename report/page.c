#include "report/page.h"

#include "common/file.h"
#include "common/text.h"

GString *page_new(const char *title, const char *css) {
    g_autoptr(GBytes) style = shipped_read("report/data/page.css");
    GString *page =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n");
    page_printf(page, "<title>%s</title>\n", title);
    g_string_append_printf(page, "<style>\n%s%s</style>\n</head>\n<body>\n<main>\n",
                           (const char *)g_bytes_get_data(style, NULL), css ? css : "");
    page_printf(page, "<h1>%s</h1>\n", title);
    return page;
}

char *page_finish(GString *page) {
    g_string_append(page, "</main>\n<footer>pglab " PGLAB_VERSION "</footer>\n</body>\n</html>\n");
    return g_string_free(page, FALSE);
}

void page_text(GString *page, const char *text) {
    g_autofree char *printable = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_autoptr(GString) clean = g_string_new(escaped);
    /* Valid UTF-8, but not allowed in XML. */
    g_string_replace(clean, "\xEF\xBF\xBE", "?", 0);
    g_string_replace(clean, "\xEF\xBF\xBF", "?", 0);
    g_string_append(page, clean->str);
}

void page_printf(GString *page, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_autofree char *valid = g_utf8_make_valid(markup, -1);
    g_string_append(page, valid);
}

void page_badge(GString *page, const char *tone, const char *text) {
    page_printf(page, "<span class=\"badge %s\">%s</span>", tone, text);
}

void page_tile(GString *page, const char *tone, const char *value, const char *label) {
    page_printf(page, "<div class=\"tile %s\"><b>%s</b><span>%s</span></div>\n", tone, value,
                label);
}

void page_diff(GString *page, const char *diff) {
    g_autofree char *trimmed = g_strchomp(g_strdup(diff));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    g_string_append(page, "<pre class=\"diff\">");
    for (char **line = lines; *line; line++) {
        char mark = **line;
        const char *tag = mark == '+' ? "ins" : mark == '-' ? "del" : mark == '@' ? "i" : "span";
        g_string_append_printf(page, "<%s>", tag);
        page_text(page, *line);
        g_string_append_printf(page, "\n</%s>", tag);
    }
    g_string_append(page, "</pre>\n");
}
