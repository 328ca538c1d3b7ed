#include "nemesis/roles.h"

#include "common/loop.h"
#include "nemesis/processes.h"

#define ZONE_PREFIX "zone:"

/* A stack that failed to answer this recently is not asked again, which would hold the step up. */
#define RECENT_FAILURE SECONDS(3)

typedef enum {
    PRIMARY,
    STANDBY,
    OTHER_STANDBY,
    STANDBYS,
    SYNC_STANDBY,
    ASYNC_STANDBY,
    BEST_STANDBY,
    RANDOM,
    CONTROL,
    DATABASES,
    ALL,
    OTHERS,
    ROLE_COUNT,
} Role;

static const char *const role_names[] = {
    [PRIMARY] = "primary",
    [STANDBY] = "standby",
    [OTHER_STANDBY] = "other-standby",
    [STANDBYS] = "standbys",
    [SYNC_STANDBY] = "sync-standby",
    [ASYNC_STANDBY] = "async-standby",
    [BEST_STANDBY] = "best-standby",
    [RANDOM] = "random",
    [CONTROL] = "control",
    [DATABASES] = "databases",
    [ALL] = "all",
    [OTHERS] = "others",
    [ROLE_COUNT] = NULL,
};

static gboolean is_one_standby(Role role) {
    return role == STANDBY || role == OTHER_STANDBY || role == SYNC_STANDBY ||
           role == ASYNC_STANDBY || role == BEST_STANDBY;
}

static gboolean comes_from_claims(Role role) {
    return role == PRIMARY || role == STANDBYS || is_one_standby(role);
}

static Site *site_of(const Roles *roles) {
    return roles->nemesis->deployment->site;
}

static json_t *labels_of(const Roles *roles) {
    return roles->checking ? roles->nemesis->guessed_labels : roles->nemesis->labels;
}

guint node_index(const Site *site, const Node *node) {
    guint index = 0;
    gboolean found = g_ptr_array_find(site->nodes, node, &index);
    g_assert(found);
    return index;
}

static json_t *nodes_to_json(const GPtrArray *nodes) {
    json_t *names = json_array();
    for (guint i = 0; i < nodes->len; i++)
        json_array_append_new(names, json_string(((Node *)nodes->pdata[i])->name));
    return names;
}

static void add(GPtrArray *nodes, Node *node) {
    if (node && !g_ptr_array_find(nodes, node, NULL))
        g_ptr_array_add(nodes, node);
}

typedef struct {
    Deployment *deployment;
    Claims *claims;
} Asking;

static gboolean ask_once(gpointer data, GError **why_not) {
    Asking *asking = data;
    return claims_get(asking->deployment, asking->claims, why_not);
}

