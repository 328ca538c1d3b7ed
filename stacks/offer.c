#include "stacks/offer.h"

#include "common/array.h"

static json_t *settings_of(Deployment *deployment, SettingChange change) {
    Arena *arena = deployment_arena(deployment);
    if (!deployment->changes)
        deployment->changes = arena_array(arena, sizeof(SettingChange));
    ARRAY_EACH(const SettingChange, known, deployment->changes) {
        if (g_str_equal(known->title, change.title))
            return known->set;
    }
    change.set = arena_json(arena, json_object());
    g_array_append_val(deployment->changes, change);
    return change.set;
}

const char *offer_change(Deployment *deployment, SettingChange change, const char *const *pairs) {
    json_t *set = settings_of(deployment, change);
    g_autoptr(GString) sentence = g_string_new("Set");
    for (const char *const *pair = pairs; pair && *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        const Yaml typed = {YAML_SCALAR, .text = parts[1], .plain = TRUE};
        json_object_set_new(set, parts[0], yaml_to_json(&typed));
        g_string_append_printf(sentence, "%s %s: %s", pair == pairs ? "" : " and", parts[0],
                               parts[1]);
    }
    return arena_text(deployment_arena(deployment), sentence->str);
}
