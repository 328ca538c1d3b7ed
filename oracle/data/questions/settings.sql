-- One item for each of the oracle's parameters: its definition, not the value that it has been given.
-- The defaults that are left out are chosen when PostgreSQL is built.
SELECT name,
       format('SELECT name, vartype, unit, context, category, short_desc, extra_desc, min_val, max_val, enumvals%s FROM pg_settings WHERE name = %L',
              CASE WHEN name NOT IN ('krb_server_keyfile', 'unix_socket_directories', 'server_version', 'server_version_num')
                   THEN ', boot_val' END,
              name),
       CASE WHEN name IN ('krb_server_keyfile', 'unix_socket_directories') THEN 15
            WHEN name LIKE 'server\_version%' THEN 12 END
FROM pg_settings
WHERE name NOT LIKE '%.%'
ORDER BY 1
