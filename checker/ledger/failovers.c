/* Each time another server began to acknowledge writes: when, why, and what the old one did. */
#include "checker/ledger/judge.h"

typedef struct {
    const Reign *from, *to;
    Micros tenure_end;  /* the new server's last ack before yet another took over */
    Micros last_answer; /* the old server's, as a primary */
} Failover;

static GArray *find_failovers(const Evidence *run) {
    GArray *failovers = g_array_new(FALSE, FALSE, sizeof(Failover));
    if (json_is_true(json_at(run->meta, "any_node_acks")))
        return failovers;
    const Reign *current = NULL;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (current && current->server != reign->server) {
            Failover failover = {current, reign, reign->last_ack, reign->first_ack};
            g_array_append_val(failovers, failover);
        } else if (failovers->len) {
            g_array_index(failovers, Failover, failovers->len - 1).tenure_end = reign->last_ack;
        }
        current = reign;
    }
    return failovers;
}

/* `deposed` has, for each server, the failovers away from it, in order. */
static inline void note_answer(GPtrArray *const *deposed, guint16 server, guint32 timeline,
                               Micros called, Micros replied) {
    const GPtrArray *failovers = server == NAME_NONE ? NULL : deposed[server];
    for (guint i = failovers ? failovers->len : 0; i--;) {
        Failover *failover = failovers->pdata[i];
        if (called <= failover->to->first_ack)
            continue;
        /* After a failback the same server is not the old primary any more. */
        gboolean as_before = timeline && failover->from->timeline
                                 ? timeline == failover->from->timeline
                                 : called < failover->tenure_end;
        if (as_before)
            failover->last_answer = MAX(failover->last_answer, replied);
        return;
    }
}

static void find_last_answers(const Ledger *ledger, GArray *failovers) {
    g_autofree GPtrArray **deposed = g_new0(GPtrArray *, ledger->servers.count + 1);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    ARRAY_EACH(Failover, failover, failovers) {
        GPtrArray **list = &deposed[failover->from->server];
        if (!*list) {
            *list = g_ptr_array_new();
            g_ptr_array_add(owned, *list);
        }
        if ((*list)->len < MOST_LISTED)
            g_ptr_array_add(*list, failover);
    }
    for (guint i = 0; failovers->len && i < ledger->clients->len; i++) {
        const Client *client = ledger_client(ledger, i);
        ARRAY_EACH(const Write, write, client->writes) {
            if (write->result >= RESULT_WARNING)
                note_answer(deposed, write->server, write->timeline, write->called, write->replied);
        }
        ARRAY_EACH(const Read, read, client->reads) {
            if (!read->in_recovery)
                note_answer(deposed, read->server, read->timeline, read->called, read->replied);
        }
    }
}

/* A fault can still cause a failover for one horizon after its heal. */
static gboolean could_cause(const Evidence *run, const Fault *fault, const Failover *failover) {
    double horizon = json_number_value(json_at(run->meta, "horizon_s"));
    return fault->began < failover->to->first_ack &&
           fault->healed > MIN(failover->from->last_ack, failover->to->first_ack) -
                               SECONDS(CLAMP(horizon, 0, 1e6));
}

/* Nothing was done to the old primary, and it still reached a majority of the instances. */
static gboolean was_needless(const Evidence *run, const Failover *failover) {
    const char *node = run->server_nodes[failover->from->server];
    if (!node || !run->instances->len)
        return FALSE;
    guint reached = 0;
    ARRAY_EACH(const Instance, instance, run->instances) {
        gboolean parted = FALSE;
        ARRAY_EACH(const Fault, fault, run->faults) {
            if (!could_cause(run, fault, failover))
                continue;
            gboolean on_network = json_array_size(fault->cuts) > 0;
            if (strcmp(fault->kind, "switchover") == 0 || (!on_network && fault_names(fault, node)))
                return FALSE;
            parted |= fault_separates(fault, node, instance->name);
        }
        reached += !parted;
    }
    return 2 * reached > run->instances->len;
}

/* Without timelines, a deposed primary that acks again after a silence has a second reign. */
static Micros old_primary_last_ack(const Evidence *run, const Failover *failover) {
    Micros last = failover->from->last_ack;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (!reign->timeline && reign->server == failover->from->server &&
            reign->first_ack < failover->tenure_end)
            last = MAX(last, reign->last_ack);
    }
    return last;
}

static json_t *describe_failover(const Judge *judge, const Failover *failover, gboolean needless) {
    const Reign *from = failover->from, *to = failover->to;
    return json_pack("{so so so so sb}", "at_s", judge_offset(judge, to->first_ack), "from",
                     judge_acker(judge, from->server, from->timeline), "to",
                     judge_acker(judge, to->server, to->timeline), "old_primary_serving_seconds",
                     json_seconds(failover->last_answer - to->first_ack), "needless", needless);
}

void measure_failovers(Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GArray) failovers = find_failovers(run);
    find_last_answers(run->ledger, failovers);

    Micros began = run->first_fault ? run->first_fault->began : run->start;
    const Failover *takeover = NULL;
    g_auto(Spans) serving = spans_new(0);
    json_t *listed = json_array();
    guint64 needless = 0;
    ARRAY_EACH(const Failover, failover, failovers) {
        if (!takeover && failover->to->first_ack >= began)
            takeover = failover;
        spans_add(&serving, failover->to->first_ack, failover->last_answer);
        if (json_array_size(listed) == MOST_LISTED)
            continue;
        gboolean without_cause = was_needless(run, failover);
        needless += without_cause;
        list_add(listed, describe_failover(judge, failover, without_cause));
    }
    spans_finish(&serving);

    json_t *report = judge->report;
    json_put(report, "takeover_s",
             takeover ? judge_offset(judge, takeover->to->first_ack) : json_null());
    json_put(report, "old_primary_last_ack_s",
             takeover ? judge_offset(judge, old_primary_last_ack(run, takeover)) : json_null());
    json_put(report, "old_primary_serving_seconds", json_seconds(spans_total(&serving)));
    json_put(report, "failovers", listed);
    judge_count(judge, "needless_failovers", needless);
}
