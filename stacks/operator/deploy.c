/* An operator's cluster, from its making to its removal. */
#include "common/error.h"
#include "stacks/operator/install.h"
#include "stacks/operator/operator.h"

static void save_operator_logs(const Deployment *deployment) {
    g_autoptr(json_t) pods =
        operator_pods(operator_lab_of(deployment)->op, pods_kube(deployment), NULL);
    for (size_t i = 0; i < json_array_size(pods); i++)
        pods_save_logs(deployment, json_array_get(pods, i));
}

gboolean operator_place(Deployment *deployment, Node *node, GError **error) {
    OperatorLab *lab = operator_lab_of(deployment);
    Node *target = node ?: site_node(deployment->site, "control");
    if (lab->node && lab->node != target)
        save_operator_logs(deployment);
    lab->node = target;
    return operator_move(lab->op, pods_kube(deployment), target->host, error);
}

gboolean operator_begin(Deployment *deployment, GError **error) {
    const Operator *op = operator_lab_of(deployment)->op;
    g_autofree char *image = operator_image(op, pods_kube(deployment), error);
    if (!image)
        return FALSE;
    json_object_set_new(deployment->versions, op->program, json_text(image));
    operator_complete(deployment);
    return operator_place(deployment, NULL, error) && pods_begin(deployment, error);
}

json_t *operator_try(Deployment *deployment, GError **error) {
    const OperatorLab *lab = operator_lab_of(deployment);
    g_autoptr(GError) cause = NULL;
    json_t *whole = kube_dry_run(pods_kube(deployment), lab->asked, PODS_NAMESPACE, &cause);
    if (whole)
        return whole;
    if (cause->code == ERROR_INPUT) {
        yaml_locate(yaml_get(lab->given, "spec"), &cause);
        error_hint(&cause, "correct that file, or the --set or --image that changes it");
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* Adds one of a Secret's values as a keyword of a conninfo. */
static gboolean add_keyword(Deployment *deployment, GString *conninfo, const char *keyword,
                            const char *secret, const char *key, GError **why_not) {
    g_autofree char *path = g_strconcat(PODS_CORE "/secrets/", secret, NULL);
    g_autoptr(json_t) object = kube_get(pods_kube(deployment), path, SECONDS(10), why_not);
    const char *encoded = json_string_value(json_object_get(json_at(object, "data"), key));
    if (!encoded)
        return object &&
               error_set(why_not, ERROR_FAILED, "there is no Secret %s with '%s'", secret, key);
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    g_autoptr(GString) value = g_string_new_len((char *)bytes, (gssize)length);
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "'", "\\'", 0);
    g_string_append_printf(conninfo, "%s%s='%s'", conninfo->len ? " " : "", keyword, value->str);
    return TRUE;
}

/* Both logins use the clients' database. */
static char *conninfo_of(Deployment *deployment, const OperatorLogin *login, GError **why_not) {
    const OperatorLogin *clients = &operator_lab_of(deployment)->op->login;
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean ok =
        add_keyword(deployment, text, "user", login->secret, login->user, why_not) &&
        add_keyword(deployment, text, "password", login->secret, login->password, why_not) &&
        add_keyword(deployment, text, "dbname", clients->secret, clients->database, why_not);
    return ok ? g_strdup(text->str) : NULL;
}

static gboolean has_logins(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    const Operator *op = operator_lab_of(deployment)->op;
    return (deployment->login ||
            (deployment->login = conninfo_of(deployment, &op->login, why_not))) &&
           (deployment->admin ||
            (deployment->admin = conninfo_of(deployment, &op->admin, why_not)));
}

/* Unless pg_basebackup asks for a fast checkpoint, a new standby waits minutes for a spread one. */
static void hasten_clones(Deployment *deployment) {
    Instance primary;
    if (!has_logins(deployment, NULL) || !claims_get_primary(deployment, &primary, NULL) ||
        !*primary.address)
        return;
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, primary.address);
    g_autoptr(json_t) waiting = node_sql(
        primary.node, conninfo,
        "SELECT pid FROM pg_stat_progress_basebackup WHERE phase LIKE 'waiting for checkpoint%'",
        SECONDS(2), NULL);
    if (json_array_size(waiting))
        json_decref(node_sql(primary.node, conninfo, "CHECKPOINT", SECONDS(10), NULL));
}

static gboolean is_up(gpointer data, GError **why_not) {
    if (operator_is_up(data, why_not))
        return TRUE;
    hasten_clones(data);
    return FALSE;
}

static gboolean is_whole(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    return operator_is_replicating(deployment, why_not) &&
           deployment->stack->converged(deployment, why_not);
}

gboolean operator_await(Deployment *deployment, const char *service, GError **error) {
    OperatorLab *lab = operator_lab_of(deployment);
    Kube *kube = pods_kube(deployment);
    g_autofree char *what = g_strconcat("the ", lab->op->kind, NULL);
    if (!kube_wait(kube, PODS_NAMESPACE, what, is_up, deployment, PODS_START_TIMEOUT, error))
        return FALSE;
    lab->rested = clock_now() + lab->op->rest;
    return kube_wait(kube, PODS_NAMESPACE, "the logins", has_logins, deployment, SECONDS(60),
                     error) &&
           pods_use_service(deployment, service, error) &&
           kube_wait(kube, PODS_NAMESPACE, "replication", is_whole, deployment, SECONDS(180),
                     error);
}

gboolean operator_rest(const Deployment *deployment, GError **error) {
    return loop_sleep(micros_max(operator_lab_of(deployment)->rested - clock_now(), 0), error);
}

gboolean operator_deploy(Deployment *deployment, GError **error) {
    const OperatorLab *lab = operator_lab_of(deployment);
    g_autoptr(json_t) judged =
        operator_begin(deployment, error) ? operator_try(deployment, error) : NULL;
    return judged && kube_apply(pods_kube(deployment), lab->asked, PODS_NAMESPACE, error) &&
           operator_await(deployment, lab->op->service, error) && operator_rest(deployment, error);
}

void operator_collect(Deployment *deployment) {
    if (!pods_begun(deployment))
        return;
    const Operator *op = operator_lab_of(deployment)->op;
    pods_collect(deployment);
    save_operator_logs(deployment);
    pods_save_objects(deployment, "cluster", op->list_path);
    if (op->patroni.scope)
        pods_save_objects(deployment, "patroni-keys", patroni_kube_path(&op->patroni));
    for (guint i = 0; op->collect && i < op->collect->count; i++) {
        g_auto(GStrv) names = g_strsplit(op->collect->items[i]->text, "/", 3);
        g_autofree char *path =
            g_strdup_printf(PODS_IN("%s/%s") "/%s", names[0], names[1], names[2]);
        pods_save_objects(deployment, op->collect->keys[i]->text, path);
    }
}

void operator_destroy(Deployment *deployment, gboolean keep) {
    pods_destroy(deployment, keep);
    g_autofree OperatorLab *lab = g_steal_pointer(&deployment->state);
    if (!lab)
        return;
    g_clear_pointer(&lab->asking, pods_claims_free);
    json_decref(lab->asked);
}
