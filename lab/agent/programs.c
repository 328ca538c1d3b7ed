#include "lab/agent/programs.h"

#include <signal.h>

#include "common/loop.h"
#include "common/process.h"
#include "history/load.h"
#include "site/protocol.h"
#include "site/user.h"

#define RESTART_DELAY SECONDS(1)

/* Lines of errors that come closer together than this are one message. */
#define ONE_MESSAGE MILLIS(5)

/* A program that says more is counted, but does not fill the run directory. */
enum { LONGEST_ERROR = 300, MOST_LOGGED = 20000 };

const Field programs_order_fields[] = {
    FIELD(ProgramsOrder, name, "name", TEXT),
    FIELD(ProgramsOrder, commands, "commands", JSON),
    FIELD(ProgramsOrder, env, "env", TEXTS),
    FIELD(ProgramsOrder, directory, "directory", TEXT),
    FIELD(ProgramsOrder, speech, "speech", CHOICE, .names = speech_names),
    {0},
};

const Field programs_status_fields[] = {
    FIELD(ProgramsStatus, worked, "worked", BOOL),
    FIELD(ProgramsStatus, failed, "failed", BOOL),
    FIELD(ProgramsStatus, error, "error", TEXT),
    {0},
};

typedef struct {
    ProgramsOrder order;
    LoadWriter writer;
    char *log, *error;
    int logged;
    gboolean worked, failed, stopped;
    LoadRecord unwritten; /* successes of the present beat */
    GPtrArray *programs;
} ProgramLoad;

typedef struct ClientProgram ClientProgram;

typedef struct {
    ClientProgram *program;
    Wire *wire;
} Output;

struct ClientProgram {
    ProgramLoad *load;
    const char *const *argv;
    pid_t group; /* 0 while it does not run */
    Output out, err;
    int open;   /* of its two outputs and itself */
    int status; /* once it has ended */
    gboolean spoke;
    Micros erred;
};

/* One process is one node, and its loads last as long. */
static Arena *arena;
static GPtrArray *loads;

static gboolean write_successes(gpointer data) {
    ProgramLoad *load = data;
    if (load->unwritten.count)
        load_write(&load->writer, load->unwritten);
    load->unwritten.count = 0;
    return G_SOURCE_REMOVE;
}

/* One record a beat, however fast they come. */
static void note_successes(ProgramLoad *load, gint64 count) {
    load->worked = TRUE;
    if (!load->unwritten.count) {
        Micros covered = load->order.speech == SPEAKS_PGBENCH ? SECONDS(PGBENCH_PROGRESS_S) : 0;
        load->unwritten = (LoadRecord){.kind = LOAD_OK, .since = clock_now() - covered};
        loop_after(clock_until_beat(CLOCK_BEAT, 0), write_successes, load);
    }
    load->unwritten.count += count;
}

static void note_errors(ProgramLoad *load, gint64 count, const char *text) {
    g_free(load->error);
    load->error = g_strchomp(g_strndup(text, LONGEST_ERROR));
    load_write(&load->writer,
               (LoadRecord){.kind = LOAD_ERROR, .count = count, .text = load->error});
}

static void log_line(ProgramLoad *load, const char *line) {
    if (load->logged == MOST_LOGGED)
        return;
    g_autoptr(GString) stamped = g_string_new(NULL);
    clock_append(stamped, clock_now());
    g_string_append_printf(stamped, " %.2000s",
                           ++load->logged < MOST_LOGGED ? line : "pglab: the rest is left out");
    agent_append(load->log, stamped->str, stamped->len);
}

static void launch(ClientProgram *program);

static gboolean launch_again(gpointer data) {
    ClientProgram *program = data;
    if (!program->load->stopped) {
        load_write(&program->load->writer, (LoadRecord){.kind = LOAD_RESTART});
        launch(program);
    }
    return G_SOURCE_REMOVE;
}

/* A program that says nothing speaks by its exit status. */
static void close_part(ClientProgram *program) {
    ProgramLoad *load = program->load;
    if (--program->open || load->stopped)
        return;
    g_autofree char *text = g_strdup_printf("it ended with status %d", program->status);
    if (!program->spoke && program->status)
        note_errors(load, 1, text);
    else if (!program->spoke)
        note_successes(load, 1);
    load->failed |= program->status != 0;
    loop_after(RESTART_DELAY, launch_again, program);
}

