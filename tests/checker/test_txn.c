/* The transaction checker on histories written out here: formats, refusals, types and runs. */
#include "checker/txn/check.h"
#include "checker/txn/run.h"
#include "history/source.h"
#include "history/txn/merge.h"
#include "report/txn_text.h"
#include "tests/support/testing.h"
#include "tests/support/witnesses.h"

/* Texts here have ' for ". */
static const char *file_of(const char *dir, const char *name, const char *text) {
    g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');
    return testing_file(dir, name, copy);
}

static json_t *judge(const char *path, const char *model) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TxnHistory) history = txn_history_read(path, &error);
    g_assert_no_error(error);
    return txn_check(history, &(TxnQuestion){.model = txn_model_find(model, NULL)});
}

static void assert_types(const json_t *report, const char *expected) {
    g_auto(GStrv) types = json_to_strv(json_at(report, "anomaly_types"));
    g_autofree char *joined = g_strjoinv(" ", types);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_formats(void) {
    static const char *const WRITE_SKEWS[] = {
        "\xef\xbb\xbf{'type':'invoke','process':0,'value':[['r','é',null],['append',2,1]]}\r\n\r\n"
        "{'value':{'cut':[1.5]},'type':'info','f':'start','process':'nemesis'}\r\n"
        "{'type':'invoke','process':1,'time':1.5,'value':[['r',2,null],['append','\\u00e9',-1]]}"
        "\r\n"
        "{'type':'ok','process':0,'value':[['r','é',[]],['append',2,1]]}\r\n"
        "{'type':'ok','process':1,'value':[['r',2,null],['append','é',-1]]}",

        " [ {'type': 'invoke', 'process': 0, 'value': [['r', 1, null], ['append', 2, 1]]},\n"
        "{'type':'invoke','process':1,'value':[['r',2,null],['append',1,1]]},{'type':'ok',\n"
        "'process':0,'value':[['r',1,null],['append',2,1]]},\n"
        "{'type':'ok','process':1,'value':[['r',2,null],['append',1,1]]} ]\n",

        "; a comment\n{:type :invoke, :f :txn, :process 0, :value [[:r :x nil] [:w :y 1N]]}\n"
        "{:type :info :process :nemesis :value [:isolated {'n1' #{'n2'}} \\] 1/2 ##Inf #inst "
        "'x']}\n"
        "{:type :invoke :f :setup :process 1 :value nil} {:type :ok :f :setup :process 1}\n"
        "#jepsen.history.Op{:type :invoke :process 1\n :value ([:r :y nil] #_[:r 9] [:w :x 1])}\n"
        "{:type :ok :process 0 :value [[:r :x nil] [:w :y 1]] :error 'a\n\\'}'}\n"
        "{:type :ok :process 1 :value [[:r :y nil] [:w :x 1]]}\n",

        "[{:type :invoke :process 0 :value [[:r 1 nil] [:append 2 1]]}\n"
        " {:type :invoke :process 1 :value [[:r 2 nil] [:append 1 1]]}\n"
        " {:type :ok :process 0 :value [[:r 1 ()] [:append 2 1]]}\n"
        " {:type :ok :process 1 :value [[:r 2 []] [:append 1 1]]}]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(WRITE_SKEWS); i++) {
        const char *path = file_of(testing_dir(), "a history", WRITE_SKEWS[i]);
        g_autoptr(json_t) serializable = judge(path, "serializable");
        g_autoptr(json_t) snapshot = judge(path, "snapshot-isolation");
        assert_types(serializable, "G2-item");
        g_assert_cmpstr(json_text_at(snapshot, "verdict"), ==, "holds");
    }
}

/* The file is read through a window, whose edge must be able to fall anywhere in a record. */
static void test_window_edges(void) {
    static const char *const FORMS[][2] = {
        {"[{'type':'info','process':'nemesis'}",
         ",{'type':'invoke','process':10,'x':[true,-1.5e3,'\\u00e9'],'value':[['r',1,null]]},\n"
         "{'type':'ok','process':10,'value':[['r',1,[123]]]}]"},
        {"{:type :info :process :nemesis}",
         "#a.Op{:type :invoke :process 10 :x [#_1 #{\\a}] :value [[:r 1 nil]]} ; note\n"
         "{:type :ok :process 10 :value [[:r 1 [123]]]}"},
    };
    const char *dir = testing_dir();
    for (size_t f = 0; f < G_N_ELEMENTS(FORMS); f++) {
        for (size_t shift = 0; shift < strlen(FORMS[f][1]) + 4; shift++) {
            g_autofree char *gap = g_strnfill(256 * 1024 + 3 - strlen(FORMS[f][0]) - shift, ' ');
            g_autofree char *text = g_strconcat(FORMS[f][0], gap, FORMS[f][1], NULL);
            g_autoptr(json_t) report = judge(file_of(dir, "cut", text), "serializable");
            const json_t *anomaly = json_array_get(json_at(report, "anomalies"), 0);
            const json_t *reader = json_array_get(json_at(anomaly, "transactions"), 0);
            g_assert_cmpint(json_integer_value(json_at(anomaly, "value")), ==, 123);
            g_assert_cmpint(json_integer_value(json_at(reader, "line")), ==, 2);
        }
    }
}

static void test_completions_only(void) {
#define APPEND "{:process 0, :type :ok, :value [[:append :k 7]]}\n"
#define READ(list) "{:process 1, :type :ok, :value [[:r :k " list "]]}\n"
    static const char *const CASES[][3] = {
        {APPEND READ("[7]"), "strict-serializable", "holds"},
        {APPEND READ("[8]"), "strict-serializable", "violated"},
        /* The first read may have begun before the append ended. */
        {APPEND READ("[]") READ("[7]"), "strict-serializable", "inconclusive"},
        {APPEND READ("[]") READ("[7]"), "serializable", "holds"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(json_t) report = judge(file_of(testing_dir(), "h", CASES[i][0]), CASES[i][1]);
        g_assert_cmpstr(json_text_at(report, "verdict"), ==, CASES[i][2]);
    }
}

static void expect_refusal(const char *text, const char *part) {
    g_autoptr(GError) error = NULL;
    g_assert_null(txn_history_read(file_of(testing_dir(), "h", text), &error));
    assert_contains(error->message, part);
}

#define INVOKE "{'type':'invoke','process':0,'value':[['append',1,1]]}\n"

static void test_refusals(void) {
    static const char *const CASES[][2] = {
        {INVOKE "{'type':'ok','proc", "h:2: malformed"},
        {INVOKE "\n{'type':'ok'\n" INVOKE, "h:3: malformed record: expected ',' or '}', on line 4"},
        {INVOKE "noise\n", "h:2: malformed"},
        {"a,b,c\n", "h:1: malformed record: expected an operation"},
        {"[" INVOKE, "malformed"},
        {"[" INVOKE ",]", "h:2: malformed"},
        {"[" INVOKE "] 1", "text follows"},
        {INVOKE INVOKE, "h:2: the process invokes again"},
        {INVOKE "{'type':'ok','process':1,'value':[]}", "h:2: the process completes what"},
        {INVOKE "{'type':'ok','process':0,'value':[['append',1,2]]}",
         "h:2: the operations are not"},
        {INVOKE "{'type':'done','process':0}", "h:2: `type`"},
        {INVOKE "{'type':'invoke','process':1,'value':[['append',1,1]]}", "written twice"},
        {INVOKE "{'type':'invoke','process':1,'value':[['w',2,1]]}", "mixes lists and registers"},
        {"{'type':'invoke','process':1,'value':[['append',1]]}", "three parts"},
        {"{'type':'invoke','process':1,'value':[['append',1,1.5]]}", "h:1: the value is not"},
        {"{:process 0 :type :invoke :f :read}\n{:process 0 :type :ok :f :read :value {0 7, 1 -2}}",
         "h:2: this is another workload's"},
        {"{:process 0 :type :ok :f :read :value []}", "h:1: this is another workload's"},
        {"{'type':'ok','process':1,'value':[]}\n" INVOKE, "h:2: an invocation, but on line 1"},
        {"{:type :invoke :f :cas :process 1 :value [1 2]}", "h:1: the value is not"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        expect_refusal(CASES[i][0], CASES[i][1]);
}

static void test_limits(void) {
    static const char *const CASES[][3] = {
        {"{'value':", "[", SCAN_TOO_DEEP},
        {"{:value ", "(", SCAN_TOO_DEEP},
        {"{:x ", "#_", SCAN_TOO_DEEP},
        {INVOKE "{'x':'", "0123456789abcdef", "h:2: malformed record: " SOURCE_TOO_LONG},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) text = g_string_new(CASES[i][0]);
        for (int n = 0; n < 1100000; n++)
            g_string_append(text, CASES[i][1]);
        expect_refusal(text->str, CASES[i][2]);
    }
}

static void test_no_evidence(void) {
    static const char *const CASES[] = {
        "",
        "[]",
        "; nothing\n",
        "{'type':'info','process':'nemesis'}\n",
        INVOKE,
        (INVOKE "{'type':'ok','process':0,'value':[['append',1,1]]}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(json_t) report = judge(file_of(testing_dir(), "h", CASES[i]), "serializable");
        g_assert_cmpint(txn_report_status(report), ==, STATUS_INCONCLUSIVE);
    }
}

/* The Nth transaction depends on the one before as the Nth letter says: w for ww, r for wr and a
 * for rw. The first follows the last by `order`, a process or the clock, or else by its letter. */
static const char *plant(const char *letters, Order order) {
    int count = (int)strlen(letters);
    g_autoptr(json_t) txns = json_array();
    g_autoptr(json_t) reads = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(txns, json_array());
    for (int key = order ? 1 : 0; key < count; key++) {
        json_t *first = json_array_get(txns, (key + count - 1) % count);
        char edge = letters[key];
        json_array_append_new(first, edge == 'a' ? json_pack("[sin]", "r", key)
                                                 : json_pack("[sii]", "append", key, 1));
        json_array_append_new(json_array_get(txns, key),
                              edge == 'r' ? json_pack("[si[i]]", "r", key, 1)
                                          : json_pack("[sii]", "append", key, 2));
        if (edge == 'w')
            json_array_append_new(reads, json_pack("[si[ii]]", "r", key, 1, 2));
    }
    json_array_append(txns, reads);
    g_autoptr(GString) text = g_string_new(NULL);
    /* All overlap, but for the first, which begins when the last has ended. */
    for (int n = 0; n < 2 * count + 2; n++) {
        int i = n < count - 1    ? n + 1
                : n == count - 1 ? n
                : n == count     ? 0
                : n < 2 * count  ? n - count - 1
                                 : count;
        gboolean invoke = n < count - 1 || n == count || n == 2 * count;
        g_autofree char *value = json_line(json_array_get(txns, i));
        g_string_append_printf(text, "{'type':'%s','process':%d,'value':%s}\n",
                               invoke ? "invoke" : "ok",
                               order == ORDER_PROCESS && i == 0 ? count - 1 : i, value);
    }
    return file_of(testing_dir(), "planted", text->str);
}

static void test_cycle_types(void) {
    static const char *const MODELS[] = {"serializable", "strong-session-serializable",
                                         "strict-serializable"};
    static const struct {
        const char *letters;
        Anomaly anomaly;
    } CASES[] = {{"www", ANOMALY_G0},
                 {"wrw", ANOMALY_G1C},
                 {"rwrwawrw", ANOMALY_G_SINGLE},
                 {"rara", ANOMALY_G_NONADJACENT},
                 {"waar", ANOMALY_G2_ITEM}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        for (Order order = 0; order < ORDER_COUNT; order++) {
            const char *path = plant(CASES[i].letters, order);
            g_autoptr(json_t) report = judge(path, MODELS[order]);
            g_autoptr(json_t) txns = witnesses_load(path);
            g_autofree char *name = anomaly_name(CASES[i].anomaly, order);
            g_assert_true(report_lists(report, "anomaly_types", name));
            witnesses_verify(txns, report);
            g_autoptr(json_t) weaker = order ? judge(path, MODELS[order - 1]) : NULL;
            g_assert_true(!weaker || txn_report_status(weaker) == STATUS_OK);
        }
    }
}

static void test_text(void) {
    g_autoptr(json_t) report = judge(plant("ra", ORDER_NONE), "snapshot-isolation");
    g_autoptr(GString) text = g_string_new(NULL);
    txn_text_append(text, report);
    assert_contains(text->str, "snapshot-isolation: violated\n");
    assert_contains(text->str, "T2 before T1: T2 read key 1 as [], without T1's 2\n");
    assert_contains(text->str, "T1 before T2: T1 appended 1 to key 0, and T2 read that\n");
}

static void test_verifier_objects(void) {
    if (g_test_subprocess()) {
        const char *path = plant("ra", ORDER_NONE);
        g_autoptr(json_t) report = judge(path, "serializable");
        g_autoptr(json_t) txns = witnesses_load(path);
        g_autofree char *dir = g_path_get_dirname(path);
        file_remove_tree(dir);
        json_t *edges = json_at(json_array_get(json_at(report, "anomalies"), 0), "edges");
        json_object_set_new(json_array_get(edges, 0), "key", json_integer(0));
        witnesses_verify(txns, report);
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_stderr("*a false witness*");
}

#define START "{'mark':'start','nodes':2,'model':'serializable'}\n"
#define STOP(records) "{'mark':'stop','records':" #records "}\n"
#define TXN(time, process, type, value, more)                                        \
    "{'time':" #time "0,'type':'invoke','process':" #process ",'value':" value "}\n" \
    "{'time':" #time "5,'type':'" type "','process':" #process ",'value':" value more "}\n"
#define WRITER(type, more) \
    START TXN(1, 0, "ok", "[['append',7,1]]", "") TXN(2, 0, type, "[['append',7,2]]", more) STOP(4)
#define READER(list) START TXN(3, 1, "ok", "[['r',7," list "]]", "") STOP(2)
#define FINAL(list) "{'mark':'row','key':7,'value':" list "}\n{'mark':'final','rows':1,'time':99}\n"
#define CANCELLED ",'pglab':{'cancelled_sync':true}"

static const struct {
    const char *first, *second, *final;
    const char *verdict, *types_or_reason;
} RUNS[] = {
    {WRITER("ok", ""), READER("[1,2]"), FINAL("[1,2]"), "holds", ""},
    {WRITER("ok", ""), READER("[1]"), FINAL("[1]"), "violated", "lost-write"},
    {WRITER("ok", ""), READER("[1]"), "{'mark':'final','rows':0,'time':99}", "violated",
     "lost-write"},
    {WRITER("info", ""), READER("[1]"), FINAL("[1]"), "holds", ""},
    {WRITER("fail", ""), READER("[1]"), FINAL("[1,2]"), "violated", "G1a"},
    {WRITER("ok", ""), READER("[1,2,3]"), FINAL("[1,2]"), "violated", "garbage-read"},
    {WRITER("info", ""),
     START TXN(3, 1, "ok", "[['r',7,[1,2]]]", "") TXN(4, 1, "ok", "[['append',7,3]]", "") STOP(4),
     FINAL("[1,3]"), "violated", "incompatible-order"},
    {WRITER("info", CANCELLED),
     START TXN(3, 1, "ok", "[['r',7,[1,2]]]", "") TXN(4, 1, "ok", "[['append',7,3]]", "") STOP(4),
     FINAL("[1,3]"), "holds", ""},
    {WRITER("ok", ",'pglab':{'total':10,'balances':[4,5]}"), READER("[1,2]"), FINAL("[1,2]"),
     "violated", "wrong-total"},
    {START TXN(1, 0, "ok", "[['w',7,1]]", "") STOP(2),
     START TXN(2, 1, "ok", "[['w',7,2]]", "") STOP(2), FINAL("1"), "violated", "lost-write"},
    {START TXN(1, 0, "ok", "[['w',7,1]]", "") STOP(2),
     START TXN(1, 1, "ok", "[['w',7,2]]", "") STOP(2), FINAL("1"), "holds", ""},
    {WRITER("ok", ""), READER("[1]"), "", "inconclusive", "is missing"},
    {WRITER("ok", ""), READER("[1]"), "{'mark':'final','rows':1}", "inconclusive", "is incomplete"},
    {WRITER("ok", ""), READER("[1]"), "{'mark':'final_failed','err':'gone'}", "inconclusive",
     "failed: gone"},
    {"{'mark':'start','nodes':3}\n" STOP(0), READER("[1,2]"), FINAL("[1,2]"), "inconclusive",
     "2 of 3 nodes"},
    {START "{'time':1,'ty", READER("[1,2]"), FINAL("[1,2]"), "inconclusive", "ends before"},
    {START STOP(4), READER("[1,2]"), FINAL("[1,2]"), "inconclusive", "has 0 records, not 4"},
    {START "{'ti\n" STOP(1), READER("[1,2]"), FINAL("[1,2]"), "inconclusive",
     "a.jsonl:2 is damaged"},
};

static void test_runs(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++) {
        const char *dir = testing_dir();
        g_autofree char *folder = g_build_filename(dir, TXN_FOLDER, NULL);
        g_autofree char *merged = g_build_filename(dir, TXN_MERGED_FILE, NULL);
        g_test_message("run %zu", i);
        g_assert_true(file_make_dir(folder, NULL));
        file_of(folder, "a.jsonl", RUNS[i].first);
        file_of(folder, "b.jsonl", RUNS[i].second);
        file_of(dir, TXN_FINAL_FILE, RUNS[i].final);
        g_autoptr(json_t) report = txn_judge_run(dir, NULL);
        g_assert_cmpstr(json_text_at(report, "verdict"), ==, RUNS[i].verdict);
        if (txn_report_status(report) == STATUS_INCONCLUSIVE)
            assert_contains(json_string_value(json_array_get(json_at(report, "reasons"), 0)),
                            RUNS[i].types_or_reason);
        else
            assert_types(report, RUNS[i].types_or_reason);
        g_assert_true(txn_merge(dir, NULL));
        g_autoptr(json_t) txns = witnesses_load(merged);
        witnesses_verify(txns, report);
    }
}

/* The scanner is many batches ahead of the builder, or has stopped there. */
static void test_first_problem_of_a_long_history(void) {
    for (int twice = 0; twice < 2; twice++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int line = 1; line <= 9000; line++)
            g_string_append_printf(text, "{'type':'ok','value':[['append','k%d',%s]]}\n",
                                   twice && line == 3000 ? 7 : line, line == 3500 ? "]" : "1");
        expect_refusal(text->str, twice ? "h:3000: {\"key\":\"k7\"" : "h:3500: malformed");
    }
}

/* 5 and 6 are a run, 8 ends it, and 7 must not take it up again. */
static void test_values_in_and_out_of_a_run(void) {
#define APPENDS(more) \
    "{'type':'ok','value':[['append',1,5],['append',1,6],['append',1,8],['append',1,7]," more "]}"
    expect_refusal(APPENDS("['append',1,6]"), "written twice");
    expect_refusal(APPENDS("['append',1,8]"), "written twice");
    const char *path = file_of(testing_dir(), "h", APPENDS("['append',1,4],['r',1,[5,6,8,7,4]]"));
    g_autoptr(json_t) report = judge(path, "serializable");
    assert_types(report, "");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/txn/formats", test_formats);
    g_test_add_func("/txn/window-edges", test_window_edges);
    g_test_add_func("/txn/refusals", test_refusals);
    g_test_add_func("/txn/first-problem", test_first_problem_of_a_long_history);
    g_test_add_func("/txn/value-runs", test_values_in_and_out_of_a_run);
    g_test_add_func("/txn/limits", test_limits);
    g_test_add_func("/txn/no-evidence", test_no_evidence);
    g_test_add_func("/txn/cycle-types", test_cycle_types);
    g_test_add_func("/txn/text", test_text);
    g_test_add_func("/txn/verifier-objects", test_verifier_objects);
    g_test_add_func("/txn/runs", test_runs);
    g_test_add_func("/txn/completions-only", test_completions_only);
    return g_test_run();
}
