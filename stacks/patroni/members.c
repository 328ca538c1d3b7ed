#include "stacks/patroni/members.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/patroni/seal.h"
#include "stacks/postgres/instance.h"

enum { USUAL_INSTANCES = 3 };

/* The tags that set one node apart from the others. */
#define PERSONAL_TAGS \
    STRV("nofailover", "nosync", "nostream", "replicatefrom", "failover_priority", "sync_priority")

static json_t *member_at(const PatroniConfig *config, int member) {
    return json_array_get(config->members, member);
}

static const char *own_name(const json_t *member) {
    return patroni_is_hidden(json_at(member, "name")) ? NULL : json_text_at(member, "name");
}

static gboolean is_lab_name(const char *name) {
    return g_regex_match_simple("^n[1-9]$", name, 0, 0);
}

static int index_by_own_name(const PatroniConfig *config, const char *name) {
    for (int i = 0; name && member_at(config, i); i++)
        if (own_name(member_at(config, i)) &&
            g_ascii_strcasecmp(own_name(member_at(config, i)), name) == 0)
            return i;
    return -1;
}

int patroni_member_index(const PatroniConfig *config, const char *name) {
    if (is_lab_name(name) && member_at(config, name[1] - '1'))
        return name[1] - '1';
    return index_by_own_name(config, name);
}

const char *patroni_member_name(const Node *node) {
    return node->alias ?: node->name;
}

json_t *patroni_member_names(const Deployment *deployment) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    json_t *names = json_array();
    for (guint i = 0; i < nodes->len; i++)
        json_array_append_new(names, json_text(patroni_member_name(nodes->pdata[i])));
    return names;
}

static void mention(GPtrArray *names, const char *name) {
    if (name && *name && !is_lab_name(name) && !g_str_equal(name, PATRONI_HIDDEN) &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

static void mention_standbys(GPtrArray *names, const json_t *section) {
    const char *list = json_text_at(section, "postgresql.parameters.synchronous_standby_names");
    g_auto(GStrv) words = g_strsplit_set(list ?: "", " \t,()\"*", -1);
    for (char **word = words; *word; word++)
        if (!g_regex_match_simple("^(any|first|\\d+)$", *word, G_REGEX_CASELESS, 0))
            mention(names, *word);
}

/* Permanent slots may be named for the members, which Patroni then treats as their own. */
static void mention_slots(GPtrArray *names, json_t *slots, json_t *member) {
    g_autofree char *own = g_strdelimit(g_ascii_strdown(own_name(member) ?: "", -1), "-.", '_');
    const char *name = NULL;
    json_t *slot = NULL;
    if (!json_object_get(slots, own))
        return;
    json_object_foreach (slots, name, slot)
        if (!json_at(slot, "plugin"))
            mention(names, g_str_equal(name, own) ? own_name(member) : name);
}

/* The members' names on which the meaning of the files depends. */
static GPtrArray *mentioned_names(const PatroniConfig *config) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    if (!patroni_synchronous_count(config->dynamic))
        mention_standbys(names, config->dynamic);
    for (int i = 0; member_at(config, i); i++) {
        if (!patroni_synchronous_count(config->dynamic))
            mention_standbys(names, member_at(config, i));
        mention(names, json_text_at(member_at(config, i), "tags.replicatefrom"));
    }
    if (!member_at(config, 1))
        mention_slots(names, json_at(config->dynamic, "slots"), member_at(config, 0));
    return names;
}

static gboolean sets_apart(const char *tag, const json_t *value) {
    if (g_str_has_suffix(tag, "_priority"))
        return value && !json_is_null(value) && json_integer_value(value) != 1;
    return value && !json_is_null(value) && !json_is_false(value);
}

/* A node without a file is like the first that has one. Adds the tags that it lacks to `lacks`. */
static json_t *stand_in(const PatroniConfig *config, GString *lacks) {
    json_t *member = json_deep_copy(member_at(config, 0));
    if (!config->sources[0])
        return member;
    json_object_del(member, "name");
    json_object_del(member, "zone");
    for (const char *const *tag = PERSONAL_TAGS; *tag; tag++) {
        if (json_at(json_at(config->common_tags, "tags"), *tag))
            continue;
        if (sets_apart(*tag, json_at(json_at(member, "tags"), *tag)))
            g_string_append_printf(lacks, "%s%s", lacks->len ? ", " : "", *tag);
        json_object_del(json_at(member, "tags"), *tag);
    }
    return member;
}

/* A lone file with such tags is a standby's, so it goes to the last node. */
static void add_stand_ins(Deployment *deployment, PatroniConfig *config) {
    g_autoptr(GString) tags = g_string_new(NULL);
    g_autoptr(json_t) other = stand_in(config, tags);
    int files = (int)json_array_size(config->members);
    gboolean goes_last = files == 1 && tags->len && config->instances > 1;
    for (int i = files; i < config->instances; i++) {
        json_array_insert_new(config->members, goes_last ? 0 : i, json_deep_copy(other));
        config->sources[i] = config->sources[0];
    }
    Arena *arena = deployment_arena(deployment);
    if (goes_last)
        deployment_differs(
            deployment,
            (Difference){"tags", arena_printf(arena, "are known of one node: %s", tags->str),
                         arena_printf(arena, "are on n%d alone; give a file for each node",
                                      config->instances),
                         TRUE});
}

static gboolean is_named_by_hand(const Deployment *deployment, const char *name) {
    g_autofree char *prefix = g_strconcat("nodes.", name, ".", NULL);
    for (void *at = json_object_iter(deployment->overrides); at;
         at = json_object_iter_next(deployment->overrides, at))
        if (g_str_has_prefix(json_object_iter_key(at), prefix))
            return TRUE;
    return yaml_get(yaml_get(deployment->cluster, "nodes"), name) != NULL;
}

void patroni_members_complete(Deployment *deployment, PatroniConfig *config, GError **problems) {
    g_autoptr(GPtrArray) names = mentioned_names(config);
    int files = (int)json_array_size(config->members);
    const char *lone = files == 1 ? own_name(member_at(config, 0)) : NULL;
    if (files == 1 && !names->len && !(lone && is_named_by_hand(deployment, lone)))
        json_object_del(member_at(config, 0), "name");
    for (guint i = names->len; i-- > 0;)
        if (index_by_own_name(config, names->pdata[i]) >= 0)
            g_ptr_array_remove_index(names, i);
    int least =
        MAX(patroni_synchronous_count(config->dynamic) + 1, (int)names->len + (lone != NULL));
    if (!config->instances)
        config->instances = files > 1 ? files : CLAMP(least, USUAL_INSTANCES, STACK_MAX_INSTANCES);
    if (config->instances < files) {
        GError *problem = NULL;
        yaml_error(deployment->cluster, &problem,
                   "there are files for %d nodes, but 'instances' is %d", files, config->instances);
        error_collect(problems, &problem);
        config->instances = files;
    }
    add_stand_ins(deployment, config);
    for (int i = config->instances; i-- > 0 && names->len;) {
        if (own_name(member_at(config, i)))
            continue;
        g_autofree char *name = g_ptr_array_steal_index(names, names->len - 1);
        json_put(member_at(config, i), "name", json_text(name));
    }
}

void patroni_members_check(const Deployment *deployment, const PatroniConfig *config,
                           GError **problems) {
    for (int i = 0; i < config->instances; i++) {
        json_t *member = member_at(config, i);
        if (json_is_integer(json_at(member, "name")))
            json_put(
                member, "name",
                json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(json_at(member, "name"))));
        const char *name = own_name(member);
        if (!name) {
            json_object_del(member, "name");
            continue;
        }
        GError *problem = NULL;
        const Yaml *place = config->sources[i] ?: deployment->cluster;
        if (index_by_own_name(config, name) != i)
            yaml_error(place, &problem, "two nodes have the name '%s'; give each its own", name);
        else if (patroni_member_index(config, name) != i)
            yaml_error(place, &problem,
                       "'%s' is the lab's name for another node; give the files in the order of "
                       "their names",
                       name);
        error_collect(problems, &problem);
    }
}

