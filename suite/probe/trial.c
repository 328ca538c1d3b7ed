#include "suite/probe/trial.h"

#include "common/text.h"
#include "suite/causes.h"

enum { QUOTED_BYTES = 200 };

typedef enum {
    PHASE_SESSION,
    PHASE_SETUP,
    PHASE_PROBE,
    PHASE_VALIDATE_SETUP,
    PHASE_VALIDATE,
    PHASE_TEARDOWN,
    PHASE_DISCARD, /* a pooler would pass the session's state on to another client */
    PHASE_ENDED,
} Phase;

static const char *const phase_names[] = {"session setup", "setup", "probe", "validate setup",
                                          "validate"};

struct Trial {
    const Probe *probe;
    const Placeholders *values;
    Footprint *footprint;
    Pq *pq;
    char *sent;
    Phase phase;
    guint next; /* within the phase */
    Micros timeout, started, deadline, duration;
    gboolean hide_public, no_schema, pooled, teardown_only, broke, silent;
    char *reason, *sql_state, *detail, *kind;
};

static void G_GNUC_PRINTF(3, 4) fail(Trial *trial, const char *sql_state, const char *format, ...) {
    va_list args;
    va_start(args, format);
    trial->reason = g_strdup_vprintf(format, args);
    va_end(args);
    trial->sql_state = sql_state && *sql_state ? g_strdup(sql_state) : NULL;
}

static void check_value(Trial *trial, const PGresult *rows) {
    enum { BOOL_OID = 16 };
    g_autofree char *expected = expand_text(trial->probe->equals, trial->values);
    const char *value = PQgetvalue(rows, 0, 0);
    if (PQftype(rows, 0) == BOOL_OID && strlen(expected) > 1)
        value = *value == 't' ? "true" : "false";
    if (!g_str_equal(value, expected))
        fail(trial, NULL, "expected \"%s\", got \"%.*s\"", expected, QUOTED_BYTES, value);
}

static void check_words(Trial *trial, const char *const *words, const char *quote,
                        gboolean wanted) {
    for (; !trial->reason && *words; words++) {
        g_autofree char *word = expand_text(*words, trial->values);
        g_autofree char *sought = g_strconcat(quote, word, quote, NULL);
        if (*word && (strstr(trial->detail, sought) != NULL) != wanted)
            fail(trial, NULL, "the plan %s \"%s\"", wanted ? "lacks" : "has", word);
    }
}

static void check_plan(Trial *trial, const PGresult *rows) {
    const Probe *probe = trial->probe;
    GString *plan = g_string_new(NULL);
    for (int i = 0; i < PQntuples(rows); i++)
        g_string_append_printf(plan, "%s\n", PQgetvalue(rows, i, 0));
    trial->detail = g_string_free(plan, FALSE);
    check_words(trial, STRV(probe->node_type), "\"", TRUE);
    check_words(trial, STRV(probe->index_name), "\"", TRUE);
    check_words(trial, (const char *const *)probe->contains, "", TRUE);
    check_words(trial, (const char *const *)probe->excludes, "", FALSE);
}

static void judge(Trial *trial, const PqReply *reply) {
    const Probe *probe = trial->probe;
    const PGresult *rows = pq_last(reply);
    if (trial->phase == PHASE_PROBE && !probe->probe[trial->next] && probe->expect_error) {
        if (reply->status == PQ_OK)
            fail(trial, NULL, "expected SQLSTATE %s, got success", probe->expect_error);
        else if (!g_str_equal(reply->sqlstate, probe->expect_error))
            fail(trial, reply->sqlstate, "expected SQLSTATE %s, got %s: %s", probe->expect_error,
                 reply->sqlstate, reply->error);
    } else if (reply->status != PQ_OK) {
        fail(trial, reply->sqlstate, "%s failed: %s", phase_names[trial->phase], reply->error);
    } else if (trial->phase != PHASE_VALIDATE) {
        return;
    } else if (!PQntuples(rows) || !PQnfields(rows) || PQgetisnull(rows, 0, 0)) {
        fail(trial, NULL, "validate gave %s", PQntuples(rows) ? "NULL" : "no row");
    } else {
        (probe->validate == VALIDATE_RETURNS_VALUE ? check_value : check_plan)(trial, rows);
    }
}

