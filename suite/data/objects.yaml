# The kinds of thing that tests leave behind, in the order in which they are removed.
#   catalog, drop, where: the rows of a catalog, and the word after DROP (by default their own).
#   query: gives a key, a name and the statements that remove it, in columns 1, 2 and the rest.
#   shared: it belongs to the whole server.  data: it makes a database "not fresh".
#   blocks: it stops DROP DATABASE.
- blocks: true
  query: >
    SELECT transaction, gid, format('ROLLBACK PREPARED %L', gid)
    FROM pg_prepared_xacts WHERE database = current_database()
- {catalog: pg_event_trigger}
- blocks: true
  query: >
    SELECT s.oid, subname, format('ALTER SUBSCRIPTION %I DISABLE', subname),
      format('ALTER SUBSCRIPTION %I SET (slot_name = NONE)', subname),
      format('DROP SUBSCRIPTION %I', subname)
    FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database()
- shared: true
  query: >
    SELECT slot_name, slot_name, format('SELECT pg_drop_replication_slot(%L)', slot_name)
    FROM pg_replication_slots
- shared: true
  query: >
    SELECT roname, roname, format('SELECT pg_replication_origin_drop(%L)', roname)
    FROM pg_replication_origin
- {catalog: pg_publication}
- {catalog: pg_extension}
- {catalog: pg_namespace, where: "nspname !~ '^pg_'"}
- catalog: pg_class
  data: true
  where: relkind IN ('r', 'p', 'v', 'm', 'S', 'f') AND relpersistence <> 't'
- {catalog: pg_proc, drop: ROUTINE, data: true}
- catalog: pg_type
  data: true
  where: >
    NOT EXISTS (SELECT FROM pg_depend d
      WHERE d.classid = c.tableoid AND d.objid = c.oid AND deptype = 'i')
- {catalog: pg_operator}
- {catalog: pg_opfamily}
- {catalog: pg_cast}
- {catalog: pg_transform}
- {catalog: pg_collation}
- {catalog: pg_conversion}
- {catalog: pg_ts_config}
- {catalog: pg_ts_dict}
- {catalog: pg_ts_parser}
- {catalog: pg_ts_template}
- {catalog: pg_foreign_server}
- {catalog: pg_foreign_data_wrapper, drop: FOREIGN DATA WRAPPER}
- {catalog: pg_language}
- {catalog: pg_am}
- data: true
  query: >
    SELECT oid, 'large object ' || oid, format('SELECT lo_unlink(%s)', oid)
    FROM pg_largeobject_metadata
- query: >
    SELECT privilege_type, privilege_type || ' on the schema public',
      format('REVOKE %s ON SCHEMA public FROM PUBLIC', privilege_type)
    FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'public' AND grantee = 0
- shared: true
  query: SELECT oid, datname, format('DROP DATABASE %I WITH (FORCE)', datname) FROM pg_database
- shared: true
  query: SELECT oid, spcname, format('DROP TABLESPACE %I', spcname) FROM pg_tablespace
- shared: true
  query: >
    SELECT oid, rolname, format('DROP OWNED BY %I CASCADE', rolname), format('DROP ROLE %I', rolname)
    FROM pg_roles
