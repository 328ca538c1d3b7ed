#include "lab/matrix/load.h"

#include <math.h>

#include "common/procfs.h"

enum { LAB_BYTES = 512 << 20 };

void load_sample(Load *load) {
    double others = MAX(procfs_number("/proc/stat", "procs_running") - 1, 0);
    Micros now = clock_now();
    double kept = exp(-IN_SECONDS(now - load->sampled));
    load->runnable = load->runnable * kept + others * (1 - kept);
    load->sampled = now;
}

gboolean load_memory_suffices(int labs) {
    double available = procfs_number("/proc/meminfo", "MemAvailable:") * 1024;
    double limit = procfs_number("/sys/fs/cgroup/memory.max", "");
    if (limit > 0) {
        /* The rest of a container's use is page cache, which gives way. */
        double held = procfs_number("/sys/fs/cgroup/memory.stat", "anon ") +
                      procfs_number("/sys/fs/cgroup/memory.stat", "\nshmem ");
        available = MIN(available, limit - held);
    }
    return available >= (double)labs * LAB_BYTES;
}
