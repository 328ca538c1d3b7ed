#include "nemesis/ports.h"

static const struct {
    const char *name, *part;
    PortLinks links;
} named[] = {
    {"replication", PART_POSTGRES, BETWEEN_DATABASES},
    {"store", PART_STORE, WITH_THE_STORE},
    {"agent", PART_AGENT, WITH_A_DATABASE},
};

static gboolean read_number(const Yaml *word, GArray *ports, GError **error) {
    NetPort port = {.links = ON_ANY_LINK};
    if (!yaml_int(word, 1, 65535, &port.number, error))
        return FALSE;
    if (port.number == NODE_PROBE_PORT)
        return yaml_error(word, error, "port %d is the lab's own, for probes", port.number);
    g_array_append_val(ports, port);
    return TRUE;
}

static gboolean read_name(const Fault *fault, const Yaml *word, GArray *ports, GError **error) {
    const char *names[G_N_ELEMENTS(named) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        names[i] = named[i].name;
    int row = 0;
    if (!yaml_choice(word, "port", names, &row, error))
        return FALSE;
    const Part *part = deployment_part(fault->deployment, named[row].part);
    if (!part || !part->ports[0])
        return fault_refuse(fault, error, "this %s cluster has no '%s' port",
                            fault->deployment->stack->name, names[row]);
    for (const int *number = part->ports; *number; number++)
        g_array_append_vals(ports, &(NetPort){*number, named[row].links}, 1);
    return TRUE;
}

gboolean ports_read(Fault *fault, const Yaml *words, GError **error) {
    if (!words)
        return TRUE;
    g_autoptr(GArray) ports = g_array_new(FALSE, FALSE, sizeof(NetPort));
    gboolean list = words->kind == YAML_LIST;
    for (guint i = 0; i < (list ? words->count : 1); i++) {
        const Yaml *word = list ? words->items[i] : words;
        gboolean is_number = word->text && g_ascii_isdigit(word->text[0]);
        if (!(is_number ? read_number(word, ports, error) : read_name(fault, word, ports, error)))
            return FALSE;
    }
    if (!ports->len || ports->len > NET_MAX_PORTS)
        return yaml_error(words, error, "expected 1 to %d ports", NET_MAX_PORTS);
    for (guint i = 0; i < ports->len; i++)
        fault->net->ports[i] = g_array_index(ports, NetPort, i);
    return TRUE;
}

void ports_describe(Fault *fault) {
    const NetPort *first = fault->net->ports;
    if (!first->number)
        return;
    json_t *numbers = json_array();
    for (const NetPort *port = first; port->number; port++) {
        g_string_append_printf(fault->text, "%s %d", port == first ? ", on port" : ",",
                               port->number);
        /* The number alone would read as replication. */
        if (port->links == WITH_THE_STORE && port->number == deployment_sql_port(fault->deployment))
            g_string_append(fault->text, " to and from the store");
        json_array_append_new(numbers, json_integer(port->number));
    }
    json_object_set_new(fault->details, "ports", numbers);
}
