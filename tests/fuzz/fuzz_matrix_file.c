/* A matrix file, multiplied out into cells. */
#include "lab/matrix/expand.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Matrix) matrix =
        matrix_expand(&(MatrixRequest){.file = input_file(data, size)}, &error);
    g_assert_true(!matrix != !error);
    return 0;
}
