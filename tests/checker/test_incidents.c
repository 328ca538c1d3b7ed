/* Outages as findings: each kind where it is due, and not where a fault or the design explains it.
 */
#include "checker/evidence.h"
#include "history/logs.h"
#include "report/run/story.h"
#include "tests/support/sample_clients.h"

#define EVENTS "events.jsonl"
#define KILL(nodes) "'traits':['ends'],'whole':true,'nodes':[" nodes "]"
#define CUT(a, b) "'traits':['parts'],'whole':true,'cuts':[['" a "','" b "'],['" b "','" a "']]"

static void role(Sample *sample, double time, const char *node, const char *name) {
    g_autofree char *fields = g_strdup_printf("'node':'%s','role':'%s','timeline':1", node, name);
    sample_event(sample, time, "role", fields);
}

static Sample *healthy(const char *synchronous) {
    Sample *sample = sample_new(SAMPLE_OURS);
    g_autofree char *claim = g_strdup_printf("'primary':'n1','synchronous':[%s]", synchronous);
    sample_event(sample, 0, "claim", claim);
    role(sample, 0, "n1", "primary");
    role(sample, 0, "n2", "standby");
    role(sample, 0, "n3", "standby");
    return sample;
}

static void fault(Sample *sample, int number, double from, double to, const char *what) {
    g_autofree char *fields = g_strdup_printf("'fault':%d,%s", number, what);
    g_autofree char *probe = g_strdup_printf("'fault':%d,'ok':true", number);
    sample_event(sample, from, "fault_apply", fields);
    sample_event(sample, from, "fault_probe", probe);
    sample_event(sample, to, "fault_heal", fields);
}

/* Gives the run a control store, and more fields for run.json. */
static Sample *with(Sample *sample, const char *fields) {
    g_autofree char *all = g_strconcat(fields, *fields ? "," : "",
                                       "'nodes':[{'name':'control','control':true},", NULL);
    sample_replace(sample, "run.json", "'nodes':[", all);
    return sample;
}

