/* `disk_hang`, `disk_slow` and `disk_error`: calls on a node's disk wait or fail. Its programs get
 * a preloaded library for that, which needs no privilege and works on any kind of disk. A
 * control store that no library reaches has its syncs trapped. */
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/loop.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/preload.h"
#include "nemesis/disk/state.h"
#include "nemesis/disk/trap.h"
#include "nemesis/quantity.h"
#include "nemesis/victims.h"

/* The probe's syncs must take longer than this on a slow disk, and less on a sound one. */
#define PROBE_TIME MILLIS(500)
#define PROBE_PATIENCE SECONDS(60)

extern const FaultKind fault_disk_hang, fault_disk_slow, fault_disk_error;

typedef struct {
    gboolean hangs, fails;
    Micros delay;
} DiskEffect;

typedef struct {
    DiskEffect harm;
    int first_call; /* the first DiskCall that it hits */
} DiskFault;

static gboolean plan(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    static const char *const on[] = {"", "writes to ", "syncs of "};
    DiskFault *disk = fault->state;
    gboolean slow = fault->kind == &fault_disk_slow;
    *disk = (DiskFault){
        {.hangs = fault->kind == &fault_disk_hang, .fails = fault->kind == &fault_disk_error},
        slow ? DISK_SYNC : DISK_READ};
    const Yaml *delay = slow ? yaml_require(fault->args, "delay", error) : NULL;
    if ((slow && !delay) ||
        !quantity_duration(delay, MILLIS(1), SECONDS(600), &disk->harm.delay, error) ||
        !yaml_choice(yaml_get(fault->args, "calls"), "calls", STRV("all", "writes", "syncs"),
                     &disk->first_call, error))
        return FALSE;
    g_string_printf(fault->text, "%s %sthe disk of %s",
                    slow               ? "slow"
                    : disk->harm.hangs ? "hang"
                                       : "fail",
                    on[disk->first_call], fault->node->name);
    if (slow)
        g_string_append_printf(fault->text, " by %g ms", IN_SECONDS(disk->harm.delay) * 1000);
    return fault_needs_local_site(fault, "a node's disk is this machine's own", error);
}

static gboolean store_needs_trap(const Fault *fault) {
    const Part *store = deployment_part(fault->deployment, PART_STORE);
    return store && store->bypasses_libc;
}

static gboolean prepare(Fault *fault, GError **error) {
    return !nemesis_first_time(fault->nemesis, "disk") ||
           (fault_do_everywhere(fault, "install", error) &&
            (!store_needs_trap(fault) || fault_do_everywhere(fault, "trap", error)));
}

/* What the active faults of these three kinds do to one kind of call on the node. */
static DiskEffect sum_of_harm(const Fault *fault, DiskCall call) {
    DiskEffect sum = {0};
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        const Fault *other = fault->nemesis->active->pdata[i];
        const DiskFault *disk = other->state;
        if (other->kind->plan == plan && other->node == fault->node &&
            disk->first_call <= (int)call)
            sum = (DiskEffect){sum.hangs || disk->harm.hangs, sum.fails || disk->harm.fails,
                               sum.delay + disk->harm.delay};
    }
    return sum;
}

static gboolean update(Fault *fault, GError **error) {
    json_t *calls = json_array();
    for (DiskCall call = 0; call < DISK_CALLS; call++) {
        DiskEffect sum = sum_of_harm(fault, call);
        json_array_append_new(calls, json_pack("{s:i, s:i, s:I}", "hangs", sum.hangs, "fails",
                                               sum.fails, "delay", (json_int_t)sum.delay));
    }
    return fault_do(fault, "set", json_pack("{s:o}", "calls", calls), error);
}

/* A new program syncs a folder, so often that the delays would add up to PROBE_TIME. */
typedef struct {
    Node *node;
    const char *folder;
    Micros delay;
    gboolean as_store; /* it is started as the control store is, and without the library */
} Syncs;

static gboolean try_syncs(const Syncs *syncs, Micros timeout, GError **error) {
    json_t *argv = json_pack("[s]", "sync");
    for (Micros total = 0; total <= PROBE_TIME; total += syncs->delay ?: 2 * PROBE_TIME)
        json_array_append_new(argv, json_text(syncs->folder));
    json_t *args = json_pack("{s:o, s:I}", "argv", argv, "timeout", (json_int_t)timeout);
    if (syncs->as_store)
        json_object_update_new(args,
                               json_pack("{s:s, s:[s]}", "part", PART_STORE, "env", "LD_PRELOAD="));
    g_autoptr(json_t) result =
        node_call(syncs->node, "exec", args, timeout + FAULT_CALL_TIMEOUT, error);
    return result != NULL;
}

