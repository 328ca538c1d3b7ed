/* Keeps a node's rules as the runner wants them, and makes cuts flap. */
#include "common/loop.h"
#include "common/process.h"
#include "common/skip.h"
#include "common/text.h"
#include "nemesis/agent/degrade.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/retransmit.h"
#include "nemesis/agent/rules.h"

#define RESTORE_TIMEOUT SECONDS(20)

static struct {
    json_t *wanted;
    json_t *timed;     /* in a lab that skips: see rules_add_timed */
    json_t *announced; /* there: what will be wanted in a moment, if it has new cuts */
    Request *announcer;
    guint announced_timer;
    size_t hit_peers;      /* those of them that a fault still hits */
    gboolean frozen;       /* some of the node's processes are */
    gboolean installed[2]; /* IPv4, IPv6 */
    GSList *waiting;       /* requests for the next restore */
    GSList *served;        /* requests for the one under way */
    int running;           /* its processes */
    gboolean stale;        /* another is due after it */
    GError *failure;
    Micros asked_at; /* of the latest request */
    guint flap_timer;
} firewall;

static void restore(void);

static char *find_program(gboolean ipv6) {
    const char *name = ipv6 ? "ip6tables-restore" : "iptables-restore";
    char *path = process_find(name);
    return path ? path : g_strdup(name);
}

static void finish_one(void) {
    if (--firewall.running)
        return;
    g_autoptr(GError) failure = g_steal_pointer(&firewall.failure);
    g_autoptr(GSList) served = g_steal_pointer(&firewall.served);
    for (GSList *request = served; request; request = request->next) {
        if (failure)
            agent_fail(request->data, g_error_copy(failure));
        else
            agent_reply(request->data,
                        agent_result_struck(json_object(), firewall.asked_at, clock_now()));
    }
    if (failure && !served) {
        g_autofree char *reason =
            g_strconcat("the firewall failed to change: ", failure->message, NULL);
        agent_record(&(Event){.kind = EVENT_HARNESS_ERROR, .text = reason});
    }
    if (firewall.stale)
        restore();
}

static GError **first_failure(void) {
    return firewall.failure ? NULL : &firewall.failure;
}

static void restored(ProcessResult *result, gpointer installed) {
    if (process_check("iptables-restore", result, first_failure()))
        *(gboolean *)installed = TRUE;
    finish_one();
}

static gboolean flap(G_GNUC_UNUSED gpointer data) {
    firewall.flap_timer = 0;
    restore();
    return G_SOURCE_REMOVE;
}

static gboolean stop_timing(G_GNUC_UNUSED gpointer data) {
    if (firewall.wanted && json_object_size(firewall.timed) > firewall.hit_peers)
        restore();
    return G_SOURCE_REMOVE;
}

/* A healed link stays timed until the retransmissions are over. */
static void update_timed(void) {
    json_t *timed = json_object();
    rules_add_timed(timed, firewall.wanted);
    rules_add_timed(timed, firewall.announced);
    if (firewall.frozen)
        json_object_set_new(timed, RULES_TIMED_SYNS, json_object());
    firewall.hit_peers = json_object_size(timed);
    if (firewall.timed && !nfqueue_is_idle(stop_timing)) {
        json_object_update(timed, firewall.timed);
        rules_add_timed(timed, firewall.wanted);
    }
    json_object_set(firewall.wanted, "timed", timed);
    json_decref(firewall.timed);
    firewall.timed = timed;
}

static void restore(void) {
    firewall.stale = firewall.running > 0;
    if (firewall.stale || !firewall.wanted)
        return;
    if (skip_has_keeper())
        update_timed();
    Micros now = clock_now(), next = rules_next_change(firewall.wanted, now);
    loop_cancel(&firewall.flap_timer);
    if (next)
        firewall.flap_timer = loop_after(next - now, flap, NULL);
    firewall.served = g_steal_pointer(&firewall.waiting);
    firewall.running = 1;
    for (int ipv6 = 0; ipv6 <= json_is_true(json_object_get(firewall.wanted, "ipv6")); ipv6++) {
        gboolean *installed = &firewall.installed[ipv6];
        g_autofree char *program = find_program(ipv6);
        g_autofree char *text =
            rules_text(firewall.wanted, *installed ? RULES_REPLACE : RULES_INSTALL, ipv6, now);
        ProcessSpec spec = {.argv = STRV(program, "--noflush", "--wait"), .input = text};
        firewall.running +=
            process_start(&spec, RESTORE_TIMEOUT, restored, installed, first_failure());
    }
    finish_one();
}

