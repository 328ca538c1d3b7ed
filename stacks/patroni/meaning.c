#include "stacks/patroni/meaning.h"

#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/files.h"

#define SCRIPT "stacks/patroni/data/meaning.py"

/* What to make of each kind of note. {yours} and {text} are the note's. A note with a `refusal` is
 * refused in a --set, and also in a file if there is no `lab`. */
static const struct {
    const char *kind, *yours, *lab;
    gboolean may_change_verdict;
    const char *refusal;
} kinds[] = {
    {"ignored", "is ignored by Patroni{: text}", "is left out", FALSE,
     "Patroni {release} would ignore this{hint: text}"},
    {"unreadable", "is '{yours}', which Patroni does not take", "is {text}, as in Patroni", FALSE,
     "Patroni {release} does not take '{yours}' here"},
    {"adjusted", "is {yours}", "is {text}, as Patroni makes it", FALSE, NULL},
    {"replaced", "is set", "{text}", FALSE, NULL},
    {"no_parameter", "is set", "is left out: PostgreSQL {major} has no such parameter", FALSE,
     "PostgreSQL {major} has no such parameter"},
    {"no_choice", "is {yours}", "is the default: this build of PostgreSQL lacks that", FALSE,
     "the lab's PostgreSQL does not take '{yours}' here"},
    {"no_library", "loads {text}", "does not: it is not installed", TRUE,
     "the lab's PostgreSQL has no library {text}"},
    {"no_plugin", "is not installed here", "is {text}", FALSE, "that plugin is not installed"},
    {"no_stream", "replays from the archive alone", "streams, and has nosync", TRUE,
     "every standby of a lab streams"},
    {"left_out", "", "", FALSE,
     "this cannot be set: the lab chooses commands, files, addresses and memory itself"},
    {"standby_cluster", NULL, NULL, FALSE,
     "a standby cluster takes no writes\nhint: give the files of the cluster that it follows, or "
     "try it as promoted with --set standby_cluster=null"},
    {"refused", NULL, NULL, FALSE, "{key}: {text}"},
};

typedef struct {
    Deployment *deployment;
    const char *release;
    int major;
    GString *ignored, *left_out;
    GError *problems;
} Notes;

static const char *fill_in(const Notes *notes, const char *form, const json_t *note) {
    Arena *arena = deployment_arena(notes->deployment);
    const char *text = json_text_at(note, "text");
    const char *const words[][2] = {
        {"{release}", notes->release},
        {"{major}", arena_printf(arena, "%d", notes->major)},
        {"{: text}", *text ? arena_printf(arena, ": %s", text) : ""},
        {"{hint: text}", *text ? arena_printf(arena, "\nhint: %s", text) : ""},
        {"{text}", *text ? text : "the default"},
        {"{key}", json_text_at(note, "key")},
        {"{yours}", json_text_at(note, "yours")},
    };
    g_autoptr(GString) filled = g_string_new(form);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_string_replace(filled, words[i][0], words[i][1], 0);
    return arena_text(arena, filled->str);
}

static void list(GString *names, const char *key, const char *hint) {
    const char *name = g_str_has_prefix(key, "postgresql.parameters.")
                           ? key + strlen("postgresql.parameters.")
                           : key;
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    if (*hint)
        g_string_append_printf(names, " (%s)", hint);
}

