#include "oracle/player.h"

#include "common/loop.h"
#include "common/text.h"
#include "oracle/pacing.h"

#define TIME_TO_BLOCK MILLIS(100)
#define STALL SECONDS(1)

/* How far a server has got. Rows and notices are not counted: their number is what may differ. */
typedef struct {
    guint ready;   /* ReadyForQuery messages */
    guint marks;   /* other messages that a client waits for, since the last of those */
    guint seen[3]; /* of each type that carries OIDs, likewise */
    gboolean failed, completed;
} Position;

typedef struct {
    int number;
    Session *session;
    Position recorded, live;
    GHashTable *lessons;   /* recorded messages with OIDs, by their position */
    GHashTable *successes; /* the numbers of the exchanges that succeeded in the recording */
    GQueue questions;      /* what was sent for each exchange that is under way */
    GString *question;
    gboolean due, cancelled, over;
} ReplayedConnection;

typedef struct {
    Access *access;
    const Trace *trace;
    Answers *answers;
    GHashTable *connections; /* the open ones, by number */
    GQueue due;              /* those whose server had answered by now in the recording */
    GHashTable *oids;        /* this server's OID for a recorded one */
    const Pace *paces;
    GQueue held; /* the indexes of the requests that are held back */
} Player;

static void connection_free(gpointer data) {
    ReplayedConnection *connection = data;
    session_free(connection->session);
    g_hash_table_unref(connection->lessons);
    g_hash_table_unref(connection->successes);
    g_queue_clear_full(&connection->questions, g_free);
    g_string_free(connection->question, TRUE);
    g_free(connection);
}

/* Returns a name for the message's place if it may carry OIDs. */
static char *advance(Position *position, char type) {
    static const char carriers[] = "TtD";
    const char *carrier = strchr(carriers, type);
    char *place = carrier ? g_strdup_printf("%u%c%u", position->ready, type,
                                            position->seen[carrier - carriers]++)
                          : NULL;
    position->marks += strchr("123CEGHITVWnst", type) != NULL;
    position->failed |= type == 'E';
    position->completed |= type == 'C';
    if (type == 'Z')
        *position = (Position){.ready = position->ready + 1};
    return place;
}

static gboolean caught_up(const ReplayedConnection *connection) {
    const Position *live = &connection->live, *recorded = &connection->recorded;
    return connection->over || live->ready > recorded->ready ||
           (live->ready == recorded->ready && (live->marks >= recorded->marks || live->failed));
}

/* An OID as a field, as digits, or in binary; otherwise 0. */
static guint32 oid_in(const json_t *value) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    guint64 oid = json_integer_value(value);
    if (json_is_string(value) &&
        g_ascii_string_to_unsigned(json_string_value(value), 10, 0, G_MAXUINT32, &oid, NULL))
        return oid;
    if (bytes_from_json(value, bytes) && bytes->len == 4)
        return cursor_number(&(Cursor){bytes->data, bytes->data + 4, FALSE}, 4);
    return oid;
}

static void learn(Player *player, const json_t *recorded, const json_t *live, gboolean column) {
    for (size_t i = 0; i < json_array_size(recorded); i++) {
        const json_t *then = json_array_get(recorded, i), *now = json_array_get(live, i);
        if (json_is_array(then))
            learn(player, then, now, TRUE);
        else if ((!column || i == 1 || i == 3) && oid_in(then) >= FIRST_USER_OID && oid_in(now))
            g_hash_table_insert(player->oids, GUINT_TO_POINTER(oid_in(then)),
                                GUINT_TO_POINTER(oid_in(now)));
    }
}

static guint32 translate(const Player *player, guint64 oid) {
    return oid <= G_MAXUINT32
               ? GPOINTER_TO_UINT(g_hash_table_lookup(player->oids, GUINT_TO_POINTER(oid)))
               : 0;
}

static json_t *translate_text(const Player *player, const char *text) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t length = 0; *text; text += length) {
        length = MAX(strspn(text, "0123456789"), 1);
        guint32 oid = length > 1 ? translate(player, g_ascii_strtoull(text, NULL, 10)) : 0;
        if (oid)
            g_string_append_printf(out, "%u", oid);
        else
            g_string_append_len(out, text, (gssize)length);
    }
    return json_string(out->str);
}

