#include "history/ledger/dump.h"

#include "history/source.h"

Dump *dump_new(const char *run_dir, const char *name, gboolean may_be_torn) {
    Dump *dump = g_new0(Dump, 1);
    dump->path = g_build_filename(run_dir, name, NULL);
    dump->may_be_torn = may_be_torn;
    dump->present = g_file_test(dump->path, G_FILE_TEST_IS_REGULAR);
    dump->strays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return dump;
}

void dump_free(Dump *dump) {
    g_free(dump->path);
    g_free(dump->copies);
    g_hash_table_unref(dump->strays);
    g_clear_error(&dump->error);
    g_free(dump);
}

inline gboolean dump_split_id(ScanText id, ScanText *client, guint32 *seq) {
    guint64 value = 0, worth = 1;
    size_t at = id.length;
    for (; at && worth <= G_MAXUINT32 && (guchar)(id.text[at - 1] - '0') <= 9; worth *= 10)
        value += worth * (id.text[--at] - '0');
    if (at == id.length || at < 2 || id.text[at - 1] != '-' || value >= G_MAXUINT32)
        return FALSE;
    *client = (ScanText){id.text, at - 1};
    *seq = (guint32)value;
    return TRUE;
}

static inline ScanText trimmed(const SourceLine *line) {
    ScanText id = {line->text, line->length};
    while (id.length && (id.text[id.length - 1] == ' ' || id.text[id.length - 1] == '\t'))
        id.length--;
    for (; id.length && (*id.text == ' ' || *id.text == '\t'); id.length--)
        id.text++;
    return id;
}

/* An error message that ends in a number is no row. */
static gboolean could_be_name(ScanText name) {
    for (size_t i = 0; i < name.length; i++)
        if ((guchar)name.text[i] <= ' ')
            return FALSE;
    return name.length <= LONGEST_NAME;
}

static inline gboolean count_row(Dump *dump, const Ledger *ledger, ScanText id) {
    ScanText name;
    guint32 seq = 0;
    if (!dump_split_id(id, &name, &seq))
        return FALSE;
    guint16 client = names_find(&ledger->client_names, name);
    gssize write = client == NAME_NONE ? -1 : client_find_write(ledger_client(ledger, client), seq);
    if (G_LIKELY(write >= 0)) {
        dump->copies[write] += dump->copies[write] < G_MAXUINT8;
        return TRUE;
    }
    if (client == NAME_NONE && !could_be_name(name))
        return FALSE;
    char *key = g_strndup(id.text, id.length);
    guint copies = GPOINTER_TO_UINT(g_hash_table_lookup(dump->strays, key));
    g_hash_table_replace(dump->strays, key, GUINT_TO_POINTER(copies + 1));
    return TRUE;
}

static gboolean same_bytes(const char *one, const char *other) {
    g_autoptr(Source) a = source_open(one, NULL);
    g_autoptr(Source) b = source_open(other, NULL);
    g_auto(SourceBlock) left = {0};
    g_auto(SourceBlock) right = {0};
    g_autoptr(GError) error = NULL;
    while (a && b) {
        gboolean more = source_next_block(a, &left, &error);
        if (error || source_next_block(b, &right, &error) != more || error)
            break;
        if (!more)
            return TRUE;
        if (left.length != right.length || memcmp(left.data, right.data, left.length) != 0)
            break;
    }
    return FALSE;
}

typedef struct {
    const Ledger *ledger;
    const Dump *first;
} DumpReading;

static void read_dump(gpointer item, gpointer data) {
    Dump *dump = item;
    const DumpReading *reading = data;
    const Dump *first = reading->first;
    /* Physical replicas give their rows in the same order, and comparing is far cheaper. */
    dump->like_first = dump != first && dump->present && first->present &&
                       dump->may_be_torn == first->may_be_torn &&
                       same_bytes(dump->path, first->path);
    if (dump->like_first)
        return;
    dump->copies = g_malloc0(reading->ledger->writes + 1);
    g_autoptr(Source) source = dump->present ? source_open(dump->path, &dump->error) : NULL;
    g_auto(SourceBlock) block = {0};
    SourceLine line;
    while (source && source_next_block(source, &block, &dump->error))
        while (source_block_line(&block, &line)) {
            ScanText id = trimmed(&line);
            if (!id.length || (line.torn && dump->may_be_torn))
                continue;
            if (count_row(dump, reading->ledger, id))
                dump->rows++;
            else if (!dump->damaged_line)
                dump->damaged_line = line.number;
        }
}

gboolean dumps_read(GPtrArray *dumps, const Ledger *ledger, GError **error) {
    DumpReading reading = {ledger, dumps->pdata[0]};
    int threads = (int)MIN(g_get_num_processors(), dumps->len);
    GThreadPool *pool = g_thread_pool_new(read_dump, &reading, threads, TRUE, error);
    if (!pool)
        return FALSE;
    for (guint i = 0; i < dumps->len; i++)
        g_thread_pool_push(pool, dumps->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    for (guint i = 0; i < dumps->len; i++) {
        Dump *dump = dumps->pdata[i];
        if (dump->error) {
            g_propagate_error(error, g_steal_pointer(&dump->error));
            return FALSE;
        }
        if (dump->like_first) {
            dump->rows = reading.first->rows;
            dump->damaged_line = reading.first->damaged_line;
        }
    }
    return TRUE;
}

gboolean dump_has_row(const Dump *dump, const Client *client, guint32 seq) {
    gssize write = client_find_write(client, seq);
    if (write >= 0)
        return dump->copies[write] > 0;
    g_autofree char *id = g_strdup_printf("%s-%u", client->name, seq);
    return g_hash_table_contains(dump->strays, id);
}
