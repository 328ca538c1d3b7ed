/* `recovery` and `convergence`. Both rest on something not happening, so they are violated only if
 * the lab waited its full time and kept trying. */
#include "checker/ledger/judge.h"

/* The first clean ack after `time`, and whether any writer was at work then. */
static Micros first_ack_after(const Ledger *ledger, Micros time, gboolean *tried) {
    Micros first = TIME_NEVER;
    for (guint i = 0; i < ledger->clients->len; i++)
        ARRAY_EACH(const Write, write, ledger_client(ledger, i)->writes) {
            if (write->replied > time && write_is_clean_ack(write))
                first = MIN(first, write->replied);
        }
    *tried = ledger->last > time;
    return first;
}

void judge_recovery(Judge *judge) {
    const Evidence *run = judge->run;
    gboolean tried = FALSE;
    Micros first = first_ack_after(run->ledger, run->last_heal, &tried);
    json_put(judge->report, "first_ack_after_heal_s",
             first == TIME_NEVER ? json_null() : json_seconds(first - run->last_heal));
    if (!run->faults->len) {
        if (judge->doubtful)
            judge_inconclusive(judge, "recovery", NULL);
        else
            judge_not_applicable(judge, "recovery");
    } else if (run->last_heal == TIME_NEVER) {
        judge_inconclusive(judge, "recovery", "a fault was never healed");
    } else if (first != TIME_NEVER) {
        judge_holds(judge, "recovery");
    } else if (!tried) {
        judge_inconclusive(judge, "recovery", "no client was at work after the last heal");
    } else if (!judge->fair_recovery || !judge->history_whole) {
        judge_inconclusive(judge, "recovery",
                           run->waited ? NULL : "the wait for recovery did not finish");
    } else {
        Micros waited = run->end - run->last_heal;
        g_autofree char *text = g_strdup_printf(
            "no write was acknowledged in the %.1f s after the last heal", IN_SECONDS(waited));
        judge_violated(judge, "recovery",
                       json_pack("{so so}", "last_heal_s", judge_offset(judge, run->last_heal),
                                 "waited_s", json_seconds(waited)),
                       text);
    }
}

/* The rows that `dump` has and `other` has not. */
static json_int_t rows_beyond(const Ledger *ledger, const Dump *dump, const Dump *other) {
    json_int_t count = 0;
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

typedef struct {
    json_t *instances;
    GPtrArray *problems; /* proven ones, in words */
    GString *primaries;
    guint primary_count;
    const char *unknown; /* an instance whose state is not known */
} Survey;

static void compare_rows(Survey *survey, const Evidence *run, const Instance *instance,
                         json_t *item) {
    const Dump *dump = instance->dump->like_first ? run->final : instance->dump;
    json_int_t extra = rows_beyond(run->ledger, dump, run->final);
    json_int_t missing = rows_beyond(run->ledger, run->final, dump);
    json_put(item, "extra_rows", json_integer(extra));
    json_put(item, "missing_rows", json_integer(missing));
    if (!extra && !missing)
        return;
    GString *text = g_string_new(instance->name);
    if (missing) {
        g_string_append(text, " lacks ");
        append_count(text, missing, "row", "rows");
    }
    if (extra) {
        g_string_append(text, missing ? " and has " : " has ");
        append_count(text, extra, "row", "rows");
        g_string_append(text, " that the final primary has not");
    }
    g_ptr_array_add(survey->problems, g_string_free(text, FALSE));
}

static void survey_instance(Survey *survey, const Evidence *run, const Instance *instance,
                            gboolean timed_out) {
    json_t *item = json_pack("{ss}", "node", instance->name);
    json_array_append_new(survey->instances, item);
    if (!instance->dump_whole) {
        json_put(item, "err",
                 json_text(instance->failed ? event_text(instance->failed, "err") : NULL));
        if (instance->failed && !instance->dumped && timed_out)
            g_ptr_array_add(survey->problems, g_strdup_printf("%s is down", instance->name));
        else
            survey->unknown = instance->name;
        return;
    }
    const char *role = event_text(instance->dumped, "role");
    json_put(item, "role", json_text(role));
    json_object_set(item, "timeline", json_at(instance->dumped->fields, "timeline"));
    json_put(item, "rows", json_integer((json_int_t)instance->dump->rows));
    if (strcmp(role, "primary") == 0)
        g_string_append_printf(survey->primaries, "%s%s", survey->primary_count++ ? " and " : "",
                               instance->name);
    if (!run->final_doubt)
        compare_rows(survey, run, instance, item);
}

static void judge_survey(Judge *judge, Survey *survey, const RawEvent *wait) {
    const Evidence *run = judge->run;
    gboolean one_primary = !json_is_true(json_at(run->meta, "any_node_acks"));
    if (survey->primary_count > 1 && one_primary)
        g_ptr_array_insert(survey->problems, 0,
                           g_strdup_printf("%s are each a primary", survey->primaries->str));
    else if (!survey->primary_count && !survey->unknown)
        g_ptr_array_insert(survey->problems, 0, g_strdup("there is no primary"));

    if (survey->problems->len && judge->fair_recovery && wait) {
        g_ptr_array_add(survey->problems, NULL);
        g_autofree char *list = g_strjoinv("; ", (char **)survey->problems->pdata);
        g_autofree char *text = g_strconcat("the cluster did not become whole: ", list, NULL);
        judge_violated(judge, "convergence",
                       json_pack("{sO sO* sO*}", "instances", survey->instances, "waited_s",
                                 json_at(wait->fields, "waited_s"), "why",
                                 json_at(wait->fields, "why")),
                       text);
    } else if (survey->unknown && !run->final_doubt) {
        g_autofree char *reason = g_strdup_printf("there is no whole dump of %s", survey->unknown);
        judge_inconclusive(judge, "convergence", reason);
    } else if (survey->problems->len || run->final_doubt) {
        judge_inconclusive(judge, "convergence", NULL);
    } else {
        judge_holds(judge, "convergence");
    }
}

void judge_convergence(Judge *judge) {
    const Evidence *run = judge->run;
    if (!run->ours) {
        judge_not_applicable(judge, "convergence");
        return;
    }
    if (!run->instances->len) {
        judge_inconclusive(judge, "convergence",
                           judge->doubtful ? NULL : "run.json names no database node");
        return;
    }
    const RawEvent *wait = events_last(&run->events, "recovery_wait");
    gboolean timed_out = wait && !json_is_true(json_at(wait->fields, "converged"));
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) primaries = g_string_new(NULL);
    Survey survey = {.instances = json_array(), .problems = problems, .primaries = primaries};
    ARRAY_EACH(const Instance, instance, run->instances) {
        survey_instance(&survey, run, instance, timed_out);
    }
    json_put(judge->report, "instances", survey.instances);
    judge_survey(judge, &survey, wait);
}
