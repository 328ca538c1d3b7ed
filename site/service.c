#include "site/service.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/loop.h"
#include "site/agent.h"
#include "site/launch.h"
#include "site/node.h"
#include "site/protocol.h"

/* systemd's defaults. */
#define RESTART_DELAY MILLIS(100)
#define START_LIMIT_INTERVAL SECONDS(10)
enum { START_LIMIT_BURST = 5 };

typedef enum {
    SERVICE_RUNNING,
    SERVICE_ENDING,     /* it runs, and the lab or a fault has asked for its end */
    SERVICE_DOWN,       /* until the lab starts it */
    SERVICE_REVIVING,   /* it starts as soon as no fault keeps it down */
    SERVICE_RESTARTING, /* the same by its policy, once its timer is over */
} ServiceState;

typedef struct {
    json_t *args;
    const char *name, *part; /* with no part, it never starts again */
    Restart restart;
    ServiceState state;
    pid_t pid;
    int fault;        /* the one that ends it, or has ended it */
    gboolean revived; /* a heal gave it its latest start, and nobody has asked for its end since */
    guint timer;
    Micros burst_began;
    int burst; /* its starts since then */
} Service;

static GSList *services;
static json_t *active_faults, *held_parts;
static gboolean halted;
static void (*line_listener)(const char *line);

static void start_those_due(void);

static void log_line(const Service *service, const char *line) {
    g_autofree char *log = g_strdup_printf("stack/%s-%s.log", agent_node_name(), service->name);
    g_autoptr(GString) stamped = g_string_new(NULL);
    clock_append(stamped, clock_now());
    g_string_append_printf(stamped, " %s", line);
    agent_append(log, stamped->str, stamped->len);
}

/* It may outlive the service, whose children hold the pipe. */
typedef struct {
    const Service *service;
    Wire *wire;
} ServiceOutput;

static void on_output(char *line, size_t length G_GNUC_UNUSED, gpointer data) {
    ServiceOutput *output = data;
    if (line) {
        log_line(output->service, line);
        if (line_listener)
            line_listener(line);
    } else {
        wire_close(output->wire);
        g_free(output);
    }
}

void services_listen(void (*listener)(const char *line)) {
    line_listener = listener;
}

/* systemd counts these signals as a clean end. */
static gboolean is_failure(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status) != 0;
    int signal = WTERMSIG(status);
    return signal != SIGHUP && signal != SIGINT && signal != SIGTERM && signal != SIGPIPE;
}

static gboolean policy_restarts(const Service *service, int status) {
    const Restart *restart = &service->restart;
    gboolean too_often = !restart->unlimited && service->burst >= START_LIMIT_BURST &&
                         clock_now() - service->burst_began < START_LIMIT_INTERVAL;
    return !too_often && (restart->when == RESTART_ALWAYS ||
                          (restart->when == RESTART_ON_FAILURE && is_failure(status)));
}

static gboolean end_delay(gpointer service) {
    ((Service *)service)->timer = 0;
    start_those_due();
    return G_SOURCE_REMOVE;
}

static void on_end(GObject *process, GAsyncResult *result G_GNUC_UNUSED, gpointer data) {
    Service *service = data;
    int status = g_subprocess_get_status(G_SUBPROCESS(process));
    gboolean asked = service->state == SERVICE_ENDING;
    log_line(service,
             status ? "pglab: the program failed or was killed" : "pglab: the program ended");
    agent_record(&(Event){
        .kind = EVENT_SERVICE_EXIT,
        .service = {.name = service->name,
                    .part = service->part,
                    .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                    .asked = asked}});
    service->revived = service->revived && !asked;
    service->state = service->fault ? SERVICE_REVIVING : SERVICE_DOWN;
    if (!asked && policy_restarts(service, status)) {
        service->state = SERVICE_RESTARTING;
        service->timer = loop_after(service->restart.delay ?: RESTART_DELAY, end_delay, service);
    }
    start_those_due();
}

static gboolean start(Service *service, GError **error) {
    service->state = SERVICE_DOWN;
    service->fault = 0;
    g_auto(Launch) launch = launch_from(service->args);
    g_autoptr(GSubprocess) process = process_spawn(
        &launch.spec, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, error);
    if (!process)
        return FALSE;
    ServiceOutput *output = g_new(ServiceOutput, 1);
    *output = (ServiceOutput){service, wire_new(protocol_dup(g_subprocess_get_stdout_pipe(process)),
                                                -1, TRUE, on_output, output)};
    service->state = SERVICE_RUNNING;
    service->pid = (pid_t)g_ascii_strtoll(g_subprocess_get_identifier(process) ?: "-1", NULL, 10);
    if (clock_now() - service->burst_began >= START_LIMIT_INTERVAL) {
        service->burst_began = clock_now();
        service->burst = 0;
    }
    service->burst++;
    g_subprocess_wait_async(process, NULL, on_end, service);
    return TRUE;
}

