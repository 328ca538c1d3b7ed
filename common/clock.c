#include "common/clock.h"

#include <string.h>
#include <time.h>

#include "common/error.h"
#include "common/skip.h"

static Micros offset;
static Micros simulated; /* the time, or 0 while it is real */

Micros clock_machine_wall(void) {
    return g_get_real_time();
}

Micros clock_machine_monotonic(void) {
    return g_get_monotonic_time();
}

Micros clock_until_beat(Micros period, Micros phase) {
    return period - (clock_now() - phase) % period;
}

gint64 clock_processor_time(clockid_t process) {
    struct timespec used = {0};
    clock_gettime(process, &used);
    return used.tv_sec * 1000000000 + used.tv_nsec;
}

Micros clock_offset(void) {
    if (!offset)
        offset = g_get_real_time() - g_get_monotonic_time();
    return offset;
}

void clock_set_offset(Micros value) {
    offset = value;
}

Micros clock_now(void) {
    return simulated ?: g_get_monotonic_time() + clock_offset();
}

Micros clock_outside(void) {
    return clock_now() - skip_gained();
}

GDateTime *clock_date(void) {
    return g_date_time_new_from_unix_utc(clock_outside() / G_USEC_PER_SEC);
}

Micros clock_to_monotonic(Micros time) {
    return simulated ? g_get_monotonic_time() + time - simulated : time - clock_offset();
}

void clock_simulate(void) {
    simulated = clock_now();
}

gboolean clock_is_simulated(void) {
    return simulated != 0;
}

void clock_advance(Micros length) {
    g_assert(simulated && length >= 0);
    simulated += length;
}

void clock_append(GString *out, Micros time) {
    /* Clients stamp every record, so the date is formatted once a second. */
    static _Thread_local time_t known = -1;
    static _Thread_local char date[32];
    time_t second = time / G_USEC_PER_SEC;
    if (second != known) {
        struct tm parts;
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&second, &parts));
        known = second;
    }
    char fraction[] = ".000000Z";
    for (Micros rest = time % G_USEC_PER_SEC, i = 6; rest > 0; rest /= 10, i--)
        fraction[i] = (char)('0' + rest % 10);
    g_string_append(g_string_append(out, date), fraction);
}

/* Reads one number and its unit, or returns NULL. */
static const char *read_term(const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 0.001}, {"min", 60}, {"s", 1}, {"m", 60}, {"h", 3600}};
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end == text || end != text + strspn(text, G_CSET_DIGITS "."))
        return NULL;
    end += *end == ' ';
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_prefix(end, units[i].name)) {
            *seconds += number * units[i].seconds;
            return end + strlen(units[i].name);
        }
    }
    return NULL;
}

gboolean duration_parse(const char *text, Micros *duration, GError **error) {
    double seconds = 0;
    const char *rest = read_term(text, &seconds);
    while (rest && *rest)
        rest = read_term(rest + (*rest == ' '), &seconds);
    if (!rest || seconds > 7 * 24 * 3600) {
        error_set(error, ERROR_INPUT, "'%.40s' is not a duration", text);
        return error_hint(error, "write a number and a unit, such as 200ms, 30s or 5m, up to 168h");
    }
    *duration = (Micros)(seconds * 1e6 + 0.5);
    return TRUE;
}
