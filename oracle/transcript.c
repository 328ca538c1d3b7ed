#include "oracle/transcript.h"

#include "common/error.h"
#include "common/text.h"
#include "oracle/agenda.h"
#include "oracle/rows.h"

struct Transcript {
    Agenda *agenda;
    GString *text;
    Rows *rows;          /* not yet in the text */
    GString *copied;     /* likewise */
    GPtrArray *statuses; /* likewise: servers report a run of settings in any order */
    size_t bytes;
    gboolean unordered, fatal;
    Exclusions used;
    char sqlstate[6];
};

Transcript *transcript_new(void) {
    Transcript *transcript = g_new(Transcript, 1);
    *transcript = (Transcript){.agenda = agenda_new(),
                               .text = g_string_new(NULL),
                               .copied = g_string_new(NULL),
                               .statuses = g_ptr_array_new_with_free_func(g_free)};
    return transcript;
}

void transcript_free(Transcript *transcript) {
    agenda_free(transcript->agenda);
    g_string_free(transcript->text, TRUE);
    g_clear_pointer(&transcript->rows, rows_free);
    g_string_free(transcript->copied, TRUE);
    g_ptr_array_unref(transcript->statuses);
    g_free(transcript);
}

void transcript_sent(Transcript *transcript, const json_t *message) {
    agenda_sent(transcript->agenda, message);
}

void transcript_ignore_order(Transcript *transcript) {
    transcript->unordered = TRUE;
}

static void flush_statuses(Transcript *transcript) {
    g_ptr_array_sort(transcript->statuses, text_compare);
    for (guint i = 0; i < transcript->statuses->len; i++)
        g_string_append(transcript->text, transcript->statuses->pdata[i]);
    g_ptr_array_set_size(transcript->statuses, 0);
}

static void flush_data(Transcript *transcript) {
    if (transcript->rows)
        transcript->used |= rows_write(transcript->rows, transcript->text);
    g_clear_pointer(&transcript->rows, rows_free);
    const GString *copied = transcript->copied;
    for (size_t at = 0, length = 0; at < copied->len; at += length) {
        const char *end = memchr(copied->str + at, '\n', copied->len - at);
        length = end ? (size_t)(end + 1 - copied->str) - at : copied->len - at;
        g_string_append(transcript->text, "CopyData ");
        append_quoted(transcript->text, copied->str + at, length);
        g_string_append_c(transcript->text, '\n');
    }
    g_string_truncate(transcript->copied, 0);
}

static void append_text(Transcript *transcript, GString *out, const ColumnRule *rule,
                        const json_t *field) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bytes_from_json(field, bytes);
    g_autoptr(GString) value = g_string_new_len((const char *)bytes->data, bytes->len);
    transcript->used |= exclusion_mask(rule, "", FALSE, value);
    g_string_append_c(out, ' ');
    append_quoted(out, value->str, value->len);
}

static void append_mark(Transcript *transcript, const char *label, Exclusion exclusion) {
    g_string_append_printf(transcript->text, "%s <%d>", label, exclusion);
    transcript->used |= 1U << exclusion;
}

static void append_oid(Transcript *transcript, const char *label, const json_t *oid) {
    if (json_integer_value(oid) >= FIRST_VARYING_OID)
        append_mark(transcript, label, EXCLUDE_OIDS);
    else
        g_string_append_printf(transcript->text, "%s %lld", label, json_integer_value(oid));
}

static void append_columns(Transcript *transcript, const json_t *columns) {
    static const char *const labels[] = {NULL,    " table",    " number", " type",
                                         " size", " modifier", " format"};
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        g_string_append(transcript->text, "\n  column");
        append_text(transcript, transcript->text, NULL, json_array_get(column, 0));
        for (size_t field = 1; field < G_N_ELEMENTS(labels); field++) {
            const json_t *value = json_array_get(column, field);
            if (field == 1 || field == 3)
                append_oid(transcript, labels[field], value);
            else
                g_string_append_printf(transcript->text, "%s %lld", labels[field],
                                       json_integer_value(value));
        }
    }
}

static void append_report(Transcript *transcript, const json_t *fields) {
    static const char *const labels[128] = {
        ['S'] = "severity", ['V'] = "level",    ['C'] = "sqlstate",  ['M'] = "message",
        ['D'] = "detail",   ['H'] = "hint",     ['P'] = "position",  ['p'] = "internal position",
        ['q'] = "query",    ['W'] = "context",  ['s'] = "schema",    ['t'] = "table",
        ['c'] = "column",   ['d'] = "datatype", ['n'] = "constraint"};
    for (const char *code = "SVCMDHPpqWstcdn"; *code; code++) {
        const json_t *value = json_object_getn(fields, code, 1);
        if (value) {
            g_string_append_printf(transcript->text, "\n  %s", labels[(guchar)*code]);
            append_text(transcript, transcript->text, NULL, value);
        }
    }
    if (json_object_get(fields, "F") || json_object_get(fields, "R"))
        transcript->used |= 1U << EXCLUDE_PLATFORM;
}

