#include "suite/probe/screen.h"

#include "common/text.h"
#include "suite/hazard.h"

typedef struct {
    const Footprint *footprint;
    const char *path_hazard; /* of an earlier statement */
    gboolean *hide_public;
} ProbeScreen;

static gboolean matches(const char *pattern, const char *sql) {
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Several statements in one are taken to. */
static gboolean may_write(const char *sql) {
    return !matches("^[\\s(]*(select|table|values|with|show|explain|set|reset|discard)\\b", sql) ||
           matches("\\b(insert|update|delete|merge|refresh|setval|nextval|lo_\\w+)\\b|;\\s*\\S",
                   sql);
}

static const char *find_hazard(ProbeScreen *screen, const char *sql) {
    const char *hazard = hazard_to_server(sql, footprint_id(screen->footprint));
    hazard = hazard ? hazard : hazard_to_database(sql);
    screen->path_hazard = screen->path_hazard ? screen->path_hazard : hazard_to_path(sql);
    return hazard || !may_write(sql) ? hazard : screen->path_hazard;
}

static char *screen_statement(ProbeScreen *screen, const char *sql) {
    const char *hazard = footprint_other_data(screen->footprint) ? find_hazard(screen, sql) : NULL;
    if (hazard || !may_write(sql))
        return g_strdup(hazard);
    const char *named =
        inventory_named(footprint_inventory(screen->footprint), sql, screen->hide_public);
    return named ? g_strdup_printf("it may change %s, which was there before", named) : NULL;
}

char *screen_probe(const SuiteRun *run, const Probe *probe, const Placeholders *values,
                   gboolean pooled, gboolean *hide_public) {
    if (run->options->disposable)
        return NULL;
    if (pooled && footprint_other_data(run->footprint))
        return g_strdup("its search path would be lost, and be left to other clients");
    ProbeScreen screen = {run->footprint, NULL, hide_public};
    char *validator[] = {(char *)probe->sql, NULL};
    char **phases[] = {probe->setup, probe->probe, probe->validate_setup, validator,
                       probe->teardown};
    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        for (char **statement = phases[i]; *statement; statement++) {
            if (phases[i] == probe->teardown)
                screen.path_hazard = NULL; /* each of these gets the path anew */
            /* One that cannot be expanded is never sent. */
            g_autofree char *sql = expand_sql(*statement, values, NULL);
            char *why = sql ? screen_statement(&screen, sql) : NULL;
            if (why)
                return why;
        }
    }
    return NULL;
}
