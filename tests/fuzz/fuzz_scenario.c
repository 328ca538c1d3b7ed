/* Any bytes as a scenario and as a Patroni cluster file, through everything that checks them. */
#include <sys/mman.h>
#include <unistd.h>

#include "lab/run/plan.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    int fd = memfd_create("input", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    if (write(fd, data, size) == (ssize_t)size) {
        G_GNUC_UNUSED g_autoptr(Plan) as_scenario =
            plan_create(&(RunSpec){.scenario = path, .cluster = "sync-q-3"}, NULL);
        G_GNUC_UNUSED g_autoptr(Plan) as_cluster = plan_create(&(RunSpec){.cluster = path}, NULL);
    }
    close(fd);
    return 0;
}
