/* What can be known of a cluster that was only watched through URLs, and what cannot. */
#pragma once

#include "checker/judge.h"

/* When two servers were seen to be primaries, by their roles or by their acks. */
Spans outside_two_primaries(const Evidence *run);

/* Caveats: each gives a sentence, or NULL. But for the first, they give NULL in a lab. */
const char *outside_no_failover(const Judge *judge);
const char *outside_one_url(const Judge *judge);
const char *outside_out_of_sight(const Judge *judge);
const char *outside_stalled(const Judge *judge);
const char *outside_table_erased(const Judge *judge);
const char *outside_left_behind(const Judge *judge);
