#include "tests/support/sample_run.h"

#include "checker/run.h"

#define START SECONDS(1767225600) /* 2026-01-01T00:00:00Z */

struct Sample {
    gboolean ours, written;
    const char *dir;
    GString *history, *events, *rows;
    json_t *records, *seqs; /* of each client, so far */
    int row_count, faults;
};

static void sample_free(gpointer data) {
    Sample *sample = data;
    g_string_free(sample->history, TRUE);
    g_string_free(sample->events, TRUE);
    g_string_free(sample->rows, TRUE);
    json_decref(sample->records);
    json_decref(sample->seqs);
    g_free(sample);
}

Sample *sample_new(SampleFormat format) {
    Sample *sample = g_new(Sample, 1);
    *sample = (Sample){.ours = format == SAMPLE_OURS,
                       .dir = testing_dir(),
                       .history = g_string_new(NULL),
                       .events = g_string_new(NULL),
                       .rows = g_string_new(NULL),
                       .records = json_object(),
                       .seqs = json_object()};
    g_test_queue_destroy(sample_free, sample);
    return sample;
}

static char *as_json(const char *text) {
    return g_strdelimit(g_strdup(text), "'", '"');
}

static int count_up(json_t *counts, const char *client) {
    int count = (int)json_integer_value(json_object_get(counts, client)) + 1;
    json_object_set_new(counts, client, json_integer(count));
    return count;
}

static void add_line(GString *file, double time, const char *fields) {
    g_autofree char *json = as_json(fields);
    g_string_append(file, "{\"t\":\"");
    clock_append(file, START + SECONDS(time + 5e-7));
    g_string_append_printf(file, "\",%s}\n", json);
}

void sample_record(Sample *sample, const char *client, double time, const char *fields) {
    int number = count_up(sample->records, client) - 1;
    g_autofree char *all = sample->ours
                               ? g_strdup_printf("'client':'%s','node':'%s','n':%d,%s", client,
                                                 strrchr(client, '-') + 1, number, fields)
                               : g_strdup_printf("'client':'%s',%s", client, fields);
    add_line(sample->history, time, all);
}

int sample_write(Sample *sample, const char *client, double time, SampleFate fate,
                 const char *fields) {
    int seq = count_up(sample->seqs, client);
    g_autofree char *all = g_strdup_printf("'op':'write','seq':%d,%s", seq, fields);
    g_autofree char *id = g_strdup_printf("%s-%d", client, seq);
    sample_record(sample, client, time, all);
    if (fate == KEPT)
        sample_row(sample, id);
    return seq;
}

void sample_acks(Sample *sample, const char *client, double from, double to, int server,
                 int timeline, SampleFate fate) {
    g_autofree char *fields =
        sample->ours ? g_strdup_printf("'result':'ok','server':'10.0.0.%d','timeline':%d,'ms':2",
                                       server, timeline)
                     : g_strdup_printf("'result':'ok','server':'10.0.0.%d/32','ms':2", server);
    for (int i = 0; from + i * 0.5 <= to; i++)
        sample_write(sample, client, from + i * 0.5, fate, fields);
}

void sample_row(Sample *sample, const char *id) {
    g_string_append_printf(sample->rows, "%s\n", id);
    sample->row_count++;
}

void sample_event(Sample *sample, double time, const char *name, const char *fields) {
    g_autofree char *all = g_strdup_printf("'event':'%s'%s%s", name, *fields ? "," : "", fields);
    add_line(sample->events, time, all);
}

void sample_partition(Sample *sample, double from, double to) {
    int number = ++sample->faults;
    g_autofree char *probe = g_strdup_printf("'fault':%d,'phase':'apply','ok':true", number);
    g_autofree char *fields =
        sample->ours
            ? g_strdup_printf("'fault':%d,'kind':'partition','text':'cut n1 off','whole':true,"
                              "'nodes':['n1'],'cuts':[['n1','n2'],['n1','n3'],['n2','n1'],"
                              "['n3','n1']]",
                              number)
            : g_strdup("'groupA':'n1','groupB':'n2 n3'");
    sample_event(sample, from, "partition_apply", fields);
    if (sample->ours)
        sample_event(sample, from, "fault_probe", probe);
    sample_event(sample, to, "partition_heal", fields);
}

Sample *sample_failover(SampleFormat format) {
    Sample *sample = sample_new(format);
    sample_acks(sample, "a-n1", 0, 10, 1, 1, KEPT);
    sample_acks(sample, "b-n2", 20, 40, 2, 2, KEPT);
    sample_partition(sample, 10, 30);
    return sample;
}

