#include "oracle/exclusion.h"

#include "common/sql.h"
#include "oracle/wire/message.h"

static const char *const names[EXCLUSION_END] = {
    [EXCLUDE_PLANS] = "the shape and costs of EXPLAIN",
    [EXCLUDE_OIDS] = "the values of user OIDs",
    [EXCLUDE_COUNTERS] = "statistics counters",
    [EXCLUDE_ROW_IDENTITY] = "ctid, xmin, xmax, cmin and cmax",
    [EXCLUDE_SIZES] = "sizes",
    [EXCLUDE_C_FUNCTIONS] = "C functions and LOAD",
    [EXCLUDE_PHYSICAL_REPLICATION] = "physical replication and base backups",
    [EXCLUDE_DATA_DIRECTORY] = "the data directory",
    [EXCLUDE_TIME] = "time",
    [EXCLUDE_PLATFORM] = "version()'s platform text and the source fields of errors",
    [EXCLUDE_INTERNALS] = "pg_node_tree and TOAST internals",
    [EXCLUDE_VERSION_SUFFIX] = "server_version after its leading number",
    [EXCLUDE_PROCESS_ID] = "the backend's process ID",
    [EXCLUDE_LOG] = "server log lines",
    [EXCLUDE_PATHS] = "file paths",
};

const char *exclusion_name(Exclusion exclusion) {
    return names[exclusion];
}

static gboolean is_listed(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return TRUE;
    return FALSE;
}

Exclusion exclusion_of_statement(const char *sql) {
    if (sql_starts_with(sql, "load"))
        return EXCLUDE_C_FUNCTIONS;
    gboolean creates = sql_starts_with(sql, "create");
    Token token = {0};
    for (Token last = {0}; sql_next(&sql, &token); last = token) {
        if (creates && token_is(&last, "language") &&
            (token_is(&token, "c") || token_is(&token, "'c'")))
            return EXCLUDE_C_FUNCTIONS;
        if (*token.start != '(' || last.kind != TOKEN_WORD || last.length < strlen("pg_ls_dir"))
            continue;
        g_autofree char *function = token_name(&last);
        if (is_listed("pg_create_physical_replication_slot pg_backup_start pg_backup_stop "
                      "pg_start_backup pg_stop_backup",
                      function))
            return EXCLUDE_PHYSICAL_REPLICATION;
        if (is_listed("pg_ls_dir pg_ls_waldir pg_relation_filepath pg_relation_filenode", function))
            return EXCLUDE_DATA_DIRECTORY;
    }
    return EXCLUDE_NOTHING;
}

typedef enum {
    ANYWHERE,
    SYSTEM_COLUMN, /* one that every table has */
    CATALOG,       /* a column of a system catalog or view */
    CALL,          /* a call of the function that the column is named after */
} ExclusionSource;

typedef enum {
    WHOLE,
    WHOLE_OR_NULL,
    OIDS,         /* the numbers in it that are varying OIDs */
    BINARY_OIDS,  /* the same, but its text form is a name */
    ELEMENT_OID,  /* the element type in a binary array */
    AFTER_NUMBER, /* all after its first number */
} Extent;

/* The lists are words between spaces; NULL matches all. */
struct ColumnRule {
    Exclusion exclusion;
    Extent extent;
    ExclusionSource source;
    const char *columns;
    const char *types;
    const char *mentioned; /* in the statement */
};

#define PATH_SETTINGS "data_directory config_file hba_file ident_file"
#define NUMBERS_AND_TIMES "20 21 23 700 701 1700 1184 3220"