static void add_status(Transcript *transcript, const json_t *fields) {
    const char *name = message_text(fields, 1);
    /* rupg's own version is the one parameter that its specification adds. */
    if (g_str_equal(name, "rupg.version")) {
        transcript->used |= 1U << EXCLUDE_VERSION_SUFFIX;
        return;
    }
    GString *line = g_string_new("ParameterStatus");
    append_text(transcript, line, NULL, json_array_get(fields, 1));
    append_text(transcript, line, exclusion_rule(name, &(Column){.name = name}),
                json_array_get(fields, 2));
    g_string_append_c(line, '\n');
    g_ptr_array_add(transcript->statuses, g_string_free(line, FALSE));
}

static void append_fields(Transcript *transcript, const json_t *fields, size_t first) {
    for (size_t i = first; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        if (json_is_string(field) || json_is_object(field)) {
            append_text(transcript, transcript->text, NULL, field);
        } else {
            g_autofree char *json = json_dumps(field, JSON_ENCODE_ANY);
            g_string_append_printf(transcript->text, " %s", json);
        }
    }
}

static void append_message(Transcript *transcript, const Message *message, const json_t *fields) {
    const json_t *first = json_array_get(fields, 1);
    g_string_append(transcript->text, message_text(fields, 0));
    switch (message->type) {
    case 'T':
        append_columns(transcript, first);
        break;
    case 't':
        for (size_t i = 0; i < json_array_size(first); i++)
            append_oid(transcript, "", json_array_get(first, i));
        break;
    case 'E':
    case 'N':
        append_report(transcript, first);
        break;
    case 'K':
        append_mark(transcript, "", EXCLUDE_PROCESS_ID);
        g_string_append_printf(transcript->text, " and a key of %zu bytes", message->length - 4);
        break;
    case 'A':
        append_mark(transcript, "", EXCLUDE_PROCESS_ID);
        append_fields(transcript, fields, 2);
        break;
    default:
        append_fields(transcript, fields, 1);
    }
    g_string_append_c(transcript->text, '\n');
}

static gboolean is_log_line(const Message *message, const json_t *fields) {
    const char *severity = json_text_at(json_array_get(fields, 1), "S");
    return message->type == 'N' && severity && g_strv_contains(STRV("LOG", "DEBUG"), severity);
}

static void note_error(Transcript *transcript, const json_t *report) {
    const char *sqlstate = json_text_at(report, "C");
    if (!*transcript->sqlstate)
        g_strlcpy(transcript->sqlstate, sqlstate ? sqlstate : "?", sizeof transcript->sqlstate);
    transcript->fatal = g_strcmp0(json_text_at(report, "S"), "FATAL") == 0;
}

static gboolean add_row(Transcript *transcript, const Message *message, GError **error) {
    if (!transcript->rows) {
        Topic topic = agenda_topic(transcript->agenda);
        transcript->rows = rows_new(topic.sql, transcript->unordered, topic.columns, topic.formats);
    }
    return rows_add(transcript->rows, message, error);
}

gboolean transcript_received(Transcript *transcript, const Message *message, GError **error) {
    /* Counting a little more for each keeps a flood of empty messages small in memory too. */
    transcript->bytes += message->length + 16;
    if (transcript->bytes > TRANSCRIPT_MAX_BYTES)
        return error_set(error, ERROR_FAILED, "oversized answer: over %d MiB",
                         TRANSCRIPT_MAX_BYTES >> 20);
    if (message->type == 'D')
        return add_row(transcript, message, error);
    if (message->type == 'd') {
        g_string_append_len(transcript->copied, (const char *)message->body,
                            (gssize)message->length);
        return TRUE;
    }
    g_autoptr(json_t) fields = message_decode(FROM_SERVER, message, error);
    if (!fields)
        return FALSE;
    if (is_log_line(message, fields)) {
        transcript->used |= 1U << EXCLUDE_LOG;
    } else if (message->type == 'S') {
        add_status(transcript, fields);
    } else {
        /* A notice may come between any two rows, so it must not cut them into two sets. */
        if (message->type != 'N')
            flush_data(transcript);
        flush_statuses(transcript);
        append_message(transcript, message, fields);
    }
    if (message->type == 'E')
        note_error(transcript, json_array_get(fields, 1));
    agenda_received(transcript->agenda, fields);
    return TRUE;
}

Answer *transcript_take(Transcript *transcript, const GError *ending) {
    if (transcript->bytes > TRANSCRIPT_MAX_BYTES) {
        g_clear_pointer(&transcript->rows, rows_free);
        g_string_truncate(transcript->copied, 0);
        g_string_truncate(transcript->text, 0);
    }
    flush_data(transcript);
    flush_statuses(transcript);
    /* To hang up after a FATAL error is an answer like any other. */
    gboolean broken =
        ending && !(transcript->fatal && g_error_matches(ending, PGLAB_ERROR, ERROR_FAILED));
    if (ending)
        g_string_append_printf(transcript->text, "%s%s\n", broken ? "broken: " : "",
                               ending->message);
    Answer *answer = answer_new(g_string_free(transcript->text, FALSE));
    answer->broken = broken;
    answer->transcribed = TRUE;
    answer->used = transcript->used;
    g_strlcpy(answer->sqlstate, transcript->sqlstate, sizeof answer->sqlstate);
    *transcript = (Transcript){.agenda = transcript->agenda,
                               .text = g_string_new(NULL),
                               .copied = transcript->copied,
                               .statuses = transcript->statuses};
    return answer;
}