static void finish_ours(Sample *sample) {
    g_autoptr(GString) clients = g_string_new("'clients':[");
    const char *client;
    json_t *count;
    json_object_foreach (sample->records, client, count) {
        g_string_append_printf(clients, "%s'%s'", g_str_has_suffix(clients->str, "[") ? "" : ",",
                               client);
        sample_record(sample, client, 100, "'op':'stop','result':'ok'");
    }
    sample_event(sample, 0, "clients_started", g_string_append_c(clients, ']')->str);
    sample_event(sample, 100, "collect_start", "");
    sample_event(sample, 101, "recovery_wait", "'converged':true,'waited_s':71");
    for (int node = 1; node <= 3; node++) {
        g_autofree char *file = g_strdup_printf("final/n%d.txt", node);
        g_autofree char *fields =
            g_strdup_printf("'rows':%d,'node':'n%d','role':%s", sample->row_count, node,
                            node == 2 ? "'primary','timeline':2,'final':true" : "'standby'");
        testing_file(sample->dir, file, sample->rows->str);
        sample_event(sample, 102, "dump", fields);
    }
    sample_event(sample, 103, "scenario_end", "");
    g_autofree char *run = as_json(
        "{'format':1,'scenario':'sample','stack':'patroni','site':'local','cluster':'async-3',"
        "'seed':7,'any_node_acks':false,'horizon_s':10,'command':['pglab','run','my file.yaml'],"
        "'settings':{'postgres':{'synchronous_standby_names':'','synchronous_commit':'on',"
        "'fsync':'on'}},'nodes':[{'name':'n1','address':'10.0.0.1','database':true},"
        "{'name':'n2','address':'10.0.0.2','database':true},"
        "{'name':'n3','address':'10.0.0.3','database':true}]}");
    testing_file(sample->dir, "run.json", run);
}

const char *sample_dir(Sample *sample) {
    if (sample->written)
        return sample->dir;
    sample->written = TRUE;
    if (sample->ours)
        finish_ours(sample);
    testing_file(sample->dir, "history/all.jsonl", sample->history->str);
    testing_file(sample->dir, "events.jsonl", sample->events->str);
    testing_file(sample->dir, "final_ids.txt", sample->rows->str);
    return sample->dir;
}

static GString *read_part(Sample *sample, const char *file) {
    g_autofree char *path = g_build_filename(sample_dir(sample), file, NULL);
    g_autofree char *text = file_read_text(path, 1 << 28, NULL);
    g_assert_nonnull(text);
    return g_string_new(text);
}

void sample_replace(Sample *sample, const char *file, const char *old, const char *new) {
    g_autoptr(GString) text = read_part(sample, file);
    g_autofree char *from = as_json(old);
    g_autofree char *to = as_json(new);
    g_assert_cmpuint(g_string_replace(text, from, to, 0), >, 0);
    testing_file(sample->dir, file, text->str);
}

void sample_drop_lines(Sample *sample, const char *file, const char *part) {
    g_autoptr(GString) text = read_part(sample, file);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    g_autofree char *json = as_json(part);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        if (**line && !strstr(*line, json))
            g_string_append_printf(kept, "%s\n", *line);
    g_assert_cmpuint(kept->len, <, text->len);
    testing_file(sample->dir, file, kept->str);
}

void sample_remove(Sample *sample, const char *file) {
    g_autofree char *path = g_build_filename(sample_dir(sample), file, NULL);
    g_assert_true(g_file_test(path, G_FILE_TEST_EXISTS));
    file_remove_tree(path);
}

static void drop_json(gpointer value) {
    json_decref(value);
}

Verdict *sample_verdict(Sample *sample) {
    g_autoptr(GError) error = NULL;
    Verdict *verdict = checker_judge_run(sample_dir(sample), &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)verdict_free, verdict);
    return verdict;
}

json_t *sample_judge(Sample *sample) {
    json_t *report = verdict_to_json(sample_verdict(sample));
    json_object_del(report, "run_dir");
    g_test_queue_destroy(drop_json, report);
    return report;
}

static gboolean matches(const json_t *found, json_t *expected) {
    const char *key;
    size_t i;
    json_t *part;
    if (json_is_object(expected)) {
        json_object_foreach (expected, key, part) {
            if (!matches(json_at(found, key), part))
                return FALSE;
        }
        return json_is_object(found);
    }
    if (json_is_array(expected)) {
        json_array_foreach (expected, i, part) {
            if (!matches(json_array_get(found, i), part))
                return FALSE;
        }
        return json_is_array(found) && json_array_size(found) == json_array_size(expected);
    }
    if (json_is_number(expected))
        return json_is_number(found) && json_number_value(found) == json_number_value(expected);
    return json_equal(found, expected);
}

void sample_assert(const char *place, const json_t *report, const char *expected) {
    g_autofree char *text = as_json(expected);
    g_autoptr(json_t) wanted = json_loads(text, 0, NULL);
    g_assert_nonnull(wanted);
    const char *key;
    json_t *part;
    json_object_foreach (wanted, key, part) {
        if (!matches(json_at(report, key), part))
            g_error("%s: %s is %s; expected %s; reasons: %s", place, key,
                    json_line(json_at(report, key)), json_line(part),
                    json_line(json_at(report, "reasons")));
    }
}
