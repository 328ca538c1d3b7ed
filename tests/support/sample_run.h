/* Writes small run directories for tests, in our format or in pg-ha-lab's. Times are seconds from
 * the start. JSON is written with ' for ". Server N is 10.0.0.N, on node nN. */
#pragma once

#include "checker/verdict.h"
#include "tests/support/testing.h"

typedef enum { SAMPLE_OURS, SAMPLE_LEGACY } SampleFormat;
typedef enum { ERASED, KEPT } SampleFate;

typedef struct Sample Sample;

/* It lasts until the end of the test case. */
Sample *sample_new(SampleFormat format);

/* n1 acks for a-n1 until 10 s, is cut off from 10 s to 30 s, and n2 acks for b-n2 from 20 s to 40
 * s, twice a second. Nothing is lost. */
Sample *sample_failover(SampleFormat format);

/* One record. A client is named MODE-NODE. */
void sample_record(Sample *sample, const char *client, double time, const char *fields);

/* The client's next write. `fields` has at least its result. Gives its seq. */
int sample_write(Sample *sample, const char *client, double time, SampleFate fate,
                 const char *fields);

/* Clean acks, twice a second, both ends included. pg-ha-lab's format has no timeline. */
void sample_acks(Sample *sample, const char *client, double from, double to, int server,
                 int timeline, SampleFate fate);

void sample_row(Sample *sample, const char *id);
void sample_event(Sample *sample, double time, const char *name, const char *fields);

/* Cuts n1 off from n2 and n3. */
void sample_partition(Sample *sample, double from, double to);

/* Stops the clients at 100 s, dumps three like instances with n2 as the primary, and writes the
 * files. Gives the directory. Later calls change nothing. */
const char *sample_dir(Sample *sample);

/* These change a file of the directory, and assert that there was something to change. */
void sample_replace(Sample *sample, const char *file, const char *old, const char *new);
void sample_drop_lines(Sample *sample, const char *file, const char *part);
void sample_remove(Sample *sample, const char *file);

/* The checker's verdict, or that as JSON. They last until the end of the test case. */
Verdict *sample_verdict(Sample *sample);
json_t *sample_judge(Sample *sample);

/* Asserts that the report has all that `expected` has: objects may have more keys. */
#define assert_report(report, expected) sample_assert(G_STRLOC, (report), (expected))
void sample_assert(const char *place, const json_t *report, const char *expected);
