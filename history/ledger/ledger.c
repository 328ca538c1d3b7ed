#include "history/ledger/ledger.h"

static void client_free(gpointer data) {
    Client *client = data;
    g_free(client->node);
    g_array_unref(client->writes);
    g_array_unref(client->reads);
    g_array_unref(client->failures);
    g_free(client);
}

Ledger *ledger_new(void) {
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->clients = g_ptr_array_new_with_free_func(client_free);
    ledger->seen = g_array_new(FALSE, FALSE, sizeof(Seen));
    ledger->errors = errors_new();
    ledger->empty_files = g_ptr_array_new_with_free_func(g_free);
    ledger->first = TIME_NEVER;
    ledger->last = -TIME_NEVER;
    ledger->resolution = SECONDS(1);
    return ledger;
}

void ledger_free(Ledger *ledger) {
    names_clear(&ledger->client_names);
    names_clear(&ledger->servers);
    g_ptr_array_unref(ledger->clients);
    g_array_unref(ledger->seen);
    errors_clear(&ledger->errors);
    g_ptr_array_unref(ledger->empty_files);
    g_free(ledger->skipped.first_damage);
    g_free(ledger);
}

static inline guint16 add_client(Ledger *ledger, ScanText name) {
    guint16 number = names_find(&ledger->client_names, name);
    if (G_LIKELY(number != NAME_NONE))
        return number;
    number = names_add(&ledger->client_names, name);
    if (number == ledger->clients->len) {
        Client *client = g_new0(Client, 1);
        client->name = ledger->client_names.texts[number].text;
        client->writes = g_array_new(FALSE, FALSE, sizeof(Write));
        client->reads = g_array_new(FALSE, FALSE, sizeof(Read));
        client->failures = g_array_new(FALSE, FALSE, sizeof(Failure));
        client->fresh = g_str_has_prefix(client->name, "fresh-") || strstr(client->name, "-fresh-");
        client->started = TIME_NEVER;
        g_ptr_array_add(ledger->clients, client);
    }
    return number;
}

/* NAME_NONE if the entry's writer has to be looked up. */
static inline guint16 known_writer(const RecordEntry *entry) {
    return (guint16)((entry - entry->back)->number - 1);
}

static gboolean add_read(Ledger *ledger, Client *client, Read *read, RecordEntry *entries,
                         guint count) {
    guint observed = 0;
    for (guint i = 0; i < count; i++)
        observed += !entries[i].is_count;
    read->first_seen = ledger->seen->len;
    g_array_set_size(ledger->seen, read->first_seen + observed);
    Seen *seen = observed ? &g_array_index(ledger->seen, Seen, read->first_seen) : NULL;
    for (guint i = 0; seen && i < count; i++) {
        if (entries[i].is_count)
            continue;
        guint16 writer = known_writer(&entries[i]);
        if (writer == NAME_NONE)
            writer = add_client(ledger, entries[i].writer);
        if (writer == NAME_NONE)
            return FALSE;
        entries[i].number = writer + 1;
        seen[read->seen++] = (Seen){entries[i].value, COUNT_UNKNOWN, writer};
    }
    /* The two maps list the writers in the same order, so the search ends at once. */
    for (guint i = 0, next = 0; seen && i < count; i++) {
        if (!entries[i].is_count)
            continue;
        guint16 writer = known_writer(&entries[i]);
        if (writer == NAME_NONE)
            writer = names_find(&ledger->client_names, entries[i].writer);
        entries[i].number = writer + 1;
        for (guint tries = MIN(observed, NAMES_LIMIT); tries; tries--) {
            Seen *entry = &seen[next];
            next = next + 1 == observed ? 0 : next + 1;
            if (entry->writer == writer) {
                entry->count = entries[i].value;
                break;
            }
        }
    }
    g_array_append_vals(client->reads, read, 1);
    return TRUE;
}

