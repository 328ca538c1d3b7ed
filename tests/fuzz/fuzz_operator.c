/* An operator's description, and the same bytes as one of its formulas and templates. */
#include "common/text.h"
#include "stacks/operator/description.h"
#include "stacks/operator/formula.h"
#include "stacks/operator/template.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(Yaml) root = yaml_parse("fuzz.yaml", (const char *)data, size, NULL);
    if (!root)
        return 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(Operator) op = operator_new(root, &error);
    g_assert_true(!op != !error);

    g_autoptr(json_t) object = json_loads("{\"pod\": \"a\", \"spec\": {\"period\": 3}}", 0, NULL);
    Timers timers;
    if (op && op->timers)
        formula_timers(op->timers, object, SECONDS(40), &timers, NULL);
    double value = 0;
    if (formula_check(root, NULL, NULL))
        formula_value(root, object, NULL, &value, NULL);
    if (template_check(root, STRV("pod"), NULL))
        json_decref(template_fill(root, object, object));
    return 0;
}
