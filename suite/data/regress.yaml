# The closed list of upstream's regression tests that get special treatment.

# A stock server fails these when it is run as a remote target. They are compared with what such a
# server prints, and are not scored only when there is none of the right version.
exclusions:
  - reason: it loads a C library from PostgreSQL's build tree
    tests: [test_setup, alter_generic, attribute_version, compression_pglz, conversion,
            create_function_0, create_function_1, create_function_c, create_type, create_view,
            encoding, foreign_data, indirect_toast, lock, misc, misc_functions, triggers,
            type_sanity]
  - reason: it loads a C library from PostgreSQL's build tree
    from_major: 19
    tests: [nls, subscription]
  - reason: it uses a C function that another test makes
    tests: [alter_table, copy2, opr_sanity, rowtypes, rowtypes_alter, sanity_check, select_views]
  - reason: it uses a type whose C functions another test makes
    up_to_major: 14
    tests: [create_function_2, create_misc, create_operator, create_table, rules]
  - reason: it needs a file on the server
    tests: [copy, largeobject]
  - reason: it needs a folder on the server
    up_to_major: 14
    tests: [tablespace]
  - reason: it needs a database named regression, and none could be made
    other_name: true
    tests: [create_role, dependency, domain, privileges, psql, publication, sequence, subscription,
            updatable_views, xmlmap]

# These depend on a build option, a locale, a setting or a superuser, so they are Optional. All the
# others are Core, in behavior_and_core_experience/sql_regression.
optional:
  behavior_and_core_experience:
    connectivity: [password, security_label]
    sql_compliance: [event_trigger, event_trigger_login, tablespace]
    transaction_isolation: [prepared_xacts]
  functionality:
    data_types: [collate.icu.utf8, collate.linux.utf8, collate.utf8, collate.windows.win1252,
                 largeobject, xml, xmlmap]
    feature_dependencies: [foreign_data]
  backups_and_replication:
    logical_replication: [publication, replica_identity, subscription]
