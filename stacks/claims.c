#include "common/error.h"
#include "stacks/stack.h"

const Instance *claims_primary(const Claims *claims, GError **error) {
    for (int i = 0; i < claims->count; i++)
        if (claims->instances[i].node == claims->primary && *claims->instances[i].address)
            return &claims->instances[i];
    error_set(error, ERROR_FAILED, "the stack names no primary");
    return NULL;
}
