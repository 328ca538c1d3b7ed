#include "tests/support/scripted.h"

#include <sys/socket.h>

#include "common/array.h"
#include "common/loop.h"
#include "lab/run/runner.h"
#include "site/channel.h"
#include "stacks/survey.h"

#define TICK MILLIS(100)

enum { TICKS_BETWEEN_ACKS = 5, FIRST_STORE_PORT = 1 };

/* A node's agent, with its clients and its watch. */
typedef struct {
    int index;
    Wire *wire;
    GPtrArray *calls; /* not yet answered */
    WatchReport watch;
    GArray *ackers, *tries;
    int tried, pause;
} Agent;

static struct Stage {
    Script script;
    World world;
    Agent agents[SCRIPTED_NODES];
    Micros fault, heal;
    gboolean stalled, interrupted;
    guint ticker, store_timer;
} stage;

static double seconds_since(Micros time) {
    return time ? IN_SECONDS(clock_now() - time) : -1;
}

static void watch_instance(Agent *agent) {
    const ScriptedNode *node = &stage.world.nodes[agent->index];
    WatchReport *watch = &agent->watch;
    InstanceState now = {.last_answer = watch->state.last_answer};
    gboolean primary = stage.world.primary == agent->index || node->also_primary;
    if (node->instance == INSTANCE_UP)
        now = (InstanceState){.role = primary ? ROLE_PRIMARY : ROLE_STANDBY,
                              .server = node->server,
                              .timeline = primary ? stage.world.timeline : 0,
                              .last_answer = clock_now(),
                              .rows = node->rows};
    watch->changes += now.role != watch->state.role || now.timeline != watch->state.timeline;
    watch->silent = node->instance == INSTANCE_SILENT;
    watch->timed_out = watch->silent ? clock_now() : watch->timed_out;
    watch->state = now;
}

static void note_ack(Agent *agent) {
    Acker ack = {stage.world.nodes[stage.world.primary].server, stage.world.timeline, clock_now()};
    ARRAY_EACH(Acker, acker, agent->ackers) {
        if (g_str_equal(acker->server, ack.server) && acker->timeline == ack.timeline) {
            *acker = ack;
            return;
        }
    }
    g_array_append_val(agent->ackers, ack);
}

static void write_rows(Agent *agent) {
    const World *world = &stage.world;
    gboolean served =
        world->primary != NO_PRIMARY && world->nodes[world->primary].instance == INSTANCE_UP;
    if (served && !world->open_fail)
        note_ack(agent);
    if (--agent->pause > 0)
        return;
    gboolean fails = !served || agent->tried++ % 10 < world->failing_in_ten;
    FreshTry try = {fails ? TRY_FAILED : world->fresh, clock_now(), clock_now()};
    g_array_append_val(agent->tries, try);
    agent->pause = try.result == TRY_ACKED ? TICKS_BETWEEN_ACKS : 1;
}

static json_t *result_of(Agent *agent, const char *op, const json_t *args) {
    const ScriptedNode *node = &stage.world.nodes[agent->index];
    if (g_str_equal(op, "hello"))
        return json_pack("{sI}", "now", (json_int_t)clock_now());
    if (g_str_equal(op, "reach"))
        return json_pack("{sb}", "reached",
                         json_integer_value(json_at(args, "port")) - FIRST_STORE_PORT >=
                             node->sources_cut);
    if (g_str_equal(op, OP_CLIENTS_START))
        return json_array();
    if (g_str_equal(op, OP_CLIENTS_STATUS)) {
        NodeStatus status = {clock_now(), agent->watch, agent->ackers, agent->tries};
        json_t *result = fields_write(node_status_fields, &status, json_object());
        g_array_set_size(agent->tries, 0);
        return result;
    }
    gboolean answers = node->instance == INSTANCE_UP && !stage.world.sql_error;
    if (g_str_equal(op, "sql"))
        return answers ? json_pack("[{si}]", "count", node->rows) : NULL;
    if (g_str_equal(op, OP_FINAL_READ))
        return answers ? fields_write(instance_state_fields, &agent->watch.state, json_object())
                       : NULL;
    return json_object();
}