static gboolean is_held(const char *part) {
    for (size_t i = 0; i < json_array_size(held_parts); i++)
        if (g_str_equal(json_string_value(json_array_get(held_parts, i)), part))
            return TRUE;
    return FALSE;
}

static gboolean is_kept_down(const Service *service) {
    if (halted)
        return TRUE;
    for (size_t i = 0; i < json_array_size(active_faults); i++)
        if (json_integer_value(json_array_get(active_faults, i)) == service->fault)
            return TRUE;
    if (service->fault == SERVICES_RESET)
        return is_held(PART_AGENT) && is_held(PART_POSTGRES);
    return is_held(service->part);
}

static void start_again(Service *service) {
    g_autoptr(GError) error = NULL;
    service->revived = service->state == SERVICE_REVIVING;
    /* The starts that the lab's own faults make necessary use up none of the stack's. */
    if (service->revived)
        service->burst_began = 0;
    if (!start(service, &error))
        agent_record(&(Event){.kind = EVENT_HARNESS_ERROR, .text = error->message});
    else if (!service->revived)
        agent_record(&(Event){.kind = EVENT_SERVICE_RESTART,
                              .service = {.name = service->name, .part = service->part}});
}

static void start_those_due(void) {
    for (GSList *item = services; item; item = item->next) {
        Service *service = item->data;
        gboolean due = service->state == SERVICE_REVIVING ||
                       (service->state == SERVICE_RESTARTING && !service->timer);
        if (due && service->part && !is_kept_down(service))
            start_again(service);
    }
}

gboolean service_start(json_t *args, GError **error) {
    Service *service = g_new(Service, 1);
    *service =
        (Service){.args = json_incref(args),
                  .name = json_text_at(args, "name"),
                  .part = json_text_at(args, "part"),
                  .restart = {.when = json_integer_value(json_at(args, "restart.when")),
                              .delay = json_integer_value(json_at(args, "restart.delay")),
                              .unlimited = json_is_true(json_at(args, "restart.unlimited"))}};
    /* One of the same name gives way. */
    for (GSList *item = services; item; item = item->next)
        if (g_str_equal(((Service *)item->data)->name, service->name))
            ((Service *)item->data)->part = NULL;
    services = g_slist_append(services, service);
    return start(service, error);
}

static gboolean runs(const Service *service) {
    return service->state == SERVICE_RUNNING || service->state == SERVICE_ENDING;
}

gboolean service_runs(const char *name) {
    for (GSList *item = services; item; item = item->next)
        if (runs(item->data) && g_str_equal(((Service *)item->data)->name, name))
            return TRUE;
    return FALSE;
}

void service_expect_end(const char *name, gboolean expected) {
    for (GSList *item = services; item; item = item->next) {
        Service *service = item->data;
        if (runs(service) && !service->fault && g_str_equal(service->name, name))
            service->state = expected ? SERVICE_ENDING : SERVICE_RUNNING;
    }
}

void service_terminate(const char *name) {
    service_expect_end(name, TRUE);
    for (GSList *item = services; item; item = item->next) {
        const Service *service = item->data;
        if (runs(service) && service->pid > 0 && g_str_equal(service->name, name))
            kill(service->pid, SIGTERM);
    }
}

void services_revive(const char *part) {
    for (GSList *item = services; item; item = item->next) {
        Service *service = item->data;
        if (service->state == SERVICE_DOWN && g_strcmp0(service->part, part) == 0)
            service->state = SERVICE_REVIVING;
    }
    start_those_due();
}

void services_end_by_fault(pid_t pid, int fault) {
    g_assert(fault > 0);
    for (GSList *item = services; item; item = item->next) {
        Service *service = item->data;
        if (runs(service) && (!pid || service->pid == pid)) {
            service->state = SERVICE_ENDING;
            service->fault = fault;
        } else if (!pid && service->state == SERVICE_DOWN) {
            /* A node that boots starts all of its programs, however they had ended. */
            service->state = SERVICE_REVIVING;
            service->fault = fault;
        }
    }
}

void services_halt(void) {
    halted = TRUE;
    for (GSList *item = services; item; item = item->next) {
        Service *service = item->data;
        loop_cancel(&service->timer);
        service->state = runs(service) ? SERVICE_ENDING : SERVICE_REVIVING;
        service->fault = service->fault ?: SERVICES_RESET;
    }
}

void services_boot(void) {
    halted = FALSE;
    start_those_due();
}

void services_hold(json_t *faults, json_t *parts) {
    json_decref(active_faults);
    json_decref(held_parts);
    active_faults = json_incref(faults);
    held_parts = json_incref(parts);
    start_those_due();
}

gboolean services_relapsed(void) {
    for (GSList *item = services; item; item = item->next)
        if (((Service *)item->data)->revived && !runs(item->data) && !halted)
            return TRUE;
    return FALSE;
}
