/* A driver's folder: its client.yaml says how to run its gate program and its own test suite. */
#pragma once

#include "common/yaml.h"

typedef struct {
    char *name;
    char *folder; /* the user's own, or a copy of the shipped one in the cache */
    char **check, **build, **run;
    const char *install, *makes;
    const char *release; /* its pin, or NULL */
    gboolean on_request, disposable;
    const char *package,
        *debian; /* the source package that is unpacked into source/, and of which Debian */
    Yaml *file;
} ClientFolder;

/* The shipped clients that have this part: "gate" or "suite". */
char **client_folder_names(const char *part);

/* `name` is a shipped client's, or a folder. */
ClientFolder *client_folder_load(const char *name, const char *part, GError **error);
void client_folder_free(ClientFolder *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClientFolder, client_folder_free)

/* Checks that it is installed, and fetches and builds what is not there yet. */
gboolean client_folder_prepare(const ClientFolder *client, GError **error);