/* As in Patroni, the flag counts where it is given, and else a priority of 0. */
static gboolean has_tag(const PatroniConfig *config, int member, const char *flag,
                        const char *priority) {
    const json_t *tags = json_at(member_at(config, member), "tags");
    if (json_at(tags, flag))
        return json_is_true(json_at(tags, flag));
    return json_at(tags, priority) && json_integer_value(json_at(tags, priority)) <= 0;
}

gboolean patroni_member_may_lead(const PatroniConfig *config, int member) {
    return !has_tag(config, member, "nofailover", "failover_priority");
}

int patroni_candidates(const PatroniConfig *config) {
    int count = 0;
    for (int i = 0; i < config->instances; i++)
        count += patroni_member_may_lead(config, i);
    return count;
}

int patroni_first_leader(const PatroniConfig *config) {
    for (int i = 0; i < config->instances; i++)
        if (patroni_member_may_lead(config, i))
            return i;
    return -1;
}

/* Of a standby. */
static int upstream_of(const PatroniConfig *config, int member, int leader) {
    const char *name = json_text_at(member_at(config, member), "tags.replicatefrom");
    int upstream = name ? patroni_member_index(config, name) : -1;
    return upstream < 0 || upstream == member ? leader : upstream;
}

PatroniSynchronous patroni_synchronous(const PatroniConfig *config, int leader) {
    int able = 0, promotable = 0;
    for (int i = 0; i < config->instances; i++) {
        if (i == leader || upstream_of(config, i, leader) != leader ||
            has_tag(config, i, "nosync", "sync_priority"))
            continue;
        able++;
        promotable += patroni_member_may_lead(config, i);
    }
    int needed = MIN(patroni_synchronous_count(config->dynamic), able);
    return (PatroniSynchronous){needed, patroni_is_quorum(config->dynamic) ? MAX(needed, promotable)
                                                                           : needed};
}

gboolean patroni_replicating(const Deployment *deployment, const Claims *claims, GError **why_not) {
    const PatroniConfig *config = patroni_config_of(deployment);
    const Instance *primary = claims_primary(claims, NULL);
    if (!primary)
        return error_set(why_not, ERROR_FAILED, "Patroni has no leader");
    int leader = (int)(primary - claims->instances);
    for (int sender = 0; sender < claims->count; sender++) {
        int standbys = 0;
        for (int i = 0; i < config->instances; i++)
            standbys += i != leader && upstream_of(config, i, leader) == sender;
        if ((standbys || sender == leader) &&
            !instance_replicating(deployment, &claims->instances[sender], standbys,
                                  sender == leader ? patroni_synchronous(config, leader).needed : 0,
                                  why_not))
            return FALSE;
    }
    return TRUE;
}