static void answer_calls(Agent *agent) {
    const ScriptedNode *node = &stage.world.nodes[agent->index];
    while (node->agent == AGENT_UP && agent->calls->len) {
        g_autoptr(json_t) call = g_ptr_array_steal_index(agent->calls, 0);
        json_t *reply = json_pack("{sO}", "id", json_at(call, "id"));
        json_t *result = result_of(agent, json_text_at(call, "op"), json_at(call, "args"));
        if (result) {
            json_put(reply, "result", result);
        } else {
            json_put(reply, "error", json_string(stage.world.sql_error ?: "no answer"));
            json_put(
                reply, "kind",
                json_integer(node->instance == INSTANCE_SILENT ? ERROR_TIMEOUT : ERROR_FAILED));
        }
        protocol_send(agent->wire, LINE_REPLY, reply);
    }
}

static void on_line(char *line, size_t length G_GNUC_UNUSED, gpointer data) {
    Agent *agent = data;
    if (line && line[0] == LINE_CALL) {
        g_ptr_array_add(agent->calls, json_loads(line + 1, 0, NULL));
        answer_calls(agent);
    }
}

static void let_nodes_live(void) {
    World *world = &stage.world;
    *world = (World){.nodes = {{.server = "pod-1"}, {.server = "pod-2"}, {.server = "pod-3"}},
                     .timeline = 1,
                     .fresh = TRY_ACKED};
    if (stage.script)
        stage.script(world, seconds_since(stage.fault), seconds_since(stage.heal));
    for (int i = 0; i < SCRIPTED_NODES; i++) {
        if (world->nodes[i].agent == AGENT_UP) {
            watch_instance(&stage.agents[i]);
            write_rows(&stage.agents[i]);
        }
    }
}

static gboolean tick(gpointer unused G_GNUC_UNUSED) {
    let_nodes_live();
    if (stage.world.runner_stalls > 0 && !stage.stalled) {
        stage.stalled = TRUE;
        for (Micros end = clock_now() + SECONDS(stage.world.runner_stalls); clock_now() < end;) {
            clock_advance(TICK);
            let_nodes_live();
        }
    }
    if (stage.world.ctrl_c && !stage.interrupted) {
        stage.interrupted = TRUE;
        loop_interrupt();
    }
    for (int i = 0; i < SCRIPTED_NODES; i++) {
        if (stage.world.nodes[i].agent == AGENT_DEAD)
            g_clear_pointer(&stage.agents[i].wire, wire_close);
        answer_calls(&stage.agents[i]);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean check_site(Site *site G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return TRUE;
}

static gboolean start_site(Site *site, GError **error) {
    for (guint i = 0; i < site->nodes->len; i++)
        ((Node *)site->nodes->pdata[i])->address = g_strdup_printf("node-%u", i + 1);
    for (int i = 0; i < SCRIPTED_NODES; i++) {
        int ends[2];
        g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), ==, 0);
        Agent *agent = &stage.agents[i];
        *agent = (Agent){.index = i,
                         .wire = wire_new(ends[0], ends[0], TRUE, on_line, agent),
                         .calls = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref),
                         .ackers = g_array_new(FALSE, FALSE, sizeof(Acker)),
                         .tries = g_array_new(FALSE, FALSE, sizeof(FreshTry))};
        g_assert_true(channel_open(site->nodes->pdata[i], ends[1], ends[1], site->sink,
                                   site->sink_data, error));
    }
    let_nodes_live();
    stage.ticker = loop_every(TICK, tick, NULL);
    return TRUE;
}

static void stop_site(Site *site) {
    loop_cancel(&stage.ticker);
    loop_cancel(&stage.store_timer);
    for (int i = 0; i < SCRIPTED_NODES; i++) {
        Agent *agent = &stage.agents[i];
        node_detach(site->nodes->pdata[i]);
        g_clear_pointer(&agent->wire, wire_close);
        g_ptr_array_unref(agent->calls);
        g_array_unref(agent->ackers);
        g_array_unref(agent->tries);
    }
}

static gboolean freeze(Site *site G_GNUC_UNUSED, Node *node G_GNUC_UNUSED, gboolean frozen,
                       GError **error G_GNUC_UNUSED) {
    stage.fault = stage.fault ?: clock_now();
    stage.heal = frozen ? 0 : clock_now();
    return TRUE;
}

static gboolean deploy(Deployment *deployment, GError **error G_GNUC_UNUSED) {
    deployment->login = g_strdup("user=app password=" SCRIPTED_PASSWORD);
    deployment->admin = g_strdup("user=postgres");
    return TRUE;
}

