/* What to change, in the stack's own keys and values as run.json has them. It is a first lead, not
 * a diagnosis. checker/invariants.h says what these give. */
#pragma once

#include "checker/judge.h"

const char *advise_on_loss(Judge *judge);
const char *advise_on_split_brain(Judge *judge);
const char *advise_on_unexpected_rows(Judge *judge);
const char *advise_on_recovery(Judge *judge);
const char *advise_on_convergence(Judge *judge);
const char *advise_on_isolation(Judge *judge);
const char *advise_on_archive(Judge *judge);
const char *advise_on_change_stream(Judge *judge);

/* On what violates no invariant: a failover that did not come, and commits with a warning. */
void advise_on_the_rest(Judge *judge);
