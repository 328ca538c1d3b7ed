/* Many askers, and one question to the stack at a time. */
#include "common/loop.h"
#include "tests/support/rig.h"

static int questions;

static void note_question(Deployment *deployment G_GNUC_UNUSED) {
    questions++;
}

static void note_answer(const Claims *claims, const GError *error G_GNUC_UNUSED, gpointer heard) {
    *(const char **)heard = claims->primary->name;
}

static void answer(Rig *rig, guint primary) {
    rig->primaries = 1U << primary;
    rig_bare_stack.claims(&rig->deployment);
    loop_sleep(MILLIS(1), NULL);
}

static void test_one_at_a_time(void) {
    static Stack slow = {.name = "slow", .claims = note_question};
    clock_simulate();
    Rig *rig = rig_new(&slow, &site_local, 2, 1);
    const char *early = NULL, *late = NULL, *also_late = NULL, *gone = NULL;
    claims_ask(&rig->deployment, note_answer, &early);
    claims_ask(&rig->deployment, note_answer, &gone);
    loop_sleep(MILLIS(1), NULL);
    claims_forget(&rig->deployment, &gone);
    claims_ask(&rig->deployment, note_answer, &late);
    claims_ask(&rig->deployment, note_answer, &also_late);
    loop_sleep(SECONDS(1), NULL);
    g_assert_cmpint(questions, ==, 1);

    /* This answer may be older than the later questions. */
    answer(rig, 0);
    g_assert_cmpstr(early, ==, "n1");
    g_assert_null(late);
    answer(rig, 1);
    g_assert_cmpstr(late, ==, "n2");
    g_assert_cmpstr(also_late, ==, "n2");
    g_assert_null(gone);
    g_assert_cmpint(questions, ==, 2);
}

static gboolean watch_saw_nothing;

static gboolean claims_unchanged(const Deployment *deployment G_GNUC_UNUSED) {
    return watch_saw_nothing;
}

static void test_recent(void) {
    static Stack watching = {.name = "watching", .claims_unchanged = claims_unchanged};
    watching.claims = rig_bare_stack.claims;
    clock_simulate();
    Rig *rig = rig_new(&watching, &site_local, 2, 1);
    Claims claims;
    watch_saw_nothing = TRUE;
    g_assert_null(claims_recent(&rig->deployment));
    rig->primaries = 1;
    g_assert_true(claims_get(&rig->deployment, &claims, NULL));
    rig->primaries = 2;
    g_assert_true(claims_get_recent(&rig->deployment, &claims, NULL));
    g_assert_cmpstr(claims.primary->name, ==, "n1");

    watch_saw_nothing = FALSE;
    g_assert_true(claims_get_recent(&rig->deployment, &claims, NULL));
    g_assert_cmpstr(claims.primary->name, ==, "n2");

    watch_saw_nothing = TRUE;
    g_assert_nonnull(claims_recent(&rig->deployment));
    loop_sleep(CLAIMS_SHELF_LIFE, NULL);
    g_assert_null(claims_recent(&rig->deployment));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/claims/one-at-a-time", test_one_at_a_time);
    g_test_add_func("/claims/recent", test_recent);
    return g_test_run();
}
