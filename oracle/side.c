#include "oracle/side.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/server.h"

enum { REASON_BYTES = 180, LAST_WORDS_BYTES = 2000 };

static gboolean introduce(Side *side, GError **error) {
    Micros timeout = side->setup.timeout;
    g_autoptr(Pq) pq = pq_open(target_conninfo(side->home), timeout, error);
    if (!pq)
        return error_context(error, "cannot connect to the %s, %s", side->title,
                             target_label(side->home));
    PGconn *conn = pq_raw(pq);
    side->access = (Access){
        .endpoint = endpoint_like(conn), .timeout = timeout, .time_zone = side->setup.time_zone};
    side->host = g_strdup(PQhost(conn));
    side->usage = usage_new(conn);
    const char *version = PQparameterStatus(conn, "server_version");
    side->version = g_strdup(version ? version : "unknown");
    side->major = PQserverVersion(conn) / 10000;
    side->superuser = g_strcmp0(PQparameterStatus(conn, "is_superuser"), "on") == 0;
    side->is_rupg = PQparameterStatus(conn, "rupg.version") != NULL;
    const PGresult *rows =
        pq_query(pq, "SELECT rolname FROM pg_roles WHERE oid = 10", NULL, timeout, NULL);
    side->first_role =
        g_strdup(PQntuples(rows) && PQnfields(rows) ? PQgetvalue(rows, 0, 0) : "postgres");
    /* A server may well lack that view, but not hang or hang up on it. */
    return pq_idle(pq) ||
           (loop_sleep(0, error) &&
            error_set(error, ERROR_TIMEOUT, "the %s gave no answer to a first query", side->title));
}

Side *side_reach(const char *title, const Target *target, SideSetup setup, GError **error) {
    g_autoptr(Side) side = g_new(Side, 1);
    *side = (Side){.title = title,
                   .setup = setup,
                   .home = target_with(target, "dbname", target_get(target, "dbname"))};
    return introduce(side, error) ? g_steal_pointer(&side) : NULL;
}

/* Owners' names and refusals are part of the answers, so the roles must be the target's. */
static gboolean imitate_roles(const Target *own, const Side *like, GError **error) {
    const char *user = target_get(like->home, "user");
    g_autoptr(Pq) pq = target_open(own, error);
    if (!pq || (!g_str_equal(like->first_role, "postgres") &&
                !server_run(pq,
                            "CREATE ROLE pglab_renamer SUPERUSER;"
                            "SET SESSION AUTHORIZATION pglab_renamer;"
                            "ALTER ROLE postgres RENAME TO %s;"
                            "RESET SESSION AUTHORIZATION; DROP ROLE pglab_renamer",
                            STRV(like->first_role), error)))
        return FALSE;
    g_autofree char *create = g_strdup_printf(
        "CREATE ROLE %%s LOGIN CREATEDB %s PASSWORD '%s'; ALTER DATABASE postgres OWNER TO %%s",
        like->superuser ? "SUPERUSER" : "", target_get(own, "password"));
    return g_str_equal(user, like->first_role) || server_run(pq, create, STRV(user, user), error);
}

Side *side_start(const char *title, const Postgres *postgres, const Side *like, SideSetup setup,
                 GError **error) {
    g_autofree char *zone = g_strconcat("TimeZone=", setup.time_zone, NULL);
    const char *const *icu = STRV("--locale-provider=icu", "--icu-locale", setup.icu_locale);
    g_autoptr(Scratch) scratch =
        scratch_start(&(ScratchSpec){.postgres = postgres,
                                     .settings = STRV(zone, "DateStyle=ISO, MDY", "lc_messages=C"),
                                     .initdb = setup.icu_locale ? icu : NULL,
                                     .tls = TRUE},
                      error);
    if (!scratch || (like && !imitate_roles(scratch_target(scratch), like, error)))
        return NULL;
    g_autoptr(Target) target = target_with(scratch_target(scratch), "user",
                                           like ? target_get(like->home, "user") : "postgres");
    Side *side = side_reach(title, target, setup, error);
    if (!side)
        return NULL;
    side->scratch = g_steal_pointer(&scratch);
    side->disposable = TRUE;
    return side;
}

void side_free(Side *side) {
    if (!side->scratch)
        side_leave(side);
    g_clear_pointer(&side->footprint, footprint_free);
    g_clear_pointer(&side->scratch, scratch_free);
    g_clear_pointer(&side->access.endpoint, endpoint_free);
    g_clear_pointer(&side->usage, usage_free);
    g_free(side->host);
    g_free(side->access.database);
    g_free(side->access.last_sent);
    target_free(side->home);
    g_free(side->version);
    g_free(side->first_role);
    g_free(side);
}

void side_use(Side *side, const char *database) {
    side_leave(side);
    g_free(side->access.database);
    side->access.database = g_strdup(database);
}

