/* How long a commit took while all was well: the price of waiting for standbys. */
#include "checker/judge.h"

static int by_length(gconstpointer a, gconstpointer b) {
    return ORDER(*(const Micros *)a, *(const Micros *)b);
}

/* The latest of each client's, which are enough for a median and past the warm-up. */
enum { MOST_OF_A_CLIENT = 200 };

void measure_commit_latency(Judge *judge) {
    const Evidence *run = judge->run;
    Micros until = run->first_fault ? run->origin : TIME_NEVER;
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(Micros));
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        guint enough = lengths->len + MOST_OF_A_CLIENT;
        for (guint at = client->writes->len; !client->fresh && at-- > 0 && lengths->len < enough;) {
            const Write *write = &g_array_index(client->writes, Write, at);
            if (write->result == RESULT_OK && write->called < write->replied &&
                write->replied < until)
                ARRAY_ADD(Micros, lengths, write->replied - write->called);
        }
    }
    g_array_sort(lengths, by_length);
    if (!lengths->len)
        return;
    Micros median = g_array_index(lengths, Micros, lengths->len / 2);
    judge->verdict->commit_latency_ms = round((double)median / 10) / 100;
}
