#include "history/txn/record.h"

#include "history/edn.h"

#define LAST_NAME (ATOM_NIL + G_MAXUINT32)

/* A history's scanner adds names while its builder may quote one. */
G_LOCK_DEFINE_STATIC(names);

void atoms_init(Atoms *atoms) {
    atoms->atoms = g_hash_table_new(g_str_hash, g_str_equal);
    atoms->names = g_ptr_array_new_with_free_func(g_free);
}

void atoms_clear(Atoms *atoms) {
    g_clear_pointer(&atoms->atoms, g_hash_table_unref);
    g_clear_pointer(&atoms->names, g_ptr_array_unref);
}

json_t *atom_json(const Atoms *atoms, Atom atom) {
    if (atom > LAST_NAME)
        return json_integer(atom);
    G_LOCK(names);
    const char *name = atom == ATOM_NIL ? NULL : atoms->names->pdata[atom - ATOM_NIL - 1];
    G_UNLOCK(names);
    return json_text(name);
}

/* Takes `name`. */
static Atom intern(Atoms *atoms, char *name) {
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(atoms->atoms, name));
    if (number) {
        g_free(name);
        return ATOM_NIL + number;
    }
    G_LOCK(names);
    g_ptr_array_add(atoms->names, name);
    G_UNLOCK(names);
    g_hash_table_insert(atoms->atoms, name, GUINT_TO_POINTER(atoms->names->len));
    return ATOM_NIL + atoms->names->len;
}

/* The two syntaxes behind one set of steps. Everything that takes `edn` is inlined, so that each
 * syntax gets a copy of its own with no test left in it. */

SCAN_INLINE char peek(Scan *scan, gboolean edn) {
    return edn ? edn_peek(scan) : scan_peek(scan);
}

SCAN_INLINE gboolean nil(Scan *scan, gboolean edn) {
    return edn ? edn_nil(scan) : scan_null(scan);
}

SCAN_INLINE ScanText word(Scan *scan, gboolean edn) {
    return edn ? edn_word(scan) : scan_string(scan);
}

SCAN_INLINE gint64 integer(Scan *scan, gboolean edn) {
    return edn ? edn_integer(scan) : scan_integer(scan);
}

SCAN_INLINE void skip(Scan *scan, gboolean edn) {
    (edn ? edn_skip : scan_skip)(scan);
}

SCAN_INLINE char enter(Scan *scan, gboolean edn) {
    if (edn)
        return edn_sequence(scan);
    scan_array(scan);
    return ']';
}

SCAN_INLINE gboolean more(Scan *scan, gboolean edn, char closer) {
    return edn ? edn_more(scan, closer) : scan_item(scan);
}

SCAN_INLINE gboolean next_key(Scan *scan, gboolean edn, ScanText *key) {
    if (!edn)
        return scan_key(scan, key);
    if (!edn_more(scan, '}'))
        return FALSE;
    *key = edn_word(scan);
    return TRUE;
}

static Atom name_atom(Scan *scan, gboolean edn, Atoms *atoms) {
    if (nil(scan, edn))
        return ATOM_NIL;
    ScanText text = word(scan, edn);
    if (edn)
        return intern(atoms, g_strndup(text.text, text.length));
    GString *name = g_string_new(NULL);
    scan_unescape(text, name);
    return intern(atoms, g_string_free(name, FALSE));
}

SCAN_INLINE Atom atom(Scan *scan, gboolean edn, Atoms *atoms) {
    char next = peek(scan, edn);
    if (G_UNLIKELY((guchar)(next - '0') > 9 && next != '-'))
        return name_atom(scan, edn, atoms);
    gint64 number = integer(scan, edn);
    if (G_UNLIKELY(number <= LAST_NAME))
        return intern(atoms, g_strdup_printf("%" G_GINT64_FORMAT, number));
    return number;
}

SCAN_INLINE void argument(TxnRecord *record, Micro *micro, Scan *scan, gboolean edn, Atoms *atoms) {
    char next = peek(scan, edn);
    micro->first = record->elements.count;
    micro->list = next == '[' || next == '(';
    if (micro->list) {
        for (char closer = enter(scan, edn); more(scan, edn, closer);)
            VECTOR_ADD(record->elements, atom(scan, edn, atoms));
    } else if (!nil(scan, edn)) {
        VECTOR_ADD(record->elements, atom(scan, edn, atoms));
    }
    micro->count = record->elements.count - micro->first;
}

