#include "oracle/session.h"

#include "common/error.h"
#include "common/loop.h"

struct Session {
    Access *access;
    Channel *channel;
    Transcript *transcript;
    GError *ending;
    GByteArray *cancel; /* the body of its CancelRequest */
    GBytes *held;       /* a message that was read ahead, framed */
    gboolean holding;
    const char *input; /* for the COPY that is being asked */
    gboolean extended;
    Micros began;
};

Session *session_new(Access *access) {
    Session *session = g_new(Session, 1);
    *session =
        (Session){.access = access, .transcript = transcript_new(), .cancel = g_byte_array_new()};
    return session;
}

static void hang_up(Session *session) {
    if (session->channel && !session->ending)
        channel_send(session->channel, &(Message){.type = 'X'});
    g_clear_pointer(&session->channel, channel_close);
    g_clear_error(&session->ending);
    session->holding = FALSE;
}

void session_free(Session *session) {
    hang_up(session);
    transcript_free(session->transcript);
    g_byte_array_unref(session->cancel);
    g_clear_pointer(&session->held, g_bytes_unref);
    g_free(session);
}

void session_send(Session *session, const json_t *message) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (session->ending || !message_encode(FROM_CLIENT, message, bytes, &session->ending))
        return;
    channel_send_bytes(session->channel, bytes->data, bytes->len);
    transcript_sent(session->transcript, message);
}

static void send_new(Session *session, json_t *message) {
    session_send(session, message);
    json_decref(message);
}

static void hold(Session *session, const Message *message) {
    GByteArray *framed = g_byte_array_new();
    message_append(framed, message);
    g_clear_pointer(&session->held, g_bytes_unref);
    session->held = g_byte_array_free_to_bytes(framed);
    session->holding = TRUE;
}

void session_cancel(Session *session) {
    Micros deadline = clock_now() + MIN(session->access->timeout, SECONDS(2));
    g_autoptr(Channel) channel =
        session->cancel->len ? endpoint_dial(session->access->endpoint, deadline, NULL) : NULL;
    if (!channel)
        return;
    channel_send(channel, &(Message){MESSAGE_OPENING, session->cancel->data, session->cancel->len});
    /* The server hangs up when it has acted. */
    channel_read(channel, &(Message){0}, deadline, NULL);
}

static void note_ending(Session *session) {
    if (!g_error_matches(session->ending, PGLAB_ERROR, ERROR_TIMEOUT))
        return;
    session->access->silences++;
    session_cancel(session);
}

/* initdb takes their defaults from its machine. The client's own come later, and so win. */
static json_t *pin_settings(const Access *access, json_t *startup) {
    json_t *parameters = json_pack("{ssssss}", "client_encoding", "UTF8", "DateStyle", "ISO, MDY",
                                   "TimeZone", access->time_zone);
    json_object_update(parameters, json_array_get(startup, 2));
    json_array_set_new(startup, 2, parameters);
    return startup;
}

void session_start(Session *session, const json_t *startup) {
    Access *access = session->access;
    hang_up(session);
    transcript_free(session->transcript);
    session->transcript = transcript_new();
    g_byte_array_set_size(session->cancel, 0);
    if (loop_interrupted() || access->silences >= MOST_SILENCES) {
        error_set(&session->ending, ERROR_FAILED, "not asked: the server had stopped answering");
        return;
    }
    Micros deadline = clock_now() + access->timeout;
    session->channel = endpoint_dial(access->endpoint, deadline, &session->ending);
    send_new(session,
             pin_settings(access, endpoint_startup(access->endpoint, startup, access->database)));
    Message next;
    while (!session->ending &&
           endpoint_login(access->endpoint, session->channel, &next, deadline, &session->ending)) {
        /* NegotiateProtocolVersion alone comes before authentication. */
        if (next.type != 'v') {
            hold(session, &next);
            break;
        }
        transcript_received(session->transcript, &next, &session->ending);
    }
    note_ending(session);
}

gboolean session_stirs(Session *session, Micros patience) {
    if (session->ending || session->holding)
        return TRUE;
    Message message;
    if (channel_read(session->channel, &message, clock_now() + patience, &session->ending))
        hold(session, &message);
    else if (session->ending->code == ERROR_TIMEOUT)
        g_clear_error(&session->ending);
    return session->ending || session->holding;
}

gboolean session_receive(Session *session, Message *message, Micros deadline) {
    if (session->ending)
        return FALSE;
    if (session->holding) {
        message_frame(g_bytes_get_data(session->held, NULL), g_bytes_get_size(session->held), FALSE,
                      message, NULL);
        session->holding = FALSE;
    } else if (!channel_read(session->channel, message, deadline, &session->ending)) {
        note_ending(session);
        return FALSE;
    }
    if (message->type == 'K') {
        g_byte_array_set_size(session->cancel, 4);
        number_put(session->cancel->data, OPENING_CANCEL, 4);
        g_byte_array_append(session->cancel, message->body, message->length);
    }
    return transcript_received(session->transcript, message, &session->ending);
}

