#include "stacks/zones.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/cluster.h"

#define FIRST_ZONE "a"
#define USUAL_ROUND_TRIP MILLIS(2)
#define LONGEST_ROUND_TRIP SECONDS(1)

gboolean zones_assign(Node *node, const Yaml *zone, GError **error) {
    if (!yaml_expect(zone, YAML_SCALAR, error))
        return FALSE;
    if (!text_is_name(zone->text) || g_str_equal(zone->text, "primary"))
        return yaml_error(zone, error,
                          "'%.40s' cannot name a zone: use one word other than 'primary'",
                          zone->text);
    g_free(node->zone);
    node->zone = g_strdup(zone->text);
    return TRUE;
}

static gboolean assign_by_name(Site *site, const char *name, const Yaml *zone, GError **error) {
    Node *node = site_node(site, name);
    if (node)
        return zones_assign(node, zone, error);
    g_auto(GStrv) known = site_node_names(site);
    error_unknown(error, "node", name, (const char *const *)known);
    return yaml_locate(zone, error);
}

static gboolean read_latency(const Yaml *value, Micros *round_trip, GError **error) {
    return yaml_duration(value, round_trip, error) &&
           (*round_trip <= LONGEST_ROUND_TRIP ||
            yaml_error(value, error, "a round trip between zones may take 1s at most"));
}

static void read_file(Site *site, const Yaml *file, Micros *round_trip, GError **problems) {
    const Yaml *nodes = yaml_get(file, "nodes");
    GError *problem = NULL;
    for (guint i = 0; nodes && nodes->keys && i < nodes->count; i++) {
        const Yaml *zone = yaml_get(nodes->items[i], ZONE_KEY);
        if (zone && !assign_by_name(site, nodes->keys[i]->text, zone, &problem))
            error_collect(problems, &problem);
    }
    if (yaml_get(file, ZONE_LATENCY_KEY) &&
        !read_latency(yaml_get(file, ZONE_LATENCY_KEY), round_trip, &problem))
        error_collect(problems, &problem);
}

static void read_overrides(Deployment *deployment, Micros *round_trip, GError **problems) {
    for (void *at = json_object_iter(deployment->overrides); at;
         at = json_object_iter_next(deployment->overrides, at)) {
        const char *key = json_object_iter_key(at);
        g_auto(GStrv) parts = g_regex_split_simple("^nodes\\.(.+)\\." ZONE_KEY "$", key, 0, 0);
        GError *problem = NULL;
        if (g_str_equal(key, ZONE_LATENCY_KEY))
            read_latency(cluster_override(deployment, key), round_trip, &problem);
        else if (parts[0] && parts[1] && !g_str_has_suffix(parts[1], ".tags"))
            assign_by_name(deployment->site, parts[1], cluster_override(deployment, key), &problem);
        error_collect(problems, &problem);
    }
}

/* Where a store's members are decides whether it survives a zone, so a guess is told. */
static void spread_members(Deployment *deployment, const char *const *zones) {
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    g_autoptr(GString) guess = g_string_new(NULL);
    for (guint i = 0; i < members->len; i++) {
        Node *member = members->pdata[i];
        if (member->zone)
            continue;
        if (members->len > 1)
            member->zone = g_strdup(zones[i % g_strv_length((char **)zones)]);
        g_string_append_printf(guess, "%s%s in %s", guess->len ? ", " : "has ", member->name,
                               member->zone ?: "none of the zones");
    }
    if (guess->len && deployment_part(deployment, PART_STORE))
        deployment_differs(deployment, (Difference){"zones of the control store", "are not given",
                                                    guess->str, TRUE});
}

static gboolean has_zones(const Site *site) {
    g_auto(GStrv) zones = site_zones(site);
    return *zones != NULL;
}

gboolean zones_plan(Deployment *deployment, GError **error) {
    Site *site = deployment->site;
    /* On kind the delay would also hold up Kubernetes' own traffic, in a queue of the agent's. */
    Micros round_trip = site->kind == &site_local ? USUAL_ROUND_TRIP : 0;
    GError *problems = NULL;
    for (guint i = 0; cluster_file(deployment, i); i++)
        read_file(site, cluster_file(deployment, i), &round_trip, &problems);
    read_overrides(deployment, &round_trip, &problems);
    if (problems)
        return error_collect(error, &problems);
    if (!has_zones(site))
        return TRUE;
    g_autoptr(GPtrArray) databases = site_databases(site);
    for (guint i = 0; i < databases->len; i++) {
        Node *node = databases->pdata[i];
        node->zone = node->zone ?: g_strdup(FIRST_ZONE);
    }
    g_auto(GStrv) zones = site_zones(site);
    if (site->kind == &site_local)
        spread_members(deployment, (const char *const *)zones);
    deployment->zone_delay = round_trip / 2;
    return TRUE;
}
