/* Steps: each is checked and carried out by the same code, first with guessed roles. */
#include "nemesis/nemesis.h"

#include "common/loop.h"
#include "nemesis/fault.h"
#include "nemesis/healing.h"
#include "nemesis/network.h"
#include "nemesis/roles.h"
#include "nemesis/trigger.h"

/* The steps that make no fault. */
static const struct {
    const char *name, *summary;
    gboolean (*run)(Roles *roles, const Yaml *args, GError **error);
} other_steps[] = {
    {"heal", "lift all faults, or those of one name or kind", healing_heal},
    {"start", "start again what was killed or stopped on some nodes", healing_start},
    {"label", "remember who holds a role now, under a name", roles_label},
};

Nemesis *nemesis_new(Deployment *deployment, guint32 seed, NemesisRecord record, gpointer data) {
    Nemesis *nemesis = g_new(Nemesis, 1);
    *nemesis = (Nemesis){.deployment = deployment,
                         .record = record,
                         .record_data = data,
                         .seed = seed,
                         .random = g_rand_new_with_seed(seed),
                         .checked = g_ptr_array_new_with_free_func((GDestroyNotify)fault_free),
                         .healable = g_hash_table_new(g_str_hash, g_str_equal),
                         .endings = g_hash_table_new(NULL, NULL),
                         .active = g_ptr_array_new(),
                         .labels = json_object(),
                         .installed = json_object(),
                         .guessed_labels = json_object(),
                         .done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_hash_table_add(nemesis->healable, "all");
    return nemesis;
}

void nemesis_free(Nemesis *nemesis) {
    if (!nemesis)
        return;
    g_ptr_array_set_free_func(nemesis->active, (GDestroyNotify)fault_free);
    g_ptr_array_unref(nemesis->active);
    g_ptr_array_unref(nemesis->checked);
    g_hash_table_unref(nemesis->healable);
    g_hash_table_unref(nemesis->endings);
    g_clear_pointer(&nemesis->firing, firing_free);
    g_rand_free(nemesis->random);
    json_decref(nemesis->labels);
    json_decref(nemesis->installed);
    json_decref(nemesis->guessed_labels);
    g_hash_table_unref(nemesis->done);
    g_free(nemesis);
}

void nemesis_allow_misses(Nemesis *nemesis) {
    nemesis->allows_misses = TRUE;
}

char **nemesis_step_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const FaultKind *const *kind = fault_table; *kind; kind++)
        g_strv_builder_add(names, (*kind)->name);
    for (size_t i = 0; i < G_N_ELEMENTS(other_steps); i++)
        g_strv_builder_add(names, other_steps[i].name);
    return g_strv_builder_end(names);
}

const char *nemesis_step_summary(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(other_steps); i++)
        if (g_str_equal(name, other_steps[i].name))
            return other_steps[i].summary;
    const FaultKind *kind = fault_kind_find(name);
    return kind ? kind->summary : NULL;
}

gboolean nemesis_step_harms(const char *name) {
    return fault_kind_find(name) != NULL;
}

static gboolean check_common_keys(const FaultKind *kind, const Yaml *args, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (kind->each_node)
        g_strv_builder_add_many(builder, "node", "order", "gap", NULL);
    if (kind->keys)
        g_strv_builder_addv(builder, (const char **)kind->keys);
    g_strv_builder_add(builder, kind->heal ? "name" : "may_fail");
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    const char *name = NULL;
    gboolean may_fail = FALSE;
    if (!yaml_check_keys(args, (const char *const *)keys, error) ||
        !yaml_bool(yaml_get(args, "may_fail"), &may_fail, error) ||
        !yaml_text(yaml_get(args, "name"), &name, error))
        return FALSE;
    return !name || (text_is_name(name) && !g_str_equal(name, "all")) ||
           yaml_error(yaml_get(args, "name"), error,
                      "'%.40s' cannot name a fault: use one word other than 'all'", name);
}

/* The step's faults, in the order in which they are to come. */
static GPtrArray *plan(Roles *roles, const FaultKind *kind, const Yaml *args, Micros *gap,
                       GError **error) {
    g_autoptr(GPtrArray) nodes = NULL;
    if (!check_common_keys(kind, args, error) ||
        (kind->each_node && !(nodes = roles_sequence(roles, args, gap, error))))
        return NULL;
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func((GDestroyNotify)fault_free);
    for (guint i = 0; i < (nodes ? nodes->len : 1); i++) {
        Fault *fault = fault_new(roles->nemesis, kind, args, nodes ? nodes->pdata[i] : NULL);
        g_ptr_array_add(faults, fault);
        if (!kind->plan(fault, roles, error))
            return NULL;
    }
    return g_steal_pointer(&faults);
}

