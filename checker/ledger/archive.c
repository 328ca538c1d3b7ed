/* `archive`: a restore from the WAL archive has every acknowledged write that the cluster kept, up
 * to the archive's end, and none that it erased. What the cluster lost is `durability`'s matter. */
#include "checker/judge.h"
#include "common/text.h"

typedef struct {
    gint64 missing; /* the cluster kept them, and the archive should have them */
    gint64 erased;  /* the cluster erased them, and the restore has them */
    Span missing_between;
} RestoreDiff;

/* When the newest write that both have was called. All that was acked before precedes it in WAL. */
static Micros archive_end(const Evidence *run, const Dump *restored) {
    Micros end = 0;
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        size_t number = client->first_write;
        ARRAY_EACH(const Write, write, client->writes) {
            if (restored->copies[number] && run->final->copies[number])
                end = MAX(end, write->called);
            number++;
        }
    }
    return end;
}

static RestoreDiff compare(const Evidence *run, const Dump *restored, Micros end) {
    RestoreDiff found = {.missing_between = {TIME_NEVER, 0}};
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        size_t number = client->first_write;
        ARRAY_EACH(const Write, write, client->writes) {
            gboolean kept = run->final->copies[number], there = restored->copies[number];
            number++;
            if (!write_is_clean_ack(write))
                continue;
            found.erased += there && !kept;
            if (!kept || there || write->replied >= end)
                continue;
            found.missing++;
            found.missing_between.start = MIN(found.missing_between.start, write->called);
            found.missing_between.end = MAX(found.missing_between.end, write->called);
        }
    }
    return found;
}

static gint64 final_timeline(const Evidence *run) {
    ARRAY_EACH(const DumpedNode, instance, run->instances) {
        if (instance->dumped && instance->dumped->instance.final)
            return instance->dumped->instance.timeline;
    }
    return 0;
}

static Judgement describe(const Judge *judge, const RestoreEvent *restore, const RestoreDiff *found,
                          gint64 timeline) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    if (found->missing)
        g_ptr_array_add(parts, g_strconcat("lacks ",
                                           judge_count(judge, found->missing, "acknowledged write",
                                                       "acknowledged writes"),
                                           NULL));
    if (found->erased)
        g_ptr_array_add(parts,
                        g_strconcat("has ", judge_count(judge, found->erased, "write", "writes"),
                                    " that the cluster erased", NULL));
    if (restore->timeline != timeline)
        g_ptr_array_add(parts, g_strdup_printf("ends on timeline %" G_GINT64_FORMAT
                                               ", not %" G_GINT64_FORMAT,
                                               restore->timeline, timeline));
    g_autofree char *list = g_strjoinv(" and ", text_strv(parts));
    Judgement violation = judge_violation(
        judge, arena_printf(judge->arena, "a restore from the archive %s", list),
        json_pack("{sI sI sI sI}", "missing", (json_int_t)found->missing, "erased",
                  (json_int_t)found->erased, "timeline", (json_int_t)restore->timeline,
                  "final_timeline", (json_int_t)timeline));
    if (found->missing)
        violation.where = arena_printf(judge->arena, "those from %+.1f s to %+.1f s",
                                       judge_offset(judge, found->missing_between.start),
                                       judge_offset(judge, found->missing_between.end));
    return violation;
}

gboolean judge_archive(Judge *judge, GError **error G_GNUC_UNUSED) {
    const Evidence *run = judge->run;
    const InvariantId id = INVARIANT_ARCHIVE;
    const Dump *restored = run->recording.restored;
    const Event *event = events_last(run->events, EVENT_RESTORE);
    if (!restored)
        return TRUE;
    if (run->final_doubt)
        return judge_rule(judge, id, RULING_INCONCLUSIVE);
    if (event && event->restore.error)
        return judge_doubt(judge, id, DOUBT_INCOMPLETE,
                           "the restore from the archive failed: %.300s", event->restore.error);
    if (!event || !restored->present || restored->damaged_line ||
        event->restore.rows != (gint64)restored->rows)
        return judge_doubt(judge, id, DOUBT_INCOMPLETE,
                           "there is no whole dump of the restore from the archive");

    const RestoreEvent *restore = &event->restore;
    restored = restored->like_first ? run->final : restored;
    /* An archiver that is not done may yet bring the rest, and with it a later timeline. */
    gboolean behind = restore->archiver != ARCHIVER_DONE;
    RestoreDiff found = compare(run, restored, behind ? archive_end(run, restored) : TIME_NEVER);
    gint64 timeline = final_timeline(run);
    if (found.missing || restore->timeline > timeline ||
        (!behind && (found.erased || restore->timeline != timeline)))
        return judge_adopt(judge, id, describe(judge, restore, &found, timeline));
    if (behind)
        return judge_doubt(judge, id, DOUBT_UNSETTLED,
                           "the archive is sound as far as it goes, but the primary's archiver %s",
                           restore->archiver == ARCHIVER_FAILING ? "still fails; its log says why"
                                                                 : "has not caught up");
    return judge_rule(judge, id, RULING_HOLDS);
}
