/* From three answers to one test result. */
#pragma once

#include "oracle/oracle.h"

/* A suite's oracle-fail and expected-fail lists. */
typedef struct Lists Lists;

Lists *lists_load(const Oracle *oracle, const Suite *suite, GError **error);
void lists_free(Lists *lists);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lists, lists_free)

gboolean lists_oracle_fails(const Lists *lists, const char *name);

/* The oracle's two answers and the target's; any but one may be NULL. */
void judge_answer(Oracle *oracle, const Suite *suite, const Lists *lists, const Answer *first,
                  const Answer *got, const Answer *second);
void judge_not_scored(Oracle *oracle, const Suite *suite, const char *name, const char *why);

/* Lists the items of one turn, which may be NULL, as not scored because another could not be had.
 */
void judge_unreached(Oracle *oracle, const Suite *suite, const Answers *answers,
                     const GError *cause);