/* Probes come last, so that they do not hold up the next node's fault. */
static gboolean carry_out(Nemesis *nemesis, GPtrArray *faults, Micros gap, GError **error) {
    g_autoptr(GPtrArray) applied = g_ptr_array_new();
    g_autoptr(GPtrArray) operations = g_ptr_array_new_with_free_func((GDestroyNotify)fault_free);
    while (faults->len) {
        gboolean pauses = applied->len && gap;
        gboolean holds = !pauses && ((Fault *)faults->pdata[0])->kind->instant;
        if ((!holds && !trigger_release(nemesis, error)) || (pauses && !loop_sleep(gap, error)))
            return FALSE;
        Fault *fault = g_ptr_array_steal_index(faults, 0);
        g_ptr_array_add(applied, fault);
        g_ptr_array_add(fault->kind->heal ? nemesis->active : operations, fault);
        if (!fault_apply(fault, error))
            return FALSE;
    }
    if (!trigger_release(nemesis, error))
        return FALSE;
    for (guint i = 0; i < applied->len; i++)
        if (!fault_probe(applied->pdata[i], TRUE, error))
            return FALSE;
    return TRUE;
}

/* Takes a guessed plan. Later heals are checked against it. */
static void remember(Nemesis *nemesis, Fault *fault) {
    g_ptr_array_add(nemesis->checked, fault);
    if (fault->kind->heal)
        g_hash_table_add(nemesis->healable, (char *)fault->kind->name);
    if (fault->name)
        g_hash_table_add(nemesis->healable, (char *)fault->name);
    if (fault->ended)
        g_hash_table_add(nemesis->endings, GUINT_TO_POINTER(fault->ended));
}

static gboolean step(Roles *roles, const char *name, const Yaml *args, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(other_steps); i++)
        if (g_str_equal(name, other_steps[i].name))
            return other_steps[i].run(roles, args, error);
    const FaultKind *kind = fault_kind_find(name);
    if (!kind) {
        g_auto(GStrv) known = nemesis_step_names();
        error_unknown(error, "step", name, (const char *const *)known);
        return yaml_locate(args, error);
    }
    Micros gap = 0;
    g_autoptr(GPtrArray) faults = plan(roles, kind, args, &gap, error);
    if (!faults)
        return FALSE;
    if (!roles->checking)
        return carry_out(roles->nemesis, faults, gap, error);
    while (faults->len)
        remember(roles->nemesis, g_ptr_array_steal_index(faults, 0));
    return TRUE;
}

gboolean nemesis_check(Nemesis *nemesis, const char *name, const Yaml *args, GError **error) {
    return step(&(Roles){.nemesis = nemesis, .checking = TRUE}, name, args, error);
}

gboolean nemesis_step(Nemesis *nemesis, const char *name, const Yaml *args, GError **error) {
    return step(&(Roles){.nemesis = nemesis, .records = TRUE}, name, args, error);
}

gboolean nemesis_install(Nemesis *nemesis, GError **error) {
    for (guint i = 0; i < nemesis->checked->len; i++) {
        Fault *fault = nemesis->checked->pdata[i];
        if (fault->kind->install && !fault->kind->install(fault, error))
            return yaml_locate(fault->args, error);
    }
    return TRUE;
}

gboolean nemesis_prepare(Nemesis *nemesis, GError **error) {
    for (guint i = 0; i < nemesis->checked->len; i++) {
        Fault *fault = nemesis->checked->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (!fault->kind->prepare || fault->kind->prepare(fault, &failure))
            continue;
        if (!g_error_matches(failure, PGLAB_ERROR, ERROR_INTERRUPTED))
            return fault_refuse(fault, error, "%s", failure->message);
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    return TRUE;
}

gboolean nemesis_begin(Nemesis *nemesis, GError **error) {
    for (guint i = 0; i < nemesis->checked->len; i++) {
        Fault *fault = nemesis->checked->pdata[i];
        if (fault->kind->begin && !fault->kind->begin(fault, error))
            return FALSE;
    }
    return network_begin(nemesis, error);
}

gboolean nemesis_has_active(const Nemesis *nemesis) {
    return nemesis->active->len > 0;
}

gboolean nemesis_heal_all(Nemesis *nemesis, GError **error) {
    return healing_all(nemesis, error);
}
