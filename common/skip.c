#include "common/skip.h"

#include <sys/syscall.h>
#include <unistd.h>

static long ask(SkipQuestion question, long argument) {
    return syscall(SYS_prctl, (long)SKIP_PRCTL, (long)question, argument, 0L, 0L);
}

gboolean skip_has_keeper(void) {
    return ask(SKIP_ASK_GAINED, 0) >= 0;
}

void skip_allow(gboolean allowed) {
    ask(SKIP_ASK_ALLOW, allowed);
}

gint64 skip_gained(void) {
    gint64 gained = ask(SKIP_ASK_GAINED, 0);
    return MAX(gained, 0);
}

char *skip_stray(void) {
    char text[SKIP_STRAY_SIZE] = "";
    ask(SKIP_ASK_STRAY, (long)text);
    return *text ? g_utf8_make_valid(text, -1) : NULL;
}
