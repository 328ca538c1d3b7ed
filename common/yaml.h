/* YAML as a tree that knows its file and lines, so that every refusal can point at its cause. */
#pragma once

#include "common/clock.h"
#include "common/json.h"

enum {
    YAML_MAX_BYTES = 8 << 20,
    YAML_MAX_DEPTH = 64,
    YAML_MAX_NODES = 500000, /* with aliases expanded */
};

typedef enum { YAML_SCALAR, YAML_LIST, YAML_MAP } YamlKind;

typedef struct Yaml Yaml;
struct Yaml {
    YamlKind kind;
    char *file;
    int line;       /* 0 for a value from the command line */
    char *text;     /* a scalar's; NULL otherwise */
    gboolean plain; /* an unquoted scalar, which may be a number, a boolean or null */
    guint count;    /* of items */
    Yaml **items;   /* a list's items, or a map's values */
    Yaml **keys;    /* a map's keys: scalars, none repeated */
};

Yaml *yaml_ref(const Yaml *node);
void yaml_unref(Yaml *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Yaml, yaml_unref)

/* Every document of a stream, as a list. `file` is only for messages; with "" they name no
 * place, as suits a text that the user never saw. */
Yaml *yaml_parse_all(const char *file, const char *text, size_t length, GError **error);

/* A stream's only document. */
Yaml *yaml_parse(const char *file, const char *text, size_t length, GError **error);
Yaml *yaml_load(const char *path, GError **error);

/* As yaml_load, but of a key that is given twice the last counts, as it does in Python. */
Yaml *yaml_load_lenient(const char *path, GError **error);

/* The shipped `folder`/`name`.yaml, or else the user's file `name`. `what` names the kind of thing,
 * for the refusal. */
Yaml *yaml_load_named(const char *what, const char *folder, const char *name, GError **error);

/* Reading a tree. Failures are ERROR_INPUT and begin "file:line: ". */

gboolean yaml_error(const Yaml *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts the node's place before a set *error. Returns FALSE. */
gboolean yaml_locate(const Yaml *node, GError **error);

/* A map's value; NULL if the key is absent, or `map` is NULL or no map. */
const Yaml *yaml_get(const Yaml *map, const char *key);
const Yaml *yaml_require(const Yaml *map, const char *key, GError **error);

gboolean yaml_expect(const Yaml *node, YamlKind kind, GError **error);

/* Requires a map with no keys but the NULL-ended `known`. */
gboolean yaml_check_keys(const Yaml *map, const char *const *known, GError **error);

/* For a NULL node these succeed and leave *value, the default, as it is. */
gboolean yaml_text(const Yaml *node, const char **value, GError **error);
gboolean yaml_bool(const Yaml *node, gboolean *value, GError **error);
gboolean yaml_int(const Yaml *node, int least, int most, int *value, GError **error);
gboolean yaml_duration(const Yaml *node, Micros *value, GError **error);
gboolean yaml_choice(const Yaml *node, const char *what, const char *const *choices, int *index,
                     GError **error);

/* A list of scalars, or one scalar as a list of one. For g_strfreev. */
gboolean yaml_strings(const Yaml *node, char ***value, GError **error);

/* Plain scalars become null, booleans (YAML 1.1's, as Patroni and Kubernetes read them) and
 * numbers. */
json_t *yaml_to_json(const Yaml *node);

/* A JSON document as block-style YAML. */
char *yaml_from_json(const json_t *value);

/* A tree as block-style YAML, with "***" for each scalar that `hides` picks by its dotted key. */
char *yaml_to_text(const Yaml *node, gboolean (*hides)(const char *key));
