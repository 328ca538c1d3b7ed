#include "oracle/answer.h"

Answer *answer_new(char *text) {
    Answer *answer = g_new0(Answer, 1);
    answer->text = text;
    return answer;
}

Answer *answer_broken(const char *why) {
    Answer *answer = answer_new(g_strdup_printf("broken: %s\n", why));
    answer->broken = TRUE;
    return answer;
}

void answer_free(Answer *answer) {
    g_free(answer->name);
    g_free(answer->question);
    g_free(answer->text);
    g_free(answer);
}

gboolean answer_equal(const Answer *a, const Answer *b) {
    return a && b && g_str_equal(a->text, b->text);
}

static const char *next_row(const char *line) {
    while (*line && !g_str_has_prefix(line, "row") && !g_str_has_prefix(line, "CopyData ")) {
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    return line;
}

gboolean answer_same_rows(const Answer *a, const Answer *b) {
    if (!a || !b || !a->transcribed || !b->transcribed || a->broken || b->broken ||
        !*a->sqlstate != !*b->sqlstate)
        return FALSE;
    const char *left = next_row(a->text), *right = next_row(b->text);
    while (*left && *right) {
        size_t length = strcspn(left, "\n");
        if (strncmp(left, right, length + 1) != 0)
            return FALSE;
        left = next_row(left + length);
        right = next_row(right + length);
    }
    return !*left && !*right;
}

char *answer_error(const Answer *answer) {
    static const char label[] = "\n  message \"";
    const char *error = *answer->sqlstate ? strstr(answer->text, "ErrorResponse\n") : NULL;
    const char *message = error ? strstr(error, label) : NULL;
    if (!message)
        return NULL;
    message += strlen(label);
    g_autofree char *escaped = g_strndup(message, MAX(strcspn(message, "\n"), 1) - 1);
    return g_strcompress(escaped);
}

Answers *answers_new(void) {
    Answers *answers = g_new(Answers, 1);
    *answers = (Answers){g_ptr_array_new_with_free_func((GDestroyNotify)answer_free),
                         g_hash_table_new(g_str_hash, g_str_equal)};
    return answers;
}

void answers_free(Answers *answers) {
    g_hash_table_unref(answers->by_name);
    g_ptr_array_unref(answers->list);
    g_free(answers);
}

Answer *answers_add(Answers *answers, Answer *answer, const char *question, const char *name, ...) {
    va_list arguments;
    va_start(arguments, name);
    g_autofree char *wanted = g_strdup_vprintf(name, arguments);
    va_end(arguments);
    answer->name = answers_get(answers, wanted)
                       ? g_strdup_printf("%s #%u", wanted, answers->list->len + 1)
                       : g_steal_pointer(&wanted);
    answer->question = g_strdup(question);
    g_ptr_array_add(answers->list, answer);
    g_hash_table_insert(answers->by_name, answer->name, answer);
    return answer;
}

const Answer *answers_get(const Answers *answers, const char *name) {
    return g_hash_table_lookup(answers->by_name, name);
}