/* The same stamp as the sample's first event, so many seconds later. */
static void log_line(Sample *sample, const char *file, double time, const char *text) {
    g_autoptr(Evidence) run = evidence_load(sample_dir(sample), NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    clock_append(line, g_array_index(run->events->list, Event, 0).time + SECONDS(time));
    g_string_append_printf(line, " 2027-01-03 01:02:03,456 %s\n", text);
    testing_file(sample_dir(sample), file, line->str);
}

static void assert_incident(Sample *sample, IncidentKind kind, const char *cause,
                            const char *design) {
    const Verdict *verdict = sample_verdict(sample);
    g_assert_cmpuint(verdict->incidents->len, ==, 1);
    const Incident *incident = &g_array_index(verdict->incidents, Incident, 0);
    g_assert_cmpint(incident->kind, ==, kind);
    assert_contains(incident->cause, cause);
    g_assert_cmpstr(incident->design, ==, design);
    g_assert_cmpint(verdict->findings[kind], ==, !design);
    g_assert_cmpint(verdict->ruling, ==,
                    kind == INCIDENT_NEVER_REJOINED ? RULING_VIOLATED : RULING_HOLDS);
}

static void assert_none(Sample *sample) {
    assert_report(sample_judge(sample), "{'incidents':[],'verdict':'holds'}");
}

/* n1 is killed at 5 s, and nobody is served until the heal. */
static Sample *stuck(const char *synchronous, double until, const char *other_fault) {
    Sample *sample = healthy(synchronous);
    if (other_fault)
        fault(sample, 2, 4, until, other_fault);
    fault(sample, 1, 5, until, KILL("'n1'"));
    role(sample, 5.1, "n1", "down");
    sample_event(sample, 7, "claim", *synchronous ? "'synchronous':['n2']" : "'primary':null");
    sample_clients(sample, 100, {5, until + 1, .conduct = REFUSES});
    return sample;
}

static void test_no_failover(void) {
    assert_incident(with(stuck("", 20, NULL), ""), INCIDENT_NO_FAILOVER, "names no primary", NULL);
    assert_incident(with(stuck("'n2'", 20, KILL("'n3'")), ""), INCIDENT_NO_FAILOVER, "", NULL);
    assert_incident(with(stuck("", 20, NULL), "'never_fails_over':'it is paused'"),
                    INCIDENT_NO_FAILOVER, "", "it is paused");
    assert_none(with(stuck("", 9, NULL), ""));
    assert_none(with(stuck("", 20, KILL("'control'")), ""));
    assert_none(with(stuck("", 20, KILL("'n2','n3'")), ""));
    assert_none(with(stuck("'n2'", 20, KILL("'n2'")), ""));
    assert_none(with(stuck("'n2'", 20, CUT("n2", "control")), ""));
}

/* n2 was synchronous. After `claim`, the stack names n1 and no standby. */
static Sample *forgetful(const char *claim) {
    Sample *sample = stuck("'n2'", 20, NULL);
    sample_event(sample, 7.5, "claim", claim);
    sample_event(sample, 8, "claim", "'primary':'n1'");
    sample_replace(sample, "run.json", "'synchronous_standby_names':''",
                   "'synchronous_standby_names':'n2'");
    return with(sample, "");
}

static void test_synchronous_outlast_their_primary(void) {
    assert_incident(forgetful("'primary':'n1'"), INCIDENT_NO_FAILOVER,
                    "still names the old primary", NULL);
    /* A primary that went on without them may have writes that they lack. */
    assert_none(forgetful("'primary':'n1','primaries':['n1']"));
}

static void test_lock_taken_again(void) {
    Sample *sample = healthy("'n2'");
    sample_event(sample, 4, "claim", "'synchronous':['n2']");
    fault(sample, 1, 5, 20, CUT("n1", "n2"));
    sample_event(sample, 6, "claim", "'primary':'n1','synchronous':['n2']");
    sample_clients(sample, 100, {5, 21, .conduct = REFUSES});
    with(sample, "'design':[{'incident':'no_failover','given':['still_named'],'why':'x'}]");
    assert_incident(sample, INCIDENT_NO_FAILOVER, "still names the old primary", "x");
}

/* n1 goes on as the named primary, and takes no writes. */
static Sample *blocked(const char *what, const char *given) {
    Sample *sample = healthy("'n2'");
    fault(sample, 1, 5, 20, what);
    sample_clients(sample, 100, {5, 21, .conduct = REFUSES});
    g_autofree char *design =
        g_strdup_printf("'design':[{'incident':'no_failover','given':['%s'],'why':'x'}]", given);
    return with(sample, design);
}

static void test_design_by_reach(void) {
    const char *no_store = CUT("n1", "control"), *no_standby = CUT("n1", "n2");
    assert_incident(blocked(no_standby, "store_reached"), INCIDENT_NO_FAILOVER, "", "x");
    assert_incident(blocked(no_store, "store_reached"), INCIDENT_NO_FAILOVER, "", NULL);
    assert_incident(blocked(no_store, "standby_reached"), INCIDENT_NO_FAILOVER, "", "x");
    assert_incident(blocked(no_standby, "standby_reached"), INCIDENT_NO_FAILOVER, "", NULL);
    assert_incident(blocked("'cuts':[['n1','n2']]", "standby_reached"), INCIDENT_NO_FAILOVER, "",
                    "x");
}

static void test_design_by_log(void) {
    Sample *sample = with(stuck("", 20, NULL),
                          "'design':[{'incident':'no_failover','sign':'my lag','why':'it lags'}]");
    log_line(sample, "stack/n2-agent.log", 50, "INFO: My lag is too great");
    assert_incident(sample, INCIDENT_NO_FAILOVER, "", NULL);
    log_line(sample, "stack/n2-agent.log", 12, "INFO: My lag is too great");
    assert_incident(sample, INCIDENT_NO_FAILOVER, "", "it lags");
}

/* n1 is struck from 5 s to `until`, and serves until 9 s. */
static Sample *down_late(double until) {
    Sample *sample = healthy("");
    fault(sample, 1, 5, until, KILL("'n1'"));
    role(sample, 9, "n1", "down");
    sample_event(sample, 9, "claim", "'primary':null");
    sample_clients(sample, 100, {9, until + 1, .conduct = REFUSES});
    return with(sample, "'design':[{'incident':'no_failover','given':['brief_outage'],'why':'x'}]");
}

static void test_design_of_a_brief_outage(void) {
    assert_incident(down_late(15), INCIDENT_NO_FAILOVER, "", "x");
    assert_incident(down_late(30), INCIDENT_NO_FAILOVER, "", NULL);
}

/* n1 steps down at 8 s, and is back at 12 s. */
static Sample *demoted(const char *what, const char *fields) {
    Sample *sample = healthy("");
    fault(sample, 1, 5, 11, what);
    role(sample, 8, "n1", "down");
    role(sample, 12, "n1", "primary");
    sample_clients(sample, 100, {8, 12, .conduct = REFUSES});
    return with(sample, fields);
}

#define FAILSAFE \
    "'design':[{'incident':'needless_demotion','given':['no_store','no_peer'],'why':'x'}]"

static void test_needless_demotion(void) {
    Sample *sample = demoted(KILL("'n3'"), "");
    log_line(sample, "stack/n1-agent.log", 8, "INFO: demoting self because n3 is 0/5A behind");
    assert_incident(sample, INCIDENT_NEEDLESS_DEMOTION, "demoting self because # is # behind",
                    NULL);
    assert_incident(demoted(KILL("'control'"), FAILSAFE), INCIDENT_NEEDLESS_DEMOTION, "", NULL);
    assert_incident(demoted(KILL("'control','n3'"), FAILSAFE), INCIDENT_NEEDLESS_DEMOTION, "", "x");
    assert_none(demoted(KILL("'control'"), ""));
    assert_none(demoted(KILL("'n1'"), FAILSAFE));
    assert_none(demoted(KILL("'control','n2','n3'"), FAILSAFE));
}

/* The node starts as a primary and stops, twice, after n1 has stepped down at 8 s. */
static Sample *flickering(const char *node) {
    Sample *sample = healthy("");
    fault(sample, 1, 5, 11, KILL("'n3'"));
    role(sample, 8, "n1", "down");
    for (int time = 9; time <= 10; time++) {
        role(sample, time, node, "primary");
        role(sample, time + 0.2, node, "down");
    }
    role(sample, 12, "n1", "primary");
    sample_clients(sample, 100, {8, 12, .conduct = REFUSES});
    return with(sample, "");
}

static void test_flicker(void) {
    const Verdict *again = sample_verdict(flickering("n1"));
    g_assert_cmpuint(again->incidents->len, ==, 1);
    g_assert_cmpint(again->findings[INCIDENT_NEEDLESS_DEMOTION], ==, 3);
    assert_incident(flickering("n2"), INCIDENT_NEEDLESS_DEMOTION, "", NULL);
}

static Sample *refused(double healed) {
    Sample *sample = healthy("");
    fault(sample, 1, 2, healed, CUT("n2", "n3"));
    sample_event(sample, 20, "operation",
                 "'fault':2,'kind':'switchover','nodes':['n2'],'err':'n1 answered 412: no'");
    sample_clients(sample, 100, {0, 0, .conduct = ACKS});
    return with(sample, "");
}

static void test_refused_operation(void) {
    assert_incident(refused(3), INCIDENT_REFUSED_OPERATION, "switchover: # answered # no", NULL);
    assert_none(refused(15));
}

static Sample *ended(const char *fields) {
    Sample *sample = healthy("");
    sample_event(sample, 9, "service_exit", fields);
    sample_clients(sample, 100, {0, 0, .conduct = ACKS});
    return with(sample, "'crash_words':'KeyError'");
}

static void test_agent_crash(void) {
    assert_incident(ended("'node':'n3','part':'agent','status':1"), INCIDENT_AGENT_CRASH,
                    "status 1", NULL);
    assert_none(ended("'node':'n3','part':'postgres','status':1"));
    Sample *sample = ended("'node':'n3','part':'agent','status':137,'asked':true");
    assert_none(sample);
    sample_replace(sample, "run.json", "'nodes':[",
                   "'nodes':[{'name':'zk','control':true,'database':false},");
    log_line(sample, "stack/zk-store.log", 29, "KeyError: of the store");
    assert_none(sample);
    log_line(sample, "stack/n2-agent.log", 30, "KeyError: synced");
    assert_incident(sample, INCIDENT_AGENT_CRASH, "KeyError: synced", NULL);
}

static void test_never_rejoined(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 102, "dump_failed", "'node':'n1','err':'refused'");
    sample_replace(sample, EVENTS, "'converged':true", "'converged':false,'whole':false");
    sample_drop_lines(sample, EVENTS, "'node':'n1','role':'standby'");
    log_line(sample, "stack/n1-postgres.log", 38, "ERROR LOG:  starting PostgreSQL");
    assert_incident(sample, INCIDENT_NEVER_REJOINED, "starting PostgreSQL", NULL);
    log_line(sample, "stack/n1-agent.log", 39, "FATAL:  timeline 2 is not a child");
    assert_incident(sample, INCIDENT_NEVER_REJOINED, "FATAL: timeline # is not a child", NULL);
    log_line(sample, "stack/n1-keeper.log", 37,
             "FATAL 2001-01-01 00:00:00.000 UTC [7] FATAL: long ago");
    assert_incident(sample, INCIDENT_NEVER_REJOINED, "FATAL: timeline # is not a child", NULL);
    log_line(sample, "stack/n1-keeper.log", 37,
             "FATAL 2101-01-01 00:00:00.000 UTC [7] FATAL: just now");
    assert_incident(sample, INCIDENT_NEVER_REJOINED, "just now", NULL);
}