static json_t *translate_field(const Player *player, const json_t *field) {
    if (json_is_string(field))
        return translate_text(player, json_string_value(field));
    if (json_is_integer(field) && translate(player, json_integer_value(field)))
        return json_integer(translate(player, json_integer_value(field)));
    if (json_is_array(field)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(field); i++)
            json_array_append_new(list, translate_field(player, json_array_get(field, i)));
        return list;
    }
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!bytes_from_json(field, bytes))
        return json_deep_copy(field);
    for (guint8 *at = bytes->data; at && at + 4 <= bytes->data + bytes->len; at += 4) {
        guint32 oid = translate(player, cursor_number(&(Cursor){at, at + 4, FALSE}, 4));
        if (oid)
            number_put(at, oid, 4);
    }
    return bytes_to_json(bytes->data, bytes->len);
}

static void keep_answer(Player *player, ReplayedConnection *connection) {
    g_autoptr(Answer) answer = session_take(connection->session);
    g_autofree char *question = g_queue_pop_head(&connection->questions);
    answer->must_succeed =
        g_hash_table_remove(connection->successes, GUINT_TO_POINTER(connection->live.ready + 1));
    if (*answer->text)
        answers_add(player->answers, g_steal_pointer(&answer),
                    question ? question : connection->question->str,
                    "%s: connection %d, exchange %u", player->trace->name, connection->number,
                    connection->live.ready + 1);
    connection->cancelled = FALSE;
}

static void receive(Player *player, ReplayedConnection *connection, Micros deadline) {
    /* A cancel that overtook its statement did nothing. */
    while (connection->cancelled && clock_now() < deadline &&
           !session_stirs(connection->session, SECONDS(1)))
        session_cancel(connection->session);
    Message message;
    connection->over = !session_receive(connection->session, &message, deadline);
    if (connection->over || message.type == 'Z')
        keep_answer(player, connection);
    if (connection->over)
        return;
    g_autofree char *place = advance(&connection->live, message.type);
    const json_t *recorded = place ? g_hash_table_lookup(connection->lessons, place) : NULL;
    if (recorded) {
        g_autoptr(json_t) live = message_decode(FROM_SERVER, &message, NULL);
        learn(player, json_array_get(recorded, 1), json_array_get(live, 1), FALSE);
        g_hash_table_remove(connection->lessons, place);
    }
}

static void send_oldest(Player *player);

/* The recording had sent all that is held by now, and one of those may free the lock. Returns
 * the time that holding them has cost. */
static Micros end_stall(Player *player, const ReplayedConnection *connection) {
    Micros lost = 0;
    for (; player->held.length && !session_stirs(connection->session, STALL); lost += STALL)
        send_oldest(player);
    return lost;
}

static void catch_up(Player *player) {
    for (ReplayedConnection *connection = NULL; (connection = g_queue_pop_head(&player->due));) {
        connection->due = FALSE;
        for (Micros deadline = clock_now() + player->access->timeout; !caught_up(connection);) {
            deadline += end_stall(player, connection);
            receive(player, connection, deadline);
        }
    }
}

static void expect(Player *player, ReplayedConnection *connection, const json_t *message) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    message_encode(FROM_SERVER, message, bytes, NULL);
    const Position *recorded = &connection->recorded;
    if (bytes->data[0] == 'Z' && recorded->completed && !recorded->failed)
        g_hash_table_add(connection->successes, GUINT_TO_POINTER(recorded->ready + 1));
    char *place = advance(&connection->recorded, (char)bytes->data[0]);
    if (place)
        g_hash_table_insert(connection->lessons, place, (gpointer)message);
    if (!connection->due)
        g_queue_push_tail(&player->due, connection);
    connection->due = TRUE;
}

static gboolean ends_request(const json_t *message) {
    return g_strv_contains(STRV("Startup", "Query", "Sync", "FunctionCall"),
                           message_text(message, 0));
}

static void note_question(ReplayedConnection *connection, const json_t *message) {
    g_autofree char *line = json_dumps(message, 0);
    g_string_append_printf(connection->question, "%s%.500s", connection->question->len ? "\n" : "",
                           line);
    if (!ends_request(message))
        return;
    g_queue_push_tail(&connection->questions, g_strdup(connection->question->str));
    g_string_truncate(connection->question, 0);
}

static void start(Player *player, const TraceStep *step) {
    const char *replication = json_text_at(json_array_get(step->message, 2), "replication");
    if (replication && g_strv_contains(STRV("true", "on", "yes", "1"), replication)) {
        answers_add(player->answers, answer_new(g_strdup("")), NULL, "%s: connection %d",
                    player->trace->name, step->connection)
            ->withheld = EXCLUDE_PHYSICAL_REPLICATION;
        return;
    }
    ReplayedConnection *connection = g_new(ReplayedConnection, 1);
    *connection = (ReplayedConnection){
        .number = step->connection,
        .session = session_new(player->access),
        .lessons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .successes = g_hash_table_new(NULL, NULL),
        .question = g_string_new(NULL)};
    g_hash_table_insert(player->connections, GINT_TO_POINTER(step->connection), connection);
    note_question(connection, step->message);
    session_start(connection->session, step->message);
}

