#include "lab/run/run.h"

#include "common/error.h"

#define POLL MILLIS(100)

gboolean run_wait(Run *run, LoopCondition condition, gpointer data, Micros timeout,
                  GError **error) {
    Micros deadline = run->until = clock_now() + timeout;
    gboolean ok = TRUE;
    while (ok) {
        g_autoptr(GError) why_not = NULL;
        if (run->failure) {
            g_propagate_error(error, g_error_copy(run->failure));
            ok = FALSE;
        } else if (loop_interrupted()) {
            ok = error_set(error, ERROR_INTERRUPTED, "interrupted");
        } else if (condition ? condition(data, &why_not) : clock_now() >= deadline) {
            break;
        } else if (condition && clock_now() >= deadline && !loop_interrupted()) {
            ok = error_set(error, ERROR_TIMEOUT, "%s",
                           why_not ? why_not->message : "it did not come");
        } else {
            ok = loop_sleep(MIN(POLL, deadline - clock_now()), error);
        }
    }
    run->until = 0;
    return ok;
}

char *run_forward_to_primary(Run *run, Forward **forward, GError **error) {
    Claims claims = {0};
    if (!claims_get(run->deployment, &claims, error))
        return NULL;
    const Instance *primary = claims_primary(&claims, error);
    *forward = primary ? forward_new(primary->node, primary->address, error) : NULL;
    if (!*forward)
        return NULL;
    g_autoptr(GString) host = g_string_new(forward_host(*forward));
    g_string_replace(host, "\\", "\\\\", 0);
    g_string_replace(host, "'", "\\'", 0);
    return g_strdup_printf("%s host='%s' port=5432", run->deployment->admin, host->str);
}