static void take_note(Notes *notes, const json_t *note) {
    Deployment *deployment = notes->deployment;
    const char *kind = json_text_at(note, "kind"), *key = json_text_at(note, "key");
    size_t row = 0;
    while (!g_str_equal(kinds[row].kind, kind))
        row++;
    const Yaml *place =
        patroni_place_of(deployment, (int)json_integer_value(json_at(note, "member")), key);
    if (kinds[row].refusal && (!kinds[row].lab || patroni_is_by_hand(place))) {
        GError *problem = NULL;
        yaml_error(place, &problem, "%s", fill_in(notes, kinds[row].refusal, note));
        error_collect(&notes->problems, &problem);
    } else if (g_str_equal(kind, "left_out")) {
        if (patroni_note_left_out(deployment, key))
            list(notes->left_out, key, "");
    } else {
        /* The user's own major may well have the parameter. */
        gboolean other_major = g_str_equal(kind, "no_parameter") &&
                               notes->major != patroni_config_of(deployment)->postgres_major;
        Difference difference = {key, fill_in(notes, kinds[row].yours, note),
                                 fill_in(notes, kinds[row].lab, note),
                                 kinds[row].may_change_verdict || other_major};
        if (patroni_note_once(deployment, difference) && g_str_equal(kind, "ignored"))
            list(notes->ignored, key, json_text_at(note, "text"));
    }
}

static void say(const char *lead, const GString *names) {
    g_autofree char *printable = text_printable(names->str);
    if (names->len)
        progress_say("%s: %s", lead, printable);
}

/* A release from PyPI always gives the same answer. NULL for another, or if there is no cache. */
static char *cache_path(const PatroniProgram *program, const char *script, const char *question) {
    g_autofree char *folder = program->is_release ? file_cache_path("patroni-answers", NULL) : NULL;
    if (!folder || !file_make_dir(folder, NULL))
        return NULL;
    g_autofree char *all = g_strjoin("\n", program->version, script, question, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    return g_build_filename(folder, digest, NULL);
}

static json_t *ask(const PatroniProgram *program, const json_t *asked, GError **error) {
    g_autoptr(GBytes) shipped = shipped_read(SCRIPT);
    const char *script = g_bytes_get_data(shipped, NULL);
    g_autofree char *question = json_line(asked);
    g_autofree char *path = cache_path(program, script, question);
    json_t *answer = path ? json_read_file(path, NULL) : NULL;
    if (answer)
        return answer;
    /* Python would import from the folder that it runs in. */
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(program->python, "-c", script),
                                      .env = (const char *const *)program->env,
                                      .directory = "/",
                                      .input = question},
                       SECONDS(120), error);
    answer = said ? json_loads(said, 0, NULL) : NULL;
    if (said && !answer)
        error_set(error, ERROR_FAILED, "its answer is not JSON");
    if (!answer)
        error_context(error, "cannot ask Patroni %s what the configuration means",
                      program->version);
    /* What is missing may be installed by the next run. */
    else if (path && !g_regex_match_simple("\"no_(library|plugin)\"", said, 0, 0))
        file_write(path, said, -1, NULL);
    return answer;
}

static void replace(json_t **old, json_t *with) {
    json_decref(*old);
    *old = json_incref(with);
}

gboolean patroni_ask_meaning(Deployment *deployment, const PatroniProgram *program,
                             const Postgres *postgres, const char *database, GError **error) {
    PatroniConfig *config = patroni_config_of(deployment);
    g_autoptr(json_t) question = json_pack("{sO sO ss}", "dynamic", config->dynamic, "members",
                                           config->members, "database", database);
    if (postgres) {
        json_put(question, "bindir", json_text(postgres->bindir));
        json_put(question, "postgres", json_text(postgres->version));
    }
    g_autoptr(json_t) answer = ask(program, question, error);
    if (!answer)
        return FALSE;
    g_autoptr(GString) ignored = g_string_new(NULL);
    g_autoptr(GString) left_out = g_string_new(NULL);
    Notes notes = {deployment, program->version, postgres ? postgres->major : 0,
                   ignored,    left_out,         NULL};
    for (size_t i = 0; i < json_array_size(json_at(answer, "notes")); i++)
        take_note(&notes, json_array_get(json_at(answer, "notes"), i));
    replace(&config->dynamic, json_at(answer, "dynamic"));
    replace(&config->members, json_at(answer, "members"));
    replace(&config->parameters, json_at(answer, "parameters"));
    say("Patroni ignores", ignored);
    say("Not carried over from the cluster file", left_out);
    patroni_config_check(deployment, &notes.problems);
    return error_collect(error, &notes.problems);
}