static const ColumnRule rules[] = {
    {EXCLUDE_INTERNALS, WHOLE, CATALOG, "reltoastrelid", NULL, NULL},
    {EXCLUDE_DATA_DIRECTORY, WHOLE, CATALOG, "relfilenode", NULL, NULL},
    {EXCLUDE_OIDS, OIDS, ANYWHERE, NULL, "26 30 1028", NULL},
    {EXCLUDE_OIDS, BINARY_OIDS, ANYWHERE, NULL,
     "24 2202 2203 2204 2205 2206 2211 3734 3769 4089 4096 4191", NULL},
    {EXCLUDE_OIDS, OIDS, CATALOG, "specific_name constraint_name object_name dtd_identifier", NULL,
     "information_schema"},
    {EXCLUDE_INTERNALS, WHOLE, ANYWHERE, NULL, "194", NULL},
    {EXCLUDE_ROW_IDENTITY, WHOLE, SYSTEM_COLUMN, NULL, NULL, NULL},
    {EXCLUDE_ROW_IDENTITY, WHOLE_OR_NULL, CATALOG, NULL, "28", NULL},
    {EXCLUDE_SIZES, WHOLE, CATALOG, "relpages relallvisible relallfrozen", NULL, NULL},
    {EXCLUDE_SIZES, WHOLE, CALL,
     "pg_relation_size pg_total_relation_size pg_table_size pg_indexes_size pg_database_size "
     "pg_tablespace_size pg_column_size",
     NULL, NULL},
    {EXCLUDE_SIZES, WHOLE, CALL, "pg_size_pretty", NULL, "_size("},
    {EXCLUDE_PROCESS_ID, WHOLE, CATALOG, "pid leader_pid active_pid", NULL, NULL},
    {EXCLUDE_PROCESS_ID, WHOLE, CALL, "pg_backend_pid", NULL, NULL},
    {EXCLUDE_COUNTERS, WHOLE, CATALOG, "reltuples", NULL, NULL},
    {EXCLUDE_COUNTERS, WHOLE_OR_NULL, CATALOG, NULL, NUMBERS_AND_TIMES, "pg_stat_"},
    {EXCLUDE_COUNTERS, WHOLE_OR_NULL, CATALOG, NULL, NUMBERS_AND_TIMES, "pg_statio_"},
    {EXCLUDE_TIME, WHOLE, CALL,
     "now clock_timestamp statement_timestamp transaction_timestamp timeofday current_timestamp "
     "current_time localtimestamp localtime pg_postmaster_start_time pg_conf_load_time",
     NULL, NULL},
    {EXCLUDE_TIME, WHOLE, CATALOG, "prepare_time creation_time", NULL, NULL},
    {EXCLUDE_PLATFORM, AFTER_NUMBER, CALL, "version", "25", "version()"},
    {EXCLUDE_VERSION_SUFFIX, AFTER_NUMBER, CALL, "server_version", NULL, NULL},
    {EXCLUDE_VERSION_SUFFIX, AFTER_NUMBER, CALL, "current_setting", NULL, "'server_version'"},
    {EXCLUDE_PATHS, WHOLE, CALL, PATH_SETTINGS, NULL, NULL},
    {EXCLUDE_PATHS, WHOLE, CALL, "current_setting", NULL, "'data_directory'"},
    {EXCLUDE_PATHS, WHOLE, CALL, "current_setting", NULL, "_file'"},
    {EXCLUDE_PATHS, WHOLE, CATALOG, "sourcefile file_name", NULL, NULL},
};

static const ColumnRule user_array = {.exclusion = EXCLUDE_OIDS, .extent = ELEMENT_OID};

/* A column that is merely given such a name is compared. */
static gboolean calls(const char *sql, const char *function) {
    Token token = {0};
    for (Token last = {0}; sql_next(&sql, &token); last = token)
        if (token_is(&token, function) && !token_is(&last, "as") && !token_is(&last, "."))
            return TRUE;
        else if (token_is(&last, "pg_catalog"))
            token = last;
    return FALSE;
}

static gboolean comes_from(ExclusionSource source, const char *sql, const Column *column) {
    switch (source) {
    case SYSTEM_COLUMN:
        return column->number < 0;
    case CATALOG:
        return column->table && column->table < FIRST_USER_OID;
    case CALL:
        return !column->table && calls(sql, column->name);
    default:
        return TRUE;
    }
}

const ColumnRule *exclusion_rule(const char *sql, const Column *column) {
    g_autofree char *type = g_strdup_printf("%u", column->type);
    for (const ColumnRule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++)
        if ((!rule->columns || is_listed(rule->columns, column->name)) &&
            (!rule->types || is_listed(rule->types, type)) &&
            comes_from(rule->source, sql, column) &&
            (!rule->mentioned || strcasestr(sql, rule->mentioned)))
            return rule;
    return column->type >= FIRST_VARYING_OID ? &user_array : NULL;
}

