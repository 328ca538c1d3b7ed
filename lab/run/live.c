#include "lab/run/live.h"

#include "common/array.h"
#include "common/progress.h"
#include "lab/run/observer.h"

void live_draw(const Run *run) {
    if (!progress_live_is_due())
        return;
    g_autoptr(GString) line = g_string_new("    ");
    if (run->until)
        g_string_append_printf(line, "%.0f s left | ",
                               IN_SECONDS(micros_max(run->until - clock_now(), 0)));
    if (run->waiting_for)
        g_string_append_printf(line, "waiting for %s | ", run->waiting_for);
    int acking = 0;
    ARRAY_EACH(const AckingNode, acker, observer_ackers(run->observer)) {
        if (clock_now() - acker->called < LONGEST_SILENCE)
            g_string_append_printf(line, "%s%s",
                                   acking++ ? " AND " : "acking: ", acker->node->name);
    }
    g_string_append(line, acking ? " |" : "nobody acks |");
    for (guint i = 0; i < run->databases->len; i++)
        g_string_append_printf(
            line, "%s %s %s", i ? "," : "", run_node(run, i)->name,
            instance_role_names[observer_node(run->observer, i)->instance.state.role]);
    progress_live("%s", line->str);
}
