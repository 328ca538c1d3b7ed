/* Freezing and ending a node's processes. Each fault has its set of victims. */
#include <signal.h>

#include "common/file.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/procfs.h"
#include "nemesis/agent/watchdog.h"
#include "nemesis/processes.h"
#include "site/service.h"

typedef struct {
    GArray *processes;
    gboolean frozen;
    gboolean paused; /* frozen, and not just to be killed */
} Signalled;

static GHashTable *victims_by_fault;

/* The first and the last signal of the present request. */
static Micros first_signal, last_signal;

static void send_signal(const Process *process, int signal) {
    first_signal = first_signal ?: clock_now();
    kill(process->pid, signal);
    last_signal = clock_now();
}

static const Process *member(const GArray *processes, pid_t pid) {
    for (guint i = 0; i < processes->len; i++)
        if (g_array_index(processes, Process, i).pid == pid)
            return &g_array_index(processes, Process, i);
    return NULL;
}

static gboolean is_held_frozen(const Process *process) {
    GHashTableIter iter;
    Signalled *victims;
    g_hash_table_iter_init(&iter, victims_by_fault);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&victims)) {
        const Process *held = victims->frozen ? member(victims->processes, process->pid) : NULL;
        if (held && held->born == process->born)
            return TRUE;
    }
    return FALSE;
}

static void signal_all(const GArray *processes, int signal) {
    for (guint i = 0; i < processes->len; i++) {
        Process *process = &g_array_index(processes, Process, i);
        if (procfs_refresh(process) && (signal != SIGCONT || !is_held_frozen(process)))
            send_signal(process, signal);
    }
}

static void thaw(G_GNUC_UNUSED gpointer fault, gpointer value, G_GNUC_UNUSED gpointer data) {
    Signalled *victims = value;
    gboolean was_frozen = victims->frozen;
    victims->frozen = FALSE;
    if (was_frozen)
        signal_all(victims->processes, SIGCONT);
}

static void thaw_all(void) {
    g_hash_table_foreach(victims_by_fault, thaw, NULL);
}

static Signalled *victims_of(const json_t *args) {
    if (!victims_by_fault) {
        victims_by_fault = g_hash_table_new(NULL, NULL);
        agent_at_exit(thaw_all);
    }
    gpointer fault = GINT_TO_POINTER(arg_int(args, "fault"));
    Signalled *victims = g_hash_table_lookup(victims_by_fault, fault);
    if (!victims) {
        victims = g_new0(Signalled, 1);
        victims->processes = g_array_new(FALSE, FALSE, sizeof(Process));
        g_hash_table_insert(victims_by_fault, fault, victims);
    }
    return victims;
}

/* Looks again until nothing is new, since a process may fork just before it stops. */
static void freeze(Signalled *victims, const json_t *args) {
    enum { MAX_PASSES = 10 };
    victims->frozen = TRUE;
    for (guint pass = 0, before = G_MAXUINT; pass < MAX_PASSES && before != victims->processes->len;
         pass++) {
        before = victims->processes->len;
        g_autoptr(GArray) found = procfs_find(args);
        signal_all(found, SIGSTOP);
        for (guint i = 0; i < found->len; i++)
            if (!member(victims->processes, g_array_index(found, Process, i).pid))
                g_array_append_val(victims->processes, g_array_index(found, Process, i));
    }
}

/* Asks only the topmost, which end their children. SIGINT is PostgreSQL's fast shutdown. */
static void terminate(Signalled *victims, const json_t *args) {
    g_autoptr(GArray) found = procfs_find(args);
    for (guint i = 0; i < found->len; i++) {
        const Process *process = &g_array_index(found, Process, i);
        if (!member(found, process->parent))
            send_signal(process, process->kinds & PROCESS_POSTMASTER ? SIGINT : SIGTERM);
        if (!member(victims->processes, process->pid))
            g_array_append_val(victims->processes, *process);
    }
}

static json_t *census(const GArray *processes) {
    int alive = 0, frozen = 0, held = 0;
    guint kinds = 0;
    for (guint i = 0; i < processes->len; i++) {
        Process *process = &g_array_index(processes, Process, i);
        kinds |= process->kinds;
        if (!procfs_refresh(process))
            continue;
        alive++;
        /* A process that the timekeeper traces shows a small letter. */
        gboolean stopped = g_ascii_toupper(process->state) == 'T';
        frozen += stopped;
        held += stopped && is_held_frozen(process);
    }
    return json_pack("{s:i, s:i, s:i, s:i, s:i}", "count", (int)processes->len, "alive", alive,
                     "frozen", frozen, "held", held, "kinds", (int)kinds);
}

