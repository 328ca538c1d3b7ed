#include "lab/matrix/load.h"

#include <math.h>
#include <string.h>

enum { LAB_BYTES = 512 << 20 };

/* The number that follows `label` in a kernel file, or -1. */
static double read_number(const char *path, const char *label) {
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!at)
        return -1;
    at += strlen(label);
    char *end = NULL;
    double number = g_ascii_strtod(at, &end);
    return end == at ? -1 : number;
}

void load_sample(Load *load) {
    double others = MAX(read_number("/proc/stat", "procs_running") - 1, 0);
    Micros now = clock_now();
    double kept = exp(-IN_SECONDS(now - load->sampled));
    load->runnable = load->runnable * kept + others * (1 - kept);
    load->sampled = now;
}

gboolean load_memory_suffices(int labs) {
    double available = read_number("/proc/meminfo", "MemAvailable:") * 1024;
    double limit = read_number("/sys/fs/cgroup/memory.max", "");
    if (limit > 0) {
        /* The rest of a container's use is page cache, which gives way. */
        double held = read_number("/sys/fs/cgroup/memory.stat", "anon ") +
                      read_number("/sys/fs/cgroup/memory.stat", "\nshmem ");
        available = MIN(available, limit - held);
    }
    return available >= (double)labs * LAB_BYTES;
}