static void test_second_primary_with_every_row(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_replace(sample, EVENTS, "'converged':true", "'converged':false,'whole':false");
    sample_replace(sample, EVENTS, "'node':'n3','role':'standby'", "'node':'n3','role':'primary'");
    assert_incident(sample, INCIDENT_NEVER_REJOINED, "it is a second primary", NULL);
}

/* Each entry that matches, with its lines. */
static char *told(Sample *sample, const char *pattern) {
    g_autoptr(Evidence) run = evidence_load(sample_dir(sample), NULL);
    GString *text = g_string_new(NULL);
    const GArray *story = story_tell(run, sample_verdict(sample), run->arena);
    ARRAY_EACH(const StoryEntry, entry, story) {
        g_autofree char *lines = g_strjoinv("|", (char **)entry->lines);
        if (g_regex_match_simple(pattern, entry->text, 0, 0))
            g_string_append_printf(text, "%s%s\n", entry->text, lines);
    }
    return g_string_free(text, FALSE);
}

static void test_story_of_a_node_left_out(void) {
    Sample *sample = sample_failover(SAMPLE_OURS);
    sample_event(sample, 102, "dump_failed", "'node':'n1','err':'refused'");
    sample_replace(sample, EVENTS, "'converged':true", "'converged':false,'whole':false");
    sample_drop_lines(sample, EVENTS, "'node':'n1','role':'standby'");
    with(sample, "'log_words':'attach'");
    log_line(sample, "stack/n1-agent.log", 39, "cannot attach");
    g_autofree char *text = told(sample, "Finding");
    assert_contains(text, "it is down.n1-agent ");
    assert_contains(text, " s: cannot attach\n");
}

