-- One item for each catalog, system view and information_schema view of the oracle: SELECT *, but for
-- those listed here. Their other rows describe an installation, or what it is doing, not the software.
WITH narrowed(pattern, tail, exclusion) AS (VALUES
    ('pg_class', 'WHERE relnamespace <> 99', 11),
    ('pg_attribute', 'WHERE attrelid IN (SELECT oid FROM pg_class WHERE relnamespace <> 99)', 11),
    ('pg_index', 'WHERE indrelid IN (SELECT oid FROM pg_class WHERE relnamespace <> 99)', 11),
    ('pg_depend', 'WHERE (classid <> 1259 OR objid IN (SELECT oid FROM pg_class WHERE relnamespace <> 99)) AND classid <> 3456', 11),
    ('pg_stat(io)?_(xact_)?(all|sys)_(tables|indexes)', 'WHERE schemaname <> ''pg_toast''', 11),
    ('pg_statistic|pg_stats', 'LIMIT 0', 3),
    ('pg_(backend_memory_contexts|shmem_allocations.*|dsm_registry_allocations)', 'LIMIT 0', 5),
    ('pg_(file_settings|hba_file_rules|ident_file_mappings|config)', 'LIMIT 0', 15),
    ('pg_(replication_.*|stat_replication.*|stat_wal_receiver)', 'LIMIT 0', 7),
    ('pg_(authid|roles)', 'WHERE rolname LIKE ''pg\_%''', NULL),
    ('pg_group', 'WHERE groname LIKE ''pg\_read\_server%''', NULL),
    ('pg_auth_members', 'WHERE member BETWEEN 11 AND 9999', NULL),
    ('pg_tablespace', 'WHERE oid < 10000', NULL),
    ('pg_database', 'WHERE datname = current_database()', NULL),
    ('pg_stat_database.*', 'WHERE datname = current_database()', NULL),
    ('pg_collation', 'WHERE oid < 10000', NULL),
    ('pg_description', 'WHERE classoid <> 3456', NULL),
    ('collations|collation_character_set_applicability', 'WHERE collation_name IN (''default'', ''C'', ''POSIX'')', NULL),
    ('(role_)?usage_(privileges|grants)', 'WHERE object_type <> ''COLLATION''', NULL),
    ('pg_timezone_names', 'WHERE name IN (''UTC'', ''Asia/Tokyo'')', NULL),
    ('pg_timezone_abbrevs', 'WHERE abbrev IN (''UTC'', ''JST'', ''EST'')', NULL),
    ('pg_available_extension.*', 'WHERE name = ''plpgsql''', NULL),
    ('pg_(settings|shadow|user|shdepend|shdescription|shseclabel|db_role_setting|parameter_acl|subscription|locks|aios|prepared_xacts)', 'LIMIT 0', NULL),
    ('pg_stat_(activity|ssl|gssapi|archiver|progress_.*|subscription.*)', 'LIMIT 0', NULL),
    ('(applicable|enabled)_roles|administrable_role_authorizations', 'LIMIT 0', NULL),
    ('sql_implementation_info', 'WHERE implementation_info_name NOT IN (''DBMS VERSION'', ''COLLATING SEQUENCE'')', 12))
SELECT CASE WHEN n.nspname = 'pg_catalog' THEN '' ELSE n.nspname || '.' END || c.relname,
       rtrim(format('SELECT * FROM %I.%I %s', n.nspname, c.relname, narrowed.tail)),
       narrowed.exclusion
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN narrowed ON c.relname ~ ('^(' || narrowed.pattern || ')$')
WHERE n.nspname IN ('pg_catalog', 'information_schema') AND c.relkind IN ('r', 'v')
  AND c.relname NOT LIKE '\_pg%'
ORDER BY n.nspname DESC, c.relname
