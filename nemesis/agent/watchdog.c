/* A node's watchdog device, as a named pipe. "Ctimeout=SECONDS\n" sets it, 'V' disarms it, and all
 * else feeds it. As on Linux, it stays armed when its feeder dies without a 'V'. */
#include "nemesis/agent/watchdog.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/stat.h>

#include "common/loop.h"
#include "nemesis/agent/ops.h"
#include "site/user.h"

#define SET_TIMEOUT "Ctimeout="

/* From the reset until the node's programs start. */
#define BOOT_TIME SECONDS(30)

static struct {
    Micros timeout;
    guint timer;
    gboolean booting;
} watchdog = {.timeout = SECONDS(60)};

static gboolean boot(gpointer unused G_GNUC_UNUSED) {
    watchdog.booting = FALSE;
    signals_boot_node();
    agent_record(&(Event){.kind = EVENT_NODE_BOOT});
    return G_SOURCE_REMOVE;
}

static gboolean reset(gpointer unused G_GNUC_UNUSED) {
    watchdog.timer = 0;
    watchdog.booting = TRUE;
    signals_halt_node();
    agent_record(&(Event){.kind = EVENT_WATCHDOG_RESET});
    loop_after(BOOT_TIME, boot, NULL);
    return G_SOURCE_REMOVE;
}

void watchdog_disarm(void) {
    loop_cancel(&watchdog.timer);
}

/* Writes to a pipe arrive whole, and the buffer holds all that a pipe does. */
static gboolean on_written(int fd, GIOCondition condition G_GNUC_UNUSED,
                           gpointer unused G_GNUC_UNUSED) {
    static char text[(64 << 10) + 1];
    ssize_t length = read(fd, text, sizeof text - 1);
    if (length <= 0 || watchdog.booting)
        return G_SOURCE_CONTINUE;
    text[length] = '\0';
    const char *setting = g_strrstr(text, SET_TIMEOUT);
    if (setting)
        watchdog.timeout = SECONDS(g_ascii_strtoll(setting + strlen(SET_TIMEOUT), NULL, 10));
    watchdog_disarm();
    if (text[length - 1] != 'V')
        watchdog.timer = loop_after(watchdog.timeout, reset, NULL);
    return G_SOURCE_CONTINUE;
}

static gboolean make_device(const char *path, GError **error) {
    if (!agent_owns_node())
        return error_set(error, ERROR_UNSUPPORTED, "this node is not the lab's to reset");
    /* As a writer too, so that the pipe has no end when its feeder closes it. */
    int fd = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return error_from_errno(error, "cannot make the watchdog %s", path);
    user_own(path);
    g_unix_fd_add(fd, G_IO_IN, on_written, NULL);
    return TRUE;
}

static void op_watchdog(Request *request, json_t *args) {
    GError *error = NULL;
    make_device(json_text_at(args, "path"), &error);
    agent_finish(request, error);
}

const AgentOp watchdog_ops[] = {{"watchdog", op_watchdog}, {0}};
