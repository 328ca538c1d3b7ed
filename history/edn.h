/* The EDN that Jepsen writes, pulled through a Scan: problems and limits are those of scan.h. */
#pragma once

#include "history/scan.h"

/* The first byte of the next value, past commas, comments, tags and discards; 0 at the end. */
char edn_peek(Scan *scan);

/* Enters a vector or a list, and gives the byte that will close it. */
char edn_sequence(Scan *scan);

/* Enters a map, which '}' closes. */
void edn_map(Scan *scan);

/* Whether another value comes before `closer`. */
gboolean edn_more(Scan *scan, char closer);

/* A string as written, a keyword without its colon, or a symbol. */
ScanText edn_word(Scan *scan);

gint64 edn_integer(Scan *scan);

/* Takes a nil, if that is what comes next. */
gboolean edn_nil(Scan *scan);

void edn_skip(Scan *scan);
