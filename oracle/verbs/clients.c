/* gate and client: real drivers describe a schema, and run their own tests. */
#include "common/file.h"
#include "common/loop.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "oracle/client_folder.h"
#include "oracle/input.h"
#include "oracle/junit_reader.h"
#include "oracle/verbs/verbs.h"

/* Times the deadline of one answer. */
enum { GATE_PATIENCE = 4, SUITE_PATIENCE = 60 };

#define WHOLE_SUITE "the suite runs to its end"

/* Twice, because a pooler's leftovers trip only the second process. */
static gboolean ask_gate(Turn *turn, gpointer data, GError **error) {
    const ClientFolder *client = data;
    g_autofree char *queries = input_shipped("gate-queries.sql");
    g_autofree char *entry = g_strconcat("PGLAB_GATE_QUERIES=", queries, NULL);
    ProcessSpec spec = {
        .argv = (const char *const *)client->run, .env = STRV(entry), .directory = client->folder};
    for (int run = 1; run <= 2; run++) {
        Answer *answer =
            side_run(turn->side, &spec, GATE_PATIENCE * turn->side->access.timeout, error);
        if (!answer)
            return FALSE;
        if (!*answer->text) {
            answer_free(answer);
            answer = answer_broken("it printed nothing");
        }
        answers_add(turn->answers, answer, NULL, "%s, run %d", client->name, run);
    }
    return TRUE;
}

static gboolean write_wanted(GHashTable *only, const char *path, GError **error) {
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(only, NULL);
    g_autofree char *text = g_strjoinv("\n", names);
    return file_write(path, text, -1, error);
}

static gboolean ask_suite(Turn *turn, gpointer data, GError **error) {
    const ClientFolder *client = data;
    g_autoptr(TempDir) dir = tempdir_new(error);
    if (!dir)
        return FALSE;
    g_autofree char *report = g_strdup_printf("PGLAB_JUNIT=%s/junit.xml", dir->path);
    g_autofree char *wanted = g_strdup_printf("PGLAB_ONLY=%s/only.txt", dir->path);
    gboolean some = turn->only && !g_hash_table_contains(turn->only, WHOLE_SUITE);
    if (some && !write_wanted(turn->only, strchr(wanted, '=') + 1, error))
        return FALSE;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)client->run);
    if (turn->oracle->options->parts)
        g_strv_builder_addv(builder, (const char **)turn->oracle->options->parts);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ProcessSpec spec = {.argv = (const char *const *)argv,
                        .env = STRV(report, some ? wanted : "PGLAB_ONLY"),
                        .directory = client->folder};
    g_autoptr(Answer) run =
        side_run(turn->side, &spec, SUITE_PATIENCE * turn->side->access.timeout, error);
    if (!run)
        return FALSE;
    g_autofree char *xml = file_read_text(strchr(report, '=') + 1, SCRIPT_MAX_BYTES, NULL);
    gboolean read = xml && junit_reader_read(xml, turn->answers, NULL) && turn->answers->list->len;
    gboolean any_failed = FALSE;
    for (guint i = 0; i < turn->answers->list->len; i++)
        any_failed |= strchr("ef", *((Answer *)turn->answers->list->pdata[i])->text) != NULL;
    /* Test runners exit with 1 when tests fail. Tests that a run never reached are in no report. */
    gboolean whole = read && (!run->broken || (run->status == 1 && any_failed));
    answers_add(turn->answers,
                whole         ? answer_new(g_strdup(ANSWER_PASSED))
                : run->broken ? g_steal_pointer(&run)
                              : answer_broken("it left no JUnit report with a test in it"),
                NULL, WHOLE_SUITE);
    return TRUE;
}

typedef gboolean (*ClientRunner)(Oracle *oracle, ClientFolder *client, GError **error);

static gboolean run_gate(Oracle *oracle, ClientFolder *client, GError **error) {
    g_autoptr(Script) gate = oracle_read_schema("gate", error);
    return oracle_compare(oracle,
                          &(Suite){"L2", "gate", ask_gate, client, gate, client->folder,
                                   client->name, client->disposable},
                          error);
}

static gboolean run_suite(Oracle *oracle, ClientFolder *client, GError **error) {
    g_autofree char *path = g_build_filename(client->folder, "setup.sql", NULL);
    gboolean has_setup = g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *text = has_setup ? input_text(path, error) : NULL;
    g_autoptr(Script) setup = text ? script_parse("setup.sql", text, error) : NULL;
    if (has_setup && !setup)
        return FALSE;
    if (oracle->options->parts)
        results_note(oracle->results, "Only a part of the suite of %s was asked for.",
                     client->name);
    return oracle_confirm(oracle,
                          &(Suite){"L5", client->name, ask_suite, client, setup, client->folder,
                                   client->name, client->disposable},
                          error);
}

static gboolean run_each(Oracle *oracle, const char *const *given, const char *part,
                         ClientRunner run, GError **error) {
    g_auto(GStrv) shipped = client_folder_names(part);
    g_autoptr(GPtrArray) clients =
        g_ptr_array_new_with_free_func((GDestroyNotify)client_folder_free);
    g_autoptr(GString) unasked = g_string_new(NULL);
    for (const char *const *name = *given ? given : (const char *const *)shipped; *name; name++) {
        ClientFolder *client = client_folder_load(*name, part, error);
        if (!client)
            return FALSE;
        if (!*given && client->on_request && !oracle->options->all) {
            g_string_append_printf(unasked, "%s%s", unasked->len ? ", " : "", *name);
            client_folder_free(client);
        } else {
            g_ptr_array_add(clients, client);
        }
    }
    if (unasked->len)
        results_note(oracle->results, "The %s of these runs by name, or with --all: %s.", part,
                     unasked->str);
    for (guint i = 0; i < clients->len; i++) {
        ClientFolder *client = clients->pdata[i];
        g_autoptr(GError) lack = NULL;
        g_autofree char *what = g_strdup_printf("the %s of %s", part, client->name);
        if (client->disposable && !oracle_connect(oracle, error))
            return FALSE;
        gboolean ready = (!client->disposable || oracle_check_disposable(oracle, &lack)) &&
                         client_folder_prepare(client, &lack);
        if (!loop_sleep(0, error) || (ready && !run(oracle, client, error)))
            return FALSE;
        if (!ready)
            results_not_run(oracle->results, what, lack->message);
    }
    return TRUE;
}

gboolean verb_gate(Oracle *oracle, const char *const *arguments, GError **error) {
    return run_each(oracle, arguments, "gate", run_gate, error);
}

gboolean verb_client(Oracle *oracle, const char *const *arguments, GError **error) {
    if (oracle->options->parts && g_strv_length((char **)arguments) != 1)
        return error_set(error, ERROR_INPUT, "--part is of one client's suite: name that client");
    return run_each(oracle, arguments, "suite", run_suite, error);
}
