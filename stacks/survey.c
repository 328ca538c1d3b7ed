#include "stacks/survey.h"

#define PATIENCE MILLIS(1500)

void claims_init(Claims *claims, const Deployment *deployment) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    *claims = (Claims){.count = (int)nodes->len};
    for (int i = 0; i < claims->count; i++) {
        Instance *instance = &claims->instances[i];
        instance->node = nodes->pdata[i];
        g_strlcpy(instance->address, instance->node->address, sizeof instance->address);
    }
}

static void ask_all(const Survey *survey, const Deployment *deployment, const Claims *claims,
                    json_t *answers) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (int i = 0; i < claims->count; i++) {
        const Instance *instance = &claims->instances[i];
        g_autofree char *conninfo = deployment_conninfo(deployment->admin, instance->address);
        g_ptr_array_add(calls, node_begin_sql(instance->node, conninfo, survey->sql, PATIENCE));
    }
    Micros deadline = clock_now() + PATIENCE + MILLIS(200);
    for (guint i = 0; i < calls->len; i++) {
        g_autoptr(json_t) rows = call_finish(calls->pdata[i], MAX(1, deadline - clock_now()), NULL);
        json_t *row = json_array_get(rows, 0);
        json_array_append(answers, row ? row : json_null());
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
        if (instance->node == survey->latest.primary &&
            (instance->primary || json_is_null(answer))) {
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
    claims->source = claims->primary ? claims->primary : claims->instances[0].node;
    claims->source_port = NODE_PROBE_PORT;
    survey->latest = *claims;
}

gboolean survey_recall(const Survey *survey, Claims *claims) {
    *claims = survey->latest;
    return claims->primary && clock_now() - survey->asked_at < SECONDS(1);
}

void survey_claims(Survey *survey, const Deployment *deployment, Claims *claims) {
    if (survey_recall(survey, claims))
        return;
    g_autoptr(json_t) answers = json_array();
    claims_init(claims, deployment);
    ask_all(survey, deployment, claims, answers);
    survey_choose(survey, claims, answers);
    survey->asked_at = clock_now();
}
