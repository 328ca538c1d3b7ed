#include "suite/hazard.h"
#include "tests/support/testing.h"

static void test_server(void) {
    for (const char *const *sql =
             STRV("create\n user u", "DROP ROLE IF EXISTS r_run1, app", "DROP OWNED BY app",
                  "GRANT admin TO r_run1", "ALTER DATABASE d SET work_mem = 64",
                  "DROP TABLESPACE t", "SELECT pg_drop_replication_slot('cdc')",
                  "SELECT pg_logical_slot_get_changes('cdc', NULL, NULL)",
                  "ALTER SUBSCRIPTION s DISABLE", "COMMIT PREPARED 'x'", "ALTER SYSTEM RESET ALL",
                  "SELECT pg_stat_reset_shared('wal')",
                  "SELECT pg_terminate_backend(pid) FROM pg_stat_activity", "SELECT 1; CHECKPOINT",
                  "SELECT pg_switch_wal()", "VACUUM FULL pg_database",
                  "DELETE FROM pg_catalog.pg_authid", "COPY t TO PROGRAM 'x'", "COPY t TO '/tmp/x'",
                  "SELECT '--'; DROP ROLE r", "DO $$ BEGIN EXECUTE 'DROP ROLE r'; END $$");
         *sql; sql++)
        if (!hazard_to_server(*sql, "run1"))
            g_error("missed: %s", *sql);
    for (const char *const *sql =
             STRV("CREATE ROLE r_run1 LOGIN", "DROP ROLE IF EXISTS a_run1, b_run1",
                  "GRANT r_run1 TO CURRENT_USER", "GRANT SELECT ON t TO PUBLIC",
                  "CREATE USER MAPPING FOR u SERVER s",
                  "SELECT pg_create_physical_replication_slot('s_run1', true)",
                  "-- DROP ROLE r\nSELECT 1", "SELECT pg_cancel_backend(pg_backend_pid())",
                  "SELECT * FROM pg_database, pg_control_checkpoint()", "\\copy t TO '/tmp/x'");
         *sql; sql++)
        g_assert_cmpstr(hazard_to_server(*sql, "run1"), ==, NULL);
    g_assert_nonnull(hazard_to_server("CREATE ROLE r_run1", NULL));
}

static void test_database(void) {
    for (const char *const *sql =
             STRV("DROP SCHEMA IF EXISTS public", "REVOKE CONNECT ON DATABASE d FROM PUBLIC",
                  "UPDATE pg_class SET relpages = 0", "CREATE PUBLICATION p FOR ALL TABLES",
                  "VACUUM FULL", "VACUUM (FREEZE);", "CLUSTER", "REINDEX DATABASE d");
         *sql; sql++)
        if (!hazard_to_database(*sql))
            g_error("missed: %s", *sql);
    for (const char *const *sql = STRV("GRANT USAGE ON SCHEMA s TO PUBLIC", "VACUUM (FREEZE) t",
                                       "ANALYZE t (a)", "VACUUM FULL t");
         *sql; sql++)
        g_assert_cmpstr(hazard_to_database(*sql), ==, NULL);
}

static void test_path(void) {
    for (const char *const *sql =
             STRV("SET search_path = public", "SET SCHEMA 'public'", "DISCARD ALL",
                  "SELECT set_config('search_path', '', false)");
         *sql; sql++)
        g_assert_nonnull(hazard_to_path(*sql));
    g_assert_null(hazard_to_path("SHOW search_path"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hazards/server", test_server);
    g_test_add_func("/hazards/database", test_database);
    g_test_add_func("/hazards/path", test_path);
    return g_test_run();
}