static inline void count_record(Ledger *ledger, Client *client, const Record *record) {
    Micros time = record->replied.time;
    ledger->records++;
    client->records++;
    if (record->n >= 0) {
        client->numbered++;
        client->sum_of_n += record->n;
        client->highest_n = MAX(client->highest_n, (guint64)record->n);
    }
    if (G_UNLIKELY(!client->node && record->node.length)) {
        GString *node = g_string_new(NULL);
        scan_unescape(record->node, node);
        client->node = g_string_free(node, FALSE);
    }
    ledger->resolution = MIN(ledger->resolution, record->replied.resolution);
    ledger->first = MIN(ledger->first, time);
    if (record->kind == RECORD_START) {
        if (client->started != TIME_NEVER && client->started != time)
            client->flaw = CLIENT_RESTARTED;
        client->started = time;
    }
    if (record->kind == RECORD_STOP)
        client->stopped = TRUE;
    else /* a try that got no answer may have been waited for after the clients were stopped */
        ledger->last = MAX(ledger->last, record->result > RESULT_INFO ? time : time - record->took);
}

static void add_failure(Ledger *ledger, Client *client, const Record *record) {
    ARRAY_ADD(Failure, client->failures, .called = record->replied.time - record->took,
              .replied = record->replied.time, .seq = record->seq,
              .error = errors_add(&ledger->errors, record->sqlstate, record->error),
              .kind = record->kind,
              .turned_down = record->result == RESULT_FAIL || record->sqlstate.length);
}

gboolean ledger_add(Ledger *ledger, const Record *record, RecordEntry *entries) {
    guint16 number = add_client(ledger, record->client);
    if (number == NAME_NONE)
        return FALSE;
    Client *client = ledger_client(ledger, number);
    count_record(ledger, client, record);
    if (record->kind == RECORD_START || record->kind == RECORD_STOP)
        return TRUE;

    guint16 server = NAME_NONE;
    if (record->server.length) {
        server = names_add(&ledger->servers, record->server);
        if (server == NAME_NONE)
            return FALSE;
    }
    Micros replied = record->replied.time;
    if (G_UNLIKELY(record->result <= RESULT_INFO))
        add_failure(ledger, client, record);
    if (record->kind == RECORD_WRITE) {
        Write write = {replied - record->took, replied,        record->seq,
                       record->timeline,       server,         record->result,
                       record->late,           record->warned, record->result != RESULT_FAIL};
        g_array_append_val(client->writes, write);
    } else if (record->kind == RECORD_READ && record->result > RESULT_INFO) {
        Read read = {.called = replied - record->took,
                     .replied = replied,
                     .timeline = record->timeline,
                     .server = server,
                     .in_recovery = record->in_recovery};
        return add_read(ledger, client, &read, entries, record->entries);
    }
    return TRUE;
}

static int compare_writes(gconstpointer left, gconstpointer right) {
    const Write *a = left, *b = right;
    if (a->seq != b->seq)
        return ORDER(a->seq, b->seq);
    if (a->late != b->late)
        return ORDER(a->late, b->late);
    return a->replied != b->replied ? ORDER(a->replied, b->replied) : ORDER(a->result, b->result);
}

static int compare_reads(gconstpointer left, gconstpointer right) {
    const Read *a = left, *b = right;
    return a->called != b->called ? ORDER(a->called, b->called) : ORDER(a->replied, b->replied);
}

/* All but the late answers come in order, so only those are sorted, and then merged back. */
static void sort_writes(GArray *array) {
    Write *writes = (Write *)(void *)array->data;
    g_autoptr(GArray) strays = g_array_new(FALSE, FALSE, sizeof(Write));
    guint kept = 0;
    for (guint i = 0; i < array->len; i++) {
        if (kept && writes[i].seq <= writes[kept - 1].seq)
            g_array_append_val(strays, writes[i]);
        else if (kept++ != i)
            writes[kept - 1] = writes[i];
    }
    g_array_sort(strays, compare_writes);
    for (guint left = strays->len; left;) {
        const Write *stray = &g_array_index(strays, Write, left - 1);
        Write *place = &writes[kept + left - 1];
        if (kept && compare_writes(&writes[kept - 1], stray) > 0) {
            *place = writes[--kept];
        } else {
            *place = *stray;
            left--;
        }
    }
}

