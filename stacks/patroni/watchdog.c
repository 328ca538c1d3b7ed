#include "stacks/patroni/watchdog.h"

#include "common/error.h"
#include "common/text.h"

/* Not on the node's disk, which faults can hit. */
#define DEVICE "/run/pglab-watchdog"

enum { DEFAULT_MARGIN = 5, HALF_OF_TTL = -1 };

typedef enum { MODE_OFF, MODE_AUTOMATIC, MODE_REQUIRED, MODE_UNKNOWN } Mode;

static Mode mode_of(const json_t *section) {
    const json_t *mode = json_at(section, "mode");
    if (!json_is_string(mode))
        return !mode ? MODE_AUTOMATIC : json_is_false(mode) ? MODE_OFF : MODE_UNKNOWN;
    g_autofree char *word = g_ascii_strdown(json_string_value(mode), -1);
    if (g_strv_contains(STRV("require", "required"), word))
        return MODE_REQUIRED;
    if (g_strv_contains(STRV("auto", "automatic"), word))
        return MODE_AUTOMATIC;
    return g_strv_contains(STRV("off", "disable", "disabled"), word) ? MODE_OFF : MODE_UNKNOWN;
}

#define FOR_ANY_NODE "(^|\\.)watchdog\\."
#define FOR_ALL_NODES "^(bootstrap\\.dcs\\.)?watchdog\\."

static gboolean is_set_by_hand(const Deployment *deployment, const char *pattern) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (deployment->overrides, key, value)
        if (g_regex_match_simple(pattern, key, 0, 0))
            return TRUE;
    return FALSE;
}

gboolean patroni_watchdog_is_wanted(const Deployment *deployment, const json_t *section) {
    Mode mode = mode_of(section);
    return mode == MODE_REQUIRED ||
           (mode == MODE_AUTOMATIC && is_set_by_hand(deployment, FOR_ALL_NODES));
}

static gboolean is_used(const Deployment *deployment, const json_t *section) {
    return deployment->site->kind == &site_local && patroni_watchdog_is_wanted(deployment, section);
}

gboolean patroni_watchdog_check(const Deployment *deployment, const json_t *section,
                                const json_t *dynamic, GError **error) {
    gboolean by_hand = is_set_by_hand(deployment, FOR_ANY_NODE);
    if (by_hand && mode_of(section) == MODE_UNKNOWN)
        return error_set(error, ERROR_INPUT, "watchdog.mode must be required, automatic or off");
    if (!is_used(deployment, section))
        return !by_hand || !patroni_watchdog_is_wanted(deployment, section) ||
               error_set(error, ERROR_UNSUPPORTED, "only the local site has a watchdog");
    const json_t *given = json_at(section, "safety_margin");
    if (given && !json_is_integer(given))
        return error_set(error, ERROR_INPUT, "%s: watchdog.safety_margin must be whole seconds",
                         deployment->cluster->file);
    json_int_t margin = given ? json_integer_value(given) : DEFAULT_MARGIN;
    json_int_t ttl = json_integer_value(json_at(dynamic, "ttl"));
    json_int_t timeout = margin == HALF_OF_TTL ? ttl / 2 : ttl - margin;
    if (timeout >= json_integer_value(json_at(dynamic, "loop_wait")) ||
        mode_of(section) != MODE_REQUIRED)
        return TRUE;
    error_set(error, ERROR_INPUT,
              "%s: the watchdog's time-out of %d s is shorter than loop_wait, so Patroni would let "
              "no node lead",
              deployment->cluster->file, (int)timeout);
    return error_hint(error, "lower watchdog.safety_margin, or raise ttl");
}

void patroni_watchdog_note(Deployment *deployment, const json_t *section) {
    Mode mode = mode_of(section);
    Difference difference = {"watchdog", .may_change_verdict = TRUE};
    gboolean used = is_used(deployment, section);
    if (mode == MODE_OFF || (mode == MODE_REQUIRED && used))
        return;
    if (mode == MODE_REQUIRED) {
        difference.yours = "is required";
        difference.lab = "is none on this site";
    } else if (mode == MODE_UNKNOWN) {
        difference = (Difference){"watchdog", "has a mode that Patroni reads as off", "is off", 0};
    } else {
        /* The device is root's, unless somebody who meant to use it has changed that. */
        difference.may_change_verdict = section != NULL;
        difference.yours = "is automatic, so it works only where Patroni may open the device";
        difference.lab =
            used ? "has a device" : "has no device; if yours has, add --set watchdog.mode=required";
    }
    deployment_differs(deployment, difference);
}

gboolean patroni_watchdog_attach(const Deployment *deployment, Node *node, const json_t *section,
                                 json_t *member, GError **error) {
    /* Off, not automatic: the default device is this machine's own. */
    json_object_set_new(member, "watchdog", json_pack("{ss}", "mode", "off"));
    if (!is_used(deployment, section))
        return TRUE;
    json_object_set_new(member, "watchdog",
                        json_pack("{ss ss ss sO*}", "mode",
                                  mode_of(section) == MODE_REQUIRED ? "required" : "automatic",
                                  "driver", "testing", "device", DEVICE, "safety_margin",
                                  json_at(section, "safety_margin")));
    return node_do(node, "watchdog", json_pack("{ss}", "path", DEVICE), error);
}