Answer *session_take(Session *session) {
    return transcript_take(session->transcript, session->ending);
}

static void send_copy_input(Session *session) {
    if (session->input) {
        send_new(session, json_pack("[so]", "CopyData",
                                    bytes_to_json(session->input, strlen(session->input))));
        send_new(session, json_pack("[s]", "CopyDone"));
    } else {
        send_new(session, json_pack("[ss]", "CopyFail", "no input"));
    }
    if (session->extended)
        send_new(session, json_pack("[s]", "Sync"));
}

static void read_until_ready(Session *session) {
    Micros deadline = clock_now() + session->access->timeout;
    Message message;
    while (session_receive(session, &message, deadline) && message.type != 'Z')
        if (message.type == 'G')
            send_copy_input(session);
}

/* A server that has crashed may be on its way back. */
static void connect_patiently(Session *session) {
    Access *access = session->access;
    g_autoptr(json_t) startup =
        json_pack("[si{ss}]", "Startup", OPENING_PROTOCOL_3, "application_name", "pglab");
    Micros deadline = clock_now() + access->timeout;
    do {
        session_start(session, startup);
        read_until_ready(session);
    } while (session->ending && access->silences < MOST_SILENCES && clock_now() < deadline &&
             loop_sleep(MILLIS(100), NULL));
    if (session->ending)
        access->silences = MOST_SILENCES;
    else
        answer_free(session_take(session));
}

static void begin(Session *session, const Statement *statement, gboolean binary) {
    if (!session->channel || session->ending)
        connect_patiently(session);
    session->began = clock_now();
    session->input = statement->input;
    session->extended = binary;
    if (statement->unordered)
        transcript_ignore_order(session->transcript);
    g_autoptr(json_t) sql = bytes_to_json(statement->sql, strlen(statement->sql));
    if (!binary) {
        send_new(session, json_pack("[sO]", "Query", sql));
        return;
    }
    send_new(session, json_pack("[ssO[]]", "Parse", "", sql));
    send_new(session, json_pack("[sss[][][i]]", "Bind", "", "", 1));
    send_new(session, json_pack("[sss]", "Describe", "P", ""));
    send_new(session, json_pack("[ssi]", "Execute", "", 0));
    send_new(session, json_pack("[s]", "Sync"));
}

void session_begin(Session *session, const char *sql) {
    begin(session, &(Statement){.sql = (char *)sql}, FALSE);
}

Answer *session_finish(Session *session) {
    read_until_ready(session);
    if (!session->ending)
        session->access->silences = 0;
    Answer *answer = session_take(session);
    answer->took = clock_now() - session->began;
    return answer;
}

/* A backend that ignores the cancel would keep its locks, and hang the statements that follow. */
static void end_abandoned(const Access *access, const char *sql) {
    Access aside = *access;
    aside.timeout = MIN(access->timeout, SECONDS(2));
    aside.silences = MOST_SILENCES - 1;
    g_autoptr(Session) session = session_new(&aside);
    g_autofree char *literal = pq_literal(sql);
    g_autofree char *query = g_strdup_printf(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
        " AND application_name = 'pglab' AND state = 'active' AND starts_with(%s, query)",
        literal);
    session_begin(session, query);
    answer_free(session_finish(session));
}

Answer *session_ask(Session *session, const Statement *statement, gboolean binary) {
    Exclusion withheld = exclusion_of_statement(statement->sql);
    if (withheld) {
        Answer *answer = answer_new(g_strdup(""));
        answer->withheld = withheld;
        return answer;
    }
    Access *access = session->access;
    if (access->fatal && g_hash_table_contains(access->fatal, statement->sql))
        return answer_broken("the server stopped answering, and had to be restarted");
    begin(session, statement, binary);
    if (access->fatal && !session->ending) {
        g_free(access->last_sent);
        access->last_sent = g_strdup(statement->sql);
    }
    gboolean sent = !session->ending;
    Answer *answer = session_finish(session);
    if (sent && access->footprint && g_error_matches(session->ending, PGLAB_ERROR, ERROR_TIMEOUT))
        end_abandoned(access, statement->sql);
    if (access->footprint && !answer->broken && !*answer->sqlstate)
        footprint_made_elsewhere(access->footprint, statement->sql);
    return answer;
}

Answer *session_ask_sql(Session *session, const char *sql) {
    return session_ask(session, &(Statement){.sql = (char *)sql}, FALSE);
}
