#include "lab/matrix/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "checker/run.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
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

static const char *find_run_dir(const char *folder, const MatrixRun *run, Arena *arena) {
    const char *recorded = run->verdict->run_dir;
    if (run->page) {
        g_autofree char *within = g_path_get_dirname(run->page);
        return arena_take(arena, g_build_filename(folder, within, NULL), g_free);
    }
    if (!recorded)
        return NULL;
    g_autofree char *name = g_path_get_basename(recorded);
    const char *own = arena_take(arena, g_build_filename(folder, "runs", name, NULL), g_free);
    return g_file_test(own, G_FILE_TEST_IS_DIR) ? own : recorded;
}

Matrix *store_read(const char *path, GError **error) {
    g_autoptr(json_t) document = json_read_file(path, error);
    Matrix *matrix = document ? matrix_from_json(document, path, error) : NULL;
    if (!matrix)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    MATRIX_EACH(MatrixRun, run, matrix->runs) {
        run->verdict->run_dir = find_run_dir(folder, run, matrix->arena);
    }
    return matrix;
}

/* A directory that was trimmed must not take a verdict away. Nor may a run pass that failed for
 * what its directory cannot show, such as a full disk. */
static gboolean may_replace(const Verdict *fresh, const Verdict *recorded) {
    gboolean whole = fresh->seed == recorded->seed && fresh->records >= recorded->records &&
                     fresh->final_rows >= recorded->final_rows &&
                     fresh->faults->len >= recorded->faults->len;
    gboolean undecided = recorded->status > STATUS_FAILED && !run_stalled(recorded);
    return whole && (!undecided || fresh->status == STATUS_FAILED);
}

void store_judge_afresh(Matrix *matrix) {
    MATRIX_EACH(MatrixRun, run, matrix->runs) {
        const char *run_dir = run->verdict->run_dir;
        g_autoptr(Verdict) fresh = run_dir ? checker_judge_run(run_dir, NULL) : NULL;
        if (!fresh || !may_replace(fresh, run->verdict))
            continue;
        run->verdict =
            arena_take(matrix->arena, g_steal_pointer(&fresh), (GDestroyNotify)verdict_free);
        run->recorded = NULL;
    }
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

static void link_pages(const char *folder, Matrix *matrix) {
    MATRIX_EACH(MatrixRun, run, matrix->runs) {
        const char *run_dir = run->verdict->run_dir;
        g_autofree char *page = run_dir ? g_build_filename(run_dir, "report.html", NULL) : NULL;
        g_autofree char *link = page ? relative_path(folder, page) : NULL;
        if (g_strcmp0(link, run->page) != 0)
            run->page = arena_text(matrix->arena, link);
    }
}

gboolean store_write(const char *folder, Matrix *matrix, const Matrix *baseline, GError **error) {
    static const struct {
        const char *name;
        char *(*render)(const Matrix *matrix);
    } forms[] = {{"matrix.json", matrix_json},
                 {"matrix.md", matrix_markdown},
                 {"matrix.xml", matrix_junit},
                 {"matrix.html", matrix_html}};
    tally_update(matrix, baseline);
    link_pages(folder, matrix);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *path = g_build_filename(folder, forms[i].name, NULL);
        g_autofree char *text = forms[i].render(matrix);
        if (!file_write(path, text, -1, error))
            return FALSE;
    }
    return TRUE;
}

void store_print(const char *folder, const Matrix *matrix, gboolean json) {
    g_autofree char *text = json ? matrix_json(matrix) : matrix_text(matrix);
    g_autofree char *shown = text_printable(folder);
    puts(text);
    if (!json)
        printf("%s/matrix.html; also .md, .json and .xml\n", shown);
}
