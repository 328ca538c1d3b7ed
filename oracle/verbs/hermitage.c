/* hermitage: transactions interleaved step by step, at each isolation level. */
#include "common/loop.h"
#include "common/text.h"
#include "common/yaml.h"
#include "oracle/input.h"
#include "oracle/verbs/verbs.h"

enum { SESSIONS = 3 };
#define GLANCE MILLIS(3)
#define SILENCE SECONDS(2)

static const char *const levels[] = {"read committed", "repeatable read", "serializable"};

typedef struct {
    const Yaml *file;
    const char *const *chosen;
    GHashTable *waits; /* the moments at which a statement was waiting on the oracle */
} Hermitage;

typedef struct {
    Hermitage *hermitage;
    Turn *turn;
    const char *name;
    Session *watcher, *sessions[SESSIONS];
    gboolean pending[SESSIONS];
    GString *log;
    Answer *sum; /* of all but the text */
} Play;

static void keep(Play *play, Answer *taken) {
    g_autoptr(Answer) answer = taken;
    g_string_append(play->log, answer->text);
    play->sum->broken |= answer->broken;
    play->sum->used |= answer->used;
}

static gboolean is_seen_waiting(Play *play, int who) {
    g_autofree char *sql = g_strdup_printf(
        "SELECT 'waits' FROM pg_stat_activity WHERE datname = current_database() AND "
        "application_name = 'T%d' AND cardinality(pg_blocking_pids(pid)) > 0",
        who + 1);
    g_autoptr(Answer) answer = session_ask_sql(play->watcher, sql);
    return strstr(answer->text, "row \"waits\"") != NULL;
}

/* A target need not say who waits. Silence is taken for waiting where the oracle waited; anywhere
 * else it is given the whole deadline. */
static gboolean is_waiting(Play *play, int who, guint step) {
    g_autofree char *moment = g_strdup_printf("%s %u %d", play->name, step, who);
    gboolean on_oracle = play->turn->side == play->turn->oracle->real;
    gboolean expected = !on_oracle && g_hash_table_contains(play->hermitage->waits, moment);
    Micros end = clock_now() + (expected ? SILENCE : play->turn->side->access.timeout);
    for (Micros pause = GLANCE; !session_stirs(play->sessions[who], pause);
         pause = MIN(2 * pause, MILLIS(200))) {
        if (clock_now() > end)
            return expected;
        if (is_seen_waiting(play, who)) {
            if (on_oracle)
                g_hash_table_add(play->hermitage->waits, g_steal_pointer(&moment));
            return TRUE;
        }
    }
    return FALSE;
}

static void finish(Play *play, int who) {
    g_string_append_printf(play->log, "T%d is answered:\n", who + 1);
    keep(play, session_finish(play->sessions[who]));
    play->pending[who] = FALSE;
}

static void settle(Play *play, int who, guint step) {
    if (play->pending[who] && is_waiting(play, who, step))
        g_string_append_printf(play->log, "T%d waits\n", who + 1);
    else if (play->pending[who])
        finish(play, who);
}

static void take_step(Play *play, const Yaml *step, guint number, const char *level) {
    int who = step->keys[0]->text[1] - '1';
    const char *sql = step->items[0]->text;
    if (play->pending[who])
        finish(play, who);
    if (!play->sessions[who]) {
        g_autofree char *begin = g_strdup_printf(
            "SET application_name = 'T%d'; BEGIN ISOLATION LEVEL %s", who + 1, level);
        play->sessions[who] = session_new(&play->turn->side->access);
        keep(play, session_ask_sql(play->sessions[who], begin));
    }
    g_string_append_printf(play->log, "T%d: %s\n", who + 1, sql);
    session_begin(play->sessions[who], sql);
    play->pending[who] = TRUE;
    for (int i = 0; i < SESSIONS; i++)
        settle(play, (who + i) % SESSIONS, number);
}

static void play_case(Hermitage *hermitage, Turn *turn, const char *id, const Yaml *steps,
                      const char *level) {
    g_autofree char *name = g_strdup_printf("%s, %s", id, level);
    g_autoptr(Session) watcher = session_new(&turn->side->access);
    Play play = {.hermitage = hermitage,
                 .turn = turn,
                 .name = name,
                 .watcher = watcher,
                 .log = g_string_new(NULL),
                 .sum = answer_new(NULL)};
    keep(&play, session_ask_sql(watcher, yaml_get(hermitage->file, "setup")->text));
    for (guint i = 0; i < steps->count && !play.sum->broken; i++)
        take_step(&play, steps->items[i], i, level);
    for (int who = 0; who < SESSIONS; who++)
        g_clear_pointer(&play.sessions[who], session_free);
    keep(&play, session_ask_sql(watcher, yaml_get(hermitage->file, "teardown")->text));
    play.sum->text = g_string_free(play.log, FALSE);
    answers_add(turn->answers, play.sum, NULL, "%s", name);
}

static gboolean ask_cases(Turn *turn, gpointer data, GError **error) {
    Hermitage *hermitage = data;
    const Yaml *cases = yaml_get(hermitage->file, "cases");
    for (guint i = 0; i < cases->count && !loop_interrupted(); i++)
        for (size_t level = 0; level < G_N_ELEMENTS(levels); level++) {
            if (!is_chosen(hermitage->chosen, cases->keys[i]->text))
                continue;
            play_case(hermitage, turn, cases->keys[i]->text, cases->items[i], levels[level]);
            if (!side_recover(turn->side, turn->answers, error))
                return FALSE;
        }
    return TRUE;
}

gboolean verb_hermitage(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autofree char *text = input_shipped("hermitage.yaml");
    g_autoptr(Yaml) file = yaml_parse("hermitage.yaml", text, strlen(text), error);
    g_autoptr(GHashTable) waits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Yaml *cases = yaml_get(file, "cases");
    g_autofree const char **names = g_new0(const char *, cases->count + 1);
    for (guint i = 0; i < cases->count; i++)
        names[i] = cases->keys[i]->text;
    return check_chosen(arguments, "case", names, error) &&
           oracle_compare(oracle,
                          &(Suite){.level = "L4",
                                   .name = "hermitage",
                                   ask_cases,
                                   &(Hermitage){file, arguments, waits}},
                          error);
}
