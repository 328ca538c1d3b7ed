/* The lab's kind cluster: making it, filling it and removing it. */
#include <stdio.h>

#include "common/progress.h"
#include "kind/image.h"
#include "kind/preflight.h"
#include "kind/site.h"
#include "lab/command.h"
#include "lab/options.h"
#include "stacks/operator/install.h"
#include "stacks/operator/operator.h"

static const Option up_options[] = {
    {"workers", "N", "How many workers a new cluster has (default: 5)"},
    {"node-image", "IMAGE",
     "The nodes' image, which sets Kubernetes' version (default: " KIND_NODE_VERSION ")"},
    {0},
};

typedef struct {
    const char *name;
    int most;           /* arguments; if any, at least one */
    const char *takes;  /* them, in words */
    gboolean exclusive; /* waits for a run that has the cluster */
    KindAction act;
} Verb;

static gboolean create(KindCluster *cluster, GError **error) {
    const char *asked = json_text_at(cluster->options, "workers");
    gint64 workers = KIND_DEFAULT_WORKERS;
    if (asked && !g_ascii_string_to_signed(asked, 10, 1, STACK_MAX_INSTANCES, &workers, NULL))
        return error_set(error, ERROR_INPUT, "--workers: '%s' is not a number from 1 to %d", asked,
                         STACK_MAX_INSTANCES);
    if (!kind_preflight((int)workers, error))
        return FALSE;
    progress_say("Making the kind cluster '%s': a control plane and %d workers", cluster->name,
                 (int)workers);
    return kind_cluster_create(cluster, (int)workers,
                               json_text_at(cluster->options, "node-image") ?: KIND_NODE_IMAGE,
                               error);
}

static gboolean up(KindCluster *cluster, GError **error) {
    if (!(cluster->nodes->len ? kind_cluster_restore(cluster, error) : create(cluster, error)) ||
        !kind_cluster_wait(cluster, error))
        return FALSE;
    g_autofree char *kubeconfig = kind_cluster_kubeconfig(cluster, NULL);
    progress_say("The kind cluster '%s' is up, with %u workers", cluster->name,
                 cluster->nodes->len - 1);
    if (kubeconfig && g_file_test(kubeconfig, G_FILE_TEST_EXISTS))
        progress_say("For kubectl: export KUBECONFIG=%s", kubeconfig);
    return TRUE;
}

static gboolean install_one(KindCluster *cluster, const char *name, GError **error) {
    const Stack *stack = stack_find(name, "kind", error);
    const Operator *op = stack ? operator_of(stack) : NULL;
    if (!op)
        return stack && error_set(error, ERROR_INPUT, "the stack %s has no operator", name);
    g_autofree char *image =
        operator_install(op, cluster, error) ? operator_image(op, cluster->kube, error) : NULL;
    if (image)
        progress_say("The operator %s runs on the control plane", image);
    return image != NULL;
}

static gboolean install(KindCluster *cluster, GError **error) {
    g_auto(GStrv) names = json_to_strv(json_at(cluster->options, "arguments"));
    return install_one(cluster, *names, error);
}

static gboolean install_cnpg(KindCluster *cluster, GError **error) {
    return install_one(cluster, "cnpg", error);
}

static gboolean client_image(KindCluster *cluster G_GNUC_UNUSED, GError **error) {
    g_autofree char *image = kind_image_ensure(error);
    if (!image)
        return FALSE;
    kind_image_prune(image);
    puts(image);
    return TRUE;
}

static gboolean load(KindCluster *cluster, GError **error) {
    g_auto(GStrv) archives = json_to_strv(json_at(cluster->options, "arguments"));
    for (char **file = archives; *file; file++) {
        progress_say("Loading %s", *file);
        if (!kind_cluster_load(cluster, *file, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean down(KindCluster *cluster, GError **error) {
    if (cluster->nodes->len && !kind_cluster_delete(cluster, error))
        return FALSE;
    kind_image_prune(NULL);
    progress_say("The kind cluster '%s' is gone", cluster->name);
    return TRUE;
}

static gboolean status(KindCluster *cluster, GError **error) {
    if (!kind_cluster_check_up(cluster, error))
        return FALSE;
    printf("The kind cluster '%s' is up, with %u workers\n", cluster->name,
           cluster->nodes->len - 1);
    return TRUE;
}

/* The last is not for people to call. */
static const Verb verbs[] = {
    {"up", 0, NULL, TRUE, up},
    {"install", 1, "an operator: its stack's name, or its description", TRUE, install},
    {"install-cnpg", 0, NULL, TRUE, install_cnpg},
    {"client-image", 0, NULL, FALSE, client_image},
    {"load", G_MAXINT, "one or more image archives", FALSE, load},
    {"status", 0, NULL, FALSE, status},
    {"down", 0, NULL, TRUE, down},
    {"guard", 0, NULL, FALSE, kind_site_guard},
};

static const Verb *find_verb(int argc, char **argv, GError **error) {
    const char *known[G_N_ELEMENTS(verbs)] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        known[i] = i + 1 < G_N_ELEMENTS(verbs) ? verbs[i].name : NULL;
        if (!g_str_equal(verbs[i].name, argv[1]))
            continue;
        if (argc - 2 >= MIN(verbs[i].most, 1) && argc - 2 <= verbs[i].most)
            return &verbs[i];
        error_set(error, ERROR_INPUT, "kind %s takes %s", argv[1],
                  verbs[i].takes ?: "only options");
        return NULL;
    }
    error_unknown(error, "verb", argv[1], known);
    return NULL;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_autoptr(json_t) options = json_object();
    const Option *const tables[] = {kind_options, up_options, operator_install_options, NULL};
    g_autofree GOptionEntry *entries = option_entries(NULL, tables, options);
    if (!command_parse_into(self, entries, options, 1, G_MAXINT, &argc, &argv, error))
        return STATUS_BAD_INPUT;
    json_put(options, "arguments", json_from_strv((const char *const *)argv + 2));
    const Verb *verb = find_verb(argc, argv, error);
    g_autoptr(KindCluster) cluster = verb ? kind_cluster_find(options, error) : NULL;
    gboolean done = cluster && (verb->exclusive ? kind_cluster_with_lock(cluster, verb->act, error)
                                                : verb->act(cluster, error));
    return done ? STATUS_OK : STATUS_BAD_INPUT;
}

const Command command_kind = {
    .name = "kind",
    .arguments = "VERB [OPERATOR | ARCHIVE...]",
    .summary = "Make, fill and remove the lab's Kubernetes cluster",
    .details = "Verbs:\n"
               "  up            make the cluster, unless it is there\n"
               "  install       install an operator: cnpg, pgo, or one that a file describes\n"
               "  install-cnpg  the same as 'install cnpg'\n"
               "  client-image  build the agents' image from this binary; a run does so too\n"
               "  load          put the images of `docker save` archives on every node\n"
               "  status        exit 0 only if the cluster is up\n"
               "  down          delete the cluster\n\n"
               "Each option can also be given as a variable: --node-image as PGLAB_NODE_IMAGE.\n"
               "Your own kubeconfig and its current context are never read or changed.\n",
    .run = run,
};
