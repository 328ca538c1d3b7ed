# Statements that reach beyond a test's own objects. A test that has one does not run on a server
# that holds other data.
#   match: a regular expression for any case, in which a space stands for any white space.
#   named: the name that follows makes it harmless, if that has the run's id in it.

# These act on the whole server, from any database.
server:
  - reason: it makes, changes or drops a role
    named: true
    match: '\b(create|alter|drop) (role|user|group) (?!mapping\b)(if exists )?|\b(drop|reassign) owned by '
  - reason: it grants or revokes a role
    named: true
    match: '(?:^|;|'')\s*(grant|revoke) (admin option for )?(?=[\w",\s]+? (to|from) )(?![^;]*\bon\b)'
  - reason: it makes, changes or drops a database or a tablespace
    named: true
    match: '\b(create|alter|drop) (database|tablespace) (if exists )?'
  - reason: it uses a replication slot, an origin or a subscription
    named: true
    match: >-
      \b(pg_(create|copy|drop)_\w*slot|pg_replication_slot_advance|pg_logical_slot_get_\w+|pg_replication_origin_(create|drop|advance|session_setup))\s*\(\s*|\b(create|alter|drop)
      subscription (if exists )?
  - reason: it uses a prepared transaction, whose name the whole server shares
    named: true
    match: '\b(prepare transaction|(commit|rollback) prepared) '
  - reason: it changes the server's settings
    match: '\balter system\b|\bpg_reload_conf\b|\bon parameter\b'
  - reason: it resets statistics
    match: '\bpg_stat_(statements_)?reset'
  - reason: it signals other sessions
    match: '\bpg_(terminate_backend|cancel_backend|log_backend_memory_contexts)\s*\((?!pg_backend_pid\(\))'
  - reason: it forces a checkpoint, a backup, or a change of WAL or log file
    match: >-
      (?:^|;|\{)\s*checkpoint\b|\bpg_(switch_wal|backup_start|start_backup|create_restore_point|rotate_logfile|promote|wal_replay_\w+)\b
  - reason: it locks or changes a catalog that all databases share
    match: >-
      \b(vacuum|cluster|reindex|lock|update|truncate|delete from|insert into)\b[\w\s(),.]{0,40}?(?<!from\s)(?<!join\s)\bpg_(database|authid|auth_members|tablespace|shdepend|shdescription|db_role_setting)|\bdelete
      from (pg_catalog\.)?pg_(database|auth|tablespace|sh|db_role)|\breindex (\(.*\) )?system\b
  - reason: it runs a program or writes a file on the server
    match: '\b(to|from) program\b|(?<!\\)\b(lo_export|pg_file_(write|rename|unlink))\s*\(|(?<!\\)\bcopy\b[^;]* to ''/'

# These act on a whole database. Only probes are held to them, since they run in the given one.
database:
  - reason: it changes the database, its schema public or its catalogs
    match: >-
      \bon database\b|\bschema (if exists )?public\b|\balter default privileges\b|\b(update|delete
      from|insert into) (pg_catalog\.)?pg_|\b(create|replace|alter|drop) \w+ pg_catalog\.
  - reason: it acts on every table or statement in the database
    match: >-
      \bfor all tables\b|\bcreate event trigger\b|\breindex (\(.*\) )?database\b|(?:^|;)\s*(vacuum|analy[sz]e|cluster)(\s*\(.*\)|
      full| freeze| verbose| analy[sz]e)*\s*(;|\z)

# These do harm only through a statement that writes afterwards.
path:
  - reason: it changes the search path, which keeps it from other tables
    match: '\b(set|reset) (session |local )?(search_path|schema '')|\bset_config\s*\(\s*''search_path|\b(reset|discard) all\b'
