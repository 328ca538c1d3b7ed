#include "workload/txn/options.h"

#include "common/error.h"
#include "common/text.h"

const char *const txn_option_keys[] = {"isolation", "order",         "clients",      "rate",
                                       "keys",      "standby_reads", "cancel_after", NULL};

enum { READ_COMMITTED, REPEATABLE_READ, SERIALIZABLE };

static const char *const LEVELS[] = {"read-committed", "repeatable-read", "serializable", NULL};
static const char *const ORDERS[] = {"none", "process", "realtime", NULL};

/* PostgreSQL's REPEATABLE READ is snapshot isolation. */
static const struct {
    const char *begin;
    const char *models[3]; /* by order */
} PROMISES[] = {
    [READ_COMMITTED] = {"BEGIN ISOLATION LEVEL READ COMMITTED",
                        {"read-committed", "strong-session-read-committed",
                         "strong-read-committed"}},
    [REPEATABLE_READ] = {"BEGIN ISOLATION LEVEL REPEATABLE READ",
                         {"snapshot-isolation", "strong-session-snapshot-isolation",
                          "strong-snapshot-isolation"}},
    [SERIALIZABLE] = {"BEGIN ISOLATION LEVEL SERIALIZABLE",
                      {"serializable", "strong-session-serializable", "strict-serializable"}},
};

/* The option as it was typed, or NULL. */
static char *text_of(const json_t *given, const char *key) {
    const json_t *value = json_object_get(given, key);
    if (!value)
        return NULL;
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_line(value);
}

static gboolean read_choice(const json_t *given, const char *key, const char *const *choices,
                            int *index, GError **error) {
    g_autofree char *typed = text_of(given, key);
    if (!typed)
        return TRUE;
    g_autofree char *name = g_strdelimit(g_ascii_strdown(typed, -1), " _", '-');
    for (*index = 0; choices[*index]; ++*index) {
        if (g_str_equal(choices[*index], name))
            return TRUE;
    }
    return error_unknown(error, key, typed, choices);
}

static gboolean read_number(const json_t *given, const char *key, int least, int most, int *value,
                            GError **error) {
    g_autofree char *typed = text_of(given, key);
    gint64 number = *value;
    if (typed && !g_ascii_string_to_signed(typed, 10, least, most, &number, NULL))
        return error_set(error, ERROR_INPUT, "%s must be a whole number from %d to %d", key, least,
                         most);
    *value = (int)number;
    return TRUE;
}

gboolean txn_options_read(const json_t *given, TxnOptions *options, GError **error) {
    *options = (TxnOptions){.clients = 3, .rate = 10, .keys = 8};
    int level = SERIALIZABLE;
    int order = 0;
    g_autofree char *cancel_after = text_of(given, "cancel_after");
    if (!read_choice(given, "isolation", LEVELS, &level, error) ||
        !read_choice(given, "order", ORDERS, &order, error) ||
        !read_choice(given, "standby_reads", STRV("false", "true"), &options->standby_reads,
                     error) ||
        !read_number(given, "clients", 1, 64, &options->clients, error) ||
        !read_number(given, "rate", 1, 1000, &options->rate, error) ||
        !read_number(given, "keys", 2, 100, &options->keys, error))
        return FALSE;
    if (cancel_after && !duration_parse(cancel_after, &options->cancel_after, error))
        return error_context(error, "cancel_after");
    /* A standby refuses SERIALIZABLE, and does not give it. */
    int standby_level = MIN(level, REPEATABLE_READ);
    options->begin = PROMISES[level].begin;
    options->begin_on_standby = PROMISES[standby_level].begin;
    options->model = PROMISES[options->standby_reads ? standby_level : level].models[order];
    return TRUE;
}
