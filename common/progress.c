#include "common/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"

static gboolean live_shown;
static Micros next_live;  /* on the machine's clock */
static Micros not_before; /* on the lab's, which is never slower and is cheaper to read */

/* 0 if there is no terminal. */
static int columns(void) {
    struct winsize window;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= 2 ? window.ws_col : 0;
}

void progress_clear(void) {
    if (live_shown)
        fputs("\r\033[K", stderr);
    live_shown = FALSE;
}

static char *G_GNUC_PRINTF(1, 0) printable(const char *format, va_list args) {
    g_autofree char *raw = g_strdup_vprintf(format, args);
    return text_printable(raw);
}

void progress_say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *line = printable(format, args);
    va_end(args);
    progress_clear();
    fprintf(stderr, "%s\n", line);
    next_live = columns() ? 0 : clock_outside() + SECONDS(10);
    not_before = 0;
}

gboolean progress_live_is_due(void) {
    if (clock_now() < not_before)
        return FALSE;
    Micros left = next_live - clock_outside();
    not_before = left > 0 ? clock_now() + left : 0;
    return left <= 0;
}

void progress_live(const char *format, ...) {
    if (!progress_live_is_due())
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdelimit(printable(format, args), "\n\t", ' ');
    va_end(args);
    int width = columns();
    if (!width) {
        progress_say("%s", line);
        return;
    }
    if (g_utf8_strlen(line, -1) >= width)
        *g_utf8_offset_to_pointer(line, width - 1) = '\0';
    fprintf(stderr, "\r%s\033[K", line);
    live_shown = TRUE;
    next_live = clock_outside() + MILLIS(100);
}