static gboolean read_settings(Deployment *deployment G_GNUC_UNUSED, json_t *settings G_GNUC_UNUSED,
                              Timers *timers, GError **error G_GNUC_UNUSED) {
    *timers = (Timers){.horizon = SECONDS(SCRIPTED_HORIZON),
                       .settle = SECONDS(SCRIPTED_SETTLE),
                       .recovery = SECONDS(SCRIPTED_RECOVERY)};
    return TRUE;
}

static gboolean give_up_on_store(gpointer deployment) {
    g_autoptr(GError) error = g_error_new(PGLAB_ERROR, ERROR_TIMEOUT, "the store hangs");
    stage.store_timer = 0;
    claims_answer(deployment, NULL, error);
    return G_SOURCE_REMOVE;
}

static void claims(Deployment *deployment) {
    if (stage.world.store_hangs) {
        stage.store_timer = loop_after(MILLIS(1900), give_up_on_store, deployment);
        return;
    }
    Claims said;
    claims_init(&said, deployment);
    if (stage.world.primary != NO_PRIMARY) {
        said.instances[stage.world.primary].primary = TRUE;
        said.primary = said.instances[stage.world.primary].node;
    }
    for (said.source_count = 0; said.source_count < 2; said.source_count++)
        said.sources[said.source_count] = (ClaimSource){site_node(deployment->site, "control"),
                                                        FIRST_STORE_PORT + said.source_count};
    claims_answer(deployment, &said, NULL);
}

static gboolean converged(Deployment *deployment G_GNUC_UNUSED, GError **why_not) {
    if (stage.world.stack_times_out)
        return loop_sleep(SECONDS(2), why_not) && error_set(why_not, ERROR_TIMEOUT, "no answer");
    return !stage.world.stack_unconverged || error_set(why_not, ERROR_FAILED, "not streaming");
}

static const SiteKind scripted_site = {.name = "scripted",
                                       .check = check_site,
                                       .start = start_site,
                                       .stop = stop_site,
                                       .freeze = freeze};

static const Stack scripted_stack = {.name = "scripted",
                                     .site = "scripted",
                                     .parts = (const Part[]){POSTGRES_PART, {0}},
                                     .deploy = deploy,
                                     .read_settings = read_settings,
                                     .claims = claims,
                                     .converged = converged};

/* Patroni's plan has the right nodes, and checks the steps; then the script takes its place. */
static Plan *make_plan(const char *steps, const char *dir) {
    g_autofree char *text = g_strconcat("steps: ", steps, NULL);
    g_autoptr(GError) error = NULL;
    Plan *plan = plan_create(
        &(RunSpec){.scenario = testing_file(dir, "s.yaml", text), .results = dir, .seed = 1},
        &error);
    g_assert_no_error(error);
    Deployment *deployment = &plan->deployment;
    deployment->stack->destroy(deployment, FALSE);
    deployment->state = NULL;
    deployment->parts = NULL;
    deployment->stack = &scripted_stack;
    deployment->site->kind = &scripted_site;
    return plan;
}

static void read_run(Played *played) {
    Arena *arena = arena_new();
    g_test_queue_destroy((GDestroyNotify)arena_free, arena);
    g_assert_true(run_info_read(&played->info, played->dir, arena, NULL));
    played->events = arena_array(arena, sizeof(Event));
    g_autofree char *path = g_build_filename(played->dir, "events.jsonl", NULL);
    g_autofree char *text = file_read_text(path, G_MAXINT, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++) {
        Event event = event_from_json(arena_json(arena, json_loads(*line, 0, NULL)), arena);
        g_array_append_val(played->events, event);
    }
}

Played scripted_run(const char *steps, Script script) {
    clock_simulate();
    signal(SIGPIPE, SIG_IGN);
    stage = (struct Stage){.script = script};
    const char *results = testing_dir();
    g_autoptr(Plan) plan = make_plan(steps, results);
    Played played = {.dir = g_build_filename(results, "latest", NULL)};
    g_test_queue_free((char *)played.dir);
    g_autoptr(GError) error = NULL;
    g_autoptr(Verdict) verdict = runner_run(plan, &error);
    g_assert_no_error(error);
    played.status = verdict->status;
    played.fault = stage.fault;
    played.heal = stage.heal;
    read_run(&played);
    return played;
}

const Event *played_event(const Played *played, EventKind kind, int n) {
    ARRAY_EACH(const Event, event, played->events) {
        if (event->kind == kind && n-- == 0)
            return event;
    }
    return NULL;
}