gboolean exclusion_covers_null(const ColumnRule *rule) {
    return rule && rule->extent == WHOLE_OR_NULL;
}

/* Returns the length of the mark. */
static size_t mark(GString *value, size_t at, size_t length, Exclusion exclusion) {
    g_autofree char *text = g_strdup_printf("<%d>", exclusion);
    g_string_insert(g_string_erase(value, (gssize)at, (gssize)length), (gssize)at, text);
    return strlen(text);
}

/* A number that the statement spells out is no object's OID by chance. */
static gboolean varies(guint64 oid, const char *sql) {
    if (oid < FIRST_VARYING_OID || oid > G_MAXUINT32)
        return FALSE;
    g_autofree char *digits = g_strdup_printf("%u", (guint32)oid);
    return !strstr(sql, digits);
}

static gboolean mask_binary_oid(GString *value, size_t at, const char *sql) {
    Cursor cursor = {(guint8 *)value->str + at, (guint8 *)value->str + value->len, FALSE};
    if (!varies(cursor_number(&cursor, 4), sql))
        return FALSE;
    g_string_overwrite(value, at, "<02>");
    return TRUE;
}

static gboolean mask_oids(GString *value, const char *sql, gboolean binary) {
    gboolean masked = FALSE;
    for (size_t at = 0; binary && at + 4 <= value->len; at += 4)
        masked |= mask_binary_oid(value, at, sql);
    if (binary)
        return masked;
    g_autoptr(GString) kept = g_string_new(NULL);
    for (size_t at = 0, length = 0; at < value->len; at += length) {
        length = MAX(strspn(value->str + at, "0123456789"), 1);
        g_string_append_len(kept, value->str + at, (gssize)length);
        if (length > 1 && varies(g_ascii_strtoull(value->str + at, NULL, 10), sql))
            masked |= mark(kept, kept->len - length, length, EXCLUDE_OIDS) > 0;
    }
    g_string_append_len(g_string_truncate(value, 0), kept->str, (gssize)kept->len);
    return masked;
}

static gboolean is_binary_array(const GString *value) {
    Cursor cursor = {(guint8 *)value->str, (guint8 *)value->str + value->len, FALSE};
    guint32 dimensions = cursor_number(&cursor, 4), has_nulls = cursor_number(&cursor, 4);
    return value->len >= 12 && dimensions <= 6 && has_nulls <= 1;
}

static gboolean apply(const ColumnRule *rule, const char *sql, gboolean binary, GString *value) {
    size_t kept = 0;
    switch (rule->extent) {
    case OIDS:
        return mask_oids(value, sql, binary && !rule->columns);
    case BINARY_OIDS:
        return binary && mask_oids(value, sql, TRUE);
    case ELEMENT_OID:
        return binary && is_binary_array(value) && mask_binary_oid(value, 8, sql);
    case AFTER_NUMBER:
        kept = strcspn(value->str, "0123456789");
        kept += strspn(value->str + kept, "0123456789");
        break;
    default:
        break;
    }
    return mark(value, kept, value->len - kept, rule->exclusion) > 0;
}

/* Names that end in an OID, or in the number of a backend. */
static Exclusions mask_suffix(GString *value, const char *prefix, Exclusion exclusion) {
    const char *found = strstr(value->str, prefix);
    size_t at = found ? found - value->str + strlen(prefix) : 0;
    size_t digits = found ? strspn(value->str + at, "0123456789") : 0;
    return digits && mark(value, at, digits, exclusion) ? 1U << exclusion : 0;
}

Exclusions exclusion_mask(const ColumnRule *rule, const char *sql, gboolean binary,
                          GString *value) {
    if (rule && apply(rule, sql, binary, value))
        return 1U << rule->exclusion;
    if (!strchr(value->str, '_'))
        return 0;
    Exclusions used = mask_suffix(value, "pg_temp_", EXCLUDE_PROCESS_ID);
    used |= mask_suffix(value, "pg_toast_temp_", EXCLUDE_PROCESS_ID);
    used |= mask_suffix(value, "pg_toast_", EXCLUDE_OIDS);
    used |= mask_suffix(value, "RI_ConstraintTrigger_a_", EXCLUDE_OIDS);
    return used | mask_suffix(value, "RI_ConstraintTrigger_c_", EXCLUDE_OIDS);
}
