#include "site/user.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "common/error.h"
#include "common/postgres.h"

static gboolean put(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    gboolean ok = fd >= 0 && write(fd, text, strlen(text)) > 0;
    close(fd);
    return ok;
}

/* Safe between fork and exec. */
static gboolean enter_user_namespace(const char *uid_map, const char *gid_map) {
    return unshare(CLONE_NEWUSER) == 0 && put("/proc/self/setgroups", "deny") &&
           put("/proc/self/uid_map", uid_map) && put("/proc/self/gid_map", gid_map);
}

gboolean user_become_root(GError **error) {
    g_autofree char *uid_map = g_strdup_printf("0 %u 1", geteuid());
    g_autofree char *gid_map = g_strdup_printf("0 %u 1", getegid());
    return enter_user_namespace(uid_map, gid_map) ||
           error_from_errno(error, "cannot make a user namespace");
}

gboolean user_is_alone(void) {
    g_autofree char *map = NULL;
    return g_file_get_contents("/proc/self/uid_map", &map, NULL, NULL) &&
           g_regex_match_simple("\\A\\s*0\\s+\\d+\\s+1\\s*\\z", map, 0, 0);
}

/* With no second user to become, a nested namespace shows the same one under another number. */
void user_drop(gpointer alone) {
    G_STATIC_ASSERT(POSTGRES_UID == 65534 && POSTGRES_GID == 65534);
    if (!alone)
        postgres_drop_root(NULL);
    else if (!enter_user_namespace("65534 0 1", "65534 0 1"))
        _exit(126);
}

void user_own(const char *path) {
    if (!user_is_alone() && lchown(path, POSTGRES_UID, POSTGRES_GID) != 0)
        perror(path);
}
