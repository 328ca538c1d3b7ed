/* A fuzzer's input, as the readers take it. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"

/* The path of a file with these bytes. It lasts until the next call. */
static inline const char *input_file(const guint8 *data, size_t size) {
    static int fd = -1;
    static char path[32];
    close(fd);
    fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static char *input_folder_path;

static inline void input_folder_remove(void) {
    file_remove_tree(input_folder_path);
}

/* A folder with a file of each name, unless its part is empty. Form feeds part the bytes. */
static inline const char *input_folder(const guint8 *data, size_t size, const char *const *names) {
    if (!input_folder_path) {
        input_folder_path = g_dir_make_tmp("pglab-fuzz-XXXXXX", NULL);
        atexit(input_folder_remove);
    }
    for (size_t at = 0; *names; names++) {
        const guint8 *end = at < size ? memchr(data + at, '\f', size - at) : NULL;
        size_t length = end ? (size_t)(end - data) - at : size - at;
        g_autofree char *path = g_build_filename(input_folder_path, *names, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        unlink(path);
        if (length)
            g_assert_true(file_make_dir(folder, NULL) &&
                          g_file_set_contents_full(path, (const char *)data + at, (gssize)length,
                                                   G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        at = MIN(at + length + 1, size);
    }
    return input_folder_path;
}

static inline char *input_text(const guint8 *data, size_t size) {
    return g_strndup(size ? (const char *)data : "", size);
}
