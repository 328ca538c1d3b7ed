/* Fills in what run directories of release 0.1.0 did not record yet. */
#include "common/text.h"
#include "history/recording.h"

/* Roles were polled this far apart. */
#define ROLE_PERIOD MILLIS(500)

static const char log_words[] =
    "promot|demot|fail ?over|switch ?over|fenc(e|ing)|rewind|diverge|split.brain|watchdog|"
    "new timeline|new primary|new leader|(acquired|lost|released?|update) (session|leader) lock|"
    "communicating with DCS|shutdown request\\b|ready to accept|not properly shut down|PANIC|"
    "terminated by signal|No space left|replication timeout|started streaming|"
    "synchronous standby|synchronous_standby_names|synchronous (privilege|replication)$|"
    "unable to connect to upstream|transition from|unhealthy|isolat(ed|ion check)|"
    "(liveness|readiness) probe fail";

static unsigned traits_of(const char *kind) {
    static const struct {
        const char *kind;
        unsigned traits;
    } kinds[] = {
        {"partition", TRAIT_PARTS},
        {"pause", TRAIT_FREEZES},
        {"kill", TRAIT_ENDS},
        {"stop", TRAIT_ENDS},
        {"power_loss", TRAIT_ENDS},
        {"switchover", TRAIT_SWITCHES},
        {"synchronous", TRAIT_STAGING},
        {"place_operator", TRAIT_STAGING},
        {"sql", TRAIT_STAGING | TRAIT_RUNS_SQL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(kinds[i].kind, kind) == 0)
            return kinds[i].traits;
    return 0;
}

/* `step` is the text of the latest step, which was all that showed a statement. */
static void fill_in_event(Event *event, const char *step) {
    if (event_has_fault(event) && !event->fault.traits)
        event->fault.traits = traits_of(event->fault.kind);
    if (event_has_fault(event) && event->fault.traits & TRAIT_RUNS_SQL && !event->fault.statement)
        event->fault.statement = step;
    if (event->kind == EVENT_ROLE && event->instance.role == ROLE_DOWN &&
        !event->instance.last_answer)
        event->instance.last_answer = event->time - ROLE_PERIOD;
    /* The wait looked at the cluster only once a write had been acknowledged. */
    if (event->kind == EVENT_RECOVERY_WAIT && !event->wait.converged && !event->wait.whole &&
        event->wait.why && !g_str_has_prefix(event->wait.why, "no write has been acknowledged"))
        event->wait.whole = MAYBE_NO;
}

/* Stacks gave no remedies, so these speak only of what PostgreSQL itself was seen to have. */
static Remedies general_remedies(const RunInfo *info) {
    Remedies remedies = {
        .synchronous = "Use strict synchronous replication",
        .fencing = "Fence the old primary",
        .rejoin = "Let the stack rewind or rebuild a former primary",
    };
    if (run_info_setting_is(info, "fsync", "off"))
        remedies.fsync = "Set fsync to on";
    if (run_info_setting_is(info, "synchronous_commit", "off") ||
        run_info_setting_is(info, "synchronous_commit", "local"))
        remedies.commit = "Set synchronous_commit to on";
    return remedies;
}

void recording_from_first_release(Recording *run) {
    const char *step = NULL;
    ARRAY_EACH(Event, event, run->events.list) {
        if (event->kind == EVENT_STEP)
            step = event->text;
        fill_in_event(event, step);
    }
    run->info.log_words = run->info.log_words ?: log_words;
    run->info.remedies = general_remedies(&run->info);
}
