#include "common/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"

static gboolean live_shown;
static Micros last_printed;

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
    last_printed = clock_now();
}

void progress_live(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdelimit(printable(format, args), "\n\t", ' ');
    va_end(args);
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col < 2) {
        if (clock_now() - last_printed >= SECONDS(10))
            progress_say("%s", line);
        return;
    }
    if (g_utf8_strlen(line, -1) >= window.ws_col)
        *g_utf8_offset_to_pointer(line, window.ws_col - 1) = '\0';
    fprintf(stderr, "\r%s\033[K", line);
    live_shown = TRUE;
}
