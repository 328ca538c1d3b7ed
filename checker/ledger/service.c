#include "checker/ledger/service.h"

/* A time of mostly failing writes has ended once acks have led errors by this many, or have come
 * unbroken for this long. New connections are tried twice a second, so luck lasts longer there. */
enum { ACKS_THAT_END_FAILING = 20 };
#define LONGEST_LUCK(fresh) ((fresh) ? MILLIS(2500) : SHORTEST_OUTAGE)

typedef struct {
    Micros time;
    gboolean failed;
} TryOutcome;

static int compare_answers(gconstpointer a, gconstpointer b) {
    return ORDER(((const TryOutcome *)a)->time, ((const TryOutcome *)b)->time);
}

static int compare_times(gconstpointer a, gconstpointer b) {
    return ORDER(*(const Micros *)a, *(const Micros *)b);
}

/* The lab's own clients are the only ones, so a server that has no room for more is their doing. */
static gboolean is_stacks_doing(const Evidence *run, const Failure *failure) {
    return !evidence_is_own_crowding(run, errors_at(&run->ledger->errors, failure->error)->message);
}

/* An open session's health is not told by the tries of others to connect. */
static gboolean counts_against(const Evidence *run, const Client *client, const Failure *failure) {
    return failure->turned_down && is_stacks_doing(run, failure) &&
           (failure->kind == RECORD_WRITE || (failure->kind == RECORD_CONNECT && client->fresh));
}

/* The stretches, each from an error to an error, in which errors most outnumber acks. */
static Spans find_mostly_failing(const GArray *answers, Micros longest_luck) {
    Spans failing = spans_new(0);
    Span best = {0};
    int lead = 0, best_lead = 0;
    Micros last_error = 0;
    ARRAY_EACH(const TryOutcome, answer, answers) {
        if (!lead && !answer->failed)
            continue;
        if (!lead)
            best.start = answer->time;
        lead += answer->failed ? 1 : -1;
        last_error = answer->failed ? answer->time : last_error;
        if (lead > best_lead) {
            best_lead = lead;
            best.end = answer->time;
        }
        gboolean over = answer + 1 == answer_end ||
                        answer[1].time - answer->time > SHORTEST_OUTAGE ||
                        answer[1].time - last_error > longest_luck;
        if (over || !lead || lead <= best_lead - ACKS_THAT_END_FAILING) {
            spans_add(&failing, best.start, best.end);
            lead = best_lead = 0;
        }
    }
    return failing;
}

/* The node's errors, as an array of Answer. Their times are added to `troubled`. */
static GArray *gather_errors(const Evidence *run, const ClientNode *node, gboolean fresh,
                             Spans *troubled) {
    GArray *answers = g_array_new(FALSE, FALSE, sizeof(TryOutcome));
    for (guint i = 0; i < node->writers->len; i++) {
        const Client *client = node->writers->pdata[i];
        ARRAY_EACH(const Failure, failure, client->fresh == fresh ? client->failures : NULL) {
            if (counts_against(run, client, failure)) {
                ARRAY_ADD(TryOutcome, answers, failure->called, TRUE);
                spans_add(troubled, failure->called, failure->called);
            }
        }
    }
    return answers;
}

/* Adds the node's surviving acks to `served`, but for those among mostly failing writes. Only acks
 * of troubled times need to be put in order among its errors for that, and they are few. */
static void add_acks(const Evidence *run, const ClientNode *node, gboolean fresh, GArray *answers,
                     const Spans *troubled, Spans *served) {
    gboolean has_errors = answers->len > 0;
    SpanCursor away = {.spans = &node->cut_off};
    SpanCursor among_errors = {.spans = troubled};
    for (guint i = 0; i < node->writers->len; i++) {
        const Client *client = node->writers->pdata[i];
        ARRAY_EACH(const Write, write, client->fresh == fresh ? client->writes : NULL) {
            if (!write_is_clean_ack(write) || !evidence_kept(run, client, write) ||
                span_cursor_inside(&away, write->replied))
                continue;
            if (has_errors && span_cursor_inside(&among_errors, write->replied))
                ARRAY_ADD(TryOutcome, answers, write->replied, FALSE);
            else
                spans_add(served, write->replied, write->replied);
        }
    }
    g_array_sort(answers, compare_answers);
    g_auto(Spans) failing = find_mostly_failing(answers, LONGEST_LUCK(fresh));
    SpanCursor in_vain = {.spans = &failing};
    ARRAY_EACH(const TryOutcome, answer, answers) {
        if (!answer->failed && !span_cursor_inside(&in_vain, answer->time))
            spans_add(served, answer->time, answer->time);
    }
}

/* When the node's clients called in vain: for an error, a long wait, or an ack that was erased. */
static GArray *find_vain_calls(const Evidence *run, const ClientNode *node, gboolean fresh,
                               const Spans *served) {
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(Micros));
    SpanCursor while_served = {.spans = served};
    for (guint i = 0; i < node->writers->len; i++) {
        const Client *client = node->writers->pdata[i];
        if (client->fresh != fresh)
            continue;
        ARRAY_EACH(const Failure, failure, client->failures) {
            if (!fresh || is_stacks_doing(run, failure))
                g_array_append_val(calls, failure->called);
        }
        ARRAY_EACH(const Write, write, client->writes) {
            if (!span_cursor_inside(&while_served, write->called) &&
                (write->result == RESULT_WARNING ||
                 write->replied - write->called > SHORTEST_OUTAGE ||
                 !evidence_kept(run, client, write)))
                g_array_append_val(calls, write->called);
        }
    }
    g_array_sort(calls, compare_times);
    return calls;
}

