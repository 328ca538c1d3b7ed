# The kinds of thing that tests leave behind, in the order in which they are removed.
#   catalog, drop, where: the rows of a catalog, and the word after DROP (by default their own).
#   query: gives a key, a name and the statements that remove it, in columns 1, 2 and the rest.
#   word: what SQL calls it, as a regular expression.
#   shared: it belongs to the whole server, and a new server has none.
#   data: it makes a database "not fresh".
#   instead: it is listed only on a server that cannot list the entry of the catalog before it.
#   blocks: it stops DROP DATABASE.
- blocks: true
  word: transaction|prepared
  query: >
    SELECT transaction, gid, format('ROLLBACK PREPARED %L', gid)
    FROM pg_prepared_xacts WHERE database = current_database()
- {catalog: pg_event_trigger, word: event trigger}
- blocks: true
  word: subscription
  query: >
    SELECT s.oid, subname, format('ALTER SUBSCRIPTION %I DISABLE', subname),
      format('ALTER SUBSCRIPTION %I SET (slot_name = NONE)', subname),
      format('DROP SUBSCRIPTION %I', subname)
    FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database()
- shared: true
  word: slot
  query: >
    SELECT slot_name, slot_name, format('SELECT pg_drop_replication_slot(%L)', slot_name)
    FROM pg_replication_slots
- shared: true
  word: origin
  query: >
    SELECT roname, roname, format('SELECT pg_replication_origin_drop(%L)', roname)
    FROM pg_replication_origin
- {catalog: pg_publication, word: publication}
- {catalog: pg_extension, word: extension}
- {catalog: pg_namespace, word: schema, where: "nspname !~ '^pg_'"}
- instead: true
  word: schema
  query: >
    SELECT schema_name, lower(schema_name),
      'DROP SCHEMA "' || replace(schema_name, '"', '""') || '" CASCADE'
    FROM information_schema.schemata
    WHERE lower(schema_name) NOT IN ('pg_catalog', 'information_schema', 'public')
- catalog: pg_class
  word: table|view|sequence
  data: true
  where: relkind IN ('r', 'p', 'v', 'm', 'S', 'f') AND relpersistence <> 't'
- instead: true
  word: table|view
  data: true
  query: >
    SELECT full_name, name, 'DROP ' || word || full_name || ' CASCADE', 'DROP ' || word || short_name
    FROM (SELECT lower(table_schema || '.' || table_name) AS name,
        CASE WHEN table_type = 'VIEW' THEN 'VIEW ' ELSE 'TABLE ' END AS word,
        '"' || replace(table_schema, '"', '""') || '"."' || replace(table_name, '"', '""') || '"'
          AS full_name,
        CASE WHEN table_schema = 'public' THEN '"'
          ELSE '"' || replace(table_schema, '"', '""') || '"."' END
          || replace(table_name, '"', '""') || '"' AS short_name
      FROM information_schema.tables
      WHERE lower(table_schema) NOT IN ('pg_catalog', 'information_schema')) t
- instead: true
  word: sequence
  query: >
    SELECT sequence_schema || '.' || sequence_name, lower(sequence_schema || '.' || sequence_name),
      'DROP SEQUENCE "' || replace(sequence_schema, '"', '""') || '"."'
        || replace(sequence_name, '"', '""') || '"'
    FROM information_schema.sequences
- catalog: pg_class
  word: index
  where: >
    relkind IN ('i', 'I') AND o.schema <> 'pg_toast' AND NOT EXISTS (SELECT FROM pg_depend d
      WHERE d.classid = c.tableoid AND d.objid = c.oid AND deptype = 'i')
- {catalog: pg_statistic_ext, drop: STATISTICS}
- {catalog: pg_proc, word: function|procedure|aggregate, drop: ROUTINE, data: true}
- catalog: pg_type
  word: type|domain
  data: true
  where: >
    NOT EXISTS (SELECT FROM pg_depend d
      WHERE d.classid = c.tableoid AND d.objid = c.oid AND deptype = 'i')
- instead: true
  word: type|domain
  query: >
    SELECT domain_schema || '.' || domain_name, lower(domain_schema || '.' || domain_name),
      'DROP DOMAIN "' || replace(domain_schema, '"', '""') || '"."'
        || replace(domain_name, '"', '""') || '" CASCADE'
    FROM information_schema.domains
    WHERE lower(domain_schema) NOT IN ('pg_catalog', 'information_schema')
- {catalog: pg_operator}
- {catalog: pg_opfamily}
- {catalog: pg_cast}
# Its identity, "for integer on language sql", is not what DROP takes.
- query: >
    SELECT t.oid, format('transform for %s', trftype::regtype),
      format('DROP TRANSFORM FOR %s LANGUAGE %I CASCADE', trftype::regtype, lanname)
    FROM pg_transform t JOIN pg_language l ON l.oid = trflang
- {catalog: pg_collation, word: collation}
- {catalog: pg_conversion}
- {catalog: pg_ts_config}
- {catalog: pg_ts_dict}
- {catalog: pg_ts_parser}
- {catalog: pg_ts_template}
- {catalog: pg_foreign_server, word: server}
- {catalog: pg_foreign_data_wrapper, drop: FOREIGN DATA WRAPPER, word: wrapper}
- {catalog: pg_language, word: language}
- {catalog: pg_am, word: access method}
- data: true
  word: lo_\w+|large object
  query: >
    SELECT oid, 'large object ' || oid, format('SELECT lo_unlink(%s)', oid)
    FROM pg_largeobject_metadata
- query: >
    SELECT privilege_type, privilege_type || ' on the schema public',
      format('REVOKE %s ON SCHEMA public FROM PUBLIC', privilege_type)
    FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'public' AND grantee = 0
- shared: true
  word: database
  query: >
    SELECT oid, datname, format('DROP DATABASE %I WITH (FORCE)', datname)
    FROM pg_database WHERE oid >= 16384 AND datname <> current_database()
- shared: true
  word: tablespace
  query: >
    SELECT oid, spcname, format('DROP TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid >= 16384
- shared: true
  word: role|user|group
  query: >
    SELECT oid, rolname, format('DROP OWNED BY %I CASCADE', rolname), format('DROP ROLE %I', rolname)
    FROM pg_roles WHERE oid >= 16384 AND rolname <> session_user