static gboolean lend(Side *side, GError **error) {
    if (g_str_equal(side->access.database, target_get(side->home, "dbname"))) {
        if (!inventory_check_fresh(footprint_inventory(side->footprint), side->disposable, error))
            return error_hint(error, "give an empty database, or a role with CREATEDB");
        side->lent = footprint_take_database(side->footprint, error);
        if (!side->lent && error && !loop_interrupted())
            (*error)->code = ERROR_INPUT;
        return side->lent != NULL;
    }
    side->lent = footprint_database(side->footprint, side->access.database);
    return side->lent ||
           (loop_sleep(0, error) &&
            error_set(error, ERROR_FAILED, "the database %s cannot be made and reached",
                      side->access.database));
}

gboolean side_survey(Side *side, GError **error) {
    if (!side->footprint)
        side->access.footprint = side->footprint =
            footprint_new(side->home, side->disposable, error);
    return side->footprint != NULL;
}

gboolean side_enter(Side *side, GError **error) {
    side_leave(side);
    if (side->lost && side->restart.run) {
        if (!restart_if_down(&side->restart, side->home, "its last turn", 0, NULL, error))
            return FALSE;
        side->dirty = TRUE;
        side_leave(side);
    }
    if (side->lost && !target_wait(side->home, 0, error))
        return FALSE;
    if (!side_survey(side, error))
        return FALSE;
    footprint_use_icu(side->footprint, side->setup.icu_locale);
    side->access.silences = 0;
    side->dirty = TRUE;
    return lend(side, error);
}

gboolean side_recover(Side *side, const Answers *answers, GError **error) {
    const Answer *last = answers->list->len ? answers->list->pdata[answers->list->len - 1] : NULL;
    if (!last || !last->broken || !side->restart.run)
        return TRUE;
    gboolean restarted = FALSE;
    side->access.silences = 0;
    return restart_if_down(&side->restart, side->home, last->name, 0, &restarted, error) &&
           (!restarted || side_enter(side, error));
}

void side_leave(Side *side) {
    g_autoptr(GError) error = NULL;
    if (!side->dirty || loop_interrupted())
        return;
    side->lent = NULL;
    side->lost = !footprint_clean(side->footprint, &error);
    side->dirty = loop_interrupted();
    if (error && !side->dirty)
        progress_say("The %s could not be cleaned of %s: %s", side->title, side->access.database,
                     error->message);
}

/* The last lines of `text` that fit in so many bytes, or the end of its last line. */
static const char *tail_of(const char *text, size_t bytes) {
    const char *tail = text + strlen(text) - MIN(strlen(text), bytes);
    return tail > text && strchr(tail, '\n') ? strchr(tail, '\n') + 1 : tail;
}

/* An uncaught exception stands amid its stack trace. */
static char *last_exception(const char *said) {
    g_autoptr(GRegex) line =
        g_regex_new("[\\w.]*(?:Error|Exception|errors\\.\\w+): .+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *found = NULL;
    for (g_regex_match(line, tail_of(said, LAST_WORDS_BYTES), 0, &match);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_free(found);
        found = g_match_info_fetch(match, 0);
    }
    return found;
}

static Answer *failure_of(const char *path, ProcessResult *result, const GError *late) {
    g_autofree char *program = g_path_get_basename(path);
    const char *said = g_strchomp(*result->err ? result->err : result->out);
    g_autofree char *exception = last_exception(said);
    g_autofree char *why =
        late ? g_strdup(late->message)
             : g_strdup_printf("%s exited with status %d: %s", program, result->status,
                               exception ?: tail_of(said, REASON_BYTES));
    Answer *answer = answer_broken(why);
    g_autofree char *ending = answer->text;
    answer->text = g_strconcat(tail_of(said, LAST_WORDS_BYTES), "\n", ending, NULL);
    return answer;
}

/* Other drivers have other default hosts than libpq, and may read no password file. */
static char **client_env(const Side *side) {
    g_autoptr(Target) placed =
        target_with(side->lent, "host", target_get(side->lent, "host") ?: side->host);
    g_autoptr(Target) whole =
        target_with(placed, "password", endpoint_password(side->access.endpoint));
    return target_env(whole);
}

Answer *side_run(const Side *side, const ProcessSpec *spec, Micros timeout, GError **error) {
    g_auto(GStrv) libpq = client_env(side);
    g_autofree char *zone = g_strconcat("PGTZ=", side->setup.time_zone, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)libpq);
    g_strv_builder_add_many(builder, zone, "PGDATESTYLE=ISO, MDY", "PGCLIENTENCODING=UTF8",
                            "LC_ALL=C.UTF-8", "LANGUAGE", "TZ=UTC", NULL);
    if (spec->env)
        g_strv_builder_addv(builder, (const char **)spec->env);
    g_auto(GStrv) env = g_strv_builder_end(builder);
    ProcessSpec full = *spec;
    full.env = (const char *const *)env;
    g_auto(ProcessResult) result = {0};
    g_autoptr(GError) cause = NULL;
    Micros start = clock_now();
    if (!process_run(&full, timeout, &result, &cause) && !result.timed_out) {
        error_set(error, ERROR_FAILED, "%s", cause->message);
        return NULL;
    }
    Answer *answer = result.status == 0 ? answer_new(g_steal_pointer(&result.out))
                                        : failure_of(spec->argv[0], &result, cause);
    answer->status = result.status;
    answer->took = clock_now() - start;
    return answer;
}
