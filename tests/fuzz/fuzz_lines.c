/* One line from a user or another program: a time, a duration, a load's or a child run's output,
 * a timeline's history, and text that may hold a password. */
#include "history/timestamp.h"
#include "lab/run/stage.h"
#include "stacks/postgres/timeline.h"
#include "suite/hazard.h"
#include "suite/password.h"
#include "tests/fuzz/input.h"
#include "workload/program.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    Timestamp stamp;
    g_assert_cmpuint(timestamp_parse((const char *)data, size, &stamp), <=, size);

    g_autofree char *line = input_text(data, size);
    Micros duration = 0;
    g_assert_true(!duration_parse(line, &duration, NULL) || duration >= 0);
    for (Speech speech = 0; speech_names[speech]; speech++) {
        Heard heard = program_hear(speech, line, TRUE);
        g_assert_true(heard.successes >= 0 && heard.errors >= 0);
    }
    g_autoptr(Arena) arena = arena_new();
    stage_read(line, arena);
    timeline_is_past_fork(line, 1, line);

    hazard_to_server(line, "own");
    hazard_to_database(line);
    hazard_to_path(line);
    g_autoptr(GString) masked = g_string_new(line);
    password_mask_places(masked, "***");
    password_mask_known(masked, "s3cret!", "***");
    return 0;
}
