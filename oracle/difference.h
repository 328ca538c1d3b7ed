/* What is wrong with a target's answer, in words. Either answer may be NULL. */
#pragma once

#include "oracle/answer.h"

/* One line about this very difference. */
char *difference_describe(const Answer *wanted, const Answer *got);

/* What it shares with others that have the same cause: "another type of a column". */
char *difference_kind(const Answer *wanted, const Answer *got);

/* Of an answer that is broken. */
char *difference_why_broken(const Answer *answer);
