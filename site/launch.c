#include "site/launch.h"

#include "site/user.h"

static GString *preload;

void launch_add_preload(const char *library) {
    preload = preload ? g_string_append_c(preload, ':') : g_string_new("LD_PRELOAD=");
    g_string_append(preload, library);
}

static struct {
    const char *part;
    void (*run)(void);
} hook;

void launch_set_hook(const char *part, void (*run)(void)) {
    hook.part = part;
    hook.run = run;
}

static void run_hook_and_drop(gpointer alone) {
    hook.run();
    user_drop(alone);
}

Launch launch_from(const json_t *args) {
    gboolean privileged = json_is_true(json_at(args, "privileged"));
    g_autoptr(json_t) env = json_array();
    gboolean hooked = hook.part && g_strcmp0(json_text_at(args, "part"), hook.part) == 0;
    if (!privileged && preload)
        json_array_append_new(env, json_text(preload->str));
    json_array_extend(env, json_at(args, "env"));
    Launch launch = {.argv = json_to_strv(json_at(args, "argv")), .env = json_to_strv(env)};
    launch.spec = (ProcessSpec){.argv = (const char *const *)launch.argv,
                                .env = (const char *const *)launch.env,
                                .directory = "/",
                                .input = json_text_at(args, "input"),
                                .in_child = privileged ? NULL
                                            : hooked   ? run_hook_and_drop
                                                       : user_drop,
                                .in_child_data = GINT_TO_POINTER(user_is_alone())};
    return launch;
}

void launch_clear(Launch *launch) {
    g_strfreev(launch->argv);
    g_strfreev(launch->env);
}