static char *find_kind(const Trial *trial, const PqReply *reply) {
    if (reply->status == PQ_LATE)
        return g_strdup("no answer in time");
    if (reply->status != PQ_OK)
        return trial->broke ? g_strdup("the connection was lost")
                            : cause_of_error(trial->sql_state, reply->error);
    return g_strdup(trial->phase != PHASE_VALIDATE                     ? "no error where one is due"
                    : trial->probe->validate == VALIDATE_RETURNS_VALUE ? "a wrong value"
                                                                       : "another plan");
}

static char *set_path(const Trial *trial, const char *command) {
    gboolean alone = trial->hide_public || trial->phase == PHASE_TEARDOWN;
    return g_strdup_printf("%s search_path TO %s%s", command, trial->values->runid,
                           alone ? "" : ", public");
}

/* A pooler may give each statement another connection than the session's SET went to, and a table
 * would then be made in public. So the path goes along, where a transaction block is allowed. */
static char *with_path(const Trial *trial, const char *sql) {
    static const char stands_alone[] =
        "^\\s*(begin|start|commit|end|rollback|abort|prepare\\s+transaction|set|reset|discard|call|"
        "vacuum|reindex|cluster|\\w+\\s+(system|database|tablespace|subscription))\\b|"
        "\\b(concurrently|commit)\\b";
    if (!trial->pooled || trial->no_schema ||
        g_regex_match_simple(stands_alone, sql, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_strdup(sql);
    g_autofree char *set = set_path(trial, "SET LOCAL");
    return g_strconcat(set, "; ", sql, NULL);
}

/* The phase's next statement, or NULL. */
static char *next_statement(Trial *trial) {
    const Probe *probe = trial->probe;
    guint index = trial->next++;
    gboolean over = trial->reason || trial->teardown_only;
    if (over && trial->phase > PHASE_SESSION && trial->phase < PHASE_TEARDOWN)
        return NULL;
    switch (trial->phase) {
    case PHASE_SESSION:
        return index || trial->no_schema ? NULL : set_path(trial, "SET");
    case PHASE_SETUP:
        return g_strdup(probe->setup[index]);
    case PHASE_PROBE:
        return g_strdup(probe->probe[index]);
    case PHASE_VALIDATE_SETUP:
        return g_strdup(probe->validate_setup[index]);
    case PHASE_VALIDATE:
        if (index || !probe->validate)
            return NULL;
        return g_strconcat(probe->validate == VALIDATE_EXPLAIN_USES ? "EXPLAIN (FORMAT JSON) " : "",
                           probe->sql, NULL);
    case PHASE_TEARDOWN:
        if (trial->no_schema)
            return g_strdup(probe->teardown[index]);
        /* If the setup never made the table, DROP would find another of its name further down the
         * path. A ROLLBACK undoes the SET, so each statement gets its own. */
        return index % 2 || !probe->teardown[index / 2] ? g_strdup(probe->teardown[index / 2])
                                                        : set_path(trial, "SET");
    default:
        return index ? NULL : g_strdup("DISCARD ALL");
    }
}

static void enter(Trial *trial, Phase phase) {
    if (trial->phase < PHASE_TEARDOWN && phase >= PHASE_TEARDOWN) {
        trial->duration = clock_now() - trial->started;
        trial->deadline = clock_now() + trial->timeout;
    }
    trial->phase = phase;
    trial->next = 0;
    if (phase == PHASE_ENDED) {
        if (!pq_idle(trial->pq))
            pq_cancel(trial->pq);
        g_clear_pointer(&trial->pq, pq_close);
    }
}

static gboolean needs_rollback(const Trial *trial) {
    PGTransactionStatusType status = PQtransactionStatus(pq_raw(trial->pq));
    if (trial->next > 0 || trial->phase < PHASE_TEARDOWN || status == PQTRANS_IDLE)
        return FALSE;
    return status == PQTRANS_INERROR || trial->reason || trial->phase == PHASE_DISCARD;
}

static void on_reply(Pq *pq, const PqReply *reply, gpointer data);

static void advance(Trial *trial, gboolean may_roll_back) {
    while (trial->phase != PHASE_ENDED) {
        g_autofree char *statement =
            may_roll_back && needs_rollback(trial) ? g_strdup("ROLLBACK") : next_statement(trial);
        g_autoptr(GError) error = NULL;
        g_autofree char *sql = statement ? expand_sql(statement, trial->values, &error) : NULL;
        if (sql) {
            g_free(trial->sent);
            trial->sent = with_path(trial, sql);
            pq_send(trial->pq, trial->sent, NULL, micros_max(trial->deadline - clock_now(), 1),
                    on_reply, trial);
            return;
        }
        if (error && !trial->reason)
            fail(trial, NULL, "%s", error->message);
        if (!statement) {
            enter(trial, trial->phase + 1);
            may_roll_back = TRUE;
        }
    }
}

/* In a failed transaction the next statement can only end it, so that does no harm. */
static gboolean path_was_refused(const Trial *trial, const PqReply *reply) {
    return !trial->no_schema && trial->phase == PHASE_TEARDOWN && trial->next % 2 &&
           reply->status == PQ_ERROR && !g_str_equal(reply->sqlstate, "25P02");
}

static void on_reply(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer data) {
    Trial *trial = data;
    trial->broke = reply->status != PQ_OK && reply->status != PQ_ERROR;
    if (trial->phase < PHASE_TEARDOWN && reply->status == PQ_LATE)
        fail(trial, NULL, "%s had no answer in %g s", phase_names[trial->phase],
             IN_SECONDS(trial->timeout));
    else if (trial->phase < PHASE_TEARDOWN)
        judge(trial, reply);
    if (trial->phase < PHASE_TEARDOWN && trial->reason) {
        trial->kind = find_kind(trial, reply);
        trial->silent =
            trial->phase == PHASE_VALIDATE && *trial->probe->probe && reply->status == PQ_OK;
    }
    if (reply->status == PQ_OK && trial->sent)
        footprint_made(trial->footprint, trial->sent);
    gboolean unsafe = path_was_refused(trial, reply);
    if (trial->broke || unsafe)
        enter(trial, unsafe ? PHASE_DISCARD : PHASE_ENDED);
    advance(trial, unsafe);
}

Trial *trial_start(const TrialSpec *spec) {
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){.probe = spec->probe,
                     .values = spec->values,
                     .footprint = spec->footprint,
                     .timeout = spec->timeout,
                     .started = clock_now(),
                     .deadline = clock_now() + spec->timeout,
                     .hide_public = spec->hide_public,
                     .no_schema = spec->no_schema,
                     .pooled = spec->pooled,
                     .teardown_only = spec->teardown_only};
    trial->pq = pq_connect(target_conninfo(spec->target), spec->timeout, on_reply, trial);
    return trial;
}

void trial_free(Trial *trial) {
    if (!trial_ended(trial))
        enter(trial, PHASE_ENDED);
    g_free(trial->sent);
    g_free(trial->reason);
    g_free(trial->sql_state);
    g_free(trial->detail);
    g_free(trial->kind);
    g_free(trial);
}

gboolean trial_ended(const Trial *trial) {
    return trial->phase == PHASE_ENDED;
}

gboolean trial_broke(const Trial *trial) {
    return trial->broke;
}

TestResult trial_describe(const Probe *probe) {
    return (TestResult){.domain = probe->domain,
                        .topic = probe->topic,
                        .id = probe->id,
                        .description = probe->description,
                        .optional = !probe->core,
                        .alter = probe->alter};
}

TestResult trial_result(const Trial *trial) {
    TestResult result = trial_describe(trial->probe);
    result.status = trial->reason ? TEST_FAILED : TEST_PASSED;
    result.duration = trial->duration;
    result.reason = trial->reason;
    result.sql_state = trial->sql_state;
    result.kind = trial->kind;
    result.silent = trial->silent;
    result.diff = trial->reason ? trial->detail : NULL;
    return result;
}
