/* Kubeconfigs and manifests. Credentials are left out: they would read files and run programs. */
#include "kube/kube.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(Yaml) file = yaml_parse("fuzz", text, strlen(text), NULL);
    Kubeconfig *config = file ? kubeconfig_select(file, "a", NULL) : NULL;
    g_clear_pointer(&config, kubeconfig_free);
    json_decref(kube_parse_manifest("fuzz", text, NULL));
    return 0;
}
