#include "tests/support/witnesses.h"

#include <zlib.h>

#define EACH(item, array)                                                       \
    for (size_t item##_at = 0; item##_at < json_array_size(array); item##_at++) \
        for (json_t *item = json_array_get(array, item##_at); item; item = NULL)

#define OPS(txn) json_object_get(txn, "value")
#define KEY(op) json_array_get(op, 1)
#define ARGUMENT(op) json_array_get(op, 2)

static json_int_t number(const json_t *object, const char *field) {
    return json_integer_value(json_at(object, field));
}

static gboolean is(const json_t *object, const char *field, const char *text) {
    return g_strcmp0(json_text_at(object, field), text) == 0;
}

gboolean report_lists(const json_t *report, const char *field, const char *name) {
    EACH(item, json_object_get(report, field)) {
        if (g_strcmp0(json_string_value(item), name) == 0)
            return TRUE;
    }
    return FALSE;
}

json_t *witnesses_load(const char *path) {
    enum { LONGEST = 1 << 20 };
    gzFile file = gzopen(path, "rb");
    g_assert_nonnull(file);
    g_autofree char *text = g_malloc(LONGEST);
    g_autoptr(json_t) open = json_object();
    json_t *txns = json_array();
    for (int line = 1; gzgets(file, text, LONGEST); line++) {
        g_autoptr(json_t) record = json_loads(text, 0, NULL);
        g_assert_nonnull(record);
        g_autofree char *process = json_line(json_at(record, "process"));
        json_object_set_new(record, "line", json_integer(line));
        if (is(record, "type", "invoke")) {
            json_object_set_new(record, "called", json_integer(line));
            json_object_set(open, process, record);
            json_array_append(txns, record);
        } else {
            json_object_update(json_object_get(open, process), record);
        }
    }
    gzclose(file);
    return txns;
}

static gboolean is_read(const json_t *op) {
    return g_str_equal(json_string_value(json_array_get(op, 0)), "r");
}

/* A register's value is a list of one, and nil a list of none. */
static int length(const json_t *read) {
    const json_t *seen = ARGUMENT(read);
    return json_is_array(seen) ? (int)json_array_size(seen) : !json_is_null(seen);
}

static json_t *element(const json_t *read, int i) {
    return json_is_array(ARGUMENT(read)) ? json_array_get(ARGUMENT(read), i) : ARGUMENT(read);
}

static int place(const json_t *read, const json_t *value, int from) {
    for (int i = from; i < length(read); i++) {
        if (json_equal(element(read, i), value))
            return i;
    }
    return -1;
}

/* What a claim is about. */
typedef struct {
    const json_t *txns, *key, *value;
    const json_t *first, *second;
} Claim;

static gboolean reads_key(const Claim *claim, const json_t *txn, const json_t *op) {
    return is_read(op) && json_equal(KEY(op), claim->key) && is(txn, "type", "ok");
}

static gboolean writes_key(const Claim *claim, const json_t *op) {
    return !is_read(op) && json_equal(KEY(op), claim->key);
}

#define EACH_READ(read, txn) EACH(read, OPS(txn)) if (reads_key(claim, txn, read))
#define EACH_WRITE(write, txn) EACH(write, OPS(txn)) if (writes_key(claim, write))

/* Where in the transaction the value is written to the key, or -1. */
static int write_place(const Claim *claim, const json_t *txn, const json_t *value) {
    EACH_WRITE(write, txn) {
        if (json_equal(ARGUMENT(write), value))
            return (int)write_at;
    }
    return -1;
}

static const json_t *writer(const Claim *claim, const json_t *value) {
    EACH(txn, claim->txns) {
        if (write_place(claim, txn, value) >= 0)
            return txn;
    }
    return NULL;
}

static gboolean before(const json_t *first, const json_t *second) {
    return is(first, "type", "ok") && number(first, "line") < number(second, "called");
}

static gboolean same_process(const json_t *first, const json_t *second) {
    return json_equal(json_at(first, "process"), json_at(second, "process"));
}

static gboolean uses_registers(const Claim *claim, const json_t *txn) {
    EACH_WRITE(write, txn) {
        return g_str_equal(json_string_value(json_array_get(write, 0)), "w");
    }
    return FALSE;
}

static gboolean saw(const Claim *claim, const json_t *txn, const json_t *value) {
    EACH_READ(read, txn) {
        if (place(read, value, 0) >= 0)
            return TRUE;
    }
    return FALSE;
}

/* Some read has an append of the first, and the second's value later or not at all. */
static gboolean shows_ww(const Claim *claim) {
    EACH(txn, claim->txns) EACH_READ(read, txn) EACH_WRITE(write, claim->first) {
        int earlier = place(read, ARGUMENT(write), 0);
        int later = place(read, claim->value, 0);
        if (earlier >= 0 && (later < 0 || later > earlier))
            return TRUE;
    }
    return FALSE;
}

/* `type` says which orders may be used to tell that a register's write came later. */
static gboolean shows_rw(const Claim *claim, const char *type) {
    gboolean realtime = g_str_has_suffix(type, "-realtime");
    gboolean process = g_str_has_suffix(type, "-process");
    EACH_READ(read, claim->first) {
        if (place(read, claim->value, 0) >= 0)
            continue;
        if (!uses_registers(claim, claim->second) || !length(read) ||
            saw(claim, claim->second, ARGUMENT(read)))
            return TRUE;
        const json_t *older = writer(claim, ARGUMENT(read));
        if (older && before(older, claim->second) &&
            (realtime || (process && same_process(older, claim->second))))
            return TRUE;
    }
    return FALSE;
}

static gboolean edge_holds(const Claim *claim, const char *kind, const char *type) {
    if (g_str_equal(kind, "realtime"))
        return before(claim->first, claim->second) && g_str_has_suffix(type, "-realtime");
    if (g_str_equal(kind, "process"))
        return before(claim->first, claim->second) && same_process(claim->first, claim->second) &&
               g_str_has_suffix(type, "-process");
    if (g_str_equal(kind, "wr"))
        return write_place(claim, claim->first, claim->value) >= 0 &&
               saw(claim, claim->second, claim->value);
    return write_place(claim, claim->second, claim->value) >= 0 &&
           (g_str_equal(kind, "ww") ? shows_ww(claim) : shows_rw(claim, type));
}

static const json_t *named(const json_t *txns, const char *name) {
    const json_t *txn = json_array_get(txns, g_ascii_strtoull(name + 1, NULL, 10) - 1);
    g_assert_nonnull(txn);
    return txn;
}

/* A transaction of unknown outcome committed if one of its writes was read. */
static gboolean committed(const json_t *txns, const json_t *txn) {
    if (is(txn, "type", "ok") || is(txn, "type", "fail"))
        return is(txn, "type", "ok");
    EACH(op, OPS(txn)) EACH(reader, txns) {
        if (!is_read(op) && saw(&(Claim){.key = KEY(op)}, reader, ARGUMENT(op)))
            return TRUE;
    }
    return FALSE;
}

static gboolean cycle_holds(const json_t *txns, const json_t *edges, const char *type) {
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    int rw = 0, wr = 0, adjacent = 0;
    EACH(edge, edges) {
        const json_t *next = json_array_get(edges, (edge_at + 1) % json_array_size(edges));
        Claim claim = {txns, json_at(edge, "key"), json_at(edge, "value"),
                       named(txns, json_text_at(edge, "from")),
                       named(txns, json_text_at(edge, "to"))};
        if (!is(next, "from", json_text_at(edge, "to")) || claim.first == claim.second ||
            !g_hash_table_add(passed, (gpointer)claim.first) || !committed(txns, claim.first) ||
            !edge_holds(&claim, json_text_at(edge, "kind"), type))
            return FALSE;
        rw += is(edge, "kind", "rw");
        wr += is(edge, "kind", "wr");
        adjacent += is(edge, "kind", "rw") && is(next, "kind", "rw");
    }
    const char *base = adjacent ? "G2-item"
                       : rw > 1 ? "G-nonadjacent"
                       : rw     ? "G-single"
                       : wr     ? "G1c"
                                : "G0";
    return g_str_has_prefix(type, base);
}

/* Each of these is asked of every read that the witness's first transaction made of the key. */
typedef gboolean (*Shows)(const Claim *claim, const json_t *read, int at);

static gboolean has_value(const Claim *claim, const json_t *read) {
    return place(read, claim->value, 0) >= 0;
}

static gboolean garbage(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    return has_value(claim, read) && !writer(claim, claim->value);
}

static gboolean duplicate(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    return place(read, claim->value, place(read, claim->value, 0) + 1) > 0;
}

static gboolean aborted(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    return has_value(claim, read) && is(writer(claim, claim->value), "type", "fail");
}

static gboolean intermediate(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    int written = write_place(claim, claim->second, claim->value);
    EACH_WRITE(write, claim->second) {
        if (written >= 0 && (int)write_at > written && claim->first != claim->second)
            return length(read) && json_equal(element(read, length(read) - 1), claim->value);
    }
    return FALSE;
}

static gboolean dirty(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    EACH_WRITE(write, claim->second) {
        int found = place(read, ARGUMENT(write), 0);
        if (found >= 0 && found < place(read, claim->value, 0))
            return is(claim->second, "type", "fail") &&
                   is(writer(claim, claim->value), "type", "ok");
    }
    return FALSE;
}

static gboolean reordered(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    int written = write_place(claim, claim->second, claim->value);
    EACH_WRITE(write, claim->second) {
        int found = place(read, ARGUMENT(write), 0);
        if (written >= 0 && (int)write_at > written && found >= 0 &&
            found < place(read, claim->value, 0))
            return TRUE;
    }
    return FALSE;
}

static gboolean future(const Claim *claim, const json_t *read, int at) {
    return has_value(claim, read) && write_place(claim, claim->first, claim->value) > at;
}

static gboolean differ(const json_t *read, const json_t *other) {
    for (int i = 0; i < MIN(length(read), length(other)); i++) {
        if (!json_equal(element(read, i), element(other, i)))
            return TRUE;
    }
    return FALSE;
}

static gboolean incompatible(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    EACH_READ(other, claim->second) {
        if (differ(read, other))
            return TRUE;
    }
    return FALSE;
}

/* Replays the transaction up to the read, and compares what it knew with what it got. */
static gboolean internal(const Claim *claim, const json_t *read, int at) {
    g_autoptr(json_t) known = json_array();
    gboolean whole = FALSE;
    for (int i = 0; i < at; i++) {
        const json_t *op = json_array_get(OPS(claim->first), i);
        if (!json_equal(KEY(op), claim->key))
            continue;
        if (is_read(op) || uses_registers(claim, claim->first)) {
            json_array_clear(known);
            whole = TRUE;
        }
        for (int e = 0; e < length(op); e++)
            json_array_append(known, element(op, e));
    }
    int extra = length(read) - (int)json_array_size(known);
    if (extra < 0 || (whole && extra))
        return TRUE;
    EACH(expected, known) {
        if (!json_equal(expected, element(read, extra + (int)expected_at)))
            return TRUE;
    }
    return FALSE;
}

/* Its first operation on the key, if that is a read and a write follows. */
static const json_t *updated_read(const Claim *claim, const json_t *txn) {
    const json_t *first = NULL;
    EACH(op, OPS(txn)) {
        if (writes_key(claim, op))
            return first;
        if (!first && reads_key(claim, txn, op))
            first = op;
    }
    return NULL;
}

static gboolean lost_update(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    const json_t *other = updated_read(claim, claim->second);
    return claim->first != claim->second && updated_read(claim, claim->first) == read && other &&
           length(read) == length(other) && !differ(read, other);
}

static gboolean lost_write(const Claim *claim, const json_t *read, int at G_GNUC_UNUSED) {
    return json_is_true(json_at(claim->first, "pglab.final")) && !has_value(claim, read) &&
           write_place(claim, claim->second, claim->value) >= 0 &&
           before(claim->second, claim->first) &&
           (!uses_registers(claim, claim->second) || !length(read) ||
            before(writer(claim, ARGUMENT(read)), claim->second));
}

static gboolean wrong_total(const json_t *txn) {
    json_int_t sum = 0;
    EACH(balance, json_at(txn, "pglab.balances")) {
        sum += json_integer_value(balance);
    }
    return is(txn, "type", "ok") && sum != number(txn, "pglab.total");
}

static gboolean case_holds(const Claim *claim, const char *type) {
    static const struct {
        const char *type;
        Shows shows;
    } CASES[] = {
        {"garbage-read", garbage},  {"duplicate-elements", duplicate},
        {"G1a", aborted},           {"G1b", intermediate},
        {"dirty-update", dirty},    {"reordered-appends", reordered},
        {"future-read", future},    {"incompatible-order", incompatible},
        {"internal", internal},     {"lost-update", lost_update},
        {"lost-write", lost_write},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        EACH_READ(read, claim->first) {
            if (g_str_equal(CASES[i].type, type) && CASES[i].shows(claim, read, (int)read_at))
                return TRUE;
        }
    }
    return g_str_equal(type, "wrong-total") && wrong_total(claim->first);
}

static gboolean anomaly_holds(const json_t *txns, const json_t *anomaly) {
    const char *type = json_text_at(anomaly, "type");
    Claim claim = {txns, json_at(anomaly, "key"), json_at(anomaly, "value"), NULL, NULL};
    EACH(shown, json_at(anomaly, "transactions")) {
        claim.second = named(txns, json_text_at(shown, "name"));
        claim.first = claim.first ? claim.first : claim.second;
        if (number(shown, "line") != number(claim.second, "line"))
            return FALSE;
    }
    const json_t *edges = json_at(anomaly, "edges");
    return edges ? json_array_size(edges) > 1 && cycle_holds(txns, edges, type)
                 : case_holds(&claim, type);
}

void witnesses_verify(const json_t *txns, const json_t *report) {
    g_autoptr(json_t) types = json_object();
    EACH(anomaly, json_at(report, "anomalies")) {
        if (!anomaly_holds(txns, anomaly))
            g_error("a false witness: %s\n%s", json_pretty(anomaly),
                    json_array_size(txns) < 20 ? json_line(txns) : "");
        g_assert_true(report_lists(report, "anomaly_types", json_text_at(anomaly, "type")));
        json_object_set_new(types, json_text_at(anomaly, "type"), json_true());
    }
    g_assert_cmpuint(json_object_size(types), ==,
                     json_array_size(json_at(report, "anomaly_types")));
    g_assert_cmpint(json_object_size(types) > 0, ==, is(report, "verdict", "violated"));
}
