#include "stacks/planted/defects.h"

#define FOR_GOOD SECONDS(7 * 24 * 3600)

/* The ledger's table, and some of its rows that were certainly acknowledged: the first ones. */
#define LEDGER "pglab.writes"
#define FIRST_WRITES(count) LEDGER " WHERE client = 'clean-n1' AND seq <= " #count

static const DefectKind kinds[] = {
    {.name = "none", .flaw = FLAW_NONE},
    {.name = "stale-standby", .flaw = FLAW_STALE_STANDBY},
    {.name = "promotes-two", .flaw = FLAW_PROMOTES_TWO},
    {.name = "never-promotes", .flaw = FLAW_NEVER_PROMOTES},
    {.name = "hangs", .flaw = FLAW_HANGS},
    {.name = "fences-late", .flaw = FLAW_FENCES_LATE},
    {.name = "drops-sync", .flaw = FLAW_DROPS_SYNC},
    {.name = "crashes", .flaw = FLAW_CRASHES},
    {.name = "never-rejoins", .flaw = FLAW_NEVER_REJOINS},
    {.name = "skips-rewind", .flaw = FLAW_SKIPS_REWIND},
    {.name = "returns-as-primary", .flaw = FLAW_RETURNS_AS_PRIMARY},
    {.name = "fails-back", .flaw = FLAW_FAILS_BACK},
    {.name = "needless-failover", .flaw = FLAW_NEEDLESS_FAILOVER},
    {.name = "demotes", .flaw = FLAW_DEMOTES},
    {.name = "read-only", .flaw = FLAW_READ_ONLY},
    {"refuses-connections", FLAW_PRIMARY_SQL, "REVOKE CONNECT ON DATABASE app FROM PUBLIC, app",
     "GRANT CONNECT ON DATABASE app TO PUBLIC, app"},
    {"connection-limit", FLAW_PRIMARY_SQL, "ALTER DATABASE app CONNECTION LIMIT 0",
     "ALTER DATABASE app CONNECTION LIMIT -1"},
    {"fails-most-writes", FLAW_PRIMARY_SQL,
     "ALTER TABLE " LEDGER " ADD CONSTRAINT one_in_ten CHECK (seq % 10 = 0) NOT VALID",
     "ALTER TABLE " LEDGER " DROP CONSTRAINT one_in_ten"},
    {"blocks-writes", FLAW_PRIMARY_SQL, "BEGIN; LOCK " LEDGER " IN SHARE MODE", "COMMIT"},
    {"deletes-rows", FLAW_PRIMARY_SQL, "DELETE FROM " FIRST_WRITES(3), NULL},
    {"duplicates-row", FLAW_PRIMARY_SQL, "INSERT INTO " LEDGER " SELECT * FROM " FIRST_WRITES(1),
     NULL},
    {"invents-row", FLAW_PRIMARY_SQL, "INSERT INTO " LEDGER " VALUES ('nobody', 1)", NULL},
    {"pauses-replay", FLAW_STANDBY_SQL, "SELECT pg_wal_replay_pause()",
     "SELECT pg_wal_replay_resume()"},
};

gboolean defect_read(const Yaml *map, Defect *defect, GError **error) {
    const char *names[G_N_ELEMENTS(kinds) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        names[i] = kinds[i].name;
    int index = 0;
    if (!yaml_choice(yaml_get(map, "defect"), "defect", names, &index, error))
        return FALSE;
    *defect = (Defect){.kind = &kinds[index], .after = SECONDS(1), .lasts = FOR_GOOD};
    return yaml_duration(yaml_get(map, "after"), &defect->after, error) &&
           yaml_duration(yaml_get(map, "lasts"), &defect->lasts, error);
}
