#include "tests/support/sample_clients.h"

typedef struct {
    const ConductRule *rules;
    size_t count;
    GRand *random;
} Cluster;

static ConductRule rule_for(const Cluster *cluster, const char *node, gboolean fresh, double time) {
    for (const ConductRule *rule = cluster->rules + cluster->count; rule-- > cluster->rules;)
        if (time >= rule->from && (!rule->to || time < rule->to) &&
            (!rule->nodes || strstr(rule->nodes, node)) &&
            rule->clients != (fresh ? OPEN_CLIENTS : NEW_CLIENTS) &&
            g_rand_double(cluster->random) >= rule->but)
            return *rule;
    return (ConductRule){.conduct = ACKS};
}

static void record_try(Sample *sample, const char *client, double time, const ConductRule *rule) {
    int server = rule->server ?: 1;
    g_autofree char *ack =
        g_strdup_printf("'result':'ok','server':'10.0.0.%d','timeline':%d,'ms':2", server, server);
    if (rule->conduct == ACKS || rule->conduct == ACKS_IN_VAIN)
        sample_write(sample, client, time + 0.002, rule->conduct == ACKS ? KEPT : ERASED, ack);
    else if (rule->conduct == DISK_FULL)
        sample_write(sample, client, time + 0.002, ERASED,
                     "'result':'info','ms':2,'err':'No space left on device','sqlstate':'53100'");
    else if (rule->conduct == HANGS)
        sample_record(sample, client, time + 1,
                      "'op':'connect','result':'fail','ms':1000,'err':'the connection timed out'");
    else if (rule->conduct != FROZEN)
        sample_record(
            sample, client, time,
            rule->conduct == NO_ROOM
                ? "'op':'connect','result':'fail','sqlstate':'53300','err':'connection to "
                  "server at 10.0.0.9 failed: FATAL:  sorry, too many clients already'"
                : "'op':'connect','result':'fail','err':'connection to server at 10.0.0.9 "
                  "failed: Connection refused\\nIs the server running?'");
}

void sample_clients_follow(Sample *sample, double until, const ConductRule *rules, size_t count) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Cluster cluster = {rules, count, random};
    for (int i = 0; i < 6; i++) {
        gboolean fresh = i >= 3;
        g_autofree char *client = g_strdup_printf("probe-%sn%d", fresh ? "fresh-" : "", 1 + i % 3);
        for (double time = (i % 3) * (fresh ? 0.5 / 3 : 0.03); time < until;) {
            ConductRule rule = rule_for(&cluster, strrchr(client, '-') + 1, fresh, time);
            record_try(sample, client, time, &rule);
            time += fresh && rule.conduct <= ACKS_IN_VAIN ? 0.502 : 0.102;
        }
    }
}
