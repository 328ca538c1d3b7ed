#include "oracle/junit_reader.h"

#include "common/text.h"

enum { DEEPEST = 64 };

typedef struct {
    Answers *answers;
    Answer *test; /* the one whose element is open */
    int depth;
} JunitReader;

static const char *attribute(const char **names, const char **values, const char *name) {
    while (*names && !g_str_equal(*names, name))
        names++, values++;
    return *names ? *values : "";
}

static void on_start(GMarkupParseContext *context G_GNUC_UNUSED, const char *element,
                     const char **names, const char **values, gpointer data, GError **error) {
    JunitReader *reader = data;
    if (++reader->depth > DEEPEST) {
        g_set_error(error, G_MARKUP_ERROR, G_MARKUP_ERROR_PARSE, "it is nested too deeply");
    } else if (g_str_equal(element, "testcase")) {
        const char *class = attribute(names, values, "classname");
        double seconds = g_ascii_strtod(attribute(names, values, "time"), NULL);
        reader->test =
            answers_add(reader->answers, answer_new(g_strdup(ANSWER_PASSED)), NULL, "%s%s%s", class,
                        *class ? "." : "", attribute(names, values, "name"));
        reader->test->took = seconds > 0 && seconds < 1e9 ? SECONDS(seconds) : 0;
    } else if (reader->test && g_strv_contains(STRV("failure", "error", "skipped"), element)) {
        g_free(reader->test->text);
        reader->test->text =
            g_strdup_printf("%s: %s\n", element, attribute(names, values, "message"));
    }
}

static void on_end(GMarkupParseContext *context G_GNUC_UNUSED, const char *element, gpointer data,
                   GError **error G_GNUC_UNUSED) {
    JunitReader *reader = data;
    reader->depth--;
    if (g_str_equal(element, "testcase"))
        reader->test = NULL;
}

gboolean junit_reader_read(const char *text, Answers *answers, GError **error) {
    static const GMarkupParser parser = {.start_element = on_start, .end_element = on_end};
    JunitReader reader = {.answers = answers};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reader, NULL);
    return g_markup_parse_context_parse(context, text, -1, error) &&
           g_markup_parse_context_end_parse(context, error);
}
