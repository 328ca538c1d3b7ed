/* A private temporary folder that is removed even if pglab is killed. */
#pragma once

#include <gio/gio.h>

typedef struct {
    char *path;
    int hold; /* the folder stays while any process has this descriptor open */
    GSubprocess *remover;
} TempDir;

TempDir *tempdir_new(GError **error);

/* Returns when the folder is gone. */
void tempdir_free(TempDir *dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TempDir, tempdir_free)
