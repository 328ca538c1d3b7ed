#include "lab/explore/coverage.h"

#include "common/array.h"
#include "history/events.h"
#include "history/logs.h"
#include "history/run_info.h"

enum { MOST_LINES = 20000, MOST_CUES = 60, SHORTEST_PATTERN = 14 };

typedef struct {
    Coverage coverage;
    RunInfo info;
    GArray *steps; /* Event: each step's start */
    Micros first_fault;
    GRegex *key;
    json_t *said;  /* "FILE TEMPLATE" */
    json_t *usual; /* the patterns that came before any fault */
    json_t *cued;  /* "STEP PATTERN" */
    const char *last_key, *last_file;
    Arena *arena;
} CoverageReader;

/* Whether the key is new to the set. */
static gboolean add_key(json_t *set, const char *key) {
    return !json_object_get(set, key) && json_object_set_new(set, key, json_true()) == 0;
}

/* The longest run of plain words, which as a regular expression matches itself; or NULL. */
static char *pattern_of(const char *template) {
    const char *best = template;
    size_t longest = 0;
    for (const char *at = template; *at;) {
        size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z "_ ");
        if (length > longest) {
            best = at;
            longest = length;
        }
        at += MAX(length, 1);
    }
    g_autofree char *words = g_strstrip(g_strndup(best, longest));
    return strlen(words) >= SHORTEST_PATTERN ? g_steal_pointer(&words) : NULL;
}

/* The step that was waiting then, or -1. After the last one the run waits for recovery. */
static int waiting_step(const CoverageReader *reader, Micros time) {
    int count = 0;
    const char *text = "";
    ARRAY_EACH(const Event, step, reader->steps) {
        if (step->time > time)
            break;
        count++;
        text = step->text ?: "";
    }
    gboolean waits = g_str_has_prefix(text, "wait:") || g_str_has_prefix(text, "when:");
    return waits || count == (int)reader->steps->len ? count - 1 : -1;
}

static void note_cue(CoverageReader *reader, const LogRecord *record, const char *template,
                     gboolean key) {
    g_autofree char *pattern = pattern_of(template);
    if (pattern && record->time < reader->first_fault)
        add_key(reader->usual, pattern);
    int step = waiting_step(reader, record->time);
    if (!pattern || step < 0 || json_object_get(reader->usual, pattern) ||
        json_array_size(reader->coverage.cues) >= (key ? 2 * MOST_CUES : MOST_CUES))
        return;
    g_autofree char *cue = g_strdup_printf("%d %s", step, pattern);
    if (add_key(reader->cued, cue))
        json_array_append_new(reader->coverage.cues,
                              json_pack("{si ss sb}", "step", step, "log", pattern, "key", key));
}

/* Only a program's first message of each kind counts for the order: the rest is its loop. */
static void note_order(CoverageReader *reader, const LogRecord *record, const NodeInfo *node,
                       const char *template) {
    g_autofree char *said = g_strconcat(record->file, " ", template, NULL);
    if (!add_key(reader->said, said))
        return;
    if (reader->last_key && !log_is_of(&(LogRecord){.file = reader->last_file}, node->name)) {
        g_autofree char *order = g_strconcat(reader->last_key, "\n", template, NULL);
        add_key(reader->coverage.orders, order);
    }
    reader->last_key = arena_text(reader->arena, template);
    reader->last_file = record->file;
}

static void read_record(CoverageReader *reader, const LogRecord *record) {
    const NodeInfo *node = log_node(record, &reader->info);
    if (!node || log_is_continuation(record) || g_str_has_prefix(record->text, "pglab: "))
        return;
    g_autofree char *template = log_template(record->text);
    gboolean key = reader->key && g_regex_match(reader->key, record->text, 0, NULL);
    /* Of the control store's own chatter, only what reports show. */
    if (node->database || key)
        add_key(reader->coverage.messages, template);
    if (node->database)
        note_cue(reader, record, template, key);
    if (key && record->time >= reader->first_fault)
        note_order(reader, record, node, template);
}

static void read_steps(CoverageReader *reader, const Events *events) {
    ARRAY_EACH(const Event, event, events->list) {
        if (event->kind == EVENT_STEP)
            g_array_append_vals(reader->steps, event, 1);
    }
    if (reader->steps->len)
        reader->first_fault = g_array_index(reader->steps, Event, 0).time;
}

Coverage coverage_read(const char *run_dir) {
    g_autoptr(Arena) arena = arena_new();
    CoverageReader reader = {.coverage = {json_object(), json_object(), json_array(), 0},
                             .steps = arena_array(arena, sizeof(Event)),
                             .first_fault = TIME_NEVER,
                             .said = arena_json(arena, json_object()),
                             .usual = arena_json(arena, json_object()),
                             .cued = arena_json(arena, json_object()),
                             .arena = arena};
    Events events = {0};
    if (!run_dir || !run_info_read(&reader.info, run_dir, arena, NULL) ||
        !events_read(&events, run_dir, arena, NULL))
        return reader.coverage;
    read_steps(&reader, &events);
    const char *words = reader.info.log_words;
    G_GNUC_UNUSED g_autoptr(GRegex) key = reader.key =
        words ? g_regex_new(words, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL) : NULL;
    const Event *started = events_last(&events, EVENT_CLIENTS_STARTED);
    const Event *stopped = events_last(&events, EVENT_COLLECT_START);
    if (stopped)
        reader.coverage.seconds =
            IN_SECONDS(stopped->time - g_array_index(events.list, Event, 0).time);
    LogFilter filter = {started ? started->time : 0, stopped ? stopped->time : TIME_NEVER, NULL,
                        MOST_LINES};
    const GArray *records = logs_read(run_dir, filter, arena);
    ARRAY_EACH(const LogRecord, record, records) {
        read_record(&reader, record);
    }
    return reader.coverage;
}

void coverage_clear(Coverage *coverage) {
    json_decref(coverage->messages);
    json_decref(coverage->orders);
    json_decref(coverage->cues);
}
