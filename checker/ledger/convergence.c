/* `convergence`: the cluster ends with one primary, its standbys, and the same rows on each. */
#include "checker/judge.h"
#include "common/text.h"

/* The rows that `dump` has and `other` has not. */
static gint64 rows_beyond(const Ledger *ledger, const Dump *dump, const Dump *other) {
    gint64 count = 0;
    if (memcmp(dump->copies, other->copies, ledger->writes) != 0)
        for (size_t i = 0; i < ledger->writes; i++)
            count += MAX(0, dump->copies[i] - other->copies[i]);
    GHashTableIter strays;
    gpointer id, copies;
    g_hash_table_iter_init(&strays, dump->strays);
    while (g_hash_table_iter_next(&strays, &id, &copies))
        count += MAX(0, GPOINTER_TO_INT(copies) -
                            GPOINTER_TO_INT(g_hash_table_lookup(other->strays, id)));
    return count;
}

static FinalInstance describe_instance(const Judge *judge, const DumpedNode *node) {
    const Evidence *run = judge->run;
    FinalInstance instance = {.node = judge_text(judge, node->name),
                              .timeline = -1,
                              .rows = -1,
                              .missing_rows = -1,
                              .extra_rows = -1};
    if (!evidence_dump_is_whole(node->dump, node->dumped)) {
        if (node->failed && !node->dumped)
            instance.error = judge_text(judge, node->failed->text ?: "");
        return instance;
    }
    instance.role = node->dumped->instance.role;
    instance.timeline = node->dumped->instance.timeline ?: -1;
    instance.rows = (gint64)node->dump->rows;
    if (!run->final_doubt) {
        const Dump *dump = node->dump->like_first ? run->final : node->dump;
        instance.extra_rows = rows_beyond(run->ledger, dump, run->final);
        instance.missing_rows = rows_beyond(run->ledger, run->final, dump);
    }
    return instance;
}

static char *describe_rows(const Judge *judge, const FinalInstance *instance) {
    GString *text = g_string_new(instance->node);
    if (instance->missing_rows)
        g_string_append_printf(text, " lacks %s",
                               judge_count(judge, instance->missing_rows, "row", "rows"));
    if (instance->extra_rows)
        g_string_append_printf(text, "%s has %s that the final primary has not",
                               instance->missing_rows ? " and" : "",
                               judge_count(judge, instance->extra_rows, "row", "rows"));
    return g_string_free(text, FALSE);
}

typedef struct {
    GPtrArray *problems; /* proven ones, in words */
    const char *unknown; /* an instance whose state is not known */
    guint primaries;
} EndState;

/* An instance that gives no rows is down, and a cluster lacks its primary, only if the lab waited
 * for that in vain: otherwise it happened after the clients had stopped, and may have passed. */
static EndState find_problems(const Judge *judge, gboolean ran_out) {
    EndState state = {.problems = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) primaries = g_string_new(NULL);
    ARRAY_EACH(const FinalInstance, instance, judge->verdict->instances) {
        if (instance->error && ran_out)
            g_ptr_array_add(state.problems, g_strdup_printf("%s is down", instance->node));
        else if (instance->rows < 0)
            state.unknown = instance->node;
        else if (instance->missing_rows > 0 || instance->extra_rows > 0)
            g_ptr_array_add(state.problems, describe_rows(judge, instance));
        if (instance->role == ROLE_PRIMARY)
            g_string_append_printf(primaries, "%s%s", state.primaries++ ? " and " : "",
                                   instance->node);
    }
    if (state.primaries > 1 && !judge->run->info->any_node_acks)
        g_ptr_array_insert(state.problems, 0,
                           g_strdup_printf("%s are each a primary", primaries->str));
    else if (!state.primaries && !state.unknown && ran_out)
        g_ptr_array_insert(state.problems, 0, g_strdup("there is no primary"));
    return state;
}

static Judgement describe_problems(const Judge *judge, GPtrArray *problems) {
    const RecoveryWait *wait = judge->run->wait;
    json_t *instances = json_array();
    ARRAY_EACH(const FinalInstance, instance, judge->verdict->instances) {
        evidence_add(instances, final_instance_fields, instance);
    }
    json_t *evidence = json_pack("{so}", "instances", instances);
    json_put(evidence, "waited_s", json_real(tenths(wait->waited)));
    json_put(evidence, "why", json_text(wait->why));
    g_ptr_array_add(problems, NULL);
    g_autofree char *list = g_strjoinv("; ", (char **)problems->pdata);
    g_autofree char *text = g_strconcat("the cluster did not become whole: ", list, NULL);
    return judge_violation(judge, text, evidence);
}

/* An unanswered commit can show on a standby before it does on its primary; an acked one cannot. */
static gboolean has_diverged(const Evidence *run, const Dump *dump) {
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        const guint8 *copies = dump->copies + client->first_write;
        ARRAY_EACH(const Write, write, client->writes) {
            if (*copies++ && write_is_clean_ack(write) && !evidence_kept(run, client, write))
                return TRUE;
        }
    }
    return FALSE;
}

