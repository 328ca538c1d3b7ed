#include "kind/site.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "kind/image.h"
#include "kind/preflight.h"
#include "kind/tools.h"

typedef struct {
    KindCluster *cluster;
    int lock;
    GSubprocess *guard;
    Micros started;
} KindSite;

KindCluster *kind_site_cluster(const Site *site) {
    return ((KindSite *)site->state)->cluster;
}

Micros kind_site_started(const Site *site) {
    return ((KindSite *)site->state)->started;
}

static gboolean check_size(const Site *site, const KindCluster *cluster, GError **error) {
    g_autoptr(GPtrArray) databases = site_databases(site);
    if (databases->len < cluster->nodes->len)
        return TRUE;
    error_set(error, ERROR_UNSUPPORTED,
              "%u instances need a worker each, and the kind cluster '%s' has %u", databases->len,
              cluster->name, cluster->nodes->len - 1);
    return error_hint(error, "make a larger one: 'pglab kind down', 'pglab kind up --workers %u'",
                      databases->len);
}

static KindCluster *find_fitting(Site *site, GError **error) {
    g_autoptr(KindCluster) cluster = kind_cluster_find(site->options, error);
    if (cluster && !cluster->nodes->len && json_at(site->options, OPTION_DRY_RUN) &&
        !kind_preflight(KIND_DEFAULT_WORKERS, error))
        return NULL;
    return cluster && kind_cluster_check_up(cluster, error) && check_size(site, cluster, error)
               ? g_steal_pointer(&cluster)
               : NULL;
}

static gboolean check(Site *site, GError **error) {
    g_autoptr(KindCluster) cluster = find_fitting(site, error);
    return cluster && kind_cluster_check_access(cluster, error);
}

