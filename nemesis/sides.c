#include "nemesis/sides.h"

#include "common/array.h"
#include "nemesis/roles.h"

/* One word of one side. */
typedef struct {
    const Yaml *word;
    guint side;
    NodeSet nodes;
    gboolean guessed;
} Term;

static NodeSet set_of(const Site *site, const GPtrArray *nodes) {
    NodeSet set = 0;
    for (guint i = 0; i < nodes->len; i++)
        set |= 1U << node_index(site, nodes->pdata[i]);
    return set;
}

static gboolean read_term(Roles *roles, Term *term, GError **error) {
    gboolean guessed_before = roles->guessed;
    roles->guessed = FALSE;
    g_autoptr(GPtrArray) nodes = roles_resolve(roles, term->word, error);
    term->guessed = roles->guessed || (guessed_before && g_str_equal(term->word->text, "others"));
    roles->guessed |= guessed_before;
    if (nodes)
        term->nodes = set_of(roles->nemesis->deployment->site, nodes);
    return nodes != NULL;
}

static gboolean read_side(Roles *roles, const Yaml *words, guint side, GArray *terms,
                          GError **error) {
    gboolean list = words->kind == YAML_LIST;
    if (list && (!words->count || words->count > SHAPE_MAX_NODES))
        return yaml_error(words, error, "name at least one node here, and at most %d",
                          SHAPE_MAX_NODES);
    for (guint i = 0; i < (list ? words->count : 1); i++) {
        Term term = {.word = list ? words->items[i] : words, .side = side};
        if (!yaml_expect(term.word, YAML_SCALAR, error) || !read_term(roles, &term, error))
            return FALSE;
        g_array_append_val(terms, term);
    }
    return TRUE;
}

static gboolean is_word(const Term *term, const char *const *words) {
    return g_strv_contains(words, term->word->text);
}

static void leave_named_hosts(GArray *terms, NodeSet databases) {
    ARRAY_EACH(Term, control, terms) {
        if (!is_word(control, STRV("control")))
            continue;
        ARRAY_EACH(const Term, other, terms) {
            if (other->side != control->side && !is_word(other, STRV("control")))
                control->nodes &= ~(other->nodes & databases);
        }
    }
}

/* Whether two terms that share a node would do so whoever held the roles. */
static gboolean always_meet(const Term *one, const Term *other, NodeSet databases) {
    const char *const *by_primary = STRV("primary", "standby", "other-standby", "standbys");
    if (!one->guessed)
        return !other->guessed || (!(databases & ~one->nodes) && !is_word(other, STRV("others")));
    return g_str_equal(one->word->text, other->word->text) ||
           (is_word(one, by_primary) && is_word(other, by_primary));
}

static gboolean check_apart(const Roles *roles, GArray *terms, NodeSet databases, GError **error) {
    ARRAY_EACH(const Term, one, terms) {
        ARRAY_EACH(const Term, other, terms) {
            NodeSet both = one->side != other->side ? one->nodes & other->nodes : 0;
            if (!both || !always_meet(one, other, databases))
                continue;
            const Node *node = roles->nemesis->deployment->site->nodes->pdata[__builtin_ctz(both)];
            error_set(error, roles->checking ? ERROR_INPUT : ERROR_FAILED,
                      "%s is on two sides, as '%s' and as '%s'",
                      other->guessed ? "one node" : node->name, one->word->text, other->word->text);
            error_hint(error, "name each node once; 'others' is every node not yet named");
            return yaml_locate(other->word, error);
        }
    }
    return TRUE;
}

gboolean sides_read(const Fault *fault, Roles *roles, const Yaml *const *sides, guint count,
                    NodeSet *sets, GError **error) {
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    for (guint side = 0; side < count; side++)
        if (!read_side(roles, sides[side], side, terms, error))
            return FALSE;
    if (fault->kind->traits & TRAIT_PARTS) {
        g_autoptr(GPtrArray) nodes = site_databases(fault->deployment->site);
        NodeSet databases = set_of(fault->deployment->site, nodes);
        leave_named_hosts(terms, databases);
        if (!check_apart(roles, terms, databases, error))
            return FALSE;
    }
    ARRAY_EACH(const Term, term, terms) {
        sets[term->side] |= term->nodes;
    }
    return TRUE;
}
