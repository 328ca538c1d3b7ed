/* reference: the oracle against a second one like it, and its answers against those of an earlier
 * day. */
#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"
#include "oracle/judge.h"
#include "oracle/verbs/verbs.h"

static const Suite checking = {.level = "oracle", .name = "reference"};

static void check_item(Oracle *oracle, const char *name, const char *kept, const char *now) {
    if (!kept || !now) {
        judge_not_scored(oracle, &checking, name,
                         kept ? "only the reference has it" : "the reference lacks it");
        return;
    }
    gboolean same = g_str_equal(kept, now);
    results_add(
        oracle->results,
        &(TestResult){checking.level, checking.name, name, same ? TEST_PASSED : TEST_FAILED,
                      .reason = same ? NULL : "the oracle's answer is not the reference's"});
}

static gboolean check(Oracle *oracle, json_t *kept, const char *path, GError **error) {
    const char *name = NULL;
    json_t *digest = NULL;
    size_t shared = 0;
    json_object_foreach (oracle->digests, name, digest) {
        const char *before = json_string_value(json_object_get(kept, name));
        shared += before != NULL;
        check_item(oracle, name, before, json_string_value(digest));
    }
    json_object_foreach (kept, name, digest)
        if (!json_object_get(oracle->digests, name))
            check_item(oracle, name, "", NULL);
    return shared || error_set(error, ERROR_FAILED, "%s has none of these items", path);
}

gboolean verb_reference(Oracle *oracle, const char *const *arguments, GError **error) {
    const OracleOptions *options = oracle->options;
    if (options->url || options->target_bindir || options->oracle_url)
        return error_set(
            error, ERROR_INPUT,
            "reference starts both servers: choose them with --compat-version or --pg-bindir");
    if (!oracle_open(oracle, error))
        return FALSE;
    g_autofree char *folder = g_strdup_printf("%s/%d", options->out ?: "shim", oracle->real->major);
    g_autofree char *path = g_build_filename(folder, "reference.json", NULL);
    g_autoptr(json_t) kept = options->check ? json_read_file(path, error) : NULL;
    if (options->check && !kept)
        return error_hint(error, "make it with the same command, without --check");
    oracle->digests = json_object();
    if (!verb_report(oracle,
                     *arguments ? arguments : STRV("replay", "catalog", "diff", "hermitage"),
                     error) ||
        !loop_sleep(0, error))
        return FALSE;
    if (kept)
        return check(oracle, json_at(kept, "sha256"), path, error);
    if (results_status(oracle->results) != STATUS_OK) {
        results_note(oracle->results, "No reference is written, since the oracle does not pass.");
        return TRUE;
    }
    g_autoptr(json_t) file = json_pack("{so sO}", "version", json_text(oracle->real->version),
                                       "sha256", oracle->digests);
    if (!file_make_dir(folder, error) || !json_write_file(path, file, error))
        return FALSE;
    results_note(oracle->results, "Wrote %s.", path);
    return TRUE;
}
