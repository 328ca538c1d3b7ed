/* Plays a trace's clients to a server, with that server's own authentication, OIDs and cancel keys.
 */
#pragma once

#include "oracle/session.h"
#include "oracle/trace.h"

/* Adds an answer for each exchange: all up to a ReadyForQuery. */
void player_play(Access *access, const Trace *trace, Answers *answers);
