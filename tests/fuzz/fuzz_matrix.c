/* An earlier matrix.json, on its way through the tally, the baseline and every report. */
#include <stdint.h>

#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"
#include "report/matrix.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Matrix) matrix = store_read(input_file(data, size), NULL);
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
