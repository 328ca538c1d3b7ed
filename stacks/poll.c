#include "stacks/poll.h"

#include "common/loop.h"

#define GRACE MILLIS(40)
#define AGENT_MARGIN MILLIS(200)

/* Longer than a node that is asked all the time can go without an answer or a failure. */
#define OUTDATED (CLAIMS_SHELF_LIFE + POLL_TIMEOUT + MILLIS(500))

typedef struct {
    Poll *poll;
    Call *call;
    Micros heard;    /* when its last question ended */
    gboolean asked;  /* in this round, and it has not answered */
    gboolean needed; /* the same, and nothing recent is known of it */
} PolledMember;

struct Poll {
    GPtrArray *nodes;
    PollAsk ask;
    PollDone done;
    gpointer data;
    PolledMember members[STACK_MAX_INSTANCES];
    json_t *answers;
    GError *error;
    gboolean open, grace_is_over;
    guint timer;
};

Poll *poll_new(GPtrArray *nodes, PollAsk ask, PollDone done, gpointer data) {
    g_assert(nodes->len >= 1 && nodes->len <= STACK_MAX_INSTANCES);
    Poll *poll = g_new(Poll, 1);
    *poll = (Poll){nodes, ask, done, data, .answers = json_array()};
    for (guint i = 0; i < nodes->len; i++) {
        poll->members[i].poll = poll;
        json_array_append_new(poll->answers, json_null());
    }
    return poll;
}

void poll_free(Poll *poll) {
    for (guint i = 0; i < poll->nodes->len; i++)
        g_clear_pointer(&poll->members[i].call, call_forget);
    loop_cancel(&poll->timer);
    g_ptr_array_unref(poll->nodes);
    json_decref(poll->answers);
    g_clear_error(&poll->error);
    g_free(poll);
}

static void end_if_due(Poll *poll) {
    for (guint i = 0; i < poll->nodes->len; i++)
        if (poll->grace_is_over ? poll->members[i].needed : poll->members[i].asked)
            return;
    poll->open = FALSE;
    loop_cancel(&poll->timer);
    poll->done(poll->answers, poll->error, poll->data);
}

static gboolean end_grace(gpointer data) {
    Poll *poll = data;
    poll->timer = 0;
    poll->grace_is_over = TRUE;
    end_if_due(poll);
    return G_SOURCE_REMOVE;
}

static void on_answer(json_t *result, const GError *error, gpointer data) {
    PolledMember *member = data;
    Poll *poll = member->poll;
    *member = (PolledMember){.poll = poll, .heard = clock_now()};
    json_array_set(poll->answers, member - poll->members, result ?: json_null());
    if (error) {
        g_clear_error(&poll->error);
        poll->error = g_error_copy(error);
    }
    if (!poll->open)
        return;
    if (!poll->timer && !poll->grace_is_over)
        poll->timer = loop_after(GRACE, end_grace, poll);
    end_if_due(poll);
}

void poll_begin(Poll *poll) {
    g_assert(!poll->open);
    poll->open = TRUE;
    poll->grace_is_over = FALSE;
    for (guint i = 0; i < poll->nodes->len; i++) {
        PolledMember *member = &poll->members[i];
        member->asked = !member->call;
        member->needed = !member->heard || clock_now() - member->heard > OUTDATED;
        if (!member->asked)
            continue;
        member->call = poll->ask(poll->nodes->pdata[i], poll->data);
        call_then(member->call, POLL_TIMEOUT + AGENT_MARGIN, on_answer, member);
    }
}