static gboolean has_writer(const ClientNode *node, gboolean fresh) {
    for (guint i = 0; i < node->writers->len; i++)
        if (((const Client *)node->writers->pdata[i])->fresh == fresh)
            return TRUE;
    return FALSE;
}

typedef struct {
    const ClientNode *node;
    GArray *calls; /* Micros, in order */
    guint next;
} Witness;

/* Widens `vain` by the witness's vain calls within `span`, and says whether there were any. Spans
 * come in order. */
static gboolean testify(Witness *witness, Span span, Span *vain) {
    gboolean any = FALSE;
    for (; witness->next < witness->calls->len; witness->next++) {
        Micros called = g_array_index(witness->calls, Micros, witness->next);
        if (called > span.end)
            break;
        if (called <= span.start || spans_cover(&witness->node->cut_off, called, called))
            continue;
        *vain = (Span){MIN(vain->start, called), MAX(vain->end, called)};
        any = TRUE;
    }
    return any;
}

/* Clients that keep their connections write many times a second, so their silence speaks for itself
 * unless the run ends in it. New connections are rarer: each node must have tried in vain. */
static gboolean is_outage(GArray *witnesses, gboolean fresh, Silence *silence) {
    silence->certain = (Span){TIME_NEVER, -TIME_NEVER};
    gboolean any = FALSE, all = TRUE;
    ARRAY_EACH(Witness, witness, witnesses) {
        gboolean in_vain = testify(witness, silence->span, &silence->certain);
        any |= in_vain;
        all &= in_vain ||
               spans_within(&witness->node->cut_off, silence->span.start, silence->span.end) > 0;
    }
    return fresh ? any && all : any || !silence->endless;
}

static void witness_clear(gpointer witness) {
    g_array_unref(((Witness *)witness)->calls);
}

/* A server that has no room for a new connection shows nothing against itself, while it serves
 * the `open` ones. One that hangs fills up too. */
static void add_crowded_tries(const Evidence *run, const ClientNode *node, const Spans *open,
                              Spans *served) {
    for (guint i = 0; i < node->writers->len; i++) {
        const Client *client = node->writers->pdata[i];
        ARRAY_EACH(const Failure, failure, client->fresh ? client->failures : NULL) {
            if (!is_stacks_doing(run, failure) &&
                spans_cover(open, failure->replied, failure->replied) &&
                !spans_cover(&node->cut_off, failure->replied, failure->replied))
                spans_add(served, failure->replied, failure->replied);
        }
    }
}

static gboolean was_crowded(const Evidence *run, const GArray *nodes) {
    ARRAY_EACH(const ClientNode, node, nodes) {
        for (guint i = 0; i < node->writers->len; i++)
            ARRAY_EACH(const Failure, failure,
                       ((const Client *)node->writers->pdata[i])->failures) {
                if (!is_stacks_doing(run, failure))
                    return TRUE;
            }
    }
    return FALSE;
}

static Spans find_served(const Evidence *run, const GArray *nodes, gboolean fresh) {
    g_auto(Spans) troubled = spans_new(SHORTEST_OUTAGE);
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    ARRAY_EACH(const ClientNode, node, nodes) {
        g_ptr_array_add(errors, gather_errors(run, node, fresh, &troubled));
    }
    spans_finish(&troubled);
    Spans served = spans_new(SHORTEST_OUTAGE);
    for (guint i = 0; i < nodes->len; i++)
        add_acks(run, &g_array_index(nodes, ClientNode, i), fresh, errors->pdata[i], &troubled,
                 &served);
    if (fresh && was_crowded(run, nodes)) {
        g_auto(Spans) open = find_served(run, nodes, FALSE);
        ARRAY_EACH(const ClientNode, node, nodes) {
            add_crowded_tries(run, node, &open, &served);
        }
    }
    /* If the first acks were erased, the outage begins with them. */
    Micros first = run->reigns->len ? g_array_index(run->reigns, Reign, 0).first_ack : run->start;
    spans_add(&served, first, first);
    spans_finish(&served);
    return served;
}

GArray *service_silences(const Evidence *run, const GArray *nodes, gboolean fresh) {
    g_auto(Spans) served = find_served(run, nodes, fresh);

    g_autoptr(GArray) witnesses = g_array_new(FALSE, FALSE, sizeof(Witness));
    g_array_set_clear_func(witnesses, witness_clear);
    ARRAY_EACH(const ClientNode, node, nodes) {
        if (has_writer(node, fresh))
            ARRAY_ADD(Witness, witnesses, .node = node,
                      .calls = find_vain_calls(run, node, fresh, &served));
    }
    GArray *silences = g_array_new(FALSE, FALSE, sizeof(Silence));
    ARRAY_EACH(const Span, before, served.list) {
        gboolean last = before + 1 == before_end;
        Silence silence = {.span = {before->end, last ? run->end : before[1].start},
                           .endless = last};
        if (silence.span.end - silence.span.start > SHORTEST_OUTAGE &&
            is_outage(witnesses, fresh, &silence))
            g_array_append_val(silences, silence);
    }
    return silences;
}
