#include "lab/matrix/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "lab/matrix/baseline.h"
#include "lab/matrix/tally.h"
#include "report/matrix.h"

char *store_new_folder(const char *parent, const char *kind, GError **error) {
    if (!file_make_dir(parent, error))
        return NULL;
    g_autoptr(GDateTime) now = clock_date();
    for (int later = 0;; later++) {
        g_autoptr(GDateTime) time = g_date_time_add_seconds(now, later);
        g_autofree char *stamp = g_date_time_format(time, "%Y%m%d-%H%M%S");
        g_autofree char *name = g_strdup_printf("%s-%s", kind, stamp);
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        if (mkdir(folder, 0755) == 0)
            return g_steal_pointer(&folder);
        if (errno != EEXIST) {
            error_set(error, ERROR_INPUT, "cannot make %s: %s", folder, g_strerror(errno));
            return NULL;
        }
    }
}

int store_lock(const char *folder, GError **error) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        error_from_errno(error, "cannot open %s", folder);
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_set(error, ERROR_INPUT, "another pglab is writing %s", folder);
        close(fd);
        return -1;
    }
    return fd;
}

static gboolean all_objects(const json_t *array) {
    gboolean all = json_is_array(array);
    for (size_t i = 0; all && i < json_array_size(array); i++)
        all = json_is_object(json_array_get(array, i));
    return all;
}

static gboolean check_shape(const char *path, const json_t *matrix, GError **error) {
    if (!json_text_at(matrix, "title") || !all_objects(json_at(matrix, "cells")) ||
        !all_objects(json_at(matrix, "runs")))
        return error_set(error, ERROR_INPUT, "%s is not the matrix.json of a pglab matrix", path);
    if (json_integer_value(json_at(matrix, "format")) != 1)
        return error_set(error, ERROR_INPUT, "%s has a format that needs a later pglab", path);
    return TRUE;
}

json_t *store_read(const char *path, GError **error) {
    g_autoptr(json_t) matrix = json_read_file(path, error);
    if (!matrix || !check_shape(path, matrix, error))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, run) {
        if (!json_text_at(run, "page"))
            continue;
        g_autofree char *within = g_path_get_dirname(json_text_at(run, "page"));
        g_autofree char *run_dir = g_build_filename(folder, within, NULL);
        json_object_set_new(run, "run_dir", json_text(run_dir));
    }
    return g_steal_pointer(&matrix);
}

/* The way from a folder to a file; NULL if there is no such file. */
static char *relative_path(const char *folder, const char *file) {
    g_autofree char *from = realpath(folder, NULL);
    g_autofree char *to = realpath(file, NULL);
    if (!from || !to)
        return NULL;
    g_auto(GStrv) up = g_strsplit(from, "/", -1);
    g_auto(GStrv) down = g_strsplit(to, "/", -1);
    size_t shared = 0;
    while (up[shared] && !g_strcmp0(up[shared], down[shared]))
        shared++;
    GString *path = g_string_new(NULL);
    for (size_t i = shared; up[i] && *up[i]; i++)
        g_string_append(path, "../");
    g_autofree char *rest = g_strjoinv("/", down + shared);
    return g_string_free(g_string_append(path, rest), FALSE);
}

static void link_pages(const char *folder, json_t *matrix) {
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, run) {
        const char *run_dir = json_text_at(run, "run_dir");
        g_autofree char *page = run_dir ? g_build_filename(run_dir, "report.html", NULL) : NULL;
        g_autofree char *link = page ? relative_path(folder, page) : NULL;
        json_object_set_new(run, "page", json_text(link));
    }
}

gboolean store_write(const char *folder, json_t *matrix, const json_t *baseline, GError **error) {
    static const struct {
        const char *name;
        char *(*render)(const json_t *matrix);
    } forms[] = {{"matrix.json", json_pretty},
                 {"matrix.md", matrix_markdown},
                 {"matrix.xml", matrix_junit},
                 {"matrix.html", matrix_html}};
    tally_update(matrix);
    if (baseline)
        baseline_compare(matrix, baseline);
    link_pages(folder, matrix);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *path = g_build_filename(folder, forms[i].name, NULL);
        g_autofree char *text = forms[i].render(matrix);
        if (!file_write(path, text, -1, error))
            return FALSE;
    }
    return TRUE;
}

void store_print(const char *folder, const json_t *matrix, gboolean json) {
    g_autofree char *text = json ? json_pretty(matrix) : matrix_text(matrix);
    g_autofree char *shown = text_printable(folder);
    puts(text);
    if (!json)
        printf("%s/matrix.html; also .md, .json and .xml\n", shown);
}