SCAN_INLINE gboolean micro_operation(TxnRecord *record, Scan *scan, gboolean edn, Atoms *atoms) {
    static const char SHAPE[] = "a micro-operation has three parts: function, key and value";
    Micro micro = {0};
    char closer = enter(scan, edn);
    if (!more(scan, edn, closer))
        return scan_fail(scan, SHAPE);
    ScanText function = word(scan, edn);
    if (SCAN_IS(function, "append"))
        micro.kind = MICRO_APPEND;
    else if (SCAN_IS(function, "w"))
        micro.kind = MICRO_WRITE;
    else if (!SCAN_IS(function, "r"))
        return scan_fail(scan, "a micro-operation is not r, w or append");
    if (!more(scan, edn, closer))
        return scan_fail(scan, SHAPE);
    micro.key = atom(scan, edn, atoms);
    if (!more(scan, edn, closer))
        return scan_fail(scan, SHAPE);
    argument(record, &micro, scan, edn, atoms);
    if (micro.kind != MICRO_READ && (micro.list || micro.count != 1))
        return scan_fail(scan, "a write takes one number or string");
    VECTOR_ADD(record->micros, micro);
    return !more(scan, edn, closer) || scan_fail(scan, SHAPE);
}

/* A nemesis may have any value, and may say that it is one only afterwards. */
SCAN_INLINE void value(TxnRecord *record, Scan *scan, gboolean edn, Atoms *atoms) {
    record->micros.count = record->elements.count = 0;
    record->head.has_value = !nil(scan, edn);
    if (!record->head.has_value)
        return;
    Scan before = *scan;
    for (char closer = enter(scan, edn); more(scan, edn, closer);)
        micro_operation(record, scan, edn, atoms);
    record->head.value_problem = scan->problem;
    if (scan->problem) {
        *scan = before;
        skip(scan, edn);
    }
}

static RecordType type_named(ScanText name) {
    return SCAN_IS(name, "invoke") ? RECORD_INVOKE
           : SCAN_IS(name, "ok")   ? RECORD_OK
           : SCAN_IS(name, "fail") ? RECORD_FAIL
           : SCAN_IS(name, "info") ? RECORD_INFO
                                   : RECORD_UNTYPED;
}

static gboolean is_word(Scan *scan, gboolean edn, const char *expected) {
    char next = peek(scan, edn);
    if (next != '"' && next != ':') {
        skip(scan, edn);
        return FALSE;
    }
    ScanText text = word(scan, edn);
    return text.length == strlen(expected) && memcmp(text.text, expected, text.length) == 0;
}

static void process(struct RecordHead *head, Scan *scan, gboolean edn, Atoms *atoms) {
    Scan ahead = *scan;
    head->nemesis = !g_ascii_isdigit(peek(scan, edn)) && is_word(&ahead, edn, "nemesis");
    head->process = atom(scan, edn, atoms);
}

static gint64 whole_or_zero(Scan *scan) {
    Scan before = *scan;
    gint64 number = scan_integer(scan);
    char next = scan_peek(scan);
    if (next == ',' || next == '}')
        return number;
    *scan = before;
    scan_skip(scan);
    return 0;
}

/* The object under "pglab", which only JSON histories have. */
static void additions(struct RecordHead *head, Scan *scan) {
    ScanText key;
    for (scan_object(scan); scan_key(scan, &key);) {
        if (SCAN_IS(key, "final")) {
            head->final = scan_boolean(scan);
        } else if (SCAN_IS(key, "cancelled_sync")) {
            head->cancelled_sync = scan_boolean(scan);
        } else if (SCAN_IS(key, "total")) {
            head->total = scan_integer(scan);
        } else if (SCAN_IS(key, "balances")) {
            head->audit = TRUE;
            for (scan_array(scan); scan_item(scan);) {
                if (__builtin_add_overflow(head->sum, scan_integer(scan), &head->sum))
                    scan_fail(scan, "the sum of the balances does not fit 64 bits");
            }
        } else {
            scan_skip(scan);
        }
    }
}

SCAN_INLINE void fields(TxnRecord *record, Scan *scan, gboolean edn, Atoms *atoms) {
    struct RecordHead *head = &record->head;
    ScanText key;
    while (next_key(scan, edn, &key)) {
        if (SCAN_IS(key, "value"))
            value(record, scan, edn, atoms);
        else if (SCAN_IS(key, "type"))
            head->type = type_named(word(scan, edn));
        else if (SCAN_IS(key, "process"))
            process(head, scan, edn, atoms);
        else if (SCAN_IS(key, "f"))
            head->foreign = !is_word(scan, edn, "txn");
        else if (!edn && SCAN_IS(key, "time"))
            head->time = whole_or_zero(scan);
        else if (!edn && SCAN_IS(key, "pglab"))
            additions(head, scan);
        else
            skip(scan, edn);
    }
}

void txn_record_scan(TxnRecord *record, Scan *scan, gboolean edn, Atoms *atoms) {
    record->head = (struct RecordHead){.process = ATOM_NIL};
    record->micros.count = 0;
    if (edn) {
        edn_map(scan);
        fields(record, scan, TRUE, atoms);
    } else {
        scan_object(scan);
        fields(record, scan, FALSE, atoms);
    }
}

void txn_record_clear(TxnRecord *record) {
    g_free(record->micros.at);
    g_free(record->elements.at);
}
