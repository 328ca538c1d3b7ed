#include "checker/ledger/faults.h"

#include "common/text.h"

enum { LARGEST_GROUP = 64 };

static void fault_clear(gpointer data) {
    Fault *fault = data;
    g_free(fault->text);
    json_decref(fault->nodes);
    json_decref(fault->cuts);
}

/* One side of a pg-ha-lab partition: names in a string, or in an array. */
static char **legacy_group(const RawEvent *event, const char *as_text, const char *as_array) {
    const char *text = event_text(event, as_text);
    return *text ? g_strsplit_set(text, " ,", LARGEST_GROUP)
                 : json_to_strv(json_at(event->fields, as_array));
}

static void describe_legacy(Fault *fault, const RawEvent *event) {
    fault->whole = TRUE;
    if (!event_is(event, "partition_apply")) {
        fault->kind = "pause";
        fault->text = g_strstrip(g_strconcat("pause ", event_text(event, "node"), NULL));
        json_array_append_new(fault->nodes, json_text(event_text(event, "node")));
        return;
    }
    g_auto(GStrv) near = legacy_group(event, "groupA", "a");
    g_auto(GStrv) far = legacy_group(event, "groupB", "b");
    g_autofree char *near_text = g_strjoinv(", ", near);
    g_autofree char *far_text = g_strjoinv(", ", far);
    fault->kind = "partition";
    fault->text =
        *near ? g_strdup_printf("partition %s | %s", near_text, far_text) : g_strdup("partition");
    gboolean one_way = strcmp(event_text(event, "mode"), "one-way") == 0;
    for (int a = 0; near[a] && a < LARGEST_GROUP; a++)
        for (int b = 0; far[b] && b < LARGEST_GROUP; b++) {
            json_array_append_new(fault->cuts, json_pack("[ss]", near[a], far[b]));
            if (!one_way)
                json_array_append_new(fault->cuts, json_pack("[ss]", far[b], near[a]));
        }
}

static void add_fault(GArray *faults, const RawEvent *event) {
    json_t *number = json_at(event->fields, "fault");
    Fault fault = {.number = json_is_integer(number) ? json_integer_value(number) : -1,
                   .kind = event_text(event, "kind"),
                   .nodes = json_array(),
                   .cuts = json_array(),
                   .operation = event_is(event, "operation"),
                   .began = MIN(event_time(event, "began"), event->time),
                   .applied = event->time,
                   .lifting = TIME_NEVER,
                   .healed = TIME_NEVER};
    if (fault.operation) {
        fault.staging = g_strv_contains(STRV("place_operator", "sql", "synchronous"), fault.kind);
        fault.applied = fault.began;
        fault.lifting = fault.healed = event->time;
    }
    if (*fault.kind || event_is(event, "fault_apply") || fault.operation) {
        const char *text = event_text(event, "text");
        fault.text = g_strdup(*text ? text : fault.kind);
        json_array_extend(fault.nodes, json_at(event->fields, "nodes"));
        json_array_extend(fault.cuts, json_at(event->fields, "cuts"));
        fault.whole = json_is_true(json_at(event->fields, "whole"));
    } else {
        describe_legacy(&fault, event);
    }
    g_array_append_val(faults, fault);
}

static gboolean heals(const RawEvent *event, const Fault *fault) {
    json_t *number = json_at(event->fields, "fault");
    if (json_is_integer(number))
        return fault->number == json_integer_value(number);
    if (event_is(event, "partition_heal"))
        return strcmp(fault->kind, "partition") == 0;
    const char *node = event_text(event, "node");
    return strcmp(fault->kind, "partition") != 0 && (!*node || fault_names(fault, node));
}

static void heal(GArray *faults, guint *first_open, const RawEvent *event) {
    for (guint i = *first_open; i < faults->len; i++) {
        Fault *fault = &g_array_index(faults, Fault, i);
        if (fault->healed == TIME_NEVER && heals(event, fault)) {
            fault->lifting = CLAMP(event_time(event, "began"), fault->applied, event->time);
            fault->healed = event->time;
        }
        *first_open += i == *first_open && fault->healed != TIME_NEVER;
    }
}

static int compare_faults(gconstpointer a, gconstpointer b) {
    return ORDER(((const Fault *)a)->applied, ((const Fault *)b)->applied);
}

GArray *faults_from_events(const Events *events) {
    GArray *faults = g_array_new(FALSE, FALSE, sizeof(Fault));
    g_array_set_clear_func(faults, fault_clear);
    guint first_open = 0;
    ARRAY_EACH(RawEvent, event, events->list) {
        if (event_is(event, "partition_apply") || event_is(event, "node_pause") ||
            event_is(event, "fault_apply") || event_is(event, "operation"))
            add_fault(faults, event);
        else if (event_is(event, "partition_heal") || event_is(event, "node_resume") ||
                 event_is(event, "fault_heal"))
            heal(faults, &first_open, event);
    }
    g_array_sort(faults, compare_faults);
    return faults;
}

gboolean names_include(const json_t *names, const char *name) {
    for (size_t i = 0; name && i < json_array_size(names); i++)
        if (g_strcmp0(json_string_value(json_array_get(names, i)), name) == 0)
            return TRUE;
    return FALSE;
}

gboolean fault_names(const Fault *fault, const char *node) {
    return names_include(fault->nodes, node);
}

const char *fault_cut_end(const Fault *fault, size_t cut, size_t end) {
    const char *node = json_string_value(json_array_get(json_array_get(fault->cuts, cut), end));
    return node ? node : "";
}

gboolean fault_cuts(const Fault *fault, const char *from, const char *to) {
    for (size_t i = 0; i < json_array_size(fault->cuts); i++)
        if (strcmp(fault_cut_end(fault, i, 0), from) == 0 &&
            strcmp(fault_cut_end(fault, i, 1), to) == 0)
            return TRUE;
    return FALSE;
}

gboolean fault_separates(const Fault *fault, const char *a, const char *b) {
    return fault_cuts(fault, a, b) || fault_cuts(fault, b, a);
}
