/* The lab's kind cluster: making it, filling it and removing it. */
#include <stdio.h>
#include <unistd.h>

#include "common/loop.h"
#include "common/progress.h"
#include "kind/image.h"
#include "kind/site.h"
#include "lab/command.h"
#include "stacks/cnpg/operator.h"
#include "stacks/stack.h"

static const Option up_options[] = {
    {"workers", "N", "How many workers a new cluster has (default: 5)"},
    {"node-image", "IMAGE", "The nodes' image, which sets Kubernetes' version (default: kind's)"},
    {0},
};

typedef struct {
    const char *name;
    gboolean takes_files;
    gboolean exclusive; /* waits for a run that has the cluster */
    gboolean (*act)(KindCluster *cluster, char **files, GError **error);
} Verb;

static gboolean create(KindCluster *cluster, GError **error) {
    const char *asked = json_text_at(cluster->options, "workers");
    gint64 workers = KIND_DEFAULT_WORKERS;
    if (asked && !g_ascii_string_to_signed(asked, 10, 1, STACK_MAX_INSTANCES, &workers, NULL))
        return error_set(error, ERROR_INPUT, "--workers: '%s' is not a number from 1 to %d", asked,
                         STACK_MAX_INSTANCES);
    progress_say("Making the kind cluster '%s': a control plane and %d workers", cluster->name,
                 (int)workers);
    return kind_cluster_create(cluster, (int)workers, json_text_at(cluster->options, "node-image"),
                               error);
}

static gboolean up(KindCluster *cluster, char **files G_GNUC_UNUSED, GError **error) {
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

static gboolean install_cnpg(KindCluster *cluster, char **files G_GNUC_UNUSED, GError **error) {
    g_autofree char *image = cnpg_operator_install(cluster, cluster->options, error)
                                 ? cnpg_operator_image(cluster->kube, error)
                                 : NULL;
    if (image)
        progress_say("The operator %s runs on the control plane", image);
    return image != NULL;
}

static gboolean client_image(KindCluster *cluster G_GNUC_UNUSED, char **files G_GNUC_UNUSED,
                             GError **error) {
    g_autofree char *image = kind_image_ensure(error);
    if (!image)
        return FALSE;
    kind_image_prune(image);
    puts(image);
    return TRUE;
}

static gboolean load(KindCluster *cluster, char **files, GError **error) {
    for (; *files; files++) {
        progress_say("Loading %s", *files);
        if (!kind_cluster_load(cluster, *files, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean down(KindCluster *cluster, char **files G_GNUC_UNUSED, GError **error) {
    if (cluster->nodes->len && !kind_cluster_delete(cluster, error))
        return FALSE;
    kind_image_prune(NULL);
    progress_say("The kind cluster '%s' is gone", cluster->name);
    return TRUE;
}

static gboolean status(KindCluster *cluster, char **files G_GNUC_UNUSED, GError **error) {
    if (!kind_cluster_check_up(cluster, error))
        return FALSE;
    printf("The kind cluster '%s' is up, with %u workers\n", cluster->name,
           cluster->nodes->len - 1);
    return TRUE;
}

static gboolean guard(KindCluster *cluster, char **files G_GNUC_UNUSED, GError **error) {
    return kind_site_guard(cluster, error);
}

/* The last is not for people to call. */
static const Verb verbs[] = {
    {"up", FALSE, TRUE, up},
    {"install-cnpg", FALSE, TRUE, install_cnpg},
    {"client-image", FALSE, FALSE, client_image},
    {"load", TRUE, FALSE, load},
    {"status", FALSE, FALSE, status},
    {"down", FALSE, TRUE, down},
    {"guard", FALSE, FALSE, guard},
};

static const Verb *find_verb(int argc, char **argv, GError **error) {
    const char *known[G_N_ELEMENTS(verbs)] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        known[i] = i + 1 < G_N_ELEMENTS(verbs) ? verbs[i].name : NULL;
        if (!g_str_equal(verbs[i].name, argv[1]))
            continue;
        if (verbs[i].takes_files == (argc > 2))
            return &verbs[i];
        error_set(error, ERROR_INPUT, "kind %s takes %s", argv[1],
                  verbs[i].takes_files ? "one or more image archives" : "only options");
        return NULL;
    }
    error_unknown(error, "verb", argv[1], known);
    return NULL;
}

static json_t *parse(const Command *self, int *argc, char ***argv, GError **error) {
    const Option *const tables[] = {kind_options, up_options, cnpg_operator_options};
    char *values[16] = {NULL};
    GOptionEntry entries[G_N_ELEMENTS(values)] = {{0}};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Option *o = tables[i]; o->name; o++, count++)
            entries[count] = (GOptionEntry){
                o->name, 0, 0, G_OPTION_ARG_FILENAME, &values[count], o->help, o->value_name};
    if (!command_parse(self, entries, 1, G_MAXINT, argc, argv, error))
        return NULL;
    json_t *options = json_object();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *upper = g_strdelimit(g_ascii_strup(entries[i].long_name, -1), "-", '_');
        g_autofree char *variable = g_strconcat("PGLAB_", upper, NULL);
        const char *value = values[i] ? values[i] : g_getenv(variable);
        if (value && *value)
            json_object_set_new(options, entries[i].long_name, json_text(value));
        g_free(values[i]);
    }
    return options;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    g_autoptr(json_t) options = parse(self, &argc, &argv, error);
    const Verb *verb = options ? find_verb(argc, argv, error) : NULL;
    g_autoptr(KindCluster) cluster = verb ? kind_cluster_find(options, error) : NULL;
    if (!cluster)
        return STATUS_BAD_INPUT;
    int lock = verb->exclusive ? kind_site_lock(cluster, error) : -1;
    gboolean done = (lock >= 0 || !verb->exclusive) && verb->act(cluster, argv + 2, error);
    if (lock >= 0)
        close(lock);
    return done ? STATUS_OK : STATUS_BAD_INPUT;
}

const Command command_kind = {
    .name = "kind",
    .arguments = "VERB [ARCHIVE...]",
    .summary = "Make, fill and remove the lab's Kubernetes cluster",
    .details = "Verbs:\n"
               "  up            make the cluster, unless it is there\n"
               "  install-cnpg  install the CloudNativePG operator\n"
               "  client-image  build the agents' image from this binary; a run does so too\n"
               "  load          put the images of `docker save` archives on every node\n"
               "  status        exit 0 only if the cluster is up\n"
               "  down          delete the cluster\n\n"
               "Each option can also be given as a variable: --node-image as PGLAB_NODE_IMAGE.\n"
               "Your own kubeconfig and its current context are never read or changed.\n",
    .run = run,
};