static void test_story_joins_spells(void) {
    Sample *sample = healthy("");
    sample_partition(sample, 5, 30);
    sample_clients(sample, 100, {6, 9, .conduct = REFUSES}, {16, 19, .conduct = REFUSES},
                   {40, 43, .conduct = REFUSES});
    g_assert_cmpuint(sample_verdict(sample)->outages->len, ==, 3);
    g_autofree char *text = told(sample, "For ");
    g_assert_true(g_regex_match_simple(
        "\\AFor 6\\.. of the next 13\\.. s, in 2 spells, .*\nFor 3\\.. s, .*\n\\z", text, 0, 0));
}

static void test_story(void) {
    Sample *sample = healthy("");
    sample_acks(sample, "a-n1", 0, 9, 1, 1, KEPT);
    sample_acks(sample, "a-n1", 11, 12, 1, 1, ERASED);
    sample_acks(sample, "b-n2", 20, 100, 2, 2, KEPT);
    sample_partition(sample, 10, 30);
    sample_event(sample, 19, "claim", "'primary':'n2'");
    sample_event(sample, 19.5, "role", "'node':'n2','role':'primary','timeline':2");
    with(sample, "'log_words':'promot'");
    log_line(sample, "stack/n2-agent.log", 19, "INFO: took the lock");
    log_line(sample, "stack/n2-postgres.log", 19.2, "LOG: received promote request");
    log_line(sample, "stack/n3-postgres.log", 19.2, "LOG: nobody promotes me");
    g_autofree char *text = told(sample, "^(?!For )");
    g_assert_cmpstr(
        text, ==,
        "Fault: cut n1 off.\n"
        "Until +2.0 s, n1 acknowledges 3 writes on timeline 1 that will be erased. The first is "
        "the row a-n1-20.\n"
        "The stack names n2 as the primary.n2-agent +9.0 s: INFO: took the lock\n"
        "n2 is promoted, and is a primary on timeline 2.n2-postgres +9.2 s: LOG: received promote "
        "request\nHealed: cut n1 off.\n");
}

