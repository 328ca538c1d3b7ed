/* `convergence`: the cluster ends with one primary, its standbys, and the same rows on each. */
#include "checker/judge.h"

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

gboolean judge_convergence(Judge *judge, GError **error G_GNUC_UNUSED) {
    const Evidence *run = judge->run;
    const InvariantId id = INVARIANT_CONVERGENCE;
    if (run->recording.final_only)
        return judge_rule(judge, id, RULING_NOT_APPLICABLE);
    if (!run->instances->len)
        return judge->doubtful
                   ? judge_rule(judge, id, RULING_INCONCLUSIVE)
                   : judge_doubt(judge, id, DOUBT_INCOMPLETE, "run.json names no database node");
    ARRAY_EACH(const DumpedNode, node, run->instances) {
        FinalInstance instance = describe_instance(judge, node);
        g_array_append_val(judge->verdict->instances, instance);
    }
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
