/* A finding as one Markdown page for the stack's maintainers: what happens and how often, on which
 * versions, the scenario, and the story of a run that showed it. */
#pragma once

#include "report/explore.h"

/* The part that comes from the witness's run directory, which never changes. */
char *bundle_evidence(const char *run_dir);

char *bundle_text(const ExploreRecord *record, const FindingSummary *finding, const char *scenario,
                  const char *evidence);