static gboolean are_quick(gpointer syncs, GError **why_not) {
    return try_syncs(syncs, PROBE_TIME, why_not);
}

/* A busy machine can make any one try late. */
static gboolean await_quick(Syncs syncs, GError **error) {
    return loop_until("a quick sync", are_quick, &syncs, MILLIS(100), PROBE_PATIENCE, error);
}

static gboolean expect_harm(const Syncs *syncs, gboolean waits, GString *seen, GError **error) {
    g_autoptr(GError) failure = NULL;
    if (waits && !await_quick((Syncs){syncs->node, "/tmp", syncs->delay, syncs->as_store}, error))
        return FALSE;
    if (try_syncs(syncs, waits ? PROBE_TIME : FAULT_CALL_TIMEOUT, &failure))
        return error_set(error, ERROR_FAILED, "a sync of %s succeeds at once", syncs->folder);
    if (waits ? failure->code != ERROR_TIMEOUT : !strstr(failure->message, g_strerror(EIO)))
        return error_set(error, ERROR_FAILED, "%s", failure->message);
    g_string_assign(seen, waits ? "syncs wait on this disk, and on no other"
                                : "a sync fails with an I/O error");
    return TRUE;
}

/* Every one of these faults hits syncs. */
static gboolean probe(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen, GError **error) {
    DiskEffect sum = sum_of_harm(fault, DISK_SYNC);
    Syncs syncs = {fault->node, fault->node->dir,
                   sum.delay ?: ((DiskFault *)fault->state)->harm.delay,
                   !fault->node->database && fault->node->control && store_needs_trap(fault)};
    if (sum.fails && sum.delay && !sum.hangs)
        return fault_unmeasured(fault, seen, "its disk is both slow and failing");
    if (sum.hangs || sum.delay || sum.fails)
        return expect_harm(&syncs, !sum.fails || sum.hangs, seen, error) &&
               fault_do(fault, "check", victims_wanted(fault, PROCESS_AGENT | PROCESS_POSTMASTER),
                        error);
    g_string_assign(seen, "a sync succeeds at once");
    return await_quick(syncs, error);
}

/* On the node. */

static DiskState *shared;

static gboolean set(const json_t *args, GError **error) {
    struct stat disk;
    if (stat(json_text_at(args, "dir"), &disk) != 0)
        return error_from_errno(error, "cannot look at the node's disk");
    for (DiskCall call = 0; call < DISK_CALLS; call++) {
        const json_t *harm = json_array_get(json_at(args, "calls"), call);
        shared->harm[call].fails = (int)arg_int(harm, "fails");
        shared->harm[call].delay = arg_int(harm, "delay");
        shared->harm[call].hangs = (int)arg_int(harm, "hangs");
    }
    const DiskHarm *syncs = &shared->harm[DISK_SYNC];
    shared->device = syncs->hangs || syncs->fails || syncs->delay ? disk.st_dev : 0;
    shared->changes++;
    syscall(SYS_futex, &shared->changes, FUTEX_WAKE, G_MAXINT);
    trap_reconsider();
    return TRUE;
}

static void on_node(Request *request, json_t *args) {
    const char *action = json_text_at(args, "action");
    GError *error = NULL;
    if (g_str_equal(action, "install"))
        shared = preload_install(DISK_LIBRARY, DISK_STATE_FILE, sizeof *shared, &error);
    else if (g_str_equal(action, "trap"))
        trap_syncs(PART_STORE, shared, &error);
    else if (g_str_equal(action, "set"))
        set(args, &error);
    else
        preload_check(args, DISK_STATE_FILE, &error);
    agent_finish(request, error);
}

#define DISK_FAULT                                                                        \
    .state_size = sizeof(DiskFault), .each_node = TRUE, .plan = plan, .prepare = prepare, \
    .apply = update, .heal = update, .probe = probe, .on_node = on_node

const FaultKind fault_disk_hang = {
    .name = "disk_hang",
    .instant = TRUE,
    .summary = "make calls on a node's disk wait until the heal",
    .keys = STRV("calls"),
    DISK_FAULT,
};

const FaultKind fault_disk_slow = {
    .name = "disk_slow",
    .instant = TRUE,
    .summary = "delay each sync, or each call, on a node's disk",
    .keys = STRV("delay", "calls"),
    DISK_FAULT,
};

const FaultKind fault_disk_error = {
    .name = "disk_error",
    .instant = TRUE,
    .summary = "make calls on a node's disk fail with an I/O error",
    .keys = STRV("calls"),
    DISK_FAULT,
};