static void finish(gpointer number G_GNUC_UNUSED, gpointer data, gpointer player) {
    ReplayedConnection *connection = data;
    if (!connection->over)
        keep_answer(player, connection);
}

static void act(Player *player, ReplayedConnection *connection, const TraceStep *step) {
    if (step->kind == STEP_CANCEL) {
        connection->cancelled = connection->questions.length > 0;
        session_cancel(connection->session);
    } else if (message_is(step->message, "Terminate")) {
        finish(NULL, connection, player);
        g_hash_table_remove(player->connections, GINT_TO_POINTER(step->connection));
    } else {
        g_autoptr(json_t) message = message_is(step->message, "CopyData")
                                        ? json_incref(step->message)
                                        : translate_field(player, step->message);
        if (!message_is(message, "CopyData"))
            note_question(connection, step->message);
        session_send(connection->session, message);
    }
}

static const TraceStep *step_at(const Player *player, guint index) {
    return &g_array_index(player->trace->steps, TraceStep, index);
}

static void send_step(Player *player, guint index) {
    const TraceStep *step = step_at(player, index);
    const Pace *pace = &player->paces[index];
    ReplayedConnection *connection =
        g_hash_table_lookup(player->connections, GINT_TO_POINTER(step->connection));
    if (!connection)
        return;
    act(player, connection, step);
    if ((pace->ends_txn || pace->waits) && ends_request(step->message) && !connection->over)
        session_stirs(connection->session, pace->waits ? TIME_TO_BLOCK : STALL);
}

static void send_held(Player *player, GList *link) {
    guint index = GPOINTER_TO_UINT(link->data);
    g_queue_delete_link(&player->held, link);
    send_step(player, index);
}

/* With all its messages. */
static void send_oldest(Player *player) {
    int connection = step_at(player, GPOINTER_TO_UINT(player->held.head->data))->connection;
    for (GList *link = player->held.head, *next = NULL; link; link = next) {
        next = link->next;
        if (step_at(player, GPOINTER_TO_UINT(link->data))->connection == connection)
            send_held(player, link);
    }
}

/* The first held request that must go before this step: its time has come, or the step is of its
 * own connection and cannot wait. */
static GList *next_due(const Player *player, guint index) {
    const TraceStep *step = step_at(player, index);
    gboolean acts = step->kind != STEP_PAUSE && player->paces[index].release == index;
    GList *link = player->held.head;
    for (; link; link = link->next) {
        guint held = GPOINTER_TO_UINT(link->data);
        if (player->paces[held].release <= index ||
            (acts && step_at(player, held)->connection == step->connection))
            break;
    }
    return link;
}

static void play_step(Player *player, guint index) {
    const TraceStep *step = step_at(player, index);
    if (player->paces[index].release > index) {
        g_queue_push_tail(&player->held, GUINT_TO_POINTER(index));
        return;
    }
    if (step->kind != STEP_RECEIVE || next_due(player, index))
        catch_up(player);
    for (GList *link = NULL; (link = next_due(player, index));)
        send_held(player, link);
    ReplayedConnection *connection =
        g_hash_table_lookup(player->connections, GINT_TO_POINTER(step->connection));
    if (step->kind == STEP_PAUSE)
        loop_sleep(MILLIS(step->milliseconds), NULL);
    else if (message_is(step->message, "Startup"))
        start(player, step);
    else if (step->kind != STEP_RECEIVE)
        send_step(player, index);
    else if (connection)
        expect(player, connection, step->message);
}

void player_play(Access *access, const Trace *trace, Answers *answers) {
    g_autoptr(GHashTable) connections = g_hash_table_new_full(NULL, NULL, NULL, connection_free);
    g_autoptr(GHashTable) oids = g_hash_table_new(NULL, NULL);
    g_autofree Pace *paces = pacing_plan(trace);
    Player player = {access, trace, answers, connections, G_QUEUE_INIT, oids, paces, G_QUEUE_INIT};
    for (guint i = 0; i < trace->steps->len; i++)
        play_step(&player, i);
    catch_up(&player);
    g_hash_table_foreach(connections, finish, &player);
}
