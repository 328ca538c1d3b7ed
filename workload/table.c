#include "common/error.h"
#include "workload/txn/txn.h"

const Workload *const workload_table[] = {&workload_ledger, &workload_list_append,
                                          &workload_rw_register, &workload_bank, NULL};

const Workload *workload_find(const char *name, GError **error) {
    const char *names[G_N_ELEMENTS(workload_table)] = {NULL};
    for (int i = 0; workload_table[i]; i++) {
        names[i] = workload_table[i]->name;
        if (g_str_equal(names[i], name))
            return workload_table[i];
    }
    error_unknown(error, "workload", name, names);
    return NULL;
}

const Workload *workload_of(const json_t *options) {
    const Workload *workload = workload_find(json_text_at(options, "name"), NULL);
    g_assert(workload);
    return workload;
}
