#include <stdio.h>

#include "common/progress.h"
#include "common/text.h"
#include "lab/command.h"
#include "lab/explore/explore.h"
#include "lab/explore/schedule.h"
#include "lab/explore/subject.h"
#include "lab/matrix/store.h"
#include "lab/run/expect.h"
#include "report/explore.h"

enum { MOST_REPEATS = 1000 };

typedef struct {
    char *budget, *faults, *stop_at, *results, *against, *corpus;
    char **accept;
    int seed, repeat;
    gboolean json, unguided;
    PoolLimits limits;
    Micros budget_length;
} Arguments;

static void arguments_clear(Arguments *arguments) {
    g_free(arguments->budget);
    g_free(arguments->faults);
    g_free(arguments->stop_at);
    g_free(arguments->results);
    g_free(arguments->against);
    g_free(arguments->corpus);
    g_strfreev(arguments->accept);
    pool_limits_clear(&arguments->limits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static gboolean check_symptom(const char *name, GError **error) {
    return g_strv_contains(symptom_names(), name) ||
           error_unknown(error, "invariant or incident", name, symptom_names());
}

static gboolean check(Arguments *given, GError **error) {
    if (!duration_parse(given->budget ?: "30m", &given->budget_length, error))
        return error_context(error, "--budget");
    if (given->budget_length < SECONDS(1))
        return error_set(error, ERROR_INPUT, "--budget must be a second or more");
    if (given->seed < 0 || given->repeat < 1 || given->repeat > MOST_REPEATS)
        return error_set(error, ERROR_INPUT, "--seed must be 0 or more, and --repeat from 1 to %d",
                         MOST_REPEATS);
    return pool_limits_check(&given->limits, error) &&
           (!given->stop_at || check_symptom(given->stop_at, error));
}

static gboolean parse(const Command *self, Arguments *given, RunSpec *spec, int argc, char **argv,
                      GError **error) {
    const GOptionEntry own[] = {
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &given->budget,
         "After this long, only confirm what was found (30m)", "DURATION"},
        {"accept", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->accept,
         "Pass over an invariant or an incident, or what a scenario file shows", "NAME|FILE"},
        {"against", 0, 0, G_OPTION_ARG_FILENAME, &given->against,
         "Report only what this release of Patroni, or this setting, does not do too",
         "RELEASE|KEY=VALUE"},
        {"corpus", 0, 0, G_OPTION_ARG_FILENAME, &given->corpus,
         "Where coverage is kept between searches (a file for each cluster in --results)", "FILE"},
        {"unguided", 0, 0, G_OPTION_ARG_NONE, &given->unguided,
         "Draw every schedule afresh, whatever runs have covered", NULL},
        {"stop-at", 0, 0, G_OPTION_ARG_FILENAME, &given->stop_at,
         "End once a finding of this name is shrunk and confirmed", "NAME"},
        {"faults", 0, 0, G_OPTION_ARG_FILENAME, &given->faults, "Draw from these faults only",
         "FILE"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &given->repeat, "Runs that measure a finding's rate (4)",
         "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &given->seed, "Decides what is drawn (random)", "N"},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &given->results,
         "Where its folder is made (results)", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &given->json, "Print the result as JSON", NULL},
    };
    g_autoptr(GArray) entries = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    g_array_append_vals(entries, own, G_N_ELEMENTS(own));
    pool_limits_options(&given->limits, entries);
    g_autofree GOptionEntry *options = run_spec_entries((gpointer)entries->data, spec);
    return command_parse_into(self, options, spec, 0, 0, &argc, &argv, error) &&
           check(given, error);
}

/* Accepts whatever the file does not expect to hold, in schedules that include its faults. */
static gboolean accept_file(Search *search, const char *path, const CellName *subject,
                            GError **error) {
    g_autoptr(Yaml) file = yaml_load(path, error);
    const Yaml *steps = file ? yaml_require(file, "steps", error) : NULL;
    if (!steps || !yaml_expect(steps, YAML_LIST, error))
        return FALSE;
    g_autoptr(Arena) arena = arena_new();
    Expectations expect;
    ExpectScope scope = {.stack = subject->stack, .cluster = subject->config};
    if (!expect_read(yaml_get(file, "expect"), &scope, &expect, arena, error))
        return FALSE;
    g_autoptr(json_t) schedule = yaml_to_json(steps);
    g_autoptr(json_t) episodes = schedule_split(schedule);
    int accepted = 0;
    for (InvariantId id = 0; json_array_size(episodes) && id < INVARIANT_COUNT; id++) {
        if (expect.invariants[id] != EXPECT_HOLDS) {
            search_accept(search, id, schedule);
            accepted++;
        }
    }
    ARRAY_EACH(const FigureBounds, bounds, json_array_size(episodes) ? expect.figures : NULL) {
        int symptom = g_str_has_prefix(bounds->path, FINDINGS_FIGURE) && bounds->at_least >= 0
                          ? fields_choice(symptom_names(), bounds->path + strlen(FINDINGS_FIGURE))
                          : -1;
        if (symptom >= 0) {
            search_accept(search, symptom, schedule);
            accepted++;
        }
    }
    return accepted || yaml_error(file, error,
                                  "to be accepted, a scenario needs a fault, and a violation under "
                                  "'expect'");
}

static gboolean accept_all(Search *search, char **names, const CellName *subject, GError **error) {
    g_autoptr(json_t) always = json_array();
    for (char **name = names; name && *name; name++) {
        gboolean is_file = strpbrk(*name, "/.") != NULL;
        if (is_file ? !accept_file(search, *name, subject, error) : !check_symptom(*name, error))
            return error_context(error, "--accept");
        if (!is_file)
            search_accept(search, fields_choice(symptom_names(), *name), always);
    }
    return TRUE;
}

static void print_record(const ExploreRecord *record, gboolean as_json) {
    g_autoptr(json_t) document = as_json ? explore_to_json(record) : NULL;
    g_autofree char *text = as_json ? json_pretty(document) : explore_text(record);
    printf(as_json ? "%s\n" : "\n%s", text);
}

static gboolean read_against(const Arguments *given, const RunSpec *spec, ExploreRecord *record,
                             RunSpec *other, GError **error) {
    if (!given->against)
        return TRUE;
    int key = (int)strcspn(given->against, "=");
    record->against = text_is_secret(given->against)
                          ? arena_printf(record->arena, "%.*s=***", key, given->against)
                          : given->against;
    return subject_against(spec, &record->subject, given->against, other, error) ||
           error_context(error, "--against");
}

static const char *default_corpus(const Arguments *given, const CellName *subject, Arena *arena) {
    return arena_printf(arena, "%s/corpus-%s-%s.json", given->results ?: "results", subject->stack,
                        subject->config);
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_auto(Arguments) given = {
        .seed = g_random_int_range(1, 1000000), .repeat = 4, .limits = pool_limits_default()};
    g_autoptr(Arena) arena = arena_new();
    RunSpec spec = {.arena = arena};
    if (!parse(self, &given, &spec, argc, argv, error) || !cell_examine(&spec, error))
        return STATUS_BAD_INPUT;
    cell_prefer_skipping(&spec);
    ExploreRecord record = {.arena = arena,
                            .seed = given.seed,
                            .time = run_spec_skips(&spec) ? LAB_TIME_SKIP : LAB_TIME_REAL,
                            .budget_s = IN_SECONDS(given.budget_length),
                            .runs = arena_array(arena, sizeof(ExploreRun)),
                            .findings = arena_array(arena, sizeof(FindingSummary)),
                            .unconfirmed = arena_array(arena, sizeof(FindingSummary)),
                            .shared = arena_array(arena, sizeof(FindingSummary)),
                            .not_shrunk = arena_array(arena, sizeof(FindingSummary))};
    g_autoptr(Vocabulary) vocabulary =
        subject_vocabulary(&spec, given.faults, &record.subject, arena, error);
    RunSpec other;
    if (!vocabulary || !read_against(&given, &spec, &record, &other, error))
        return STATUS_BAD_INPUT;
    g_autoptr(SearchCorpus) corpus = search_corpus_new();
    record.corpus = given.corpus ?: default_corpus(&given, &record.subject, arena);
    if (!search_corpus_load(corpus, record.corpus, vocabulary_covers, vocabulary, error))
        return STATUS_BAD_INPUT;
    g_autoptr(Search) search =
        search_new((SearchSpec){vocabulary, corpus, given.seed, given.repeat, record.budget_s,
                                given.against != NULL, given.unguided});
    if (!accept_all(search, given.accept, &record.subject, error))
        return STATUS_BAD_INPUT;
    record.left_out = vocabulary_left_out(vocabulary);
    record.folder =
        arena_take(arena, store_new_folder(given.results ?: "results", "explore", error), g_free);
    if (!record.folder)
        return STATUS_BAD_INPUT;
    progress_say("Exploring %s on %s with seed %d, into %s: %d faults, and %zu that cannot be done "
                 "here.",
                 record.subject.config, record.subject.stack, given.seed, record.folder,
                 vocabulary_size(vocabulary), json_object_size(record.left_out));
    explore_run(&(Exploration){search, &given.limits, &spec, given.against ? &other : NULL, corpus,
                               given.stop_at, &record},
                error);
    /* What was found stands, even if the search was cut short. */
    if (record.findings->len && g_error_matches(*error, PGLAB_ERROR, ERROR_INTERRUPTED))
        g_clear_error(error);
    print_record(&record, given.json);
    return explore_status(&record);
}

const Command command_explore = {
    .name = "explore",
    .arguments = "",
    .summary = "Search random fault schedules for violations and outages, and shrink what fails",
    .details =
        "It skips idle time where the site can, and confirms each finding in real time.\n"
        "Each finding becomes a scenario file for 'pglab run', and a page that tells its story.\n\n"
        "  pglab explore --cluster sync-q-3 --budget 1h\n"
        "  pglab explore --cluster patroni.yml --accept durability\n"
        "  pglab explore --cluster patroni.yml --patroni 4.1.6 --against 4.0.7\n\n"
        "Exit status: 0 nothing found, 1 a finding, 2 bad input, "
        "3 inconclusive.",
    .run = run,
};