/* Folds another record of the same id into `write`, keeping the strongest promise. */
static void merge_write(Client *client, Write *write, Write other) {
    if (other.late) {
        other.called = MIN(other.called, write->called);
        other.warned |= write->warned;
        other.attempts = MAX(write->attempts, 1);
    } else if (other.replied != write->replied || other.result != write->result) {
        client->flaw = CLIENT_RESTARTED;
        other.attempts = MIN(write->attempts + other.attempts, G_MAXUINT8);
    }
    write->attempts = MAX(write->attempts, other.attempts);
    if (other.result > write->result)
        *write = other;
}

static void settle_client(Client *client) {
    sort_writes(client->writes);
    Write *writes = (Write *)(void *)client->writes->data;
    guint count = 0;
    for (guint i = 0; i < client->writes->len; count++) {
        Write write = writes[i];
        for (i++; i < client->writes->len && writes[i].seq == write.seq; i++)
            merge_write(client, &write, writes[i]);
        if (write.warned && write_is_clean_ack(&write))
            write.result = RESULT_WARNING;
        writes[count] = write;
    }
    g_array_set_size(client->writes, count);
    client->dense = count && writes[count - 1].seq - writes[0].seq == count - 1;

    const Read *reads = (const Read *)(void *)client->reads->data;
    for (guint i = 1; i < client->reads->len; i++)
        if (compare_reads(&reads[i - 1], &reads[i]) > 0) {
            g_array_sort(client->reads, compare_reads);
            break;
        }
}

static ClientFlaw find_flaw(const Client *client) {
    guint64 last = client->highest_n;
    if (client->records != last + 1 || client->sum_of_n != last * (last + 1) / 2)
        return CLIENT_HAS_HOLE;
    return client->stopped ? CLIENT_SOUND : CLIENT_DIED;
}

void ledger_settle(Ledger *ledger) {
    for (guint i = 0; i < ledger->clients->len; i++) {
        Client *client = ledger_client(ledger, i);
        settle_client(client);
        client->flaw = client->flaw ?: find_flaw(client);
        client->first_write = ledger->writes;
        ledger->writes += client->writes->len;
    }
    if (!ledger->records)
        ledger->first = 0;
    ledger->last = MAX(ledger->last, ledger->first);
}

void ledger_rename_servers(Ledger *ledger, char *(*rename)(const char *name, gpointer data),
                           gpointer data) {
    g_autofree Names *renamed = g_new0(Names, 1);
    guint16 numbers[NAMES_LIMIT];
    for (guint i = 0; i < ledger->servers.count; i++) {
        g_autofree char *name = rename(ledger->servers.texts[i].text, data);
        numbers[i] = names_add_string(renamed, name);
    }
    gboolean merged = renamed->count < ledger->servers.count;
    for (guint i = 0; merged && i < ledger->clients->len; i++) {
        ARRAY_EACH(Write, write, ledger_client(ledger, i)->writes) {
            write->server = write->server == NAME_NONE ? NAME_NONE : numbers[write->server];
        }
        ARRAY_EACH(Read, read, ledger_client(ledger, i)->reads) {
            read->server = read->server == NAME_NONE ? NAME_NONE : numbers[read->server];
        }
    }
    names_clear(&ledger->servers);
    ledger->servers = *renamed;
}

guint client_search(const Client *client, guint64 seq) {
    guint low = 0, high = client->writes->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(client->writes, Write, middle).seq < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void count_damage(const SkippedFile *file, guint64 line) {
    if (!file->totals->damaged++)
        file->totals->first_damage = g_strdup_printf("%s:%" G_GUINT64_FORMAT, file->file, line);
}

void skipped_line(SkippedFile *file, RecordKind kind, guint64 line) {
    Skipped *totals = file->totals;
    if (file->suspect) {
        totals->torn--;
        count_damage(file, file->suspect);
    }
    if (kind == RECORD_DAMAGED)
        count_damage(file, line);
    file->suspect = kind == RECORD_CUT_OFF ? line : 0;
    totals->torn += kind == RECORD_CUT_OFF;
    totals->noise += kind == RECORD_NOISE;
}
