#include "oracle/agenda.h"

#include "common/sql.h"
#include "oracle/wire/message.h"

/* A statement is {"sql", "columns"}, and a portal is {"statement", "formats"}. A request is a
 * portal with the "message" that it answers to. */
struct Agenda {
    json_t *statements, *portals;
    json_t *declared; /* the text of each PREPARE and DECLARE, by its name */
    GQueue requests;
};

Agenda *agenda_new(void) {
    Agenda *agenda = g_new(Agenda, 1);
    *agenda = (Agenda){json_object(), json_object(), json_object(), G_QUEUE_INIT};
    return agenda;
}

static void release(gpointer value) {
    json_decref(value);
}

void agenda_free(Agenda *agenda) {
    json_decref(agenda->statements);
    json_decref(agenda->portals);
    json_decref(agenda->declared);
    g_queue_clear_full(&agenda->requests, release);
    g_free(agenda);
}

/* EXECUTE and FETCH give the rows of a statement that came earlier. */
static json_t *new_statement(Agenda *agenda, const char *sql) {
    gboolean declares = sql_starts_with(sql, "prepare") || sql_starts_with(sql, "declare");
    gboolean refers = sql_starts_with(sql, "execute") || sql_starts_with(sql, "fetch");
    const char *at = sql;
    Token token = {0};
    sql_next(&at, &token);
    while ((declares || refers) && sql_next(&at, &token)) {
        g_autofree char *name = token_name(&token);
        if (declares)
            json_object_set_new(agenda->declared, name, json_text(sql));
        json_t *earlier = json_object_get(agenda->declared, name);
        if (earlier)
            return json_pack("{sO}", "sql", earlier);
    }
    return json_pack("{so}", "sql", json_text(sql));
}

static void expect(Agenda *agenda, const char *message, json_t *statement, json_t *formats) {
    g_queue_push_tail(&agenda->requests, json_pack("{sssO*sO*}", "message", message, "statement",
                                                   statement, "formats", formats));
}

static void expect_of_portal(Agenda *agenda, const char *message, const char *name) {
    json_t *portal = json_object_get(agenda->portals, name);
    expect(agenda, message, json_object_get(portal, "statement"),
           json_object_get(portal, "formats"));
}

static void expect_each_statement(Agenda *agenda, const char *at) {
    const char *start = NULL;
    for (char *sql = NULL; (sql = sql_take_statement(&at, &start)); g_free(sql)) {
        g_autoptr(json_t) statement = new_statement(agenda, sql);
        expect(agenda, "Query", statement, NULL);
    }
    expect(agenda, "Sync", NULL, NULL);
}

void agenda_sent(Agenda *agenda, const json_t *message) {
    const char *first = message_text(message, 1), *second = message_text(message, 2);
    if (message_is(message, "Query"))
        expect_each_statement(agenda, first);
    else if (message_is(message, "Parse"))
        json_object_set_new(agenda->statements, first, new_statement(agenda, second));
    else if (message_is(message, "Bind"))
        json_object_set_new(agenda->portals, first,
                            json_pack("{sO*sO*}", "statement",
                                      json_object_get(agenda->statements, second), "formats",
                                      json_array_get(message, 5)));
    else if (message_is(message, "Describe") && *first == 'S')
        expect(agenda, "Describe", json_object_get(agenda->statements, second), NULL);
    else if (message_is(message, "Describe"))
        expect_of_portal(agenda, "Describe", second);
    else if (message_is(message, "Execute"))
        expect_of_portal(agenda, "Execute", first);
    else if (message_is(message, "Sync") || message_is(message, "FunctionCall"))
        expect(agenda, "Sync", NULL, NULL);
}

static gboolean next_is(Agenda *agenda, const char *message) {
    return g_strcmp0(json_text_at(g_queue_peek_head(&agenda->requests), "message"), message) == 0;
}

static void drop_next(Agenda *agenda) {
    json_decref(g_queue_pop_head(&agenda->requests));
}

void agenda_received(Agenda *agenda, const json_t *message) {
    gboolean described = message_is(message, "RowDescription");
    gboolean ready = message_is(message, "ReadyForQuery");
    if (described)
        json_object_set(json_object_get(g_queue_peek_head(&agenda->requests), "statement"),
                        "columns", json_array_get(message, 1));
    if (described || message_is(message, "NoData")) {
        if (next_is(agenda, "Describe"))
            drop_next(agenda);
    } else if (message_is(message, "CommandComplete") || message_is(message, "PortalSuspended") ||
               message_is(message, "EmptyQueryResponse")) {
        if (next_is(agenda, "Query") || next_is(agenda, "Execute"))
            drop_next(agenda);
    } else if (ready || message_is(message, "ErrorResponse")) {
        while (agenda->requests.length && !next_is(agenda, "Sync"))
            drop_next(agenda);
        if (ready)
            drop_next(agenda);
    } else if (message_is(message, "CopyInResponse") && next_is(agenda, "Execute")) {
        /* The server ignores a Sync that was sent before the COPY began. */
        drop_next(agenda);
        if (next_is(agenda, "Sync"))
            drop_next(agenda);
    }
}

Topic agenda_topic(const Agenda *agenda) {
    const json_t *request = agenda->requests.head ? agenda->requests.head->data : NULL;
    const char *sql = json_text_at(request, "statement.sql");
    return (Topic){sql ? sql : "", json_at(request, "statement.columns"),
                   json_at(request, "formats")};
}
