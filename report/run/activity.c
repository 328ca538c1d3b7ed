#include "report/run/activity.h"

#include <math.h>

#include "checker/ledger/reads.h"

/* Replication always lags a little; less than this is not drawn as stale. */
#define VISIBLY_STALE SECONDS(1)

enum { STEPS_PER_DOUBLING = 4 };

typedef struct {
    Activity *activity;
    ActivityLane **lanes; /* by server; the last is for answers that name none */
    const Evidence *run;
} Counter;

static ActivityLane *lane_named(Activity *activity, const char *name) {
    for (guint i = 0; i < activity->lane_count; i++)
        if (strcmp(activity->lanes[i].name, name) == 0)
            return &activity->lanes[i];
    if (activity->lane_count == MOST_LANES) {
        activity->lanes[MOST_LANES - 1].name = "the others";
        return &activity->lanes[MOST_LANES - 1];
    }
    activity->lanes[activity->lane_count].name = name;
    return &activity->lanes[activity->lane_count++];
}

static ActivityLane *lane_of(Counter *counter, guint16 server) {
    const Evidence *run = counter->run;
    ActivityLane **lane = &counter->lanes[MIN(server, run->ledger->servers.count)];
    if (!*lane) {
        *lane = lane_named(counter->activity, evidence_server_name(run, server));
        if (server != NAME_NONE && run->server_nodes[server] && !run->outside)
            (*lane)->address = run->ledger->servers.texts[server].text;
    }
    return *lane;
}

static guint slice_of(const Activity *activity, Micros time) {
    Span span = activity->span;
    double slice = (double)(time - span.start) / (double)(span.end - span.start) * SLICES;
    return (guint)CLAMP(slice, 0, SLICES - 1);
}

static ActivityColumn *column_of(Activity *activity, guint slice) {
    return &activity->columns[slice / (SLICES / COLUMNS)];
}

static void count_write(Counter *counter, const Client *client, const Write *write) {
    guint slice = slice_of(counter->activity, write->replied);
    ActivityColumn *column = column_of(counter->activity, slice);
    if (write->result < RESULT_WARNING) {
        column->errors++;
        return;
    }
    CallKind kind = write_is_clean_ack(write) ? CALL_KEPT : CALL_WARNED;
    kind += !evidence_kept(counter->run, client, write);
    lane_of(counter, write->server)->calls[kind][slice]++;

    Micros took = MAX(write->replied - write->called, 1);
    column->acks++;
    column->slowest = MAX(column->slowest, took);
    column->latencies[MIN((int)(log2((double)took) * STEPS_PER_DOUBLING), LATENCY_STEPS - 1)]++;
}

static void count_read(const Read *read, const ReadFlaws *flaws, gpointer data) {
    Counter *counter = data;
    CallKind kind = flaws->saw_erased                   ? CALL_ERASED_READ
                    : flaws->staleness >= VISIBLY_STALE ? CALL_STALE_READ
                                                        : CALL_READ;
    lane_of(counter, read->server)->calls[kind][slice_of(counter->activity, read->replied)]++;
}

Activity *activity_count(const Evidence *run) {
    const Ledger *ledger = run->ledger;
    Activity *activity = g_new0(Activity, 1);
    activity->span = (Span){run->start, MAX(run->end, run->start + SECONDS(1))};
    g_autofree ActivityLane **lanes = g_new0(ActivityLane *, ledger->servers.count + 1);
    Counter counter = {activity, lanes, run};
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        lane_named(activity, instance->name);
    }
    ARRAY_EACH(const Reign, reign, run->reigns) {
        lane_of(&counter, reign->server);
    }
    for (guint i = 0; i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        ARRAY_EACH(const Write, write, client->writes) {
            count_write(&counter, client, write);
        }
        ARRAY_EACH(const Failure, failure, client->failures) {
            column_of(activity, slice_of(activity, failure->replied))->errors +=
                failure->kind != RECORD_WRITE;
        }
    }
    reads_visit(run, count_read, &counter);
    return activity;
}

Micros activity_slice_time(const Activity *activity, guint slice) {
    Span span = activity->span;
    return span.start + (Micros)((double)(span.end - span.start) * slice / SLICES);
}

Micros column_median_latency(const ActivityColumn *column) {
    int step = 0;
    for (guint64 seen = column->latencies[0]; 2 * seen < column->acks;)
        seen += column->latencies[++step];
    return MIN((Micros)exp2((step + 0.5) / STEPS_PER_DOUBLING), column->slowest);
}
