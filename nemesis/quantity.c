#include "nemesis/quantity.h"

/* Plain decimals only: no exponent, infinity or hexadecimal. */
static gboolean split(const Yaml *node, double *number, const char **unit) {
    if (!node->text)
        return FALSE;
    char *end = NULL;
    *number = g_ascii_strtod(node->text, &end);
    *unit = end + strspn(end, " ");
    return end > node->text && end == node->text + strspn(node->text, "+-.0123456789");
}

static gboolean refuse(const Yaml *node, const char *expected, GError **error) {
    return yaml_expect(node, YAML_SCALAR, error) &&
           yaml_error(node, error, "expected %s, not '%.40s'", expected, node->text);
}

gboolean quantity_percent(const Yaml *node, double least, double most, double *value,
                          GError **error) {
    double number = 0;
    const char *unit = "";
    if (!node)
        return TRUE;
    if (!split(node, &number, &unit) || !g_str_equal(unit, "%") || number < least ||
        number > most) {
        g_autofree char *expected = g_strdup_printf("a share from %g%% to %g%%", least, most);
        return refuse(node, expected, error);
    }
    *value = number / 100;
    return TRUE;
}

gboolean quantity_rate(const Yaml *node, gint64 *value, GError **error) {
    static const struct {
        const char *unit;
        double bits;
    } units[] = {{"kbit", 1e3}, {"mbit", 1e6}, {"gbit", 1e9}};
    double number = 0, bits = 0;
    const char *unit = "";
    if (!node)
        return TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (split(node, &number, &unit) && g_ascii_strcasecmp(unit, units[i].unit) == 0)
            bits = number * units[i].bits;
    if (bits < 8e3 || bits > 10e9)
        return refuse(node, "a rate from 8kbit to 10gbit", error);
    *value = (gint64)bits;
    return TRUE;
}

gboolean quantity_duration(const Yaml *node, Micros least, Micros most, Micros *value,
                           GError **error) {
    Micros size = 0;
    if (!node || !yaml_expect(node, YAML_SCALAR, error))
        return !node;
    gboolean negative = node->text[0] == '-';
    if (!duration_parse(node->text + (negative || node->text[0] == '+'), &size, error))
        return yaml_locate(node, error);
    *value = negative ? -size : size;
    g_autofree char *expected =
        g_strdup_printf("a duration from %gs to %gs", IN_SECONDS(least), IN_SECONDS(most));
    return (*value >= least && *value <= most) || refuse(node, expected, error);
}
