/* `link`: packets on some links are delayed, lost, duplicated, reordered or slowed. */
#include "common/skip.h"
#include "nemesis/link_probe.h"
#include "nemesis/quantity.h"

enum { EITHER = -1, NETEM, NFQUEUE };

typedef struct {
    NetEffect net;
    int method;
} LinkFault;

static const char *const methods[] = {"netem", "nfqueue", NULL};
static const char *const options[] = {"delay", "jitter", "loss", "duplicate", "reorder", "rate"};

static gboolean read_impairment(const Yaml *args, Impairment *wanted, GError **error) {
    if (!quantity_duration(yaml_get(args, "delay"), 0, SECONDS(60), &wanted->delay, error) ||
        !quantity_duration(yaml_get(args, "jitter"), 0, SECONDS(2), &wanted->jitter, error) ||
        !quantity_percent(yaml_get(args, "loss"), 0, 100, &wanted->loss, error) ||
        !quantity_percent(yaml_get(args, "duplicate"), 0, 100, &wanted->duplicate, error) ||
        !quantity_percent(yaml_get(args, "reorder"), 0, 90, &wanted->reorder, error) ||
        !quantity_rate(yaml_get(args, "rate"), &wanted->rate, error))
        return FALSE;
    if (wanted->jitter > wanted->delay)
        return yaml_error(yaml_get(args, "jitter"), error,
                          "'jitter' varies the delay both ways, so 'delay' must be as long");
    if (wanted->reorder > 0 && wanted->delay < MILLIS(5))
        return yaml_error(
            yaml_get(args, "reorder"), error,
            "'reorder' lets packets skip the delay, so give a 'delay' of 5ms or more");
    return wanted->delay || wanted->loss > 0 || wanted->duplicate > 0 || wanted->rate ||
           yaml_error(args, error, "give a delay, loss, duplicate or rate above zero");
}

/* Current kernels refuse a duplicating netem beside any other, and each peer has its own. */
static gboolean choose_method(Fault *fault, GError **error) {
    LinkFault *link = fault->state;
    link->method = EITHER;
    if (!yaml_choice(yaml_get(fault->args, "method"), "method", methods, &link->method, error))
        return FALSE;
    if (link->net.impairment.duplicate > 0) {
        if (link->method == NETEM)
            return fault_refuse(fault, error, "'duplicate' needs the method nfqueue");
        link->method = NFQUEUE;
    }
    if (link->net.pod_host && (link->method == NETEM || link->net.impairment.duplicate > 0))
        return fault_refuse(fault, error, "'pod' goes with neither 'duplicate' nor netem");
    /* netem would hold packets by the machine's clock, and only those that leave a node. */
    if (skip_has_keeper() || link->net.pod_host)
        link->method = NFQUEUE;
    gboolean netem =
        link->method == EITHER ? network_can(fault->nemesis, NET_NETEM) : link->method == NETEM;
    link->net.method = netem ? NET_NETEM : NET_NFQUEUE;
    json_object_set_new(fault->details, "method", json_string(methods[netem ? NETEM : NFQUEUE]));
    return TRUE;
}

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    fault->net = &((LinkFault *)fault->state)->net;
    g_string_assign(fault->text, "degrade");
    if (!network_read_shape(fault, roles, STRV("between", "from", "isolate", "pod"), error) ||
        !read_impairment(fault->args, &fault->net->impairment, error))
        return FALSE;
    const char *before = ": ";
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const Yaml *value = yaml_get(fault->args, options[i]);
        if (value) {
            g_string_append_printf(fault->text, "%s%s %s", before, options[i], value->text);
            before = ", ";
        }
    }
    return choose_method(fault, error);
}

static gboolean prepare(Fault *fault, GError **error) {
    LinkFault *link = fault->state;
    if (link->method == EITHER) {
        link->net.method = NET_NETEM;
        if (network_can(fault->nemesis, NET_NETEM) ||
            (nemesis_first_time(fault->nemesis, "try netem") && network_prepare(fault, NULL)))
            return TRUE;
        link->net.method = NET_NFQUEUE;
    }
    return network_prepare(fault, error);
}

const FaultKind fault_link = {
    .name = "link",
    .instant = TRUE,
    .summary = "delay, lose, duplicate, reorder or slow the packets on some links",
    .keys = STRV("between", "from", "to", "isolate", "pod", "peers", "delay", "jitter", "loss",
                 "duplicate", "reorder", "rate", "method"),
    .state_size = sizeof(LinkFault),
    .plan = plan,
    .prepare = prepare,
    .apply = network_update,
    .heal = network_update,
    .probe = link_probe,
};
