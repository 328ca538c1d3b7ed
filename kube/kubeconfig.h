/* One context of a kubeconfig: where its API server is, and how to prove who we are. */
#pragma once

#include "common/http.h"
#include "common/yaml.h"

typedef struct {
    char *server;
    Yaml *cluster, *user;
} Kubeconfig;

/* Picks a context by name; the file's current one is never used. It reads and runs nothing, and
 * refuses by name what is not supported. */
Kubeconfig *kubeconfig_select(const Yaml *file, const char *context, GError **error);
void kubeconfig_free(Kubeconfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kubeconfig, kubeconfig_free)

/* Reads the files that the context names and runs its plugin. An expired certificate is refused. */
gboolean kubeconfig_credentials(const Kubeconfig *config, HttpCredentials *credentials,
                                GError **error);
