#include "kind/preflight.h"

#include <sys/utsname.h>

#include "common/error.h"
#include "common/procfs.h"
#include "common/text.h"
#include "kind/tools.h"

/* All nodes share root's allowance. kind's users report failures from four workers on with the
 * kernel's 128 instances. */
enum { INSTANCES_A_NODE = 32, WATCHES_A_NODE = 8192 };
enum { CONTROL_PLANE_MIB = 1024, WORKER_MIB = 400 };

/* Earlier releases cannot load images onto nodes with containerd 2. */
#define OLDEST_KIND "v0.27.0"

static gboolean lacks(gint64 has, gint64 needs) {
    return has > 0 && has < needs;
}

static gboolean check_inotify(const KindHost *host, int workers, GError **error) {
    gint64 nodes = workers + 1;
    if (!lacks(host->inotify_instances, nodes * INSTANCES_A_NODE) &&
        !lacks(host->inotify_watches, nodes * WATCHES_A_NODE))
        return TRUE;
    error_set(error, ERROR_INPUT,
              "the kernel allows %d inotify instances and %d watches, too few for %d kind nodes",
              (int)host->inotify_instances, (int)host->inotify_watches, (int)nodes);
    return error_hint(
        error, "sudo sysctl fs.inotify.max_user_instances=%d fs.inotify.max_user_watches=%d",
        (int)MAX(host->inotify_instances, 512), (int)MAX(host->inotify_watches, 524288));
}

static gboolean check_memory(const KindHost *host, int workers, GError **error) {
    int needed = CONTROL_PLANE_MIB + workers * WORKER_MIB;
    return !lacks(host->free_mib, needed) ||
           error_set(error, ERROR_INPUT, "%d workers need %d MiB of memory, and %d are available",
                     workers, needed, (int)host->free_mib) ||
           error_hint(error, "free some, or ask for fewer: --workers N, or PGLAB_WORKERS=N");
}

/* Proofs of overlap need one clock. */
static gboolean check_docker(const KindHost *host, int workers G_GNUC_UNUSED, GError **error) {
    const char *kernel = json_text_at(host->docker, "KernelVersion");
    if (json_at(host->docker, "host.buildahVersion"))
        return error_set(error, ERROR_INPUT,
                         "this docker is Podman, and the kind site needs Docker") ||
               error_hint(error, "install Docker Engine, or run Patroni with --site local");
    if (!kernel || !host->kernel || g_str_equal(kernel, host->kernel))
        return TRUE;
    error_set(error, ERROR_INPUT, "Docker's engine (%s) runs on another kernel than pglab",
              json_text_at(host->docker, "OperatingSystem") ?: kernel);
    return error_hint(error, "use Docker Engine on this machine ('docker context use default'), "
                             "or run pglab where the engine is");
}

static gboolean check_kind(const KindHost *host, int workers G_GNUC_UNUSED, GError **error) {
    g_auto(GStrv) words = g_strsplit(host->kind_version ?: "", " ", 3);
    if (g_strv_length(words) < 2 || *words[1] != 'v' || strverscmp(words[1], OLDEST_KIND) >= 0)
        return TRUE;
    return error_set(error, ERROR_INPUT, "kind %s is too old", words[1]) ||
           error_hint(error, "install " OLDEST_KIND " or later, from https://kind.sigs.k8s.io");
}

gboolean kind_host_suffices(const KindHost *host, int workers, GError **error) {
    static gboolean (*const checks[])(const KindHost *, int, GError **) = {
        check_docker, check_kind, check_inotify, check_memory};
    GError *problems = NULL, *problem = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        checks[i](host, workers, &problem);
        error_collect(&problems, &problem);
    }
    return error_collect(error, &problems);
}

/* 0 if it is unknown. */
static gint64 number_in(const char *path, const char *label) {
    double number = procfs_number(path, label);
    return (gint64)MAX(number, 0);
}

gboolean kind_preflight(int workers, GError **error) {
    g_autofree char *version =
        tool_output(&(ProcessSpec){.argv = STRV("kind", "version")}, SECONDS(30), error);
    ProcessSpec ask = {.argv = STRV("docker", "info", "--format", "{{json .}}")};
    g_autofree char *info = version ? tool_output(&ask, SECONDS(30), error) : NULL;
    if (!info)
        return FALSE;
    g_autoptr(json_t) docker = json_loads(info, 0, NULL);
    struct utsname system;
    KindHost host = {.inotify_instances = number_in("/proc/sys/fs/inotify/max_user_instances", ""),
                     .inotify_watches = number_in("/proc/sys/fs/inotify/max_user_watches", ""),
                     .free_mib = number_in("/proc/meminfo", "MemAvailable:") / 1024,
                     .kernel = uname(&system) == 0 ? system.release : NULL,
                     .docker = docker,
                     .kind_version = version};
    return kind_host_suffices(&host, workers, error);
}