static gboolean start_guard(Site *site, KindSite *state, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/proc/self/exe", "kind", "guard", NULL);
    for (const Option *option = kind_options; option->name; option++) {
        const char *value = json_text_at(site->options, option->name);
        g_autofree char *flag = g_strconcat("--", option->name, "=", value, NULL);
        if (value)
            g_strv_builder_add(builder, flag);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    state->guard =
        process_spawn(&(ProcessSpec){.argv = (const char *const *)argv},
                      G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE, error);
    return state->guard != NULL;
}

gboolean kind_site_guard(KindCluster *cluster, GError **error) {
    prctl(PR_SET_PDEATHSIG, 0);
    while (getchar() != EOF)
        continue;
    return kind_cluster_with_lock(cluster, kind_cluster_restore, error);
}

/* Kubernetes' own traffic may use IPv6, and packets of pods keep the pods' addresses. */
static char **networks_of(const KindNode *container, const json_t *object) {
    g_autoptr(json_t) networks = json_pack("[s+]", container->ipv4, "/32");
    if (*container->ipv6)
        json_array_append_new(networks, json_pack("s+", container->ipv6, "/128"));
    json_array_extend(networks, json_at(object, "spec.podCIDRs"));
    return json_to_strv(networks);
}

/* Workers that host no instance join too: they may run other pods, so cuts must cover them. */
static gboolean describe_nodes(Site *site, const KindCluster *cluster, GError **error) {
    g_autoptr(json_t) objects = kube_list(cluster->kube, "/api/v1/nodes", KUBE_TIMEOUT, error);
    for (guint i = 0; objects && i < cluster->nodes->len; i++) {
        const KindNode *container = cluster->nodes->pdata[i];
        g_autofree char *name = i == 0 ? g_strdup("control") : g_strdup_printf("n%u", i);
        Node *node = site_node(site, name);
        if (!node)
            node = site_add_node(site, name, FALSE, i == 0);
        node->host = g_strdup(container->name);
        node->address = g_strdup(container->ipv4);
        node->networks = networks_of(container, kube_find(objects, "metadata.name", node->host));
        node->dir = g_strdup("/tmp");
    }
    return objects != NULL;
}

/* Docker closes the agent's input when this client dies, and the agent then lifts its faults. */
static GSubprocess *spawn_agent(const KindCluster *cluster, const Node *node, const char *image,
                                GError **error) {
    g_autofree char *inside = g_strconcat("container:", node->host, NULL);
    g_autofree char *label = g_strconcat(KIND_AGENT_LABEL "=", cluster->name, NULL);
    ProcessSpec spec = {.argv = STRV("docker", "run", "--rm", "--interactive", "--pull=never",
                                     "--log-driver=none", "--label", label, "--network", inside,
                                     "--pid", inside, "--cap-add=NET_ADMIN", "--cap-add=SYS_PTRACE",
                                     "--cap-add=SYS_ADMIN", "--security-opt=apparmor=unconfined",
                                     "--security-opt=label=disable", "--tmpfs=/tmp", "--tmpfs=/run",
                                     image, KIND_IMAGE_PROGRAM, "agent")};
    return process_spawn(&spec, G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE,
                         error);
}

static gboolean start_agents(Site *site, const KindCluster *cluster, GError **error) {
    g_autofree char *image = kind_image_ensure(error);
    if (!image)
        return FALSE;
    g_autoptr(GPtrArray) agents = g_ptr_array_new_with_free_func(g_object_unref);
    for (guint i = 0; i < site->nodes->len; i++) {
        Node *node = site->nodes->pdata[i];
        if (!node->host)
            return error_set(error, ERROR_UNSUPPORTED, "the kind site has no node %s", node->name);
        GSubprocess *agent = spawn_agent(cluster, node, image, error);
        if (!agent)
            return FALSE;
        g_ptr_array_add(agents, agent);
    }
    for (guint i = 0; i < agents->len; i++)
        if (!node_attach(site->nodes->pdata[i], agents->pdata[i], site->sink, site->sink_data,
                         error) ||
            !node_do(site->nodes->pdata[i], "watch_run_queue", NULL, error))
            return FALSE;
    return TRUE;
}

static gboolean start(Site *site, GError **error) {
    KindCluster *cluster = find_fitting(site, error);
    if (!cluster)
        return FALSE;
    KindSite *state = site->state = g_new(KindSite, 1);
    *state = (KindSite){.cluster = cluster, .lock = kind_cluster_lock(cluster, error)};
    state->started = clock_now();
    return state->lock >= 0 && kind_cluster_restore(cluster, error) &&
           start_guard(site, state, error) && kind_cluster_wait(cluster, error) &&
           describe_nodes(site, cluster, error) && start_agents(site, cluster, error);
}

static void stop(Site *site) {
    g_autofree KindSite *state = g_steal_pointer(&site->state);
    if (!state)
        return;
    for (guint i = 0; i < site->nodes->len; i++)
        node_detach(site->nodes->pdata[i]);
    /* If this fails, as after a second Ctrl-C, the guard is left to try. */
    if (state->guard && kind_cluster_restore(state->cluster, NULL))
        g_subprocess_force_exit(state->guard);
    g_clear_object(&state->guard);
    if (state->lock >= 0)
        close(state->lock);
    kind_cluster_free(state->cluster);
}

static gboolean freeze(Site *site G_GNUC_UNUSED, Node *node, gboolean frozen, GError **error) {
    return tool_run(STRV("docker", frozen ? "pause" : "unpause", node->host), error);
}

/* Stopping the container would end the node's clients and could change its address. */
static gboolean power(Site *site G_GNUC_UNUSED, Node *node, gboolean on, GError **error) {
    return kind_node_services(node->host, on ? "start" : "stop", error) &&
           (on || node_do(node, "kill_pods", NULL, error));
}

static gboolean hold_store(Site *site, gboolean held, GError **error) {
    KindCluster *cluster = kind_site_cluster(site);
    return kind_cluster_hold_api(cluster, held, error) &&
           (held || kind_cluster_await_api(cluster, error));
}

const SiteKind site_kind = {
    .name = "kind",
    .options = kind_options,
    .check = check,
    .start = start,
    .stop = stop,
    .freeze = freeze,
    .power = power,
    .hold_store = hold_store,
};