static void add_primary(GPtrArray *primaries, const Event *dumped) {
    const char *server =
        dumped && dumped->instance.role == ROLE_PRIMARY ? dumped->instance.server : NULL;
    if (server && !g_ptr_array_find_with_equal_func(primaries, server, g_str_equal, NULL))
        g_ptr_array_add(primaries, (char *)server);
}

/* Why the instance is not shown to have converged, or NULL. Two URLs may lead to one server. */
static const char *doubt_instance(const Judge *judge, guint index) {
    const FinalInstance *instance = &g_array_index(judge->verdict->instances, FinalInstance, index);
    const DumpedNode *nodes = &g_array_index(judge->run->instances, DumpedNode, 0);
    if (instance->rows < 0)
        return arena_printf(judge->arena, "%s gave no rows", instance->node);
    if (instance->missing_rows > 0 || instance->extra_rows > 0)
        return arena_take(judge->arena, describe_rows(judge, instance), g_free);
    for (guint i = 0; i < index; i++)
        if (nodes[i].dumped &&
            g_strcmp0(nodes[i].dumped->instance.server, nodes[index].dumped->instance.server) == 0)
            return arena_printf(judge->arena, "%s and %s led to one server", nodes[i].name,
                                instance->node);
    return NULL;
}

/* An instance that is down or behind may be so on purpose, or only out of our reach. Only what has
 * split for good is a violation. */
static gboolean judge_from_outside(Judge *judge) {
    const Evidence *run = judge->run;
    const InvariantId id = INVARIANT_CONVERGENCE;
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) primaries = g_ptr_array_new();
    const char *doubt = NULL;
    add_primary(primaries, evidence_final_dump(run));
    for (guint i = 0; i < run->instances->len; i++) {
        const DumpedNode *node = &g_array_index(run->instances, DumpedNode, i);
        const FinalInstance *instance = &g_array_index(judge->verdict->instances, FinalInstance, i);
        add_primary(primaries, node->dumped);
        doubt = doubt ?: doubt_instance(judge, i);
        if (instance->extra_rows > 0 && has_diverged(run, node->dump))
            g_ptr_array_add(problems, describe_rows(judge, instance));
    }
    if (primaries->len > 1) {
        g_autofree char *names = g_strjoinv(" and ", text_strv(primaries));
        doubt = arena_printf(judge->arena, "%s are each a primary", names);
        /* The dumps alone could have had a switchover between them. */
        if (judge->verdict->two_primaries_s > 0)
            g_ptr_array_insert(problems, 0, g_strdup(doubt));
    }
    if (problems->len && run->wait && !run->wait->converged && run->wait->whole == MAYBE_NO)
        return judge_adopt(judge, id, describe_problems(judge, problems));
    if (doubt)
        return judge_doubt(judge, id, DOUBT_UNSETTLED,
                           "the watch ended before the cluster was seen whole: %s", doubt);
    return judge_rule(judge, id, run->final_doubt ? RULING_INCONCLUSIVE : RULING_HOLDS);
}

gboolean judge_convergence(Judge *judge, GError **error G_GNUC_UNUSED) {
    const Evidence *run = judge->run;
    const InvariantId id = INVARIANT_CONVERGENCE;
    if (run->recording.final_only || (run->outside && !run->instances->len))
        return judge_rule(judge, id, RULING_NOT_APPLICABLE);
    if (!run->instances->len)
        return judge->doubtful
                   ? judge_rule(judge, id, RULING_INCONCLUSIVE)
                   : judge_doubt(judge, id, DOUBT_INCOMPLETE, "run.json names no database node");
    ARRAY_EACH(const DumpedNode, node, run->instances) {
        FinalInstance instance = describe_instance(judge, node);
        g_array_append_val(judge->verdict->instances, instance);
    }
    if (run->outside)
        return judge_from_outside(judge);
    gboolean ran_out = run->wait && !run->wait->converged;
    EndState state = find_problems(judge, ran_out);
    g_autoptr(GPtrArray) problems = state.problems;
    /* The dumps can agree while a standby follows nobody, or the stack calls itself broken. */
    if (!problems->len && ran_out && run->wait->whole == MAYBE_NO)
        g_ptr_array_add(problems, g_strdup(run->wait->why ?: "the wait for it ran out"));

    if (problems->len && judge->fair_recovery)
        return judge_adopt(judge, id, describe_problems(judge, problems));
    if (!problems->len && !state.primaries && !state.unknown)
        return judge_doubt(judge, id, DOUBT_UNSETTLED,
                           "the primary stepped down after the clients had stopped");
    if (state.unknown && !run->final_doubt)
        return judge_doubt(judge, id, DOUBT_INCOMPLETE, "there is no whole dump of %s",
                           state.unknown);
    gboolean open = problems->len || run->final_doubt || (ran_out && run->wait->whole != MAYBE_YES);
    return judge_rule(judge, id, open ? RULING_INCONCLUSIVE : RULING_HOLDS);
}
