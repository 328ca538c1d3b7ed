#include "stacks/survey.h"

void claims_init(Claims *claims, const Deployment *deployment) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    *claims = (Claims){.count = (int)nodes->len};
    for (int i = 0; i < claims->count; i++) {
        Instance *instance = &claims->instances[i];
        instance->node = nodes->pdata[i];
        g_strlcpy(instance->address, instance->node->address, sizeof instance->address);
    }
}

static gint64 term_of(const json_t *answer) {
    const char *term = json_text_at(answer, "term");
    return term ? g_ascii_strtoll(term, NULL, 10) : 0;
}

static void mark_synchronous(Claims *claims, const char *list) {
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    for (int i = 0; i < claims->count; i++)
        claims->instances[i].synchronous =
            g_strv_contains((const char *const *)names, claims->instances[i].node->name);
}

void survey_choose(Survey *survey, Claims *claims, const json_t *answers) {
    /* Without terms, a silent primary yields to any other. */
    gboolean silent = FALSE;
    for (int i = 0; i < claims->count; i++) {
        const json_t *answer = json_array_get(answers, i);
        Instance *instance = &claims->instances[i];
        instance->primary = g_strcmp0(json_text_at(answer, "leads"), "t") == 0;
        if (instance->node == survey->primary && (instance->primary || json_is_null(answer))) {
            claims->primary = instance->node;
            silent = !instance->primary;
        }
    }
    for (int i = 0; i < claims->count; i++) {
        const json_t *answer = json_array_get(answers, i);
        const Instance *instance = &claims->instances[i];
        gint64 term = term_of(answer);
        if (instance->primary && (!claims->primary || claims->primary == instance->node ||
                                  term > survey->term || (silent && !term))) {
            claims->primary = instance->node;
            survey->term = term;
            mark_synchronous(claims, json_text_at(answer, "synchronous"));
        }
    }
    claims->sources[claims->source_count++] =
        (ClaimSource){claims->primary ?: claims->instances[0].node, NODE_PROBE_PORT};
    survey->primary = claims->primary;
}

static Call *ask(Node *node, gpointer data) {
    const Survey *survey = data;
    g_autofree char *conninfo = deployment_conninfo(survey->deployment->admin, node->address);
    return (survey->foreign ? node_begin_kept_sql : node_begin_poll_sql)(node, conninfo,
                                                                         survey->sql, POLL_TIMEOUT);
}

static void choose(const json_t *results, const GError *error G_GNUC_UNUSED, gpointer data) {
    Survey *survey = data;
    g_autoptr(json_t) answers = json_array();
    for (size_t i = 0; i < json_array_size(results); i++)
        json_array_append(answers, json_array_get(json_array_get(results, i), 0) ?: json_null());
    Claims claims;
    claims_init(&claims, survey->deployment);
    survey_choose(survey, &claims, answers);
    claims_answer(survey->deployment, &claims, NULL);
}

void survey_claims(Survey *survey, Deployment *deployment) {
    g_assert(survey->sql && deployment->admin);
    survey->deployment = deployment;
    if (!survey->poll)
        survey->poll = poll_new(site_databases(deployment->site), ask, choose, survey);
    poll_begin(survey->poll);
}

void survey_clear(Survey *survey) {
    g_clear_pointer(&survey->poll, poll_free);
}
