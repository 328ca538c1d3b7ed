#include "nemesis/healing.h"

#include "common/loop.h"
#include "nemesis/fault.h"
#include "nemesis/processes.h"
#include "nemesis/roles.h"
#include "nemesis/trigger.h"

#define OLDEST "oldest"

static gboolean is_called(const Fault *fault, const char *const *names) {
    return g_strv_contains(names, "all") || g_strv_contains(names, fault->kind->name) ||
           (fault->name && g_strv_contains(names, fault->name));
}

/* The step whose faults `oldest` stands for, unless a fault has that name. */
static const Yaml *oldest_step(const Nemesis *nemesis, const char *const *names) {
    gboolean asked = g_strv_contains(names, OLDEST) && nemesis->active->len;
    for (guint i = 0; asked && i < nemesis->active->len; i++)
        asked = !is_called(nemesis->active->pdata[i], STRV(OLDEST));
    return asked ? ((const Fault *)nemesis->active->pdata[0])->args : NULL;
}

static gboolean heal_called(Nemesis *nemesis, const char *const *names, GError **error) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const Yaml *oldest = oldest_step(nemesis, names);
    for (guint i = nemesis->active->len; i-- > 0;) {
        Fault *fault = nemesis->active->pdata[i];
        if (is_called(fault, names) || (oldest && fault->args == oldest))
            g_ptr_array_add(chosen, fault);
    }
    gboolean released = trigger_release(nemesis, error);
    return faults_heal(chosen, released ? error : NULL) && released;
}

gboolean healing_all(Nemesis *nemesis, GError **error) {
    return heal_called(nemesis, STRV("all"), error);
}

static gboolean check_names(Nemesis *nemesis, const char *const *names, GError **error) {
    if (!names[0])
        return error_set(error, ERROR_INPUT, "say what to heal: all, or a fault's name");
    for (; *names; names++) {
        if (g_hash_table_contains(nemesis->healable, *names) || g_str_equal(*names, OLDEST))
            continue;
        g_autofree const char **known =
            (const char **)g_hash_table_get_keys_as_array(nemesis->healable, NULL);
        return error_unknown(error, "earlier fault", *names, known);
    }
    return TRUE;
}

gboolean healing_heal(Roles *roles, const Yaml *args, GError **error) {
    g_auto(GStrv) names = NULL;
    if (!yaml_strings(args, &names, error))
        return FALSE;
    if (!roles->checking)
        return heal_called(roles->nemesis, (const char *const *)names, error);
    return check_names(roles->nemesis, (const char *const *)names, error) ||
           yaml_locate(args, error);
}

static gboolean is_within(gpointer ended, gpointer value G_GNUC_UNUSED, gpointer kinds) {
    return !(GPOINTER_TO_UINT(ended) & ~GPOINTER_TO_UINT(kinds));
}

/* Of `faults`, the newest first, those that ended nothing but `kinds` on `node`. */
static GPtrArray *having_ended(const GPtrArray *faults, const Node *node, guint kinds) {
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = faults->len; i-- > 0;) {
        Fault *fault = faults->pdata[i];
        if (fault->ended && !(fault->ended & ~kinds) && fault->node == node)
            g_ptr_array_add(chosen, fault);
    }
    return chosen;
}

gboolean healing_start(Roles *roles, const Yaml *args, GError **error) {
    Micros gap = 0;
    guint kinds = PROCESS_ALL;
    g_autoptr(GPtrArray) nodes = NULL;
    if (!yaml_check_keys(args, STRV("node", "process", "order", "gap"), error) ||
        !process_kinds_read(yaml_get(args, "process"), &kinds, error) ||
        !(nodes = roles_sequence(roles, args, &gap, error)))
        return FALSE;
    if (roles->checking) {
        if (!g_hash_table_find(roles->nemesis->endings, is_within, GUINT_TO_POINTER(kinds)))
            return yaml_error(args, error, "no earlier step kills or stops just this");
        return TRUE;
    }
    if (!trigger_release(roles->nemesis, error))
        return FALSE;
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        g_autoptr(GPtrArray) chosen = having_ended(roles->nemesis->active, node, kinds);
        if (!chosen->len) {
            error_set(error, ERROR_FAILED, "nothing was killed or stopped on %s", node->name);
            error_hint(error, "roles move; give the node a `label` before it is stopped");
            return yaml_locate(args, error);
        }
        if ((i && !loop_sleep(gap, error)) || !faults_heal(chosen, error))
            return FALSE;
    }
    return TRUE;
}
