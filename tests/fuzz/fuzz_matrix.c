/* An earlier matrix.json, on its way through the tally, the baseline and every report. */
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"
#include "report/matrix.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("matrix.json", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Matrix) matrix =
        write(fd, data, size) == (ssize_t)size ? store_read(path, NULL) : NULL;
    close(fd);
    if (!matrix)
        return 0;
    tally_update(matrix, matrix);
    g_free(matrix_json(matrix));
    g_free(matrix_text(matrix));
    g_free(matrix_markdown(matrix));
    g_free(matrix_junit(matrix));
    g_free(matrix_html(matrix));
    return 0;
}
