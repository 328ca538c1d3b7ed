/* Which statement a server's next message is about, from following both sides of a connection. */
#pragma once

#include "common/json.h"

typedef struct Agenda Agenda;

Agenda *agenda_new(void);
void agenda_free(Agenda *agenda);

/* Messages as message_decode gives them. */
void agenda_sent(Agenda *agenda, const json_t *message);
void agenda_received(Agenda *agenda, const json_t *message);

/* Borrowed until the next call. `sql` may be "", and the others NULL. */
typedef struct {
    const char *sql;
    const json_t *columns, *formats;
} Topic;

Topic agenda_topic(const Agenda *agenda);