/* On a node that goes down whole, a service may also end because another has. */
static void tell_services(const Signalled *victims, const json_t *args) {
    int fault = (int)arg_int(args, "fault");
    if (json_is_true(json_at(args, "whole_node")))
        services_end_by_fault(0, fault);
    for (guint i = 0; i < victims->processes->len; i++)
        services_end_by_fault(g_array_index(victims->processes, Process, i).pid, fault);
}

static gboolean is_pause(G_GNUC_UNUSED gpointer fault, gpointer victims,
                         G_GNUC_UNUSED gpointer data) {
    return ((Signalled *)victims)->paused;
}

static void note_pause(Signalled *victims, gboolean paused) {
    victims->paused = paused;
    firewall_note_frozen(g_hash_table_find(victims_by_fault, is_pause, NULL) != NULL);
}

static void act(Signalled *victims, const char *action, const json_t *args) {
    if (g_str_equal(action, "freeze")) {
        freeze(victims, args);
        note_pause(victims, TRUE);
    } else if (g_str_equal(action, "thaw")) {
        thaw(NULL, victims, NULL);
        note_pause(victims, FALSE);
    } else if (g_str_equal(action, "terminate")) {
        terminate(victims, args);
        tell_services(victims, args);
    } else if (g_str_equal(action, "kill")) {
        /* Frozen first, so that none sees another die. */
        freeze(victims, args);
        signal_all(victims->processes, SIGKILL);
        tell_services(victims, args);
        /* Not before: a node that is slow to shut down still has its watchdog. */
        if (json_is_true(json_at(args, "whole_node")))
            watchdog_disarm();
    } else if (g_str_equal(action, "note")) {
        g_array_unref(victims->processes);
        victims->processes = procfs_find(args);
    }
}

/* A reset has its victims as a fault does, so that no heal thaws them. */
static json_t *reset_args(void) {
    return json_pack("{s:i, s:i}", "fault", SERVICES_RESET, "kinds", PROCESS_ALL);
}

void signals_halt_node(void) {
    g_autoptr(json_t) args = reset_args();
    services_halt();
    act(victims_of(args), "freeze", args);
}

void signals_boot_node(void) {
    g_autoptr(json_t) args = reset_args();
    Signalled *victims = victims_of(args);
    signal_all(victims->processes, SIGKILL);
    g_array_set_size(victims->processes, 0);
    note_pause(victims, FALSE);
    services_boot();
}

static json_t *hold_args(void) {
    enum { NO_FAULTS_NUMBER = -1 };
    return json_pack("{s:i, s:i}", "fault", NO_FAULTS_NUMBER, "kinds", PROCESS_ALL);
}

/* One signal to the whole namespace takes microseconds, where finding the programs takes
 * milliseconds. What no fault may hit, such as the user's load, is then let go. */
Micros signals_hold_node(void) {
    g_assert(agent_owns_node());
    kill(-1, SIGSTOP);
    Micros stopped = clock_now();
    g_autoptr(json_t) args = hold_args();
    Signalled *victims = victims_of(args);
    freeze(victims, args);
    g_auto(GStrv) names = file_list("/proc");
    for (char **name = names; *name; name++) {
        pid_t pid = (pid_t)g_ascii_strtoll(*name, NULL, 10);
        if (pid > getpid() && !member(victims->processes, pid))
            kill(pid, SIGCONT);
    }
    return stopped;
}

void signals_release_node(void) {
    g_autoptr(json_t) args = hold_args();
    Signalled *victims = victims_of(args);
    thaw(NULL, victims, NULL);
    g_array_set_size(victims->processes, 0);
}

static void handle_signal(Request *request, json_t *args) {
    const char *action = json_text_at(args, "action");
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    gboolean sweeping = (arg_int(args, "kinds") & PROCESS_OTHER) && !agent_owns_node();
    if (!action || !self || g_ascii_strtoll(self, NULL, 10) != getpid() || sweeping) {
        agent_fail(request, g_error_new(PGLAB_ERROR, ERROR_FAILED,
                                        "the agent cannot tell its node's processes from others"));
        return;
    }
    Signalled *victims = victims_of(args);
    g_autoptr(GArray) found = g_str_equal(action, "find") ? procfs_find(args) : NULL;
    first_signal = last_signal = 0;
    act(victims, action, args);
    services_hold(json_at(args, "active_faults"), json_at(args, "held_parts"));
    json_t *result = census(found ? found : victims->processes);
    json_put(result, "relapsed", json_boolean(services_relapsed()));
    agent_reply(request, agent_result_struck(result, first_signal, last_signal));
}

const AgentOp signal_ops[] = {{"signal", handle_signal}, {0}};
