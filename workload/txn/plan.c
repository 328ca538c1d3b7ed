#include "workload/txn/plan.h"

#include <string.h>

#include "common/json.h"

enum { MOST_OPERATIONS = 4, OPENING_BALANCE = 100, LARGEST_TRANSFER = 5 };

typedef enum { READ, WRITE, READ_BALANCE, WRITE_BALANCE } TxnVerb;

typedef struct {
    TxnVerb verb;
    gint64 key;
    gint64 value; /* written; added to a balance; or the balance that was read */
    char *answer; /* of a READ that found its row */
} TxnStatement;

struct TxnPlan {
    const Planner *planner;
    gboolean writes;
    int count, done;
    TxnStatement statements[];
};

static void add(TxnPlan *plan, TxnVerb verb, gint64 key, gint64 value) {
    plan->statements[plan->count++] = (TxnStatement){verb, key, value, NULL};
}

static void add_write(TxnPlan *plan, Planner *planner, gint64 key) {
    add(plan, WRITE, key, planner->next_value);
    planner->next_value += planner->value_step;
    plan->writes = TRUE;
}

/* Rows are locked in the order of their keys: a deadlock would idle the clients for a second. */
static void sort_writes(TxnPlan *plan) {
    for (TxnStatement *a = plan->statements; a < plan->statements + plan->count; a++) {
        for (TxnStatement *b = plan->statements; b < a; b++) {
            gint64 key = a->key;
            if (a->verb == WRITE && b->verb == WRITE && key < b->key) {
                a->key = b->key;
                b->key = key;
            }
        }
    }
}

static void draw_mixture(TxnPlan *plan, Planner *planner, GRand *rand, gint64 first_key,
                         gboolean read_only) {
    for (int left = g_rand_int_range(rand, 1, MOST_OPERATIONS + 1); left > 0; left--) {
        gint64 key = first_key + g_rand_int_range(rand, 0, planner->keys);
        if (read_only || g_rand_boolean(rand))
            add(plan, READ, key, 0);
        else
            add_write(plan, planner, key);
    }
    sort_writes(plan);
}

/* Balances cannot show a lost transfer, so each is also appended to its payer's journal. */
static void draw_bank(TxnPlan *plan, Planner *planner, GRand *rand, gint64 first_key,
                      gboolean read_only) {
    int payer = g_rand_int_range(rand, 0, planner->keys);
    if (read_only || g_rand_boolean(rand)) {
        for (int account = 0; account < planner->keys; account++)
            add(plan, READ_BALANCE, account, 0);
        add(plan, READ, first_key + payer, 0);
        return;
    }
    int payee = (payer + g_rand_int_range(rand, 1, planner->keys)) % planner->keys;
    int amount = g_rand_int_range(rand, 1, LARGEST_TRANSFER + 1) * (payer < payee ? 1 : -1);
    add(plan, READ_BALANCE, MIN(payer, payee), 0);
    add(plan, READ_BALANCE, MAX(payer, payee), 0);
    add(plan, WRITE_BALANCE, MIN(payer, payee), -amount);
    add(plan, WRITE_BALANCE, MAX(payer, payee), amount);
    add_write(plan, planner, first_key + payer);
}

TxnPlan *txn_plan_new(Planner *planner, GRand *rand, gint64 first_key, gboolean read_only) {
    TxnPlan *plan =
        g_malloc0(sizeof(TxnPlan) + sizeof(TxnStatement) * (planner->keys + MOST_OPERATIONS));
    plan->planner = planner;
    (planner->kind == PLAN_BANK ? draw_bank : draw_mixture)(plan, planner, rand, first_key,
                                                            read_only);
    return plan;
}

void txn_plan_free(TxnPlan *plan) {
    for (int i = 0; i < plan->count; i++)
        g_free(plan->statements[i].answer);
    g_free(plan);
}

gboolean txn_plan_writes(const TxnPlan *plan) {
    return plan->writes;
}

#define NUMBER "%" G_GINT64_FORMAT

