/* A fuzzer's input, as the readers take it. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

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

static inline char *input_text(const guint8 *data, size_t size) {
    return g_strndup(size ? (const char *)data : "", size);
}