gboolean roles_ask_stack(Deployment *deployment, Claims *claims, GError **error) {
    const ClaimsMemory *memory = claims_memory(deployment);
    if (!memory)
        return loop_until("the stack to say who holds which role", ask_once,
                          &(Asking){deployment, claims}, MILLIS(200), SECONDS(10), error);
    if (!memory->failed || clock_now() - memory->failed > RECENT_FAILURE)
        claims_get(deployment, claims, NULL);
    *claims = memory->claims;
    return !loop_interrupted() || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

static void guess_claims(Roles *roles) {
    g_autoptr(GPtrArray) databases = site_databases(site_of(roles));
    Claims *claims = &roles->claims;
    claims->count = (int)MIN(databases->len, STACK_MAX_INSTANCES);
    for (int i = 0; i < claims->count; i++)
        claims->instances[i] = (Instance){.node = databases->pdata[i], .address = "?"};
    claims->primary = claims->instances[0].node;
}

static gboolean learn_claims(Roles *roles, GError **error) {
    Deployment *deployment = roles->nemesis->deployment;
    if (roles->checking)
        guess_claims(roles);
    if (roles->checking || roles->asked)
        return roles->asked = TRUE;
    /* While a trigger holds its programs, the stack may be unable to answer. */
    if (!(roles->nemesis->firing && claims_memory(deployment)) &&
        !roles_ask_stack(deployment, &roles->claims, error))
        return FALSE;
    const ClaimsMemory *memory = claims_memory(deployment);
    roles->claims = memory->claims;
    roles->claims.primary = memory->primary;
    return roles->asked = TRUE;
}

static gboolean is_up(const Roles *roles, const Instance *instance) {
    return instance->address[0] &&
           nemesis_harm_to(roles->nemesis, instance->node).ended != PROCESS_ALL;
}

/* The first, or for OTHER_STANDBY the second, standby that is up and fits the role. */
static Node *pick_standby(const Roles *roles, Role role, gboolean even_if_down) {
    g_assert(is_one_standby(role) && roles->asked);
    if (role == BEST_STANDBY)
        return pick_standby(roles, SYNC_STANDBY, even_if_down)
                   ?: pick_standby(roles, STANDBY, even_if_down);
    int skip = role == OTHER_STANDBY;
    for (int i = 0; i < roles->claims.count; i++) {
        const Instance *instance = &roles->claims.instances[i];
        gboolean fits = roles->checking || (role != SYNC_STANDBY && role != ASYNC_STANDBY) ||
                        instance->synchronous == (role == SYNC_STANDBY);
        if (fits && !instance->primary && instance->node != roles->claims.primary &&
            (even_if_down || is_up(roles, instance)) && skip-- == 0)
            return instance->node;
    }
    return NULL;
}

/* Of a standby's role that nobody holds; NULL if nobody has. */
static Node *last_holder(const Roles *roles, Role role) {
    Node *down = pick_standby(roles, role, TRUE);
    if (role == OTHER_STANDBY && down && down == pick_standby(roles, STANDBY, FALSE))
        return pick_standby(roles, STANDBY, TRUE);
    if (down || role != SYNC_STANDBY)
        return down;
    Node *last = claims_memory(roles->nemesis->deployment)->synchronous;
    return last == roles->claims.primary ? pick_standby(roles, STANDBY, TRUE) : last;
}

/* Records that a role was not taken from what the stack says now. */
static void note_recalled(const Roles *roles, Role role, const Node *node, gboolean vacant) {
    Nemesis *nemesis = roles->nemesis;
    const ClaimsMemory *memory = claims_memory(nemesis->deployment);
    vacant |= role == PRIMARY && !memory->claims.primary;
    if (!roles->records || !(vacant || memory->failed))
        return;
    g_autofree char *text = g_strdup_printf("%s '%s', so the step took its last holder, %s",
                                            vacant ? "Nobody held the role"
                                                   : "The stack could not say who held the role",
                                            role_names[role], node->name);
    nemesis->record(&(Event){.kind = EVENT_ROLE_RECALLED, .text = text}, nemesis->record_data);
}

static Node *draw(Roles *roles) {
    g_autoptr(GPtrArray) databases = site_databases(site_of(roles));
    if (!roles->drawn && databases->len)
        roles->drawn = databases->pdata[roles->checking ? 0
                                                        : g_rand_int_range(roles->nemesis->random,
                                                                           0, (int)databases->len)];
    return roles->drawn;
}

static gboolean is_in_group(const Roles *roles, Role role, const Node *node, guint index) {
    switch (role) {
    case STANDBYS:
        return node->database && node != roles->claims.primary;
    case CONTROL:
        return node->control;
    case DATABASES:
        return node->database;
    case OTHERS:
        return !(roles->named & 1U << index);
    default:
        g_assert(role == ALL);
        return TRUE;
    }
}

static GPtrArray *holders(Roles *roles, Role role) {
    GPtrArray *nodes = g_ptr_array_new(), *all = site_of(roles)->nodes;
    if (role == PRIMARY)
        add(nodes, roles->claims.primary);
    else if (role == RANDOM)
        add(nodes, draw(roles));
    else if (is_one_standby(role))
        add(nodes, pick_standby(roles, role, FALSE));
    else
        for (guint i = 0; i < all->len; i++)
            if (is_in_group(roles, role, all->pdata[i], i))
                add(nodes, all->pdata[i]);
    return nodes;
}

static GPtrArray *resolve_role(Roles *roles, Role role, GError **error) {
    if (comes_from_claims(role) && !learn_claims(roles, error))
        return NULL;
    roles->guessed |= roles->checking && (comes_from_claims(role) || role == RANDOM);
    g_autoptr(GPtrArray) nodes = holders(roles, role);
    gboolean vacant = !nodes->len;
    if (!roles->checking && vacant && is_one_standby(role))
        add(nodes, last_holder(roles, role));
    if (!roles->checking && nodes->len && (role == PRIMARY || is_one_standby(role)))
        note_recalled(roles, role, nodes->pdata[0], vacant);
    if (nodes->len)
        return g_steal_pointer(&nodes);
    if (roles->checking)
        error_set(error, ERROR_UNSUPPORTED, "this cluster has no node that could be '%s'",
                  role_names[role]);
    else
        error_set(error, ERROR_FAILED, "nobody holds the role '%s' now", role_names[role]);
    return NULL;
}

static void refuse_word(const Roles *roles, const char *word, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)role_names);
    g_auto(GStrv) nodes = site_node_names(site_of(roles));
    g_strv_builder_addv(builder, (const char **)nodes);
    for (void *at = json_object_iter(labels_of(roles)); at;
         at = json_object_iter_next(labels_of(roles), at))
        g_strv_builder_add(builder, json_object_iter_key(at));
    g_auto(GStrv) known = g_strv_builder_end(builder);
    error_unknown(error, "node or role", word, (const char *const *)known);
}

