#include "history/rundir.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/file.h"
#include "common/text.h"

enum { MOST_RUNS_A_SECOND = 1000 };

struct RunDir {
    char *path;
    GHashTable *files;
    GError *failure;
};

static char *make_unique(const char *results, const char *name, GError **error) {
    g_autoptr(GDateTime) now = clock_date();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *safe =
        g_strcanon(g_strndup(name, 120), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", '-');
    for (int i = 1; i <= MOST_RUNS_A_SECOND; i++) {
        g_autofree char *id = i == 1 ? g_strdup_printf("%s-%s", safe, stamp)
                                     : g_strdup_printf("%s-%s-%d", safe, stamp, i);
        g_autofree char *path = g_build_filename(results, id, NULL);
        if (mkdir(path, 0755) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST)
            break;
    }
    error_set(error, ERROR_INPUT, "cannot make a run directory in %s: %s", results,
              g_strerror(errno));
    return NULL;
}

static void close_file(gpointer file) {
    fclose(file);
}

RunDir *rundir_create(const char *results, const char *name, GError **error) {
    g_autofree char *trusted = file_make_trusted_dir(results, TRUE, error);
    char *path = trusted ? make_unique(results, name, error) : NULL;
    if (!path) {
        error_hint(error, "choose another folder with --results");
        return NULL;
    }
    for (const char *const *folder = STRV("history", "final", "stack"); *folder; folder++) {
        g_autofree char *inner = g_build_filename(path, *folder, NULL);
        mkdir(inner, 0755);
    }
    RunDir dir = {path, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_file), NULL};
    return g_memdup2(&dir, sizeof dir);
}

void rundir_point_latest(const RunDir *dir) {
    g_autofree char *results = g_path_get_dirname(dir->path);
    g_autofree char *id = g_path_get_basename(dir->path);
    g_autofree char *latest = g_build_filename(results, "latest", NULL);
    g_autofree char *next = g_build_filename(dir->path, "latest", NULL);
    if (symlink(id, next) == 0 && rename(next, latest) != 0)
        unlink(next);
}

void rundir_free(RunDir *dir) {
    g_hash_table_unref(dir->files);
    g_clear_error(&dir->failure);
    g_free(dir->path);
    g_free(dir);
}

const char *rundir_path(const RunDir *dir) {
    return dir->path;
}

static void fail(RunDir *dir, const char *file) {
    if (!dir->failure)
        error_from_errno(&dir->failure, "cannot write %s/%.80s", dir->path, file);
}

static FILE *open_file(RunDir *dir, const char *file, const char *mode) {
    g_autofree char *path = g_build_filename(dir->path, file, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    FILE *stream = NULL;
    errno = EINVAL;
    if (g_regex_match_simple("\\A(events\\.jsonl|[a-z][a-z_]*/\\w[\\w.-]*)\\z", file, G_REGEX_RAW,
                             0) &&
        file_make_dir(folder, NULL))
        stream = fopen(path, mode);
    if (stream)
        g_hash_table_insert(dir->files, g_strdup(file), stream);
    else
        fail(dir, file);
    return stream;
}

void rundir_append(RunDir *dir, const char *file, const char *line, size_t length) {
    FILE *stream = g_hash_table_lookup(dir->files, file);
    if ((stream || (stream = open_file(dir, file, "ae"))) &&
        (fwrite_unlocked(line, 1, length, stream) != length || putc_unlocked('\n', stream) == EOF))
        fail(dir, file);
}

void rundir_record(RunDir *dir, const Event *event) {
    g_autofree char *line = event_line(event);
    rundir_append(dir, "events.jsonl", line, strlen(line));
    rundir_flush(dir, NULL);
}

void rundir_restart(RunDir *dir, const char *file) {
    g_hash_table_remove(dir->files, file);
    open_file(dir, file, "we");
}

static void flush_file(gpointer file, gpointer stream, gpointer dir) {
    if (fflush(stream) != 0)
        fail(dir, file);
}

gboolean rundir_flush(RunDir *dir, GError **error) {
    g_hash_table_foreach(dir->files, flush_file, dir);
    if (dir->failure)
        g_propagate_error(error, g_error_copy(dir->failure));
    return !dir->failure;
}

gboolean rundir_describe(RunDir *dir, const RunInfo *info, GError **error) {
    g_autoptr(json_t) description = run_info_to_json(info);
    g_autofree char *path = g_build_filename(dir->path, "run.json", NULL);
    return json_write_file(path, description, error);
}

gboolean rundir_choose_final(RunDir *dir, const char *file, GError **error) {
    g_autoptr(GFile) from = g_file_new_build_filename(dir->path, file, NULL);
    g_autoptr(GFile) partial = g_file_new_build_filename(dir->path, "final_ids.partial", NULL);
    g_autoptr(GFile) to = g_file_new_build_filename(dir->path, "final_ids.txt", NULL);
    /* Half a final state would look like lost writes. */
    return rundir_flush(dir, error) &&
           g_file_copy(from, partial, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, error) &&
           g_file_move(partial, to, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, error);
}