char *txn_plan_next_sql(const TxnPlan *plan) {
    if (plan->done == plan->count)
        return NULL;
    const TxnStatement *next = &plan->statements[plan->done];
    const char *schema = plan->planner->schema;
    switch (next->verb) {
    case READ:
        return g_strdup_printf("SELECT v FROM %s.items WHERE k = " NUMBER, schema, next->key);
    case WRITE:
        return g_strdup_printf("INSERT INTO %s.items AS item VALUES (" NUMBER ", '" NUMBER
                               "') ON CONFLICT (k) DO UPDATE SET v = %sexcluded.v",
                               schema, next->key, next->value,
                               plan->planner->kind == PLAN_RW_REGISTER ? "" : "item.v || ',' || ");
    case READ_BALANCE:
        return g_strdup_printf("SELECT balance FROM %s.accounts WHERE id = " NUMBER, schema,
                               next->key);
    default: /* its account was read two statements ago */
        return g_strdup_printf("UPDATE %s.accounts SET balance = " NUMBER " WHERE id = " NUMBER,
                               schema, next[-2].value + next->value, next->key);
    }
}

void txn_plan_advance(TxnPlan *plan, const PGresult *result) {
    TxnStatement *statement = &plan->statements[plan->done++];
    if (!PQntuples(result) || !PQnfields(result))
        return;
    /* A key that is there twice must not pass for one of its rows. */
    const char *answer = PQntuples(result) == 1 ? PQgetvalue(result, 0, 0) : "several rows";
    if (statement->verb == READ)
        statement->answer = g_strdup(answer);
    else if (statement->verb == READ_BALANCE)
        g_ascii_string_to_signed(answer, 10, G_MININT32, G_MAXINT32, &statement->value, NULL);
}

static void append_element(const char *text, GString *out) {
    size_t digits = strspn(text, "0123456789");
    if (digits > 0 && digits <= 18 && !text[digits] && *text != '0')
        g_string_append(out, text);
    else
        json_append_string(out, text);
}

void txn_plan_append_value(PlanKind kind, const char *value, GString *out) {
    if (kind == PLAN_RW_REGISTER) {
        append_element(value, out);
        return;
    }
    g_autofree char *copy = g_strdup(value);
    for (char *rest = copy; rest;) {
        g_string_append_c(out, rest == copy ? '[' : ',');
        append_element(strsep(&rest, ","), out);
    }
    g_string_append_c(out, ']');
}

static void append_audit(const TxnPlan *plan, GString *out) {
    int accounts = plan->planner->keys;
    g_string_append_printf(out, ",\"pglab\":{\"total\":%d,\"balances\":[",
                           accounts * OPENING_BALANCE);
    for (int i = 0; i < accounts; i++)
        g_string_append_printf(out, "%s" NUMBER, i ? "," : "", plan->statements[i].value);
    g_string_append(out, "]}");
}

void txn_plan_append(const TxnPlan *plan, gboolean committed, GString *out) {
    PlanKind kind = plan->planner->kind;
    const char *comma = "";
    g_string_append(out, "\"value\":[");
    for (const TxnStatement *s = plan->statements; s < plan->statements + plan->count; s++) {
        if (s->verb != READ && s->verb != WRITE)
            continue;
        const char *function = s->verb == READ ? "r" : kind == PLAN_RW_REGISTER ? "w" : "append";
        g_string_append_printf(out, "%s[\"%s\"," NUMBER ",", comma, function, s->key);
        if (s->verb == WRITE)
            g_string_append_printf(out, NUMBER, s->value);
        else if (committed && s->answer)
            txn_plan_append_value(kind, s->answer, out);
        else
            g_string_append(out, "null");
        g_string_append_c(out, ']');
        comma = ",";
    }
    g_string_append_c(out, ']');
    if (kind == PLAN_BANK && committed && !plan->writes)
        append_audit(plan, out);
}

char *txn_plan_setup_sql(PlanKind kind, const char *schema, int keys) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE %s.items (k bigint PRIMARY KEY, v text NOT NULL)", schema);
    if (kind == PLAN_BANK) {
        g_string_append_printf(sql,
                               "; CREATE TABLE %s.accounts (id int PRIMARY KEY, balance bigint NOT "
                               "NULL); INSERT INTO %s.accounts VALUES ",
                               schema, schema);
        for (int id = 0; id < keys; id++)
            g_string_append_printf(sql, "%s(%d, %d)", id ? ", " : "", id, OPENING_BALANCE);
    }
    return g_string_free(sql, FALSE);
}

char *txn_plan_final_sql(const char *schema) {
    return g_strdup_printf("SELECT k, v FROM %s.items", schema);
}