static void test_templates(void) {
    const char *cases[][2] = {
        {"LOG:  redo done at 0/3000148", "LOG: redo done at #"},
        {"Assigning status to ['n2', 'n3']", "Assigning status to ['#']"},
        {"quorum to 1 of 2 (n2, n3)", "quorum to # of # (#)"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *template = log_template(cases[i][0]);
        g_assert_cmpstr(template, ==, cases[i][1]);
    }
    /* Whatever the text, a template is valid, has no digit, and is its own template. */
    const char *const pieces[] = {"a", "é", "7", " ", ",", "'", "(", "/", "\t", "x9"};
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_rand_int_range(rand, 0, 40); left; left--)
            g_string_append(text, pieces[g_rand_int_range(rand, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *once = log_template(text->str), *twice = log_template(once);
        g_assert_true(g_utf8_validate(once, -1, NULL) && !strpbrk(once, G_CSET_DIGITS));
        g_assert_cmpstr(once, ==, twice);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/incidents/no-failover", test_no_failover);
    g_test_add_func("/incidents/design-by-reach", test_design_by_reach);
    g_test_add_func("/incidents/design-by-log", test_design_by_log);
    g_test_add_func("/incidents/design-of-a-brief-outage", test_design_of_a_brief_outage);
    g_test_add_func("/incidents/needless-demotion", test_needless_demotion);
    g_test_add_func("/incidents/flicker", test_flicker);
    g_test_add_func("/incidents/refused-operation", test_refused_operation);
    g_test_add_func("/incidents/agent-crash", test_agent_crash);
    g_test_add_func("/incidents/synchronous-outlast-their-primary",
                    test_synchronous_outlast_their_primary);
    g_test_add_func("/incidents/lock-taken-again", test_lock_taken_again);
    g_test_add_func("/incidents/never-rejoined", test_never_rejoined);
    g_test_add_func("/incidents/second-primary-with-every-row", test_second_primary_with_every_row);
    g_test_add_func("/incidents/story-of-a-node-left-out", test_story_of_a_node_left_out);
    g_test_add_func("/incidents/story-joins-spells", test_story_joins_spells);
    g_test_add_func("/incidents/story", test_story);
    g_test_add_func("/incidents/templates", test_templates);
    return g_test_run();
}
