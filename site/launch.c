#include "site/launch.h"

#include "site/user.h"

static json_t *extra_env;

void launch_add_env(json_t *entry) {
    if (!extra_env)
        extra_env = json_array();
    json_array_append(extra_env, entry);
}

Launch launch_from(const json_t *args) {
    gboolean privileged = json_is_true(json_at(args, "privileged"));
    g_autoptr(json_t) env = json_array();
    if (!privileged)
        json_array_extend(env, extra_env);
    json_array_extend(env, json_at(args, "env"));
    Launch launch = {.argv = json_to_strv(json_at(args, "argv")), .env = json_to_strv(env)};
    launch.spec = (ProcessSpec){.argv = (const char *const *)launch.argv,
                                .env = (const char *const *)launch.env,
                                .directory = "/",
                                .input = json_text_at(args, "input"),
                                .in_child = privileged ? NULL : user_drop,
                                .in_child_data = GINT_TO_POINTER(user_is_alone())};
    return launch;
}

void launch_clear(Launch *launch) {
    g_strfreev(launch->argv);
    g_strfreev(launch->env);
}