static void lift(void) {
    g_clear_pointer(&firewall.wanted, json_decref);
    loop_cancel(&firewall.flap_timer);
    /* Such a node's network ends with its agent. */
    if (agent_owns_node())
        return;
    while (firewall.running)
        loop_turn();
    for (int ipv6 = 0; ipv6 <= 1; ipv6++) {
        g_autofree char *program = find_program(ipv6);
        g_autofree char *text = rules_text(NULL, RULES_REMOVE, ipv6, 0);
        ProcessSpec spec = {.argv = STRV(program, "--noflush", "--wait"), .input = text};
        firewall.running +=
            firewall.installed[ipv6] &&
            process_start(&spec, RESTORE_TIMEOUT, restored, &firewall.installed[ipv6], NULL);
    }
    while (firewall.running)
        loop_turn();
}

static void apply(Request *request, json_t *args) {
    GError *error = NULL;
    firewall.asked_at = clock_now();
    if (!netem_update(json_object_get(args, "netem"), json_text_at(args, "address"), &error) ||
        !nfqueue_update(json_object_get(args, "nfqueue"), json_object_get(args, "cuts"),
                        (guint32)arg_int(args, "seed"), &error)) {
        agent_fail(request, error);
        return;
    }
    agent_at_exit(lift);
    json_decref(firewall.wanted);
    firewall.wanted = json_incref(args);
    firewall.waiting = g_slist_append(firewall.waiting, request);
    restore();
}

static gboolean apply_announced(G_GNUC_UNUSED gpointer data) {
    loop_cancel(&firewall.announced_timer);
    g_autoptr(json_t) args = g_steal_pointer(&firewall.announced);
    apply(firewall.announcer, args);
    return G_SOURCE_REMOVE;
}

static gboolean is_wanted(const json_t *cut) {
    const json_t *cuts = json_at(firewall.wanted, "cuts");
    for (size_t i = 0; i < json_array_size(cuts); i++)
        if (json_equal(json_array_get(cuts, i), cut))
            return TRUE;
    return FALSE;
}

static gboolean adds_full_cuts(const json_t *args) {
    const json_t *cuts = json_at(args, "cuts");
    gboolean adds = FALSE;
    for (size_t i = 0; i < json_array_size(cuts); i++) {
        const json_t *cut = json_array_get(cuts, i);
        if (!is_wanted(cut) && json_is_true(json_at(cut, "one_way")))
            return FALSE;
        adds |= !is_wanted(cut);
    }
    return adds;
}

/* A lab that skips first watches the links that it is about to cut, for retransmit_expect_cut. */
static void handle_firewall(Request *request, json_t *args) {
    if (firewall.announced)
        apply_announced(NULL);
    if (!skip_has_keeper() || !adds_full_cuts(args) || !nfqueue_start(NULL)) {
        apply(request, args);
        return;
    }
    nfqueue_expect_cut();
    firewall.announced = json_incref(args);
    firewall.wanted = firewall.wanted ?: json_object();
    restore();
    firewall.announcer = request;
    firewall.announced_timer = loop_after(2 * DELAYED_ACK, apply_announced, NULL);
}

/* Without NFQUEUE, a SYN that finds no room comes again by the kernel's timer. */
void firewall_note_frozen(gboolean frozen) {
    if (frozen == firewall.frozen || !skip_has_keeper() || !nfqueue_start(NULL))
        return;
    firewall.frozen = frozen;
    firewall.wanted = firewall.wanted ?: json_object();
    restore();
}

const AgentOp firewall_ops[] = {{"firewall", handle_firewall}, {0}};
