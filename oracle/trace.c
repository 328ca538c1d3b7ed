#include "oracle/trace.h"

#include "common/error.h"
#include "common/text.h"

enum { LONGEST_PAUSE_MS = 60000 };

static const char *const kinds[] = {">", "<", "cancel", "pause", NULL};

static void step_clear(gpointer step) {
    json_decref(((TraceStep *)step)->message);
}

void trace_free(Trace *trace) {
    g_free(trace->name);
    g_array_unref(trace->steps);
    g_free(trace);
}

char *trace_line(const TraceStep *step) {
    g_autoptr(json_t) line = json_pack("[is]", step->connection, kinds[step->kind]);
    if (step->kind == STEP_PAUSE)
        json_array_append_new(line, json_integer(step->milliseconds));
    json_array_extend(line, step->message);
    return json_dumps(line, 0);
}

static gboolean is_within(const json_t *number, int least, int most) {
    return json_is_integer(number) && json_integer_value(number) >= least &&
           json_integer_value(number) <= most;
}

static gboolean read_step(json_t *line, TraceStep *step, GError **error) {
    if (!is_within(json_array_get(line, 0), 1, TRACE_MAX_CONNECTIONS))
        return error_set(error, ERROR_INPUT,
                         "a line is an array that starts with the number of a "
                         "connection, from 1 to %d",
                         TRACE_MAX_CONNECTIONS);
    step->connection = (int)json_integer_value(json_array_get(line, 0));
    while (kinds[step->kind] && !g_str_equal(kinds[step->kind], message_text(line, 1)))
        step->kind++;
    if (!kinds[step->kind])
        return error_unknown(error, "step", message_text(line, 1), kinds);
    if (step->kind == STEP_PAUSE) {
        step->milliseconds = (int)json_integer_value(json_array_get(line, 2));
        return is_within(json_array_get(line, 2), 0, LONGEST_PAUSE_MS) ||
               error_set(error, ERROR_INPUT, "a pause is 0 to %d milliseconds", LONGEST_PAUSE_MS);
    }
    if (step->kind == STEP_CANCEL)
        return TRUE;
    json_array_remove(line, 0);
    json_array_remove(line, 0);
    step->message = json_incref(line);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    return message_encode(step->kind == STEP_SEND ? FROM_CLIENT : FROM_SERVER, line, bytes, error);
}

static gboolean check_order(const TraceStep *step, GHashTable *started, GError **error) {
    gboolean starts = message_is(step->message, "Startup");
    if (step->kind == STEP_PAUSE ||
        starts == g_hash_table_add(started, GINT_TO_POINTER(step->connection)))
        return TRUE;
    return error_set(error, ERROR_INPUT, "connection %d %s", step->connection,
                     starts ? "has started already" : "must begin with a Startup");
}

static gboolean add_line(Trace *trace, const char *text, size_t length, GHashTable *started,
                         GError **error) {
    json_error_t fault;
    g_autoptr(json_t) line = json_loadb(text, length, 0, &fault);
    if (!line)
        return error_set(error, ERROR_INPUT, "not a line of a trace: %s", fault.text);
    g_array_set_size(trace->steps, trace->steps->len + 1);
    TraceStep *step = &g_array_index(trace->steps, TraceStep, trace->steps->len - 1);
    return read_step(line, step, error) && check_order(step, started, error);
}

Trace *trace_parse(const char *name, const char *text, GError **error) {
    g_autoptr(Trace) trace = g_new(Trace, 1);
    *trace = (Trace){g_strdup(name), g_array_new(FALSE, TRUE, sizeof(TraceStep))};
    g_array_set_clear_func(trace->steps, step_clear);
    g_autoptr(GHashTable) started = g_hash_table_new(NULL, NULL);
    for (int number = 1; *text; number++) {
        text += strspn(text, " \t\r");
        size_t length = strcspn(text, "\n");
        if (length && *text != '#' && !add_line(trace, text, length, started, error)) {
            error_context(error, "%s:%d", name, number);
            return NULL;
        }
        text += length + (text[length] == '\n');
    }
    if (g_hash_table_size(started))
        return g_steal_pointer(&trace);
    error_set(error, ERROR_INPUT, "%s: there is no connection in this trace", name);
    return NULL;
}