/* `name` is a zone's, or "primary". */
static const char *find_zone(Roles *roles, const char *name, GError **error) {
    g_auto(GStrv) zones = site_zones(site_of(roles));
    if (!*zones) {
        error_set(error, ERROR_UNSUPPORTED,
                  "this cluster has no zones, so '" ZONE_PREFIX "%.40s' names nothing", name);
        error_hint(error,
                   "give its nodes zones, as in --set nodes.n2.zone=b --set nodes.n3.zone=c");
        return NULL;
    }
    if (g_strv_contains((const char *const *)zones, name))
        return name;
    if (!g_str_equal(name, role_names[PRIMARY])) {
        error_unknown(error, "zone", name, (const char *const *)zones);
        return NULL;
    }
    g_autoptr(GPtrArray) primary = resolve_role(roles, PRIMARY, error);
    return primary ? ((Node *)primary->pdata[0])->zone : NULL;
}

static GPtrArray *resolve_zone(Roles *roles, const char *name, GError **error) {
    const char *zone = find_zone(roles, name, error);
    if (!zone)
        return NULL;
    GPtrArray *nodes = g_ptr_array_new(), *all = site_of(roles)->nodes;
    for (guint i = 0; i < all->len; i++)
        if (g_strcmp0(((Node *)all->pdata[i])->zone, zone) == 0)
            add(nodes, all->pdata[i]);
    return nodes;
}

static GPtrArray *resolve_word(Roles *roles, const char *word, GError **error) {
    if (g_str_has_prefix(word, ZONE_PREFIX))
        return resolve_zone(roles, word + strlen(ZONE_PREFIX), error);
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (g_str_equal(word, role_names[role]))
            return resolve_role(roles, role, error);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    json_t *labelled = json_object_get(labels_of(roles), word);
    roles->guessed |= roles->checking && labelled;
    for (size_t i = 0; i < json_array_size(labelled); i++)
        add(nodes, site_node(site_of(roles), json_string_value(json_array_get(labelled, i))));
    add(nodes, site_node(site_of(roles), word));
    if (nodes->len)
        return g_steal_pointer(&nodes);
    refuse_word(roles, word, error);
    return NULL;
}

static gboolean add_word(Roles *roles, const Yaml *word, GPtrArray *nodes, GError **error) {
    if (!yaml_expect(word, YAML_SCALAR, error))
        return FALSE;
    g_autoptr(GPtrArray) found = resolve_word(roles, word->text, error);
    if (!found)
        return yaml_locate(word, error);
    for (guint i = 0; i < found->len; i++) {
        add(nodes, found->pdata[i]);
        roles->named |= 1U << node_index(site_of(roles), found->pdata[i]);
    }
    return TRUE;
}

GPtrArray *roles_resolve(Roles *roles, const Yaml *words, GError **error) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    gboolean list = words->kind == YAML_LIST;
    gboolean ok = !list || words->count || yaml_error(words, error, "name at least one node here");
    for (guint i = 0; ok && i < (list ? words->count : 1); i++)
        ok = add_word(roles, list ? words->items[i] : words, nodes, error);
    return ok ? g_steal_pointer(&nodes) : NULL;
}

Node *roles_resolve_one(Roles *roles, const Yaml *words, GError **error) {
    g_autoptr(GPtrArray) nodes = roles_resolve(roles, words, error);
    if (nodes && nodes->len > 1)
        yaml_error(words, error, "this names %u nodes; name one", nodes->len);
    return nodes && nodes->len == 1 ? nodes->pdata[0] : NULL;
}

GPtrArray *roles_sequence(Roles *roles, const Yaml *args, Micros *gap, GError **error) {
    enum { LISTED, REVERSE, SHUFFLED };
    int order = LISTED;
    const Yaml *words = yaml_require(args, "node", error);
    if (!words || !yaml_duration(yaml_get(args, "gap"), gap, error) ||
        !yaml_choice(yaml_get(args, "order"), "order", STRV("listed", "reverse", "random"), &order,
                     error))
        return NULL;
    GPtrArray *nodes = roles_resolve(roles, words, error);
    for (guint i = 1; nodes && !roles->checking && order != LISTED && i < nodes->len; i++) {
        int place = order == REVERSE ? 0 : g_rand_int_range(roles->nemesis->random, 0, (int)i + 1);
        g_ptr_array_insert(nodes, place, g_ptr_array_steal_index(nodes, i));
    }
    return nodes;
}

gboolean roles_label(Roles *roles, const Yaml *args, GError **error) {
    if (!yaml_expect(args, YAML_MAP, error))
        return FALSE;
    for (guint i = 0; i < args->count; i++) {
        const char *label = args->keys[i]->text;
        if (!text_is_name(label) || g_strv_contains(role_names, label) ||
            site_node(site_of(roles), label))
            return yaml_error(args->keys[i], error,
                              "'%.40s' cannot be a label: use a word that is no role and no node",
                              label);
        g_autoptr(GPtrArray) nodes = roles_resolve(roles, args->items[i], error);
        if (!nodes)
            return FALSE;
        json_object_set_new(labels_of(roles), label, nodes_to_json(nodes));
    }
    return TRUE;
}
