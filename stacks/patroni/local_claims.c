/* Who holds which role, as the members of the control store say. */
#include "stacks/patroni/local.h"
#include "stacks/patroni/members.h"
#include "stacks/survey.h"

#define WATCH_TIMEOUT SECONDS(60)

static void on_watch_end(json_t *result G_GNUC_UNUSED, const GError *error G_GNUC_UNUSED,
                         gpointer watch) {
    *(Call **)watch = NULL;
}

static void watch_member(PatroniLab *lab, size_t i, Node *member, const json_t *reply) {
    if (lab->watches[i])
        return;
    lab->watches[i] = lab->store->begin_watch(member, reply, WATCH_TIMEOUT);
    call_then(lab->watches[i], 2 * WATCH_TIMEOUT, on_watch_end, &lab->watches[i]);
}

gboolean patroni_claims_unchanged(const Deployment *deployment) {
    const PatroniLab *lab = deployment->state;
    for (int i = 0; i < lab->store_members; i++)
        if (!lab->watches[i])
            return FALSE;
    return TRUE;
}

/* The newest reply counts. A member without a quorum gives none, and so could tell no router. */
static void answer_claims(const json_t *replies, const GError *error, gpointer data) {
    Deployment *deployment = data;
    const Store *store = patroni_lab_of(deployment)->store;
    const json_t *newest = NULL;
    size_t i = 0;
    json_t *reply = NULL;
    json_array_foreach (replies, i, reply)
        if (!json_is_null(reply) && (!newest || store->revision(reply) > store->revision(newest)))
            newest = reply;
    if (!newest) {
        claims_answer(deployment, NULL, error);
        return;
    }
    Claims claims;
    g_autoptr(json_t) keys = store->values(newest);
    g_autoptr(json_t) names = patroni_member_names(deployment);
    claims_init(&claims, deployment);
    patroni_read_roles(keys, names, &claims);
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    json_array_foreach (replies, i, reply) {
        if (json_is_null(reply))
            continue;
        watch_member(deployment->state, i, members->pdata[i], reply);
        g_autoptr(json_t) own = store->values(reply);
        if (g_strcmp0(json_text_at(own, "leader"), json_text_at(keys, "leader")) == 0)
            claims.sources[claims.source_count++] =
                (ClaimSource){members->pdata[i], store->part.ports[0]};
    }
    claims_answer(deployment, &claims, NULL);
}

static Call *ask_member(Node *member, gpointer deployment) {
    return patroni_lab_of(deployment)->store->begin_read(member);
}

void patroni_claims(Deployment *deployment) {
    PatroniLab *lab = deployment->state;
    if (!lab->poll)
        lab->poll =
            poll_new(site_controls(deployment->site), ask_member, answer_claims, deployment);
    poll_begin(lab->poll);
}