static void on_output(char *line, size_t length G_GNUC_UNUSED, gpointer data) {
    Output *output = data;
    ClientProgram *program = output->program;
    ProgramLoad *load = program->load;
    if (!line) {
        wire_close(output->wire);
        close_part(program);
        return;
    }
    if (load->stopped)
        return;
    Heard heard = program_hear(load->order.speech, line, output == &program->err);
    if (heard.successes)
        note_successes(load, heard.successes);
    if (heard.errors && clock_now() - program->erred >= ONE_MESSAGE) {
        note_errors(load, heard.errors, heard.error);
        program->erred = clock_now();
    }
    program->spoke |= heard.successes || heard.errors;
    if (output == &program->err)
        log_line(load, line);
}

/* What it leaves behind would hold its outputs open. */
static void end_group(ClientProgram *program) {
    if (program->group) {
        kill(-program->group, SIGKILL);
        agent_spare_group(program->group, FALSE);
    }
    program->group = 0;
}

static void on_exit_of(GObject *process, GAsyncResult *result G_GNUC_UNUSED, gpointer data) {
    ClientProgram *program = data;
    GSubprocess *ended = G_SUBPROCESS(process);
    program->status = g_subprocess_get_if_exited(ended) ? g_subprocess_get_exit_status(ended)
                                                        : 128 + g_subprocess_get_term_sig(ended);
    end_group(program);
    close_part(program);
}

static void listen_to(ClientProgram *program, Output *output, GInputStream *pipe) {
    *output = (Output){program, wire_new(protocol_dup(pipe), -1, TRUE, on_output, output)};
}

static void launch(ClientProgram *program) {
    ProgramLoad *load = program->load;
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process =
        process_spawn(&(ProcessSpec){.argv = program->argv,
                                     .env = load->order.env,
                                     .directory = load->order.directory,
                                     .in_child = user_drop,
                                     .in_child_data = GINT_TO_POINTER(user_is_alone())},
                      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &error);
    if (!process) {
        note_errors(load, 1, error->message);
        load->failed = TRUE;
        loop_after(RESTART_DELAY, launch_again, program);
        return;
    }
    program->group = (pid_t)g_ascii_strtoll(g_subprocess_get_identifier(process) ?: "0", NULL, 10);
    program->open = 3;
    program->spoke = FALSE;
    agent_spare_group(program->group, TRUE);
    listen_to(program, &program->out, g_subprocess_get_stdout_pipe(process));
    listen_to(program, &program->err, g_subprocess_get_stderr_pipe(process));
    g_subprocess_wait_async(process, NULL, on_exit_of, program);
}

static void op_start(Request *request, json_t *args) {
    if (!arena) {
        arena = arena_new();
        loads = g_ptr_array_new();
    }
    ProgramLoad *load = g_new0(ProgramLoad, 1);
    g_ptr_array_add(loads, load);
    fields_read(programs_order_fields, &load->order, arena_json(arena, json_incref(args)), arena);
    load->writer = load_writer_new(load->order.name, agent_node_name(), agent_append);
    load->log = g_strdup_printf(LOAD_FOLDER "/%s-%s.log", load->order.name, agent_node_name());
    load->programs = g_ptr_array_new();
    load_write(&load->writer, (LoadRecord){.kind = LOAD_START});
    for (size_t i = 0; i < json_array_size(load->order.commands); i++) {
        ClientProgram *program = g_new(ClientProgram, 1);
        *program = (ClientProgram){
            .load = load,
            .argv = arena_strv(arena, json_to_strv(json_array_get(load->order.commands, i)))};
        g_ptr_array_add(load->programs, program);
        launch(program);
    }
    agent_reply(request, NULL);
}

static void op_status(Request *request, json_t *args G_GNUC_UNUSED) {
    g_assert(loads);
    const ProgramLoad *load = loads->pdata[loads->len - 1];
    ProgramsStatus status = {load->worked, load->failed, load->error};
    agent_reply(request, fields_write(programs_status_fields, &status, json_object()));
}

static void op_stop(Request *request, json_t *args G_GNUC_UNUSED) {
    for (guint i = 0; loads && i < loads->len; i++) {
        ProgramLoad *load = loads->pdata[i];
        if (load->stopped)
            continue;
        load->stopped = TRUE;
        for (guint p = 0; p < load->programs->len; p++)
            end_group(load->programs->pdata[p]);
        write_successes(load);
        load_write(&load->writer, (LoadRecord){.kind = LOAD_STOP});
    }
    agent_reply(request, NULL);
}

const AgentOp program_agent_ops[] = {
    {OP_PROGRAMS_START, op_start},
    {OP_PROGRAMS_STATUS, op_status},
    {OP_PROGRAMS_STOP, op_stop},
    {0},
};
