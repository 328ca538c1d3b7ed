#include "common/procfs.h"

#include <string.h>

char *procfs_read(pid_t pid, const char *name, gsize *length) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

const char *procfs_stat_field(const char *stat, StatField field) {
    /* The program's name comes before them, and may hold anything. */
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (unsigned i = 0; at && i <= field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

double procfs_number(const char *path, const char *label) {
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!at)
        return -1;
    at += strlen(label);
    char *end = NULL;
    double number = g_ascii_strtod(at, &end);
    return end == at ? -1 : number;
}
