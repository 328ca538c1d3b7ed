#include "oracle/oracle.h"

#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "oracle/input.h"
#include "suite/release.h"
#include "suite/server.h"

#define DEFAULT_TIMEOUT SECONDS(30)
enum { FIRST_WITH_ICU_DATABASES = 15 };

static const Suite connecting = {.level = "L1", .name = "connect"};

Oracle *oracle_new(const OracleOptions *options, Results *results) {
    Oracle *oracle = g_new(Oracle, 1);
    *oracle = (Oracle){.options = options,
                       .results = results,
                       .efforts = json_object(),
                       .kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .extras = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return oracle;
}

void oracle_free(Oracle *oracle) {
    g_clear_pointer(&oracle->target, side_free);
    g_clear_pointer(&oracle->real, side_free);
    g_clear_pointer(&oracle->programs, postgres_free);
    g_clear_pointer(&oracle->schema, script_free);
    json_decref(oracle->efforts);
    json_decref(oracle->digests);
    g_hash_table_unref(oracle->kinds);
    g_hash_table_unref(oracle->extras);
    g_free(oracle);
}

Script *oracle_read_schema(const char *name, GError **error) {
    return g_str_equal(name, "gate") ? input_shipped_script("gate.sql") : input_script(name, error);
}

const Postgres *oracle_programs(Oracle *oracle, GError **error) {
    if (!oracle->programs)
        oracle->programs = release_find(oracle->options->bindir, oracle->real->major, TRUE, error);
    return oracle->programs;
}

void oracle_blame(Oracle *oracle, const Suite *suite, const char *item, const GError *fault) {
    if (!loop_interrupted())
        results_add(oracle->results, &(TestResult){.domain = suite->level,
                                                   .topic = suite->name,
                                                   .id = item,
                                                   .status = TEST_FAILED,
                                                   .reason = fault->message});
}

/* As opposed to a refusal, which is the caller's to put right. */
static gboolean is_misbehaviour(const GError *cause) {
    return cause->code == ERROR_TIMEOUT ||
           g_regex_match_simple("timeout|no answer|invalid (response|length|message)|unexpected|"
                                "expected authentication|lost synchronization|does not agree",
                                cause->message, G_REGEX_RAW, 0);
}

static SideSetup setup_of(const OracleOptions *options) {
    return (SideSetup){options->timeout ?: DEFAULT_TIMEOUT, options->time_zone ?: "UTC",
                       options->icu_locale};
}

Side *oracle_reach_target(Oracle *oracle, GError **error) {
    const OracleOptions *options = oracle->options;
    g_autoptr(GError) cause = NULL;
    Side *side = NULL;
    if (!options->url) {
        g_autoptr(Postgres) postgres =
            options->target_bindir ? postgres_find(options->target_bindir, 0, &cause)
                                   : release_find(options->bindir, options->major, TRUE, &cause);
        side = postgres ? side_start("target", postgres, NULL, setup_of(options), &cause) : NULL;
    } else {
        g_autoptr(Target) target = target_parse(options->url, error);
        if (!target)
            return NULL;
        side = side_reach("target", target, setup_of(options), &cause);
    }
    if (side)
        return side;
    if (options->url && is_misbehaviour(cause))
        oracle_blame(oracle, &connecting, "the first connection", cause);
    else if (cause->code != ERROR_INTERRUPTED)
        oracle->unreachable = TRUE;
    error_set(error, oracle->unreachable ? ERROR_INPUT : ERROR_FAILED, "%s", cause->message);
    return NULL;
}

Side *oracle_start_real(Oracle *oracle, const Side *target, GError **error) {
    const OracleOptions *options = oracle->options;
    gboolean chosen = options->major || options->bindir || !target;
    int major = chosen ? options->major : target->major;
    /* Servers that are not PostgreSQL give versions such as 8.2, which nobody is to install. */
    if (!chosen && !release_is_known(major)) {
        g_autoptr(Postgres) same = postgres_find(NULL, major, NULL);
        major = same ? major : 0;
    }
    oracle->programs = release_find(options->bindir, major, TRUE, error);
    if (!oracle->programs && !chosen)
        error_hint(error, "or choose another version with --compat-version, or give --oracle URL");
    if (!oracle->programs)
        return NULL;
    if (!chosen && !major)
        results_note(oracle->results,
                     "The target says that it is version %s, so the oracle is PostgreSQL %d; "
                     "--compat-version chooses another.",
                     target->version, oracle->programs->major);
    progress_live("starting PostgreSQL %s", oracle->programs->version);
    return side_start("oracle", oracle->programs, target, setup_of(options), error);
}

static Side *reach_real(const Oracle *oracle, const Side *target, GError **error) {
    g_autoptr(Target) given = target_parse(oracle->options->oracle_url, error);
    g_autoptr(Side) side = given ? side_reach("oracle", given, target->setup, error) : NULL;
    int major = oracle->options->major;
    if (side && (!major || major == side->major))
        return g_steal_pointer(&side);
    if (side)
        error_set(error, ERROR_INPUT, "the oracle is PostgreSQL %d, not %d", side->major, major);
    if (error && (*error)->code != ERROR_INTERRUPTED)
        (*error)->code = ERROR_INPUT;
    return NULL;
}

/* rupg imitates the major that it is asked to, if its release can. */
static void tell_version(Oracle *oracle, Side **target, int major) {
    if (!(*target)->is_rupg || (*target)->scratch)
        return;
    const char *given = target_get((*target)->home, "options");
    g_autofree char *options =
        g_strdup_printf("%s -c rupg.compat_version=%d", given ? given : "", major);
    g_autoptr(Target) told = target_with((*target)->home, "options", options);
    g_autoptr(GError) refusal = NULL;
    Side *imitating = side_reach((*target)->title, told, (*target)->setup, &refusal);
    if (imitating) {
        side_free(*target);
        *target = imitating;
    } else {
        results_note(oracle->results,
                     "The target does not imitate %d, and is compared as it is: %s", major,
                     refusal->message);
    }
}

/* Both lend a database of one name, so that no answer differs by it. */
static gboolean choose_database(Oracle *oracle, Side *target, Side *real, GError **error) {
    g_autofree char *name = g_strdup_printf("pglab_oracle_%08x", g_random_int());
    side_use(target, name);
    if (!side_enter(target, NULL)) {
        side_use(target, target_get(target->home, "dbname"));
        if (!side_enter(target, error)) {
            if ((*error)->code != ERROR_INPUT)
                oracle_blame(oracle, &connecting, "a fresh database", *error);
            return error_context(error, "the target gives no new database");
        }
        results_note(oracle->results,
                     "The target gives no new database, so %s is used, and "
                     "emptied after each turn.",
                     target->access.database);
    }
    side_leave(target);
    side_use(real, target->access.database);
    return TRUE;
}

/* With a mistyped name both would refuse every session alike. */
static gboolean check_setup(Oracle *oracle, const Side *real, GError **error) {
    const OracleOptions *options = oracle->options;
    if (!options->time_zone && !options->icu_locale)
        return TRUE;
    g_autoptr(Pq) pq = target_open(real->home, error);
    if (!pq)
        return FALSE;
    g_autofree char *zone =
        server_value(pq, "SELECT set_config('TimeZone', $1, true)", STRV(real->setup.time_zone));
    g_autofree char *locale =
        options->icu_locale && real->major >= FIRST_WITH_ICU_DATABASES
            ? server_value(pq, "SELECT 1 FROM pg_collation WHERE collname = $1 || '-x-icu'",
                           STRV(options->icu_locale))
            : NULL;
    if (!zone)
        return error_set(error, ERROR_INPUT,
                         "the oracle has no time zone '%s'; one is Asia/Kathmandu",
                         options->time_zone);
    if (options->icu_locale && !locale)
        return error_set(
            error, ERROR_INPUT,
            "the oracle has no ICU locale '%s' for databases; from %d on, one is en-US",
            options->icu_locale, FIRST_WITH_ICU_DATABASES);
    results_note(oracle->results, "Both servers have the time zone %s and the locale %s.", zone,
                 options->icu_locale ?: "C");
    json_put(oracle->results->facts, "time_zone", json_text(zone));
    json_put(oracle->results->facts, "icu_locale", json_text(options->icu_locale));
    return TRUE;
}

static void describe(Oracle *oracle, const Side *side) {
    const char *label = side->scratch ? "started by pglab" : target_label(side->home);
    if (!json_object_get(oracle->results->tables, "Servers"))
        results_row(oracle->results, "Servers", STRV("", "version", "where"));
    results_row(oracle->results, "Servers", STRV(side->title, side->version, label));
    json_put(oracle->results->facts, side->title,
             json_pack("{sosiso}", "version", json_text(side->version), "major", side->major,
                       "label", json_text(label)));
}

gboolean oracle_connect(Oracle *oracle, GError **error) {
    const OracleOptions *options = oracle->options;
    if (oracle->real)
        return TRUE;
    if (options->schema && !oracle->schema &&
        !(oracle->schema = oracle_read_schema(options->schema, error)))
        return FALSE;
    g_autoptr(Side) target = oracle_reach_target(oracle, error);
    if (!target)
        return FALSE;
    g_autoptr(Side) real = options->oracle_url ? reach_real(oracle, target, error)
                                               : oracle_start_real(oracle, target, error);
    if (!real || !check_setup(oracle, real, error))
        return FALSE;
    tell_version(oracle, &target, real->major);
    target->disposable |= options->disposable;
    real->disposable |= options->disposable;
    target->restart = options->restart;
    if (!g_str_equal(target_get(target->home, "user"), target_get(real->home, "user")) ||
        target->superuser != real->superuser)
        results_note(oracle->results, "The two roles differ in name or in rights: owners and "
                                      "refusals will differ too.");
    describe(oracle, oracle->target = g_steal_pointer(&target));
    describe(oracle, oracle->real = g_steal_pointer(&real));
    return TRUE;
}

gboolean oracle_open(Oracle *oracle, GError **error) {
    oracle->lending =
        oracle->lending || (oracle_connect(oracle, error) &&
                            choose_database(oracle, oracle->target, oracle->real, error));
    return oracle->lending;
}

gboolean oracle_check_disposable(const Oracle *oracle, GError **error) {
    return (oracle->target->disposable && oracle->real->disposable) ||
           error_set(error, ERROR_FAILED,
                     "it makes and drops roles and databases, or ends other sessions, so it needs "
                     "--disposable");
}
