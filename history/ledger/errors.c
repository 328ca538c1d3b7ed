#include "history/ledger/errors.h"

#include "common/array.h"

enum { MOST_ERRORS = 1000, MOST_SPELLINGS = 10 * MOST_ERRORS, LONGEST_MESSAGE = 300 };

static void error_clear(gpointer data) {
    ClientError *error = data;
    g_free(error->sqlstate);
    g_free(error->message);
}

Errors errors_new(void) {
    Errors errors = {g_array_new(FALSE, FALSE, sizeof(ClientError)),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     g_string_new(NULL)};
    g_array_set_clear_func(errors.list, error_clear);
    return errors;
}

void errors_clear(Errors *errors) {
    g_array_unref(errors->list);
    g_hash_table_unref(errors->known);
    g_string_free(errors->key, TRUE);
}

/* libpq begins with the address that it tried, which would list one cause once for each. */
static char *shorten(ScanText recorded) {
    g_autoptr(GString) text = g_string_new(NULL);
    scan_unescape(recorded, text);
    g_string_truncate(text, strcspn(text->str, "\n"));
    const char *cause = g_str_has_prefix(text->str, "connection to server ")
                            ? strstr(text->str, " failed: ")
                            : NULL;
    cause = cause ? cause + strlen(" failed: ") : text->str;
    cause = *cause ? cause : "no message";
    return g_utf8_make_valid(cause, (gssize)MIN(strlen(cause), LONGEST_MESSAGE));
}

static guint16 find_or_list(Errors *errors, ScanText sqlstate, ScanText recorded) {
    g_autofree char *code = sqlstate.length == 5 ? g_strndup(sqlstate.text, 5) : NULL;
    g_autofree char *message = shorten(recorded);
    /* No recorded error begins with a newline, since JSON escapes it. */
    g_autofree char *key = g_strconcat("\n", code ?: "", " ", message, NULL);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(errors->known, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    guint number = errors->list->len;
    if (number == MOST_ERRORS)
        ARRAY_ADD(ClientError, errors->list, .message = g_strdup("other errors"));
    if (number >= MOST_ERRORS)
        return MOST_ERRORS;
    ARRAY_ADD(ClientError, errors->list, g_steal_pointer(&code), g_steal_pointer(&message));
    g_hash_table_insert(errors->known, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    return number;
}

guint16 errors_add(Errors *errors, ScanText sqlstate, ScanText message) {
    GString *key = g_string_truncate(errors->key, 0);
    g_string_append_len(key, sqlstate.text, (gssize)sqlstate.length);
    g_string_append_c(key, '\t');
    g_string_append_len(key, message.text, (gssize)MIN(message.length, 2 * LONGEST_MESSAGE));
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(errors->known, key->str, NULL, &known))
        return GPOINTER_TO_UINT(known);
    guint16 number = find_or_list(errors, sqlstate, message);
    if (g_hash_table_size(errors->known) < MOST_SPELLINGS)
        g_hash_table_insert(errors->known, g_strdup(key->str), GUINT_TO_POINTER(number));
    return number;
}

gboolean error_is_crowding(const char *message) {
    /* SQLSTATE 53300 is not enough: a limit on a role or a database gives it too. */
    return message && (strstr(message, "too many clients already") ||
                       strstr(message, "remaining connection slots"));
}
